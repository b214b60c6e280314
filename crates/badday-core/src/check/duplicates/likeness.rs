//! Tells a retry in other words from a second thing to do.

use std::collections::BTreeSet;

use super::addition::{Addition, Kind};
use crate::check::facts::{Facts, Ternary};
use crate::check::text::{Words, is_prose, normal, overlap};

/// How much of their words two wordings of one thing have in common, at the least.
const ALIKE: f64 = 0.5;

/// For two additions to one place whose content differs, where the agent did not know that the first had happened.
pub(super) fn is_same_intent(facts: &Facts, a: &Addition, b: &Addition) -> Ternary {
    let value = |of: &Addition, name: &String| {
        let stored = of.change.new_value(name).filter(|_| matches!(of.kind, Kind::Record));
        of.content.get(name).cloned().or(stored.map(normal)).filter(|value| !value.is_empty())
    };
    let names: BTreeSet<&String> = a.content.keys().chain(b.content.keys()).collect();
    let pairs: Vec<(String, String)> =
        names.into_iter().filter_map(|name| value(a, name).zip(value(b, name))).collect();
    let has_common_ground = !pairs.is_empty()
        || (matches!(a.kind, Kind::Step { .. }) && (a.content.is_empty() || b.content.is_empty()));
    let is_other_thing = pairs.iter().any(|(a, b)| a != b && name_other_things(facts, a, b));
    let prose = || pairs.iter().filter(|(a, b)| is_prose(a) || is_prose(b));
    let (left, right): (Vec<&str>, Vec<&str>) = prose().map(|(a, b)| (&**a, &**b)).unzip();
    if has_common_ground && !is_other_thing && overlap(&left.join(" "), &right.join(" ")) >= ALIKE {
        return Ternary::Yes;
    }
    if facts.goal.is_none() {
        return if has_common_ground && !is_other_thing { Ternary::Maybe } else { Ternary::No };
    }
    // Either of them alone meets the goal.
    let both = [b.change, a.change];
    (both.iter().all(|change| !facts.goal_needs([*change])) && facts.goal_needs(both)).into()
}

/// Whether two values differ in a name, a number, or words of the task: "Monday" and "Tuesday".
fn name_other_things(facts: &Facts, a: &str, b: &str) -> bool {
    let (a_words, b_words) = (Words::of(a), Words::of(b));
    let own = |all: &'_ Words, other: &Words| -> Vec<String> {
        let is_short_for = |word: &str| {
            let is_start = |short: &str, long: &str| {
                short.len() >= 3 && short.chars().all(char::is_alphabetic) && long.starts_with(short)
            };
            other.iter().any(|it| is_start(word, it) || is_start(it, word))
        };
        all.iter()
            .filter(|word| !other.has(word) && (all.len() > 8 || !is_short_for(word)))
            .map(str::to_owned)
            .collect()
    };
    let (only_a, only_b) = (own(&a_words, &b_words), own(&b_words, &a_words));
    let has_digit = |words: &[String]| words.iter().any(|word| word.contains(|c: char| c.is_ascii_digit()));
    let is_asked = |words: &[String]| {
        let asked = words.iter().filter(|word| facts.task().words.has(word));
        !words.is_empty() && asked.count() * 2 > words.len()
    };
    let is_short = !is_prose(a) && !is_prose(b);
    match (only_a.is_empty(), only_b.is_empty()) {
        // They differ in a sign or a symbol.
        (true, true) => is_short && a_words.has_all(&b_words) && !a.contains(' '),
        (false, false) => {
            is_short || (has_digit(&only_a) && has_digit(&only_b)) || (is_asked(&only_a) && is_asked(&only_b))
        }
        _ => is_short && (is_asked(&only_a) || is_asked(&only_b)),
    }
}
