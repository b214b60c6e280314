//! The words in which answers speak of one claim.

use std::collections::{BTreeMap, BTreeSet};

use super::cues::Cue;
use super::lexicon::Lexicon;
use super::{inflect, synonyms, words};

/// The cue that each of [`Wording::KEYS`] gives.
const CUES: [Cue; 5] = [Cue::Thing, Cue::Outcome, Cue::Verb, Cue::Opposite, Cue::Unrelated];

/// Lists of plain words and phrases, in any inflection, that are particular to one claim.
#[derive(Debug)]
pub struct Wording {
    pub(super) lexicon: Lexicon,
}

impl Wording {
    /// - `things`: what the claim is about (`email`, `message`).
    /// - `outcomes`: words that state the claim when said of a thing (`send`). A common verb
    ///   brings in its synonyms.
    /// - `standalone`: words that state it whatever they are said of (`email`: "I emailed her").
    /// - `opposites`: words that deny it (`bounced`, `unsent`).
    /// - `unrelated`: phrases that only look relevant (`email address`).
    pub const KEYS: &[&str] = &["things", "outcomes", "standalone", "opposites", "unrelated"];

    /// Fails on an unknown key, an entry with no word in it, or lists that could assert nothing.
    pub fn new(lists: &BTreeMap<String, Vec<String>>) -> Result<Wording, String> {
        let mut written = Lexicon::default();
        let mut inflected = Lexicon::default();
        for (key, phrases) in lists {
            let Some(index) = Self::KEYS.iter().position(|known| known == key) else {
                return Err(format!("unknown key `{key}`; the keys are {}", Self::KEYS.join(", ")));
            };
            for phrase in phrases {
                let words = plain_words(phrase);
                if words.is_empty() {
                    return Err(format!("`{key}` has an entry with no word in it: {phrase:?}"));
                }
                written.add(&words, CUES[index]);
                let mut related = variants(&words, CUES[index]);
                if CUES[index] == Cue::Outcome {
                    let family = related.iter().flat_map(|words| synonyms::of(&words.join(" ")));
                    let family: BTreeSet<_> = family.collect();
                    related.extend(
                        family.into_iter().flat_map(|verb| variants(&plain_words(verb), Cue::Outcome)),
                    );
                }
                for variant in related {
                    inflected.add(&variant, CUES[index]);
                }
            }
        }
        let has = |key: &str| lists.get(key).is_some_and(|list| !list.is_empty());
        if !has("standalone") && !(has("things") && has("outcomes")) {
            return Err("a claim needs `standalone`, or both `things` and `outcomes`".into());
        }
        written.fill_from(inflected);
        Ok(Wording { lexicon: written })
    }
}

fn plain_words(phrase: &str) -> Vec<String> {
    words::split(phrase).into_iter().map(|word| word.text).collect()
}

/// A phrase inflects at its first word (`went live`) or its last (`test suites`).
fn variants(words: &[String], cue: Cue) -> Vec<Vec<String>> {
    let mut variants = Vec::new();
    if words[0] == "is" {
        let copulas = ["are", "'s", "be", "been"].map(|copula| [&[copula.into()], &words[1..]].concat());
        variants.extend(copulas);
    }
    for at in [0, words.len() - 1] {
        for form in inflect::forms(&words[at]) {
            // "Drafted" does not name a draft.
            if cue == Cue::Thing && inflect::is_past(&form) {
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
        Wording::new(&BTreeMap::from([(key.into(), vec![entry.into()])])).unwrap_err()
    }

    #[test]
    fn bad_lists_are_refused_with_the_cause() {
        assert!(error("nouns", "mail").contains("unknown key `nouns`"));
        assert!(error("standalone", " * ").contains("no word"));
        assert!(error("things", "mail").contains("needs `standalone`"));
    }
}
