//! Reads a file that the user wrote.

use std::io::Read;
use std::path::Path;

use crate::problem::{Place, Problem};

const MAX_BYTES: usize = 16 << 20;

pub fn read_text(path: &Path) -> Result<String, Problem> {
    let file = Place::whole_file(&path.display().to_string());
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|opened| opened.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| file.problem(format!("the file could not be read: {error}")))?;
    decode(&file, &bytes)
}

/// UTF-8, or UTF-16 where a byte-order mark says so.
pub(crate) fn decode(file: &Place, bytes: &[u8]) -> Result<String, Problem> {
    if bytes.len() > MAX_BYTES {
        return Err(file.problem(format!("the file is over the limit of {} MiB", MAX_BYTES >> 20)));
    }
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (.., true) => Err(file.problem("the file is not UTF-8 text").help("save it as UTF-8")),
    }
}
