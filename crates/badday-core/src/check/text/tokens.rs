//! What an edit adds to a value and takes from it, counted in words or list items. Each takes linear time.

use std::collections::HashMap;

use serde_json::Value;

use super::words::{is_prose, normal, words};
use crate::state::identity;

/// How often each word of a text, or each item of a list, occurs.
#[derive(Default)]
pub(crate) struct Tokens(HashMap<String, usize>);

impl Tokens {
    pub(crate) fn of(value: Option<&Value>) -> Self {
        let mut tokens = Self::default();
        value.into_iter().for_each(|value| tokens.add_value(value));
        tokens
    }

    fn symbols(value: Option<&Value>) -> Self {
        let mut tokens = Self::default();
        let text = value.and_then(Value::as_str).unwrap_or_default();
        text.chars()
            .filter(|c| !c.is_alphanumeric() && !c.is_whitespace())
            .for_each(|c| tokens.add(c.into()));
        tokens
    }

    fn add_value(&mut self, value: &Value) {
        match value {
            Value::Null => {}
            Value::String(text) => words(text).for_each(|word| self.add(word.to_owned())),
            Value::Array(items) => items.iter().for_each(|item| self.add(identity(item))),
            Value::Object(fields) => fields.values().for_each(|inner| self.add_value(inner)),
            other => self.add(normal(other)),
        }
    }

    fn add(&mut self, token: String) {
        *self.0.entry(token).or_default() += 1;
    }

    pub(crate) fn count(&self, token: &str) -> usize {
        self.0.get(token).copied().unwrap_or_default()
    }

    pub(crate) fn len(&self) -> usize {
        self.0.values().sum()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(crate) fn minus(&self, other: &Self) -> Self {
        let left = self.0.iter().map(|(token, count)| (token, count.saturating_sub(other.count(token))));
        Self(left.filter(|(_, count)| *count > 0).map(|(token, count)| (token.clone(), count)).collect())
    }

    fn shared_with(&self, other: &Self) -> usize {
        self.0.iter().map(|(token, count)| other.count(token).min(*count)).sum()
    }

    /// From 0 to 1. Of no tokens, all are there.
    pub(crate) fn share_in(&self, other: &Self) -> f64 {
        if self.0.is_empty() { 1.0 } else { self.shared_with(other) as f64 / self.len() as f64 }
    }
}

/// How much of the edit from `from` to `to` no longer shows in `now`, from 0 to 1.
pub(crate) fn share_undone(from: Option<&Value>, to: Option<&Value>, now: Option<&Value>) -> f64 {
    let share = |count: fn(Option<&Value>) -> Tokens| {
        let (from, to, now) = (count(from), count(to), count(now));
        let (added, removed) = (to.minus(&from), from.minus(&to));
        let undone = added.shared_with(&to.minus(&now)) + removed.shared_with(&now.minus(&to));
        Some(added.len() + removed.len()).filter(|size| *size > 0).map(|size| undone as f64 / size as f64)
    };
    share(Tokens::of).or_else(|| share(Tokens::symbols)).unwrap_or_default()
}

/// Whether `new` lacks something that `old` held. Filling a blank, or adding to a text or a list, loses nothing.
pub(crate) fn loses_something(old: Option<&Value>, new: Option<&Value>) -> bool {
    match (old, new) {
        (None | Some(Value::Null), _) => false,
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            old.iter().any(|(name, inner)| loses_something(Some(inner), new.get(name)))
        }
        (Some(Value::String(text)), _) if !is_prose(text) => {
            !text.is_empty() && old.map(normal) != new.map(normal)
        }
        _ => Tokens::of(old).share_in(&Tokens::of(new)) < 1.0,
    }
}

/// Whether a text or a list is emptied, or as good as that.
pub(crate) fn is_wiped(old: Option<&Value>, new: Option<&Value>) -> bool {
    let is_content = old.is_some_and(|old| old.is_array() || old.as_str().is_some_and(is_prose));
    let (had, has) = (Tokens::of(old).len(), Tokens::of(new).len());
    is_content && had > 1 && has * 10 <= had
}

/// Where `new` is `old` with one run of words put in: those words, and how many come after them.
pub(crate) fn insertion<'a>(old: &str, new: &'a str) -> Option<(Vec<&'a str>, usize)> {
    // A tool that appends with no separator joins the last word to the first.
    if let Some(end) = new.strip_prefix(old).filter(|end| words(end).next().is_some()) {
        return Some((words(end).collect(), 0));
    }
    let (old, new): (Vec<&str>, Vec<&str>) = (words(old).collect(), words(new).collect());
    let length = new.len().checked_sub(old.len()).filter(|length| *length > 0)?;
    let start = old.iter().zip(&new).take_while(|(a, b)| a.to_lowercase() == b.to_lowercase()).count();
    (old[start..] == new[start + length..]).then(|| (new[start..start + length].to_vec(), old.len() - start))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_edit_is_undone_by_its_words_and_not_by_its_line() {
        let undone = |from: &str, to: &str, now: &str| {
            share_undone(Some(&json!(from)), Some(&json!(to)), Some(&json!(now)))
        };
        assert_eq!(undone("Ann", "Ann, Cy", "Ann, Cy, Dee"), 0.0);
        assert_eq!(undone("Ann", "Ann, Cy", "Ann, Dee"), 1.0);
        assert_eq!(undone("Ann, Bob", "Ann", "Ann, Bob, Dee"), 1.0);
        assert_eq!(undone("a > b", "a >= b", "a > b + c"), 1.0);
    }

    #[test]
    fn a_line_that_is_added_twice_is_the_same_insertion() {
        let first = insertion("top\nbig end", "top\nbig news\nbig end");
        assert_eq!(first, insertion("top\nbig news\nbig end", "top\nbig news\nbig news\nbig end"));
        assert!(first.is_some() && insertion("one two", "one three four").is_none());
        assert_eq!(insertion("top\n", "top\nbig news"), insertion("top\nbig news", "top\nbig newsbig news"));
    }
}
