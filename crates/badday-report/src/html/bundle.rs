//! One bundle of trials: lines of JSON, in gzip, in base64.
//!
//! Trials of one case share most of their calls and diffs, and gzip sees only 32 kB back. So each large value gets a
//! line of its own, once, and `{"$": LINE}` stands for it. `page/data.js` puts them back.

use std::collections::HashMap;
use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;

/// Before compression. A browser unpacks this much at once, with no wait that a person would notice.
const FULL_BYTES: usize = 256 << 10;
const LARGE_VALUE_BYTES: usize = 300;

#[derive(Default)]
pub(super) struct Bundle {
    /// Each line, with its index.
    lines: HashMap<Vec<u8>, usize>,
    bytes: usize,
}

impl Bundle {
    /// Gives its line. All keys in it must be ours, so that none is `$` or needs escapes.
    pub(super) fn add(&mut self, trial: &Value) -> io::Result<usize> {
        let mut line = Vec::new();
        self.write(trial, &mut line)?;
        Ok(self.index_of(line))
    }

    pub(super) fn is_full(&self) -> bool {
        self.bytes >= FULL_BYTES
    }

    pub(super) fn pack(self) -> io::Result<String> {
        let mut lines = Vec::from_iter(self.lines);
        lines.sort_by_key(|(_, index)| *index);
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        lines.iter().try_for_each(|(line, _)| encoder.write_all(line).and_then(|()| writeln!(encoder)))?;
        Ok(BASE64_STANDARD.encode(encoder.finish()?))
    }

    fn write(&mut self, value: &Value, out: &mut Vec<u8>) -> io::Result<()> {
        let start = out.len();
        match value {
            Value::Array(items) if !items.is_empty() => {
                for (at, item) in items.iter().enumerate() {
                    out.push(if at == 0 { b'[' } else { b',' });
                    self.write(item, out)?;
                }
                out.push(b']');
            }
            Value::Object(fields) if !fields.is_empty() => {
                for (at, (name, field)) in fields.iter().enumerate() {
                    write!(out, "{}\"{name}\":", if at == 0 { '{' } else { ',' })?;
                    self.write(field, out)?;
                }
                out.push(b'}');
            }
            other => serde_json::to_writer(&mut *out, other)?,
        }
        // The trial itself gets a line anyway.
        if start > 0 && out.len() - start >= LARGE_VALUE_BYTES {
            let index = self.index_of(out.split_off(start));
            write!(out, "{{\"$\":{index}}}")?;
        }
        Ok(())
    }

    fn index_of(&mut self, line: Vec<u8>) -> usize {
        let next = self.lines.len();
        *self.lines.entry(line).or_insert_with_key(|line| {
            self.bytes += line.len();
            next
        })
    }
}
