//! For training: turns each line of input, a JSON string, into a JSON list of `[token, byte of its word]`.

use std::io::stdin;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for line in stdin().lines() {
        let tokens = badday_claims::encode(&serde_json::from_str::<String>(&line?)?);
        let pairs: Vec<_> = tokens.iter().map(|token| (token.id, token.word)).collect();
        println!("{}", serde_json::to_string(&pairs)?);
    }
    Ok(())
}
