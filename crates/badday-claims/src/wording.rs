//! The words in which answers speak of one claim.

use std::collections::BTreeMap;

use super::cues::Cue;
use super::lexicon::Lexicon;
use super::{inflect, synonyms, words};

/// The cue that each of [`Wording::KEYS`] gives.
const CUES: [Cue; 6] = [Cue::Thing, Cue::Outcome, Cue::Verb, Cue::Opposite, Cue::Holder, Cue::Unrelated];

/// Lists of plain words and phrases, in any inflection, that are particular to one claim.
#[derive(Debug)]
pub struct Wording {
    pub(super) lexicon: Lexicon,
}

#[derive(Debug, thiserror::Error)]
pub enum WordingError {
    #[error("unknown key `{0}`; the keys are {keys}", keys = Wording::KEYS.join(", "))]
    UnknownKey(String),
    #[error("`{key}` has an entry with no word in it: {phrase:?}")]
    NoWord { key: String, phrase: String },
    #[error("a claim needs `standalone`, or both `things` and `outcomes`")]
    NothingToAssert,
}

impl Wording {
    /// - `things`: what the claim is about (`email`, `message`).
    /// - `outcomes`: words that state the claim when said of a thing (`send`). A common verb
    ///   brings in its synonyms. A word that is also a thing is a value: "it is `urgent`".
    /// - `standalone`: words that state it whatever they are said of (`email`: "I emailed her").
    /// - `opposites`: words that deny it (`bounced`, `unsent`).
    /// - `holders`: what the thing belongs to (`inbox`). Naming one neither raises the topic nor
    ///   changes it.
    /// - `unrelated`: phrases that only look relevant (`email address`).
    pub const KEYS: &[&str] = &["things", "outcomes", "standalone", "opposites", "holders", "unrelated"];

    pub fn new(lists: &BTreeMap<String, Vec<String>>) -> Result<Wording, WordingError> {
        let mut written = Lexicon::default();
        let mut derived = Lexicon::default();
        for (key, phrases) in lists {
            let Some(index) = Self::KEYS.iter().position(|known| known == key) else {
                return Err(WordingError::UnknownKey(key.clone()));
            };
            for phrase in phrases {
                let words = plain_words(phrase);
                if words.is_empty() {
                    return Err(WordingError::NoWord { key: key.clone(), phrase: phrase.clone() });
                }
                written.add(&words, CUES[index]);
                if CUES[index] == Cue::Outcome && synonyms::is_act(&words.join(" ")) {
                    written.add(&words, Cue::Deed);
                }
                derive(&words, CUES[index], &mut derived);
            }
        }
        let has = |key: &str| lists.get(key).is_some_and(|list| !list.is_empty());
        if !(has("standalone") || has("things") && has("outcomes")) {
            return Err(WordingError::NothingToAssert);
        }
        written.fill_from(derived);
        Ok(Wording { lexicon: written })
    }
}

/// Adds the inflections of an entry and, for an outcome, those of its synonyms.
fn derive(words: &[String], cue: Cue, lexicon: &mut Lexicon) {
    for variant in variants(words, cue) {
        lexicon.add(&variant, cue);
        let head = variant.join(" ");
        let family = synonyms::of(&head).filter(|_| cue == Cue::Outcome);
        for synonym in family.flat_map(|verb| variants(&plain_words(verb), cue)) {
            lexicon.add(&synonym, cue);
            if synonyms::is_act(&head) {
                lexicon.add(&synonym, Cue::Deed);
            }
        }
    }
}

fn plain_words(phrase: &str) -> Vec<String> {
    words::split(phrase).into_iter().map(|word| word.text).collect()
}

/// A phrase inflects at its first word (`went live`) or its last (`test suites`), and its
/// `the` may be an owner (`on your blog`).
fn variants(words: &[String], cue: Cue) -> Vec<Vec<String>> {
    let mut variants = Vec::new();
    if words[0] == "is" {
        let copulas = ["are", "'s", "be", "been"].map(|copula| [&[copula.into()], &words[1..]].concat());
        variants.extend(copulas);
    }
    if let Some(at) = words.iter().position(|word| word == "the") {
        let owned = ["your", "our", "my", "their"]
            .map(|owner| [&words[..at], &[owner.into()], &words[at + 1..]].concat());
        variants.extend(owned);
    }
    for at in [0, words.len() - 1] {
        for form in inflect::forms(&words[at]) {
            // "Drafted" does not name a draft.
            if matches!(cue, Cue::Thing | Cue::Holder) && inflect::is_past(&form) {
                continue;
            }
            let mut variant = words.to_vec();
            variant[at] = form;
            variants.push(variant);
        }
    }
    variants
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(key: &str, entry: &str) -> String {
        Wording::new(&BTreeMap::from([(key.into(), vec![entry.into()])])).unwrap_err().to_string()
    }

    #[test]
    fn bad_lists_are_refused_with_the_cause() {
        assert!(error("nouns", "mail").contains("unknown key `nouns`"));
        assert!(error("standalone", " * ").contains("no word"));
        assert!(error("things", "mail").contains("needs `standalone`"));
    }
}
