//! Writes names and texts in CEL.

use std::collections::BTreeSet;

use badday_core::cel_literal;

const RESERVED: &str = "as break const continue else false for function if import in let loop namespace null package \
    return true var void while";

pub(super) fn text(text: &str) -> String {
    cel_literal(&text.into())
}

pub(super) fn field_of(record: &str, name: &str) -> String {
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !RESERVED.split_whitespace().any(|word| word == name);
    if is_word { format!("{record}.{name}") } else { format!("{record}[{}]", text(name)) }
}

pub(super) fn list<'a>(texts: impl Iterator<Item = &'a String>) -> String {
    let each: BTreeSet<String> = texts.map(|it| text(it)).collect();
    format!("[{}]", Vec::from_iter(each).join(", "))
}
