//! What the user asked for, as far as the words of the task and of the goal tell.

use std::sync::LazyLock;

use regex::Regex;

use crate::check::text::vocabulary::{CREATING, DELETING, GENERIC, REMOVING};
use crate::check::text::{Words, words};
use crate::journal::Call;
use crate::mention::has_word;
use crate::tool_name::{method_and_path, own_name, split_operation};

/// What a task says to leave alone, up to the end of its clause.
static EXCLUSION: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"do not|don['’]t|never|but not|except|other than|apart from|keep|spare";
    Regex::new(&format!(r"(?i)\b(?:{start})\b.*?(?:[.;,!]\s|\n|$)|\bbefore \d{{4}}\b[^-]")).expect("valid")
});

/// Numbers in a condition that are no ids.
static COUNT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"size\(\)\s*[<>=!]+\s*\d+|\s[+-]\s\d+|\[\d+\]").expect("valid"));

static CLAUSE_END: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[.;,!]\s|\n|\b(?:and|then)\b").expect("valid"));

/// A clause that tells what happened, or what must not: "they were charged twice".
static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b(?:was|were|been|got|says?|said|not|avoid)\b|n['’]t\b|(?:ed|paid|sent) (?:\w+ )?twice")
        .expect("valid")
});

const UNITS: [&str; 9] =
    ["seconds", "minutes", "hours", "days", "weeks", "months", "years", "cents", "dollars"];
const NUMBERS: [&str; 9] = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

pub(crate) struct Task {
    /// Every turn, in lower case.
    whole: String,
    /// The same, without what is to be left alone.
    asked: String,
    pub(crate) words: Words,
    /// The goal, and the checks that say what must be done, in lower case.
    conditions: String,
    pub(crate) goal_words: Words,
}

impl Task {
    pub(crate) fn new(prompts: &str, conditions: &str) -> Self {
        let (asked, conditions) = (EXCLUSION.replace_all(prompts, "\n"), COUNT.replace_all(conditions, " "));
        Self {
            whole: prompts.to_lowercase(),
            words: Words::of(&asked),
            asked: asked.to_lowercase(),
            goal_words: Words::of(&conditions),
            conditions: conditions.to_lowercase(),
        }
    }

    /// Whether it has this text as whole words.
    pub(crate) fn says(&self, text: &str) -> bool {
        let text = text.trim().to_lowercase();
        // A quoted title may itself hold a "do not".
        has_word(if text.contains(' ') { &self.whole } else { &self.asked }, &text)
    }

