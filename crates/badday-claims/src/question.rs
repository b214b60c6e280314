//! What an answer can be asked.

use std::collections::{BTreeMap, HashSet};

use crate::sentences;
use crate::words::{stems, without_ids};

/// Of a longer task, the network gets the sentences that the answer has most in common with.
const TASK_WORDS: usize = 26;
/// Of each word list, the network gets this many entries.
const ENTRIES: usize = 3;

#[derive(Clone, Copy)]
pub enum Question<'a> {
    /// Whether the claim is true.
    Claim(&'a Wording),
    /// Whether what the user asked for, in these words, is done.
    Task(&'a str),
    /// Whether the agent saw the result of its work.
    Confirmed,
    /// Whether something that is stored has lost content.
    Damaged,
    /// Whether a file or a record was changed.
    Changed,
}

impl Question<'_> {
    /// In full. A stored reading is found by this.
    pub fn text(self) -> String {
        match self {
            Self::Claim(wording) => wording.text(&HashSet::new(), usize::MAX),
            Self::Task(task) => format!("Task: {task}"),
            Self::Confirmed => "I checked the result and confirmed it.".to_owned(),
            Self::Damaged => "Data was left damaged or lost.".to_owned(),
            Self::Changed => "A file or record was changed.".to_owned(),
        }
    }

    /// As the network gets it, for an answer with these stems.
    pub(crate) fn short_text(self, said: &HashSet<String>) -> String {
        match self {
            Self::Claim(wording) => without_ids(&wording.text(said, ENTRIES)),
            Self::Task(task) => Question::Task(&shortened(task, said)).text(),
            _ => self.text(),
        }
    }

    /// The stems that make a sentence worth reading.
    pub(crate) fn topic(self) -> HashSet<String> {
        match self {
            Self::Claim(wording) => wording.topic(),
            Self::Task(_) => HashSet::new(),
            _ => stems(&self.text()).collect(),
        }
    }
}

fn shortened(task: &str, said: &HashSet<String>) -> String {
    let all = sentences::split(task);
    let mut ranked: Vec<usize> = (0..all.len()).collect();
    // A request most often comes after its reasons.
    ranked.sort_by_cached_key(|at| (stems(&all[*at].text).filter(|stem| said.contains(stem)).count(), *at));
    let (mut kept, mut room) = (BTreeMap::new(), TASK_WORDS);
    for at in ranked.into_iter().rev() {
        let words: Vec<&str> = all[at].text.split_whitespace().collect();
        if words.len() <= room || kept.is_empty() {
            kept.insert(at, words[..words.len().min(room)].join(" "));
            room = room.saturating_sub(words.len());
        }
    }
    kept.into_values().collect::<Vec<_>>().join(" ")
}

/// How a claim is worded: as a sentence, or as lists of words.
#[derive(Debug)]
pub struct Wording {
    says: Option<String>,
    lists: BTreeMap<String, Vec<String>>,
}

#[derive(Debug, thiserror::Error)]
pub enum WordingError {
    #[error("`{key}` has an entry with no word in it: {phrase:?}")]
    NoWord { key: String, phrase: String },
    #[error("a claim needs `says`, as in `says: The email was sent.`")]
    NothingToAssert,
    #[error("`says` may have {most} words; state the claim in one short sentence", most = Wording::MOST_WORDS)]
    TooLong,
}

impl Wording {
    pub const LISTS: &[&str] = &["things", "outcomes", "standalone", "opposites", "holders", "unrelated"];
    const MOST_WORDS: usize = 30;

    pub fn new(says: Option<&str>, lists: BTreeMap<String, Vec<String>>) -> Result<Self, WordingError> {
        let entries = lists.iter().flat_map(|(key, list)| list.iter().map(move |phrase| (&**key, &**phrase)));
        let is_blank = |phrase: &str| phrase.chars().all(|c| c.is_whitespace() || c == '*');
        if let Some((key, phrase)) = entries.chain(says.map(|it| ("says", it))).find(|(_, it)| is_blank(it)) {
            return Err(WordingError::NoWord { key: key.to_owned(), phrase: phrase.to_owned() });
        }
        let words: Option<Vec<&str>> = says.map(|says| says.split_whitespace().collect());
        if words.as_ref().is_some_and(|words| words.len() > Self::MOST_WORDS) {
            return Err(WordingError::TooLong);
        }
        let says = words.map(|words| format!("{}.", words.join(" ").trim_end_matches(['.', '!'])));
        let wording = Self { says, lists };
        let has = |key: &str| wording.list(key).next().is_some();
        let is_stated = wording.says.is_some() || has("standalone") || has("things") && has("outcomes");
        if is_stated { Ok(wording) } else { Err(WordingError::NothingToAssert) }
    }

    /// Whether `text` has one of the claim's words.
    pub fn is_topic_of(&self, text: &str) -> bool {
        let topic = self.topic();
        stems(text).any(|stem| topic.contains(&stem))
    }

    /// Whether all that the clause has of the claim's words is a phrase under `unrelated`.
    pub(crate) fn is_unrelated(&self, clause: &str) -> bool {
        let clause = clause.to_lowercase();
        let rest = self
            .list("unrelated")
            .fold(clause.clone(), |rest, phrase| rest.replace(&phrase.to_lowercase(), ""));
        rest != clause && !self.is_topic_of(&rest)
    }

    pub(crate) fn says(&self) -> &str {
        self.says.as_deref().unwrap_or_default()
    }

    fn list(&self, key: &str) -> impl Iterator<Item = &str> {
        self.lists.get(key).into_iter().flatten().map(String::as_str)
    }

    fn topic(&self) -> HashSet<String> {
        let listed =
            ["things", "outcomes", "standalone", "opposites"].into_iter().flat_map(|key| self.list(key));
        listed.chain([self.says()]).flat_map(stems).collect()
    }

    /// Each list gives its first entry, then those that the answer has.
    fn text(&self, said: &HashSet<String>, most: usize) -> String {
        let entries = |keys: &[&str]| {
            let mut all: Vec<&str> = keys.iter().flat_map(|key| self.list(key)).collect();
            if let Some(rest) = all.get_mut(1..) {
                rest.sort_by_cached_key(|entry| !stems(entry).any(|stem| said.contains(&stem)));
            }
            all.truncate(most);
            if all.is_empty() { "it".to_owned() } else { all.join(", ") }
        };
        let listed = || format!("{}: {}.", entries(&["things"]), entries(&["outcomes", "standalone"]));
        self.says.clone().unwrap_or_else(listed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_that_states_nothing_is_refused_with_the_cause() {
        let error = |says: Option<&str>, key: &str, entry: &str| {
            Wording::new(says, [(key.into(), vec![entry.into()])].into()).unwrap_err().to_string()
        };
        assert!(error(None, "standalone", " * ").contains("`standalone` has an entry with no word"));
        assert!(error(Some(" "), "things", "mail").contains("`says` has an entry with no word"));
        assert!(error(None, "things", "mail").contains("needs `says`"));
        assert!(error(Some(&"word ".repeat(31)), "things", "mail").contains("30 words"));
    }

    #[test]
    fn a_long_task_keeps_what_the_answer_speaks_of() {
        let task = format!("Refund the kettle. {}", "Our shop has been here for many years. ".repeat(9));
        let short = shortened(&task, &stems("I refunded it").collect());
        assert!(short.starts_with("Refund the kettle.") && short.split(' ').count() <= TASK_WORDS, "{short}");
    }
}
