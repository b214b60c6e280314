//! Looks through any serializable data as it would be written in JSON, with no copy of it in memory.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{CharEscape, Formatter, Serializer};

use crate::is_credential;

const WINDOW_BYTES: usize = 64 << 10;

/// Those of `texts` that occur in `data`.
pub(crate) fn texts_in<'a>(
    data: &impl Serialize,
    texts: impl IntoIterator<Item = &'a String>,
) -> Vec<&'a String> {
    let escaped = |text: &'a String| {
        let quoted = Value::from(text.as_str()).to_string();
        (text, quoted[1..quoted.len() - 1].to_owned())
    };
    let missing: Vec<_> = texts.into_iter().map(escaped).collect();
    let Some(overlap) = missing.iter().map(|(_, escaped)| escaped.len()).max() else { return Vec::new() };
    let mut search = TextSearch { missing, found: Vec::new(), window: Vec::new(), overlap };
    // Data that cannot be written as JSON is never stored either.
    let _ = serde_json::to_writer(&mut search, data);
    search.scan();
    search.found
}

struct TextSearch<'a> {
    /// Each text with its spelling in JSON.
    missing: Vec<(&'a String, String)>,
    found: Vec<&'a String>,
    window: Vec<u8>,
    /// How much of one window starts the next, so that a text across the two is found.
    overlap: usize,
}

impl TextSearch<'_> {
    fn scan(&mut self) {
        let window = String::from_utf8_lossy(&self.window);
        let found = self.missing.extract_if(.., |(_, escaped)| window.contains(escaped.as_str()));
        self.found.extend(found.map(|(text, _)| text));
        self.window.drain(..self.window.len().saturating_sub(self.overlap));
    }
}

impl Write for TextSearch<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(WINDOW_BYTES);
        self.window.extend_from_slice(&bytes[..taken]);
        if self.window.len() >= self.overlap + WINDOW_BYTES {
            self.scan();
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether a field at any depth of `data` is named like a credential.
pub(crate) fn has_credential_field(data: &impl Serialize) -> bool {
    data.serialize(&mut Serializer::with_formatter(io::sink(), FieldSearch::default())).is_err()
}

/// Ends the writing with an error at the first such field.
#[derive(Default)]
struct FieldSearch {
    name: String,
    is_in_name: bool,
}

fn stop_if(is_found: bool) -> io::Result<()> {
    if is_found { Err(io::ErrorKind::Other.into()) } else { Ok(()) }
}

impl Formatter for FieldSearch {
    fn begin_object_key<W: ?Sized + Write>(&mut self, _: &mut W, _: bool) -> io::Result<()> {
        self.name.clear();
        self.is_in_name = true;
        Ok(())
    }

    fn write_string_fragment<W: ?Sized + Write>(&mut self, _: &mut W, fragment: &str) -> io::Result<()> {
        if self.is_in_name {
            self.name.push_str(fragment);
        }
        Ok(())
    }

    fn write_char_escape<W: ?Sized + Write>(&mut self, out: &mut W, _: CharEscape) -> io::Result<()> {
        self.write_string_fragment(out, "\\")
    }

    fn end_object_key<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.is_in_name = false;
        stop_if(is_credential(&self.name))
    }

    fn write_raw_fragment<W: ?Sized + Write>(&mut self, _: &mut W, json: &str) -> io::Result<()> {
        let mut parser = serde_json::Deserializer::from_str(json);
        Ok(serde_transcode::transcode(
            &mut parser,
            &mut Serializer::with_formatter(io::sink(), Self::default()),
        )?)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use serde_json::value::to_raw_value;

    use super::{WINDOW_BYTES, has_credential_field, texts_in};

    #[test]
    fn a_text_is_found_across_two_windows_and_through_escapes() {
        let texts = ["pä\"ss\nwörd".to_owned(), "absent".to_owned()];
        for before in
            (2 * WINDOW_BYTES - 20..2 * WINDOW_BYTES + 20).chain(WINDOW_BYTES - 20..WINDOW_BYTES + 40)
        {
            let data = json!([format!("{}{}{}", "x".repeat(before), texts[0], "é".repeat(WINDOW_BYTES))]);
            assert_eq!(texts_in(&data, &texts), [&texts[0]], "{before}");
        }
    }

    #[test]
    fn only_the_name_of_a_field_counts_at_any_depth() {
        for (data, is_found) in [
            (json!({"a": [{"b": {"apiKey": 1}}]}), true),
            (json!({"a": "password", "next_page_token": ["secret"]}), false),
        ] {
            assert_eq!(has_credential_field(&data), is_found, "{data}");
            assert_eq!(has_credential_field(&to_raw_value(&data).unwrap()), is_found, "{data}");
        }
    }
}
