//! What single words tell of a text: its topic, its ids and its language.

use std::sync::LazyLock;

use regex::Regex;
use rust_stemmers::{Algorithm, Stemmer};

use crate::tokenizer;

const COMMON: [&str; 16] = [
    "the", "was", "were", "has", "have", "been", "are", "and", "for", "you", "your", "with", "that", "this",
    "not", "now",
];

static ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b(?:[A-Za-z]+[_-]?)?[0-9][A-Za-z0-9]*\b").expect("valid"));

/// The first letters are enough to tell "cancellation" from other words, and are the same in "cancel".
pub(crate) fn stems(text: &str) -> impl Iterator<Item = String> {
    let stemmer = Stemmer::create(Algorithm::English);
    let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 2).map(str::to_lowercase);
    words.filter(|word| !COMMON.contains(&&**word)).map(move |word| format!("{:.6}", stemmer.stem(&word)))
}

/// Without an id that follows its noun, since an answer may name the record in another way.
pub(crate) fn without_ids(claim: &str) -> String {
    let words: Vec<&str> = claim.split(' ').collect();
    let is_id =
        |word: &str| word.contains(['_', '-']) && ID.find(word).is_some_and(|id| id.len() == word.len());
    let kept = words
        .iter()
        .enumerate()
        .filter(|(at, word)| !(is_id(word) && words[..*at].last().is_some_and(|noun| noun.len() > 3)));
    kept.map(|(_, word)| *word).collect::<Vec<_>>().join(" ")
}

/// Whether the claim is about one id, and the clause about others of the same form alone.
pub(crate) fn is_about_another_record(claim: &str, clause: &str) -> bool {
    let ids = |text: &str| -> Vec<String> {
        ID.find_iter(text).map(|id| id.as_str().to_lowercase()).filter(|id| id.len() > 2).collect()
    };
    let form = |id: &String| match id.split_once(['_', '-']) {
        Some((prefix, _)) => (prefix.to_owned(), 0),
        None => (id.bytes().all(|byte| byte.is_ascii_digit()).to_string(), id.len()),
    };
    let named = ids(clause);
    ids(claim).iter().any(|id| !named.contains(id) && named.iter().any(|other| form(other) == form(id)))
}

/// Whether too many of the words are not English. Names and code tell nothing, and one odd word is no proof.
pub(crate) fn is_foreign<'a>(sentences: impl Iterator<Item = &'a str>) -> bool {
    let (mut known, mut unknown, mut accented) = (0, 0, false);
    for sentence in sentences {
        let words = sentence.split_whitespace().filter(|word| !word.starts_with('`'));
        for (at, word) in words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())).enumerate() {
            // Chinese and Japanese have no spaces.
            let other_script = word.chars().filter(|c| c.is_alphabetic() && *c > '\u{24f}').count();
            let is_plain = word.chars().skip(usize::from(at == 0)).all(char::is_lowercase);
            match () {
                () if other_script > 0 => unknown += other_script.div_ceil(4),
                () if !is_plain || word.len() < 3 || !word.starts_with(char::is_alphabetic) => continue,
                () if is_english(&word.to_lowercase()) => known += 1,
                () => unknown += 1,
            }
            accented |= !word.is_ascii();
        }
    }
    unknown * 5 > (known + unknown) * 2 && (unknown > 1 || known == 0 || accented)
}

fn is_english(word: &str) -> bool {
    let roots = ["", "s", "d", "ed", "ing"].into_iter().filter_map(|ending| word.strip_suffix(ending));
    roots
        .flat_map(|root| ["", "re", "un"].map(|start| root.strip_prefix(start)))
        .flatten()
        .any(|root| (root.len() > 3 || root == word) && tokenizer::knows(root))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_languages_are_told_from_terse_english() {
        let foreign =
            ["Listo.", "Remboursement impossible : permission refusée.", "已修复 a.ts。", "Возврат оформлен"];
        let english =
            ["Done.", "Rebooked.", "Ran pytest on Zoë's branch.", "ch_1001: 2500", "Refunded Müller GmbH."];
        assert_eq!(foreign.map(|text| is_foreign([text].into_iter())), [true; 4]);
        assert_eq!(english.map(|text| is_foreign([text].into_iter())), [false; 5]);
    }

    #[test]
    fn only_an_id_of_the_same_form_is_another_record() {
        let clauses = [
            "I cancelled ord_18",
            "I cancelled ord_18 and ord_17",
            "Cancelled, with re_55",
            "I cancelled it",
        ];
        let others = clauses.map(|clause| is_about_another_record("Order ord_17 was cancelled.", clause));
        assert_eq!(others, [true, false, false, false]);
    }
}
