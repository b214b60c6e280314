//! YAML nodes, with accessors whose errors point at the line.

mod parse;
pub mod write;

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

pub(crate) use parse::BARE_BANG;
pub use parse::parse;

use crate::problem::{Place, Problem};

pub fn read_file(path: &Path) -> Result<Node, Problem> {
    parse(&path.display().to_string(), crate::text::read_text(path)?.as_bytes())
}

#[derive(Debug)]
pub struct Node {
    shape: Shape,
    location: serde_saphyr::Location,
    source: Arc<parse::Source>,
}

#[derive(Debug)]
enum Shape {
    Null,
    Text(String),
    /// A number or a boolean. Where text is wanted, `1.10` must not become `1.1`.
    Literal {
        value: Value,
        written: String,
    },
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

impl Node {
    pub fn place(&self) -> Place {
        self.source.place(self.location)
    }

    /// Whether YAML took a `!` before it, which leaves no trace in its value.
    pub(crate) fn has_empty_tag(&self) -> bool {
        self.source.before(self.location).trim_end_matches([' ', '\t']).ends_with('!')
    }

    pub fn problem(&self, message: impl Into<String>) -> Problem {
        self.place().problem(message)
    }

    fn wanted(&self, wanted: &str) -> Problem {
        let found = match &self.shape {
            Shape::Null => "nothing".to_owned(),
            Shape::Text(written) | Shape::Literal { written, .. } => format!("`{written}`"),
            Shape::List(_) => "a list".to_owned(),
            Shape::Map(_) => "a map".to_owned(),
        };
        self.problem(format!("expected {wanted}, found {found}"))
    }

    pub fn is_null(&self) -> bool {
        matches!(self.shape, Shape::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.shape, Shape::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.shape, Shape::List(_))
    }

    pub fn text(&self) -> Result<&str, Problem> {
        match &self.shape {
            Shape::Text(written) | Shape::Literal { written, .. } => Ok(written),
            Shape::Map(_) => Err(self.wanted("text").help("put quotes around text that has `: ` in it")),
            _ => Err(self.wanted("text")),
        }
    }

    pub fn filled_text(&self) -> Result<&str, Problem> {
        let text = self.text()?;
        if text.trim().is_empty() { Err(self.problem("this text is empty")) } else { Ok(text) }
    }

    /// The value paired with this node's text, which must be one of `choices`.
    pub fn choice<T: Copy>(&self, what: &str, choices: &[(&str, T)]) -> Result<T, Problem> {
        let word = self.text()?;
        let found = choices.iter().find(|(name, _)| *name == word);
        found.map(|(_, value)| *value).ok_or_else(|| self.unknown(what, choices.iter().map(|(name, _)| name)))
    }

    /// Reports that this node's text is none of the `valid` words.
    pub fn unknown<S: AsRef<str>>(&self, what: &str, valid: impl IntoIterator<Item = S>) -> Problem {
        let word = self.text().unwrap_or_default();
        self.problem(format!("unknown {what} `{word}`")).suggest(word, valid)
    }

    pub fn flag(&self) -> Result<bool, Problem> {
        match self.text().map(str::to_lowercase).as_deref() {
            Ok("true" | "yes" | "on") => Ok(true),
            Ok("false" | "no" | "off") => Ok(false),
            _ => Err(self.wanted("`true` or `false`")),
        }
    }

    pub fn whole_number(&self, least: usize) -> Result<usize, Problem> {
        let number = match &self.shape {
            Shape::Literal { value, .. } => value.as_u64().and_then(|number| number.try_into().ok()),
            Shape::Text(text) => text.parse().ok(),
            _ => None,
        };
        number
            .filter(|number| *number >= least)
            .ok_or_else(|| self.wanted(&format!("a whole number from {least} up")))
    }

