//! Lists and command lines as text, for a run's conditions and for the reports.

use badday_files::terminal::{clean, is_unprintable};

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

/// A flag and its value. A value that starts with a dash is joined to the flag, or it would be taken for another.
pub fn flag(name: &str, value: impl ToString) -> Vec<String> {
    match value.to_string() {
        value if value.starts_with('-') => vec![format!("{name}={value}")],
        value => vec![name.to_owned(), value],
    }
}

/// Quoted for a shell. A script of several lines stays one that can be pasted.
pub fn shell_words(words: &[String]) -> String {
    words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}

/// A character that would not survive being shown and copied, such as a tab, is written by `printf`.
fn shell_word(word: &str) -> String {
    let quoted = |plain: &str| shlex::try_quote(plain).expect("it has no NUL").into_owned();
    let (mut text, mut done) = (String::new(), 0);
    for (at, hidden) in word.match_indices(|c| c != '\n' && is_unprintable(c)) {
        let octal: String = hidden.bytes().map(|byte| format!("\\{byte:03o}")).collect();
        text.extend((at > done).then(|| quoted(&word[done..at])));
        text += &format!("\"$(printf '{octal}')\"");
        done = at + hidden.len();
    }
    text.extend((done == 0 || done < word.len()).then(|| quoted(&word[done..])));
    text
}
