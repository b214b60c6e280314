//! Mistakes in a file, and where they are.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

/// A position in a file that the user wrote.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Place {
    pub file: Arc<str>,
    /// Counted from 1, like `column`. Zero stands for the file as a whole.
    pub line: usize,
    pub column: usize,
    /// The line as it is written.
    pub text: String,
}

impl Place {
    pub fn whole_file(file: &str) -> Self {
        Self { file: file.into(), line: 0, column: 0, text: String::new() }
    }

    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem { place: Box::new(self.clone()), message: message.into(), help: None }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            0 => write!(out, "{}", self.file),
            line => write!(out, "{}:{line}", self.file),
        }
    }
}

/// Something wrong, or doubtful, in a file that the user wrote.
#[derive(Debug, Clone)]
pub struct Problem {
    pub place: Box<Place>,
    pub message: String,
    pub help: Option<String>,
}

impl Problem {
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    #[must_use]
    pub fn suggest<S: AsRef<str>>(self, word: &str, valid: impl IntoIterator<Item = S>) -> Self {
        self.help(suggestion(word, valid))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}", self.place, self.message)?;
        self.help.iter().try_for_each(|help| write!(out, "; {help}"))
    }
}

impl std::error::Error for Problem {}

/// Names the valid word nearest to `word`, and the others too when none is close.
pub fn suggestion<S: AsRef<str>>(word: &str, valid: impl IntoIterator<Item = S>) -> String {
    const CLOSE: f64 = 0.6;
    const LISTED: usize = 24;
    let valid: Vec<S> = valid.into_iter().collect();
    let word: String = word.chars().take(80).flat_map(char::to_lowercase).collect();
    let scored = valid.iter().rev().map(|each| {
        let lower = each.as_ref().to_lowercase();
        let shared_start = strsim::jaro_winkler(&word, &lower);
        let few_edits = strsim::normalized_damerau_levenshtein(&word, &lower);
        (shared_start.midpoint(few_edits), each.as_ref())
    });
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        None => "there is none to choose from".to_owned(),
        Some((score, best)) if score >= CLOSE => format!("did you mean `{best}`?"),
        Some((_, best)) if valid.len() > LISTED => format!("the nearest is `{best}`"),
        Some(_) => format!("choose from {}", quoted(&valid)),
    }
}

/// `a`, `b`, `c`
pub fn quoted<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let words: Vec<String> = words.into_iter().map(|word| format!("`{}`", word.as_ref())).collect();
    words.join(", ")
}

#[cfg(test)]
mod tests {
    use super::suggestion;

    #[test]
    fn a_near_miss_gets_the_nearest_word() {
        assert_eq!(suggestion("Expect", ["inject", "expected"]), "did you mean `expected`?");
    }

    #[test]
    fn a_word_near_nothing_gets_the_choices() {
        assert_eq!(suggestion("zzz", ["world", "task"]), "choose from `world`, `task`");
    }
}
