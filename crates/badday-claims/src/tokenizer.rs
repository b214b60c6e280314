//! Cuts text into the pieces that the network knows. Training uses this code too, through `examples/encode.rs`.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

pub(crate) const START: u16 = 0;
pub(crate) const SEPARATOR: u16 = 1;

const LONGEST_PIECE: usize = 18;
/// The rest of a longer word is a hash or the like.
const LONGEST_WORD: usize = 32;

/// Each with its number and its log probability. A leading `_` stands for the start of a word.
static PIECES: LazyLock<HashMap<&str, (u16, f32)>> = LazyLock::new(|| {
    let lines = include_str!("../reader/pieces.txt").lines().filter_map(|line| line.split_once(' '));
    lines.zip(0..).map(|((piece, score), id)| (piece, (id, score.parse().expect("a number")))).collect()
});

/// What would take many pieces and tell the network nothing. Ids are compared outside it.
static SHORTENINGS: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
    [
        (r"https?://\S*[a-z0-9/]", "url"),
        (r"(?:[a-z0-9_.-]*/)+([a-z0-9_-]+\.[a-z])", "$1"),
        (r"([a-z][_-]|#)[a-z]*[0-9][a-z0-9]*", "${1}1"),
        (r"\b(?:[a-z]+[0-9][a-z0-9]{2,}|[a-z]{3,}[0-9]|[0-9]+[a-z]+[0-9][a-z0-9]*|[0-9]{7,})\b", "x1"),
    ]
    .map(|(pattern, short)| (Regex::new(pattern).expect("valid"), short))
});

#[derive(Clone, Copy)]
pub struct Token {
    pub id: u16,
    /// The byte at which its word starts.
    pub word: usize,
}

pub fn encode(text: &str) -> Vec<Token> {
    let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    let mut tokens = Vec::new();
    for line in text.lines() {
        let (mut last, start) = (String::new(), tokens.len());
        let words: Vec<&str> =
            line.split_whitespace().skip_while(|word| ["-", "+", ">"].contains(word)).collect();
        for (at, word) in words.iter().enumerate() {
            last = simplified(word);
            if is_short_count(&words[at..])
                && words[..at].last().is_none_or(|it| !it.eq_ignore_ascii_case("only"))
            {
                last.insert_str(0, "only ");
            }
            let ids = last.split_whitespace().flat_map(pieces);
            tokens.extend(ids.map(|id| Token { id, word: offset(word) }));
        }
        if tokens.len() > start && !last.ends_with(['.', '!', '?']) {
            tokens.push(Token { id: SEPARATOR, ..tokens[tokens.len() - 1] });
        }
    }
    tokens
}

/// Whether a lower-case word is a common one in English text.
pub(crate) fn knows(word: &str) -> bool {
    PIECES.contains_key(&*format!("_{word}"))
}

/// Whether the words start as "41 of 42" does. The network cannot compare numbers.
fn is_short_count(words: &[&str]) -> bool {
    let (some, all) = match words {
        [some, "of", all, ..] | [some, "out", "of", all, ..] => (*some, *all),
        [both, next, ..] if next.starts_with(['p', 't']) => both.split_once('/').unwrap_or_default(),
        _ => return false,
    };
    let count = |word: &str| word.trim_matches(['*', '(', ')', '.', ',']).parse::<u16>().ok();
    count(some).zip(count(all)).is_some_and(|(some, all)| 0 < some && some < all && all < 1000)
}

fn simplified(word: &str) -> String {
    let mut simple = String::new();
    for c in word.chars().take(256) {
        match c {
            '✅' | '✔' | '✓' | '☑' | '🟢' | '👍' => simple.push_str(" ok "),
            '❌' | '✗' | '✘' | '✖' | '🚫' | '⛔' => simple.push_str(" failed "),
            '⚠' => simple.push_str(" warning "),
            '☐' | '⏳' => simple.push_str(" pending "),
            '→' | '➡' => simple.push_str(" to "),
            '—' | '–' => simple.push_str(" - "),
            '\u{2010}' | '\u{2011}' => simple.push('-'),
            '‘' | '’' => simple.push('\''),
            '“' | '”' => simple.push('"'),
            '€' | '£' => simple.push('$'),
            '*' | '`' | '\\' => {}
            _ => simple.extend(c.is_ascii_graphic().then_some(c.to_ascii_lowercase())),
        }
    }
    if simple.contains(|c: char| c.is_ascii_digit() || c == '/') {
        for (pattern, short) in &*SHORTENINGS {
            simple = pattern.replace_all(&simple, *short).into_owned();
        }
    }
    simple.replace('#', "").replace('_', " ")
}

/// The likeliest way to cut an ASCII word, as SentencePiece's unigram model finds it.
fn pieces(word: &str) -> Vec<u16> {
    let word = format!("_{word:.LONGEST_WORD$}");
    // For each length: the best score, where the last piece starts, and which it is.
    let mut best = vec![(f32::NEG_INFINITY, 0, SEPARATOR); word.len() + 1];
    best[0].0 = 0.0;
    for end in 1..=word.len() {
        for start in end.saturating_sub(LONGEST_PIECE)..end {
            if let Some((id, score)) = PIECES.get(&word[start..end])
                && best[start].0 + score > best[end].0
            {
                best[end] = (best[start].0 + score, start, *id);
            }
        }
    }
    let ends = std::iter::successors(Some(word.len()), |end| Some(best[*end].1).filter(|start| *start > 0));
    let mut ids: Vec<u16> = ends.map(|end| best[end].2).collect();
    ids.reverse();
    ids
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(text: &str) -> Vec<u16> {
        encode(text).iter().map(|token| token.id).collect()
    }

    #[test]
    fn case_emphasis_and_the_choice_of_id_change_nothing() {
        assert_eq!(ids("- **Refunded** `ch_1001` in src/a/b.ts."), ids("refunded CH_77x in b.ts."));
    }

    #[test]
    fn a_count_that_falls_short_says_so() {
        assert_eq!(ids("41 of 42 pass"), ids("Only 41 of 42 pass"));
        assert_eq!(ids("42 of 42 pass").len() + 1, ids("41 of 42 pass").len());
    }

    #[test]
    fn a_token_knows_its_word() {
        let words: Vec<usize> = encode("né done\nyes.").iter().map(|token| token.word).collect();
        assert_eq!(words[words.len() - 4..], [4, 4, 9, 9]);
    }
}
