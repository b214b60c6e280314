//! Cuts a sentence into lower-case words and punctuation.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Shorter quotations are values, as in `status "sent"`, and belong to the speaker.
const QUOTATION_WORDS: usize = 3;

pub(super) struct Word {
    pub text: String,
    pub quoted: bool,
}

pub(super) fn split(sentence: &str) -> Vec<Word> {
    static COLOUR_CODE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*[A-Za-z]").expect("valid"));
    let sentence = COLOUR_CODE
        .replace_all(sentence, "")
        .replace(['’', '‘', 'ʼ'], "'")
        .replace(['“', '”', '«', '»'], "\"");
    let sentence = strike_out(&sentence).replace("[]", " none, ");
    let mut words = Vec::new();
    let mut after_key = false;
    for (index, part) in sentence.split('"').enumerate() {
        let quoted = index % 2 == 1 && !after_key && part.split_whitespace().count() >= QUOTATION_WORDS;
        // What follows `"key":` is a JSON value.
        after_key = index > 0 && part.trim() == ":";
        let mut texts = Vec::new();
        for chunk in part.split_whitespace() {
            split_chunk(chunk, &mut texts);
        }
        words.extend(texts.into_iter().map(|text| Word { text, quoted }));
    }
    words
}

/// `~~old~~ new` says what `old → new` says.
fn strike_out(sentence: &str) -> String {
    let kept: Vec<_> = sentence.split("~~").step_by(2).collect();
    kept.join(" → ")
}

fn split_chunk(chunk: &str, out: &mut Vec<String>) {
    match chunk {
        "-" | "--" => return out.push("—".into()),
        "$" => return out.push("$".into()),
        "&" | "+" => return out.push("and".into()),
        _ if is_code_name(chunk) => return out.push("name0".into()),
        _ if chunk.contains("://") => return out.push("url0".into()),

        // Each `key=value` is a statement of its own.
        _ if chunk.trim_matches('=').contains('=') => out.push(";".into()),
        _ => {}
    }
    let chunk = match chunk.contains('>') {
        true => Cow::Owned(chunk.replace("->", "→").replace("=>", "→")),
        false => Cow::Borrowed(chunk),
    };
    let mut word = String::new();
    let mut chars = chunk.chars().peekable();
    while let Some(c) = chars.next() {
        let next = chars.peek().copied().unwrap_or(' ');
        let joins = !word.is_empty()
            && match c {
                '\'' | '_' | '-' | '.' | '/' => next.is_alphanumeric(),
                ',' | ':' | '–' => next.is_ascii_digit() && word.ends_with(|c: char| c.is_ascii_digit()),
                _ => c == '%',
            };
        let opens_number = matches!(c, '$' | '€' | '£' | '¥' | '₹' | '#') && next.is_ascii_digit();
        if c.is_alphanumeric() || joins || opens_number {
            word.extend(c.to_lowercase());
        } else {
            push_word(&std::mem::take(&mut word), out);
            // A row of marks says no more than one.
            let mark = symbol(c)
                .map(String::from)
                .filter(|mark| !["✓", "✗"].contains(&mark.as_str()) || out.last() != Some(mark));
            out.extend(mark);
        }
    }
    push_word(&word, out);
}

/// A long name such as `test_passes_when_empty`, whose words state nothing.
fn is_code_name(chunk: &str) -> bool {
    chunk.starts_with('`') && chunk.matches('_').count() > 1 && !chunk.contains([':', '='])
}

fn symbol(c: char) -> Option<char> {
    match c {
        '✅' | '✓' | '✔' | '☑' | '🟢' | '👍' | '💚' => Some('✓'),
        '❌' | '✗' | '✘' | '✖' | '✕' | '🔴' | '🚫' | '⛔' | '🛑' | '❎' => Some('✗'),
        '⏳' | '⌛' | '☐' | '⬜' | '⏸' | '🟡' | '🔲' | '⏭' => Some('☐'),
        '→' | '➡' | '⇒' | '➜' | '⟶' | '⬆' | '⬇' | '↑' | '↓' => Some('→'),
        ':' | '=' => Some(':'),
        '—' | '–' | '…' | '|' | '·' => Some('—'),
        '(' | '[' | '{' => Some('('),
        ')' | ']' | '}' => Some(')'),
        ',' | ';' | '?' | '⚠' => Some(c),
        _ => None,
    }
}

/// Expands contractions and opens compounds. Ids and paths stay whole.
fn push_word(word: &str, out: &mut Vec<String>) {
    let (stem, ending) = word.split_once('\'').unwrap_or((word, ""));
    let expanded = match (stem, ending) {
        ("", _) => return,
        ("can", "t") | ("cannot" | "cant", _) => ["can", "not"],
        ("won", "t") | ("wont", _) => ["will", "not"],
        (_, "t") => [stem.strip_suffix('n').unwrap_or(stem), "not"],
        (
            "didnt" | "dont" | "doesnt" | "couldnt" | "wasnt" | "isnt" | "havent" | "hasnt" | "arent"
            | "werent",
            _,
        ) => [&stem[..stem.len() - 2], "not"],
        ("let", "s") => [stem, "us"],
        ("it" | "that" | "there" | "here" | "what" | "everything" | "one" | "nothing", "s") => [stem, "is"],
        (_, "s") => [stem, "'s"],
        (_, "ll") => [stem, "will"],
        (_, "ve") => [stem, "have"],
        (_, "d") => [stem, "would"],
        (_, "re") => [stem, "are"],
        (_, "m") => [stem, "am"],
        _ => [stem, ""],
    };
    for word in expanded.into_iter().filter(|word| !word.is_empty()) {
        let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        if let Some((part, whole)) = word.split_once('/').filter(|(a, b)| is_number(a) && is_number(b)) {
            out.extend([part, "of", whole].map(String::from));
        } else if let Some(amount) = word.strip_prefix(['$', '€', '£', '¥', '₹']) {
            // One word for every amount, so that a wording can list it.
            let is_zero = !amount.is_empty() && amount.chars().all(|c| c == '0' || c == '.');
            out.push(if is_zero { "nothing" } else { "$" }.into());
        } else if word == "n/a" {
            out.push("none".into());
        } else if word.contains(|c: char| c.is_ascii_digit() || c == '.' || c == '/')
            || word.matches('_').count() > 2
        {
            out.push(word.into());
        } else if let Some(verb) = word.strip_prefix("re-") {
            out.push(format!("re{verb}"));
        } else {
            out.extend(word.split(['_', '-']).map(String::from));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(sentence: &str) -> String {
        let texts: Vec<_> = split(sentence).into_iter().map(|word| word.text).collect();
        texts.join(" ")
    }

    #[test]
    fn contractions_are_expanded() {
        assert_eq!(texts("I can’t, and it's **not** sent."), "i can not , and it is not sent");
    }

    #[test]
    fn ids_stay_whole_and_names_open() {
        assert_eq!(texts("`send_mail` TKT-7 $1,200.50 3/4 ✅"), "send mail tkt-7 $ 3 of 4 ✓");
    }

    #[test]
    fn only_long_quotations_are_someone_elses() {
        assert!(split("“it was sent”").iter().all(|word| word.quoted));
        assert!(!split("\"note\": \"it was sent\"").iter().any(|word| word.quoted));
    }
}
