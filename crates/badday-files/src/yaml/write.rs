//! Writes YAML as a person would, with comments. Whatever the text in it, it reads back as the same data.

use std::collections::HashMap;

use serde_json::Value;

use crate::Fields;

const WIDTH: usize = 110;

/// A file that is being made.
#[derive(Default, Clone)]
pub struct YamlWriter {
    pub fields: Fields,
    /// By the keys that lead to an entry.
    notes: HashMap<Vec<String>, Vec<String>>,
}

impl YamlWriter {
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.fields.insert(key.to_owned(), value.into());
    }

    /// Puts a comment above the entry that `path` leads to.
    pub fn note(&mut self, path: &[&str], text: &str) {
        let line = text.chars().map(|c| if needs_escape(c) { ' ' } else { c }).collect();
        let notes = self.notes.entry(path.iter().map(|key| (*key).to_owned()).collect()).or_default();
        if !notes.contains(&line) {
            notes.push(line);
        }
    }

    pub fn drop_notes(&mut self, key: &str) {
        self.notes.remove(&vec![key.to_owned()]);
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        self.write_entries(&self.fields, &mut Vec::new(), &mut text);
        text
    }

    fn write_entries(&self, fields: &Fields, path: &mut Vec<String>, text: &mut String) {
        let indent = "  ".repeat(path.len());
        for (key, value) in fields {
            path.push(key.clone());
            self.notes
                .get(path)
                .into_iter()
                .flatten()
                .for_each(|note| *text += &format!("{indent}# {note}\n"));
            let (head, line) = (format!("{indent}{}:", scalar(key)), flow(value));
            let has_notes =
                || self.notes.keys().any(|other| other.len() > path.len() && other.starts_with(path));
            let is_short = path.len() > 2 && head.len() + line.len() < WIDTH && !has_notes();
            match value {
                Value::Object(inner) if !is_short && !inner.is_empty() => {
                    *text += &format!("{head}\n");
                    self.write_entries(inner, path, text);
                }
                Value::Array(items) if !is_short && !items.is_empty() => {
                    *text += &format!("{head}\n");
                    items.iter().for_each(|item| *text += &format!("{indent}  - {}\n", flow(item)));
                }
                Value::String(lines) if lines.contains('\n') && lines.split('\n').all(is_literal_line) => {
                    *text += &format!("{head} |-\n");
                    lines.split('\n').for_each(|line| *text += &format!("{indent}  {line}\n"));
                }
                Value::String(words) if is_sentence(words) => *text += &format!("{head} {words}\n"),
                _ => *text += &format!("{head} {line}\n"),
            }
            path.pop();
        }
    }
}

/// On one line.
pub fn flow(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let entries = fields.iter().map(|(name, value)| format!("{}: {}", scalar(name), flow(value)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
        Value::String(text) => scalar(text),
        other => other.to_string(),
    }
}

/// Bare where that is safe anywhere.
pub fn scalar(text: &str) -> String {
    const WORDS: [&str; 6] = ["null", "true", "false", "nan", "inf", "infinity"];
    let is_bare = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c))
        && !WORDS.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_bare {
        return text.to_owned();
    }
    if text.contains('"') && !text.contains(|c| c == '\'' || needs_escape(c)) {
        return format!("'{text}'");
    }
    let escaped = |c: char| if needs_escape(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    Value::from(text).to_string().chars().map(escaped).collect()
}

fn needs_escape(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn is_literal_line(line: &str) -> bool {
    !line.is_empty() && line.trim() == line && !line.contains(needs_escape)
}

/// Safe with no quotes as the value of a line of its own.
fn is_sentence(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.contains(' ')
        && is_literal_line(text)
        && !text.contains([':', '#'])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::YamlWriter;

    fn text() -> impl Strategy<Value = String> {
        let tricky = r#"(?s)(true|no|null|~|<<|1\.10|007|e|a b|: | #|[-?!&*|>%@`'"\\{}\[\],]|\n|\r|\t| |\x00|\x7f|\u{85}|\u{2028}|\u{feff}|\PC){0,5}"#;
        proptest::string::string_regex(tricky).unwrap()
    }

    fn value() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![4 => text().prop_map(Value::from), 1 => any::<i64>().prop_map(Value::from), 1 => Just(json!([null, true, 1.5]))];
        leaf.prop_recursive(4, 16, 3, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                prop::collection::vec((text(), inner), 0..3).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_written_file_reads_back_as_its_data(value in value(), note in text()) {
            let mut yaml = YamlWriter::default();
            yaml.set("a", value.clone());
            yaml.note(&["a"], &note);
            let read = crate::yaml::parse("a.yaml", yaml.text().as_bytes()).and_then(|root| root.json());
            prop_assert_eq!(read.map_err(|problem| problem.to_string()), Ok(json!({"a": value})), "{}", yaml.text());
        }
    }
}
