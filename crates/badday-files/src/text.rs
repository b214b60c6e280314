//! Reads a file that the user wrote.

use std::io::Read;
use std::path::Path;

use crate::problem::{Place, Problem};

const MAX_BYTES: usize = 64 << 20;

pub fn read_text(path: &Path) -> Result<String, Problem> {
    read_text_up_to(path, MAX_BYTES)
}

pub fn read_text_up_to(path: &Path, most_bytes: usize) -> Result<String, Problem> {
    let file = Place::whole_file(&path.display().to_string());
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|opened| opened.take(most_bytes as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| file.problem(format!("the file could not be read: {error}")))?;
    decode_up_to(&file, &bytes, most_bytes)
}

pub(crate) fn decode(file: &Place, bytes: &[u8]) -> Result<String, Problem> {
    decode_up_to(file, bytes, MAX_BYTES)
}

/// UTF-8, or UTF-16 where a byte-order mark says so.
fn decode_up_to(file: &Place, bytes: &[u8], most_bytes: usize) -> Result<String, Problem> {
    if bytes.len() > most_bytes {
        return Err(file.problem(format!("the file is over the limit of {} MiB", most_bytes >> 20)));
    }
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (.., true) => Err(file.problem("the file is not UTF-8 text").help("save it as UTF-8")),
    }
}
