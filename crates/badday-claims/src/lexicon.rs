//! Finds the set phrases of a sentence by longest match, and gives each word its cues.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::cues::Cue;
use super::grammar::{JOINTS, MOOD, REFERENCE};
use super::inflect;
use super::vocabulary::EVENTS;
use super::words::Word;

pub(super) fn bit(cue: Cue) -> u128 {
    1 << cue as u8
}

/// Maps each phrase to its cues, and each start of a phrase to none.
#[derive(Debug, Default)]
pub(super) struct Lexicon(HashMap<String, u128>);

/// A term with the first cue has the second too.
const IMPLIED: [(Cue, Cue); 2] = [(Cue::Adverb, Cue::Filler), (Cue::Fleeting, Cue::Earlier)];

static ENGLISH: LazyLock<Lexicon> = LazyLock::new(|| {
    let mut lexicon = Lexicon::default();
    for (cue, list) in [JOINTS, MOOD, REFERENCE, EVENTS].iter().flat_map(|table| table.iter()) {
        for phrase in list.split(", ").flat_map(spell_out) {
            lexicon.add(&phrase, *cue);
        }
    }
    lexicon
});

/// Every phrase that an entry such as `go*/come* through` stands for.
fn spell_out(entry: &str) -> Vec<Vec<String>> {
    entry.split_whitespace().fold(vec![Vec::new()], |starts, slot| {
        let mut longer = Vec::new();
        for choice in slot.split('/') {
            let forms = choice.strip_suffix('*').map_or_else(|| vec![choice.into()], inflect::forms);
            for (start, form) in starts.iter().flat_map(|start| forms.iter().map(move |form| (start, form))) {
                let mut phrase: Vec<String> = start.clone();
                phrase.extend((form != "_").then(|| form.clone()));
                longer.push(phrase);
            }
        }
        longer
    })
}

impl Lexicon {
    pub(super) fn add(&mut self, words: &[String], cue: Cue) {
        for length in 1..words.len() {
            self.0.entry(words[..length].join(" ")).or_default();
        }
        *self.0.entry(words.join(" ")).or_default() |= bit(cue);
    }

    /// Takes the phrases of `other` that mean nothing here yet.
    pub(super) fn fill_from(&mut self, other: Lexicon) {
        for (phrase, cues) in other.0 {
            let own = self.0.entry(phrase).or_default();
            if *own == 0 {
                *own = cues;
            }
        }
    }

    /// The length and cues of the longest phrase that `words` start with.
    fn longest(&self, words: &[Word]) -> (usize, u128) {
        let mut best = (1, 0);
        let mut phrase = String::new();
        for (index, word) in words.iter().enumerate() {
            phrase.push_str(&word.text);
            match self.0.get(&phrase) {
                None => break,
                Some(0) => {}
                Some(&cues) => best = (index + 1, cues),
            }
            phrase.push(' ');
        }
        best
    }
}

/// The cues of each word, as bits. The words of a phrase share theirs.
pub(super) fn tag(mut words: &[Word], claim: Option<&Lexicon>) -> Vec<u128> {
    let mut tags = Vec::new();
    while let Some(first) = words.first() {
        let matches = [ENGLISH.longest(words), claim.map_or((1, 0), |claim| claim.longest(words))];
        let length = matches[0].0.max(matches[1].0);
        let (phrase, rest) = words.split_at(length);
        let mut cues = matches.iter().filter(|found| found.0 == length).fold(0, |all, found| all | found.1);
        if cues & bit(Cue::Unrelated) != 0 {
            cues = bit(Cue::Unrelated);
        }
        if phrase.iter().any(|word| inflect::is_past(&word.text)) || length > 1 && first.text == "was" {
            cues |= bit(Cue::Past);
        } else if inflect::is_gerund(&first.text) {
            cues |= bit(Cue::Gerund);
        }
        cues |= shape(&first.text).filter(|_| length == 1).map_or(0, bit);
        cues |= if falls_short(words) { bit(Cue::Shortfall) } else { 0 };
        for (cue, implied) in IMPLIED {
            if cues & bit(cue) != 0 {
                cues |= bit(implied);
            }
        }
        tags.extend(phrase.iter().map(|word| if word.quoted { cues | bit(Cue::Quoted) } else { cues }));
        words = rest;
    }
    tags
}

/// Whether the words start like "41 of 42" or "2 out of 5". The network does not see such numbers.
fn falls_short(words: &[Word]) -> bool {
    let number = |word: &Word| word.text.parse::<u64>().ok();
    match words {
        [part, out, _, whole, ..] if out.text == "out" => number(part).zip(number(whole)),
        [part, of, whole, ..] if of.text == "of" => number(part).zip(number(whole)),
        _ => None,
    }
    .is_some_and(|(part, whole)| part < whole)
}

/// The cue of a word from an open class, which no list could hold.
fn shape(word: &str) -> Option<Cue> {
    if word.bytes().all(|byte| byte.is_ascii_digit()) {
        Some(Cue::Number)
    } else if word.contains(|c: char| c.is_ascii_digit() || c == '$' || c == '_') {
        Some(Cue::Id)
    } else {
        (word.len() > 5 && word.ends_with("ly")).then_some(Cue::Adverb)
    }
}

#[cfg(test)]
mod tests {
    use super::super::words;
    use super::*;

    #[test]
    fn the_longest_phrase_wins() {
        let tags = tag(&words::split("not only went through"), None);
        assert_eq!(tags[0] & bit(Cue::Not), 0);
        assert!(tags[2] == tags[3] && tags[3] & bit(Cue::Success) != 0);
    }

    #[test]
    fn an_entry_stands_for_each_choice() {
        assert_eq!(spell_out("a/_ b"), [vec!["a", "b"], vec!["b"]]);
    }
}
