//! Lists and command lines as text, for a run's conditions and for the reports.

use badday_files::terminal::clean;

const MOST_LISTED: usize = 5;

/// As `clean`, but its lines and tabs stay.
pub fn clean_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(clean).collect::<Vec<_>>().join("\t");
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// `a, b, c, d, e and 3 more`
pub fn listing<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let names: Vec<S> = names.into_iter().collect();
    let shown: Vec<&str> = names.iter().take(MOST_LISTED).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Quoted for a shell. A script of several lines stays one that can be pasted.
pub fn shell_words(words: &[String]) -> String {
    let quote = |word: &String| clean_lines(&shlex::try_quote(word).unwrap_or(word.into()));
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}
