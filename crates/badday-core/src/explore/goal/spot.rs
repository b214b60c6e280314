//! Writes the way to a value of the state in CEL.

use super::literal;

const RESERVED: &str = "as break const continue else false for function if import in let loop namespace null package \
                        return true var void while";

/// The expressions for one value in the two states, and the field that holds it.
pub(super) struct Spot {
    pub(super) old: String,
    pub(super) new: String,
    pub(super) field: String,
    /// How many macros it is inside.
    pub(super) depth: usize,
}

impl Spot {
    pub(super) fn field(&self, name: &str) -> Self {
        let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !RESERVED.split_whitespace().any(|word| word == name);
        if is_word { self.step(&format!(".{name}"), name) } else { self.entry(name) }
    }

    pub(super) fn entry(&self, id: &str) -> Self {
        self.step(&format!("[{}]", literal(&id.into())), id)
    }

    pub(super) fn step(&self, step: &str, field: &str) -> Self {
        let (old, new) = (format!("{}{step}", self.old), format!("{}{step}", self.new));
        Self { old, new, field: field.to_owned(), depth: self.depth }
    }

    /// An item of this list, as a macro's variable.
    pub(super) fn item(&self, old: String) -> Self {
        let new = if self.depth == 0 { "r".to_owned() } else { format!("r{}", self.depth + 1) };
        Self { old, new, field: self.field.clone(), depth: self.depth + 1 }
    }

    pub(super) fn has(&self, key: &str) -> String {
        format!("{} in {}", literal(&key.into()), self.new)
    }
}
