//! Serves `training/train.py`. Stdin is `[WORDINGS, [[answer, claim], …]]`, and stdout the tagged answers.

use std::io::{BufWriter, stdin, stdout};

use badday_core::Tagger;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (wordings, answers): (_, Vec<(String, String)>) = serde_json::from_reader(stdin().lock())?;
    let tagger = Tagger::new(wordings)?;
    let tagged: Vec<_> = answers.iter().map(|(answer, claim)| tagger.tag(answer, claim)).collect();
    Ok(serde_json::to_writer(BufWriter::new(stdout().lock()), &tagged)?)
}
