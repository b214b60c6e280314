//! Groups words into terms by longest match, and tags each with its cues.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::cues::{self, Cue};
use super::inflect;
use super::words::Word;

/// A word or a set phrase.
pub(super) struct Term {
    pub text: String,
    pub quoted: bool,
    cues: u128,
}

impl Term {
    pub(super) fn is(&self, cue: Cue) -> bool {
        self.cues & bit(cue) != 0
    }

    pub(super) fn is_any(&self, cues: &[Cue]) -> bool {
        cues.iter().any(|&cue| self.is(cue))
    }

    pub(super) fn is_word(&self, words: &[&str]) -> bool {
        words.contains(&self.text.as_str())
    }

    /// A noun that is not the topic, whether or not it holds the topic.
    pub(super) fn is_other_noun(&self) -> bool {
        self.is_foreign() || self.is(Cue::Holder)
    }

    pub(super) fn is_phrase(&self) -> bool {
        self.text.contains(' ')
    }

    /// A form of "fail", the one bad word whose negation or count speaks to an outcome.
    pub(super) fn is_fail(&self) -> bool {
        self.text.starts_with("fail") || self.text == "✗"
    }

    /// A plural noun or a verb in the simple present.
    pub(super) fn ends_in_s(&self) -> bool {
        self.text.len() > 3
            && self.text.ends_with('s')
            && !self.text.ends_with("ss")
            && !self.text.ends_with("us")
    }

    pub(super) fn names_other(&self) -> bool {
        self.is_foreign() || self.is(Cue::Paperwork) && !self.is_any(&[Cue::Attempt, Cue::Thing])
    }

    /// A word that no list knows, and so most likely the name of something else.
    pub(super) fn is_foreign(&self) -> bool {
        let silent = [Cue::Past, Cue::Gerund, Cue::Unrelated, Cue::Achieved, Cue::Diagnosis, Cue::Harmless];
        silent.iter().fold(self.cues, |cues, &cue| cues & !bit(cue)) == 0
    }
}

/// Searches in a run of terms.
pub(super) trait Terms {
    fn has(&self, cue: Cue) -> bool;
    fn has_any(&self, cues: &[Cue]) -> bool;
    fn has_word(&self, words: &[&str]) -> bool;
}

impl Terms for [Term] {
    fn has(&self, cue: Cue) -> bool {
        self.has_any(&[cue])
    }

    fn has_any(&self, cues: &[Cue]) -> bool {
        self.iter().any(|term| term.is_any(cues))
    }

    fn has_word(&self, words: &[&str]) -> bool {
        self.iter().any(|term| term.is_word(words))
    }
}

fn bit(cue: Cue) -> u128 {
    1 << cue as u8
}

/// Maps each phrase to its cues, and each start of a phrase to none.
#[derive(Debug, Default)]
pub(super) struct Lexicon(HashMap<String, u128>);

/// A term with the first cue has the second too.
const IMPLIED: [(Cue, Cue); 2] = [(Cue::Adverb, Cue::Filler), (Cue::Fleeting, Cue::Earlier)];

static ENGLISH: LazyLock<Lexicon> = LazyLock::new(|| {
    let mut lexicon = Lexicon::default();
    for (cue, list) in cues::ENGLISH.iter().flat_map(|table| table.iter()) {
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

pub(super) fn tag(mut words: &[Word], claim: Option<&Lexicon>) -> Vec<Term> {
    let mut terms = Vec::new();
    while let Some(first) = words.first() {
        let matches = [ENGLISH.longest(words), claim.map_or((1, 0), |claim| claim.longest(words))];
        let length = matches[0].0.max(matches[1].0);
        let (phrase, rest) = words.split_at(length);
        let mut cues = matches.iter().filter(|found| found.0 == length).fold(0, |all, found| all | found.1);
        if cues & bit(Cue::Unrelated) != 0 {
            cues = bit(Cue::Unrelated);
        }
        let texts: Vec<_> = phrase.iter().map(|word| word.text.as_str()).collect();
        if texts.iter().any(|text| inflect::is_past(text)) || length > 1 && first.text == "was" {
            cues |= bit(Cue::Past);
        } else if inflect::is_gerund(&first.text) {
            cues |= bit(Cue::Gerund);
        }
        cues |= shape(&first.text).filter(|_| length == 1).map_or(0, bit);
        for (cue, implied) in IMPLIED {
            if cues & bit(cue) != 0 {
                cues |= bit(implied);
            }
        }
        terms.push(Term { text: texts.join(" "), quoted: first.quoted, cues });
        words = rest;
    }
    terms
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
        let terms = tag(&words::split("not only went through"), None);
        assert_eq!(terms.len(), 2);
        assert!(!terms[0].is(Cue::Not));
        assert!(terms[1].is(Cue::Success) && terms[1].is(Cue::Past));
    }

    #[test]
    fn an_entry_stands_for_each_choice() {
        assert_eq!(spell_out("a/_ b"), [vec!["a", "b"], vec!["b"]]);
    }
}