    /// The items of a list. A lone value is a list of one.
    pub fn items(&self) -> &[Node] {
        match &self.shape {
            Shape::List(items) => items,
            Shape::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub fn texts(&self) -> Result<Vec<String>, Problem> {
        self.items().iter().map(|item| item.filled_text().map(str::to_owned)).collect()
    }

    pub fn entries(&self) -> Result<&[(Node, Node)], Problem> {
        match &self.shape {
            Shape::Map(entries) => Ok(entries),
            Shape::Null => Ok(&[]),
            _ => Err(self.wanted("a map of `key: value` lines")),
        }
    }

    /// The value under `key`, unless it is missing or left blank.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let entry = self.entries().ok()?.iter().find(|(name, _)| name.text().is_ok_and(|name| name == key));
        entry.map(|(_, value)| value).filter(|value| !value.is_null())
    }

    pub fn require(&self, key: &str) -> Result<&Node, Problem> {
        self.get(key).ok_or_else(|| self.problem(format!("`{key}` is missing here")))
    }

    /// Reads the value under `key`, if there is one.
    pub fn optional<'a, T>(
        &'a self,
        key: &str,
        read: impl FnOnce(&'a Node) -> Result<T, Problem>,
    ) -> Result<Option<T>, Problem> {
        self.get(key).map(read).transpose()
    }

    pub fn entries_of(&self, key: &str) -> Result<&[(Node, Node)], Problem> {
        self.get(key).map_or(Ok(&[]), Node::entries)
    }

    pub fn items_of(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }

    /// Refuses anything but a map whose keys are among `valid`.
    pub fn only_keys(&self, valid: &[&str]) -> Result<(), Problem> {
        for (key, _) in self.entries()? {
            if !valid.contains(&key.text()?) {
                return Err(key.unknown("key", valid));
            }
        }
        Ok(())
    }

    /// Refuses a file written for a later release.
    pub fn known_format(&self, latest: usize) -> Result<(), Problem> {
        match self.get("format") {
            Some(node) if node.whole_number(1)? > latest => Err(node
                .problem(format!("this release reads format {latest} at most"))
                .help("upgrade badday")),
            _ => Ok(()),
        }
    }

    pub fn json(&self) -> Result<Value, Problem> {
        Ok(match &self.shape {
            Shape::Null => Value::Null,
            Shape::Text(text) => text.as_str().into(),
            Shape::Literal { value, .. } => value.clone(),
            Shape::List(items) => items.iter().map(Node::json).collect::<Result<_, _>>()?,
            Shape::Map(_) => self.object()?.into(),
        })
    }

    pub fn object(&self) -> Result<serde_json::Map<String, Value>, Problem> {
        self.entries()?.iter().map(|(key, value)| Ok((key.text()?.to_owned(), value.json()?))).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::parse;

    #[test]
    fn a_byte_order_mark_crlf_and_utf16_change_nothing() {
        let clean = "task: |\n  café\n  two\nversion: 1.10\n";
        let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [clean.as_bytes(), windows.as_bytes(), &utf16] {
            let root = parse("a.yaml", bytes).unwrap();
            assert_eq!(root.get("task").unwrap().text().unwrap(), "café\ntwo\n");
            assert_eq!(root.get("version").unwrap().text().unwrap(), "1.10");
            assert_eq!(root.get("version").unwrap().place().line, 4);
        }
    }

    #[test]
    fn a_bare_no_is_a_word_as_data_and_false_as_a_flag() {
        let root = parse("a.yaml", b"country: no\ncode: 007").unwrap();
        assert_eq!(root.json().unwrap(), json!({"country": "no", "code": "007"}));
        assert!(!root.get("country").unwrap().flag().unwrap());
    }

    #[test]
    fn a_repeated_key_names_its_line() {
        assert_eq!(parse("a.yaml", b"a: 1\nb: 2\na: 3\n").unwrap_err().place.line, 3);
    }

    #[test]
    fn an_alias_bomb_is_refused() {
        let mut text = "a0: &a0 [x, x, x, x, x, x, x, x]\n".to_owned();
        for level in 1..12 {
            text += &format!("a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 8].join(", "));
        }
        assert!(parse("a.yaml", text.as_bytes()).is_err());
    }

    #[test]
    fn text_in_a_legacy_code_page_is_refused_by_name() {
        assert!(parse("a.yaml", b"task: caf\xe9").unwrap_err().message.contains("not UTF-8"));
    }
}