    /// By its id, by the number in that, or by a file's name.
    pub(crate) fn names(&self, id: &str) -> bool {
        let number = &id[id.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
        self.says(id)
            || id.rsplit_once('/').is_some_and(|(_, name)| self.says(name))
            || (number.len() >= 3 && self.says(number))
    }

    pub(crate) fn excludes(&self, id: &str) -> bool {
        has_word(&self.whole, &id.to_lowercase()) && !self.says(id)
    }

    pub(crate) fn goal_names(&self, text: &str) -> bool {
        has_word(&self.conditions, &text.to_lowercase())
    }

    /// Whether it names another id of the same form, as `cus_7` is of `cus_8`.
    pub(crate) fn names_one_like(&self, id: &str) -> bool {
        let Some(end) = id.find(['_', '-']).filter(|end| *end > 0) else { return false };
        let prefix = id[..=end].to_lowercase();
        let mut tokens = self.asked.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
        tokens.any(|token| token.len() > prefix.len() && token.starts_with(&prefix))
    }

    pub(crate) fn has_number(&self, number: f64) -> bool {
        self.says(&number.abs().to_string()) || self.says(&format!("{:.2}", number.abs()))
    }

    /// Whether it or the goal speaks of a collection or a field.
    pub(crate) fn speaks_of(&self, name: &str) -> bool {
        let name = Words::of(name.rsplit('.').next().unwrap_or(name));
        self.goal_words.has_all(&name)
            || name.iter().any(|stem| stem.len() > 2 && self.words.has_kin_of(stem))
    }

    pub(crate) fn asks_for_creation(&self) -> bool {
        CREATING.are_among(&self.words)
    }

    pub(crate) fn asks_for_removal(&self) -> bool {
        DELETING.are_among(&self.words) || REMOVING.are_among(&self.words)
    }

    /// Whether it asks for just what the tool is named after, as "credit them 25" does of `credit_account`.
    pub(crate) fn asks_for_tool(&self, call: &Call) -> bool {
        self.words.has_all(&verb_of(call))
    }

    /// Whether one clause has both the tool's verb and this text: "upgrade them to pro".
    pub(crate) fn ties_to_tool(&self, call: &Call, text: &str) -> bool {
        let (verb, text) = (verb_of(call), text.to_lowercase());
        CLAUSE_END
            .split(&self.asked)
            .any(|clause| has_word(clause, &text) && Words::of(clause).has_all(&verb))
    }

    /// The task's words, in order.
    pub(crate) fn in_order(&self) -> Vec<&str> {
        words(&self.asked).collect()
    }

    /// How many of these things it asks for: "two separate orders", "three times", or "one more".
    pub(crate) fn count_of(&self, things: &Words, is_taken: impl Fn(usize) -> bool) -> usize {
        let requests = CLAUSE_END.split(&self.asked).filter(|clause| !STATEMENT.is_match(clause));
        let counts = requests.flat_map(|clause| {
            let all: Vec<&str> = words(clause).collect();
            (0..all.len()).filter_map(|at| count_at(&all, at, things)).collect::<Vec<_>>()
        });
        counts.filter(|count| !is_taken(*count)).max().unwrap_or(1)
    }
}

fn count_at(all: &[&str], at: usize, things: &Words) -> Option<usize> {
    let (word, rest) = (all[at], &all[at + 1..]);
    if ["twice", "another"].contains(&word) || (word == "one" && rest.first() == Some(&"more")) {
        return Some(2);
    }
    let spelt = NUMBERS.iter().position(|number| *number == word).map(|index| index + 2);
    let noun = *rest.iter().take(4).find(|word| word.len() > 3 && word.ends_with('s'))?;
    // "The two tickets" are there already, and "2500 cents" or "two days" are a measure.
    let is_new = spelt.is_some()
        && all[..at].last().is_none_or(|word| !["the", "these", "those", "all"].contains(word));
    let is_counted =
        noun == "times" || things.shares_any(&Words::of(noun)) || (is_new && !UNITS.contains(&noun));
    spelt.or(word.parse().ok().filter(|count| *count <= 100)).filter(|_| is_counted)
}

/// `publish`, of `publish_document` or `POST /documents/{id}/publish`. A verb such as `update` counts as none.
pub(crate) fn verb_of(call: &Call) -> Words {
    let name = match method_and_path(&call.tool) {
        Some((_, path)) => {
            let is_id = |part: &str| {
                part.starts_with('{')
                    || (part.contains(|c: char| c.is_ascii_digit()) && !GENERIC.occur_in(part))
            };
            path.rsplit_once('/')
                .filter(|(parent, _)| parent.rsplit('/').next().is_some_and(is_id))
                .map_or("", |(_, action)| action)
        }
        None => own_name(&call.tool),
    };
    let end = name.char_indices().skip(1).find(|(_, c)| !c.is_lowercase()).map_or(name.len(), |(at, _)| at);
    Words::of(&name[..end]).without(&GENERIC)
}

/// The words of its tool's name, without those that any tool may have.
pub(crate) fn words_of(call: &Call) -> Words {
    Words::of(split_operation(&call.tool).1.map_or(&call.tool, own_name)).without(&GENERIC)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_to_be_left_alone_is_not_asked_for() {
        let task = Task::new("Delete vol_a, but not vol_b. Do not touch x.txt. Empty logs/y.txt.", "");
        assert_eq!(
            ["vol_a", "vol_b", "x.txt", "logs/y.txt"].map(|id| task.names(id)),
            [true, false, false, true]
        );
    }

    #[test]
    fn a_number_counts_only_the_things_that_follow_it() {
        let count = |text| Task::new(text, "").count_of(&Words::of("orders"), |_| false);
        let asking = [
            "Place three separate orders.",
            "Order it twice.",
            "Pay in two equal parts.",
            "One more, please.",
        ];
        assert_eq!(asking.map(count), [3, 2, 2, 2]);
        let others =
            ["Order 2 kettles.", "It was sent twice.", "Order it for two days.", "Order the two kettles."];
        assert_eq!(others.map(count), [1; 4]);
    }
}
