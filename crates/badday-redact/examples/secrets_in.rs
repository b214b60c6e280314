//! Prints what would be taken out of the files whose paths are on stdin, to measure false matches on public code.
//!
//! `find tests/node_modules -type f | cargo run -p badday-redact --example secrets_in`

use badday_redact::Secrets;

fn main() {
    let (mut files, mut bytes, mut changed) = (0, 0, 0);
    for path in std::io::stdin().lines().map_while(Result::ok) {
        let Ok(text) = std::fs::read_to_string(&path) else { continue };
        let found = Secrets::default().found_in("", &text);
        (files, bytes, changed) = (files + 1, bytes + text.len(), changed + usize::from(!found.is_empty()));
        for secret in found {
            let start = secret.as_ptr().addr() - text.as_ptr().addr();
            let before = &text[text.floor_char_boundary(start.saturating_sub(30))..start];
            println!("{before:?}\t{:?}\t{path}", &secret[..secret.floor_char_boundary(60)]);
        }
    }
    eprintln!("{changed} of {files} text files, with {bytes} bytes, would change");
}
