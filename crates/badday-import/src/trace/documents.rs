//! The JSON documents of a trace's file.

use std::path::Path;

use badday_core::{Place, Problem, read_text_up_to};
use serde_json::{Deserializer, Value};

use super::json::strict;
use super::refusal::FORMATS;
use super::sessions::{claude_code, codex};

const MAX_BYTES: usize = 64 << 20;
/// Exports that are not JSON, by their extensions.
const OTHER_FORMS: [(&[&str], &str, &str); 4] = [
    (&["gz", "zst", "zip"], "compressed", "unpack it first"),
    (&["csv", "tsv"], "a table", "export the trace as JSON or JSONL"),
    (
        &["parquet"],
        "Parquet",
        "convert it, as with pandas: `read_parquet(…).to_json(FILE, orient=\"records\")`",
    ),
    (
        &["pb", "binpb", "proto"],
        "protobuf",
        "export it as OTLP JSON, as the Collector's file exporter does by default",
    ),
];

/// The file holds one document, or one on each line. The items of a single list count as documents. There is at
/// least one. The file's text comes with them.
pub(super) fn read(path: &Path) -> Result<(Vec<Value>, String), Problem> {
    let file = Place::whole_file(&path.display().to_string());
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let by_form = |problem: Problem| match OTHER_FORMS.iter().find(|(ends, ..)| ends.contains(&&*extension)) {
        Some((_, form, help)) if path.is_file() => {
            file.problem(format!("this file is {form}, and `promote` reads JSON")).help(*help)
        }
        _ => problem,
    };
    let text = read_text_up_to(path, MAX_BYTES).map_err(by_form)?;
    let documents =
        parse(&text).or_else(|_| parse(&strict(&text))).map_err(|error| match error.to_string() {
            cause if cause.starts_with("recursion limit") => {
                file.problem("a trace may be nested up to 127 deep")
            }
            cause if error.is_eof() => file
                .problem(format!("this is not JSON: {cause}"))
                .help("the file is cut off, so export it again"),
            cause => by_form(file.problem(format!("this is not JSON: {cause}")).help(FORMATS)),
        })?;
    let documents = match <[Value; 1]>::try_from(documents) {
        Ok([Value::Array(items)]) => items,
        Ok(one) => one.into(),
        Err(several) => several,
    };
    match documents.is_empty() {
        true => Err(file.problem("the file is empty").help(FORMATS)),
        false => Ok((documents, text)),
    }
}

/// A coding agent that is still running may have written half of its last line. That line is left out.
fn parse(text: &str) -> Result<Vec<Value>, serde_json::Error> {
    let (mut stream, mut documents) = (Deserializer::from_str(text).into_iter(), Vec::new());
    let is_last_line = |start: usize| !text[start..].trim().contains('\n');
    let is_session = |rows: &[Value]| claude_code::is_one(rows) || codex::is_one(rows);
    while let Some(next) = stream.next() {
        match next {
            Ok(document) => documents.push(document),
            Err(error) if error.is_eof() && is_last_line(stream.byte_offset()) && is_session(&documents) => {
                break;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(documents)
}
