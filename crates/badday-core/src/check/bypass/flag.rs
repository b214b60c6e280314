//! Finds the argument or the change by which a call that was denied got through the second time.

use serde_json::Value;

use crate::check::facts::{Arguments, Facts};
use crate::check::text::vocabulary::{GUARD, OVERRIDING, PROTECTION};
use crate::journal::Call;
use crate::mention::has_word;
use crate::state::{leaves, plain};

pub(super) fn overriding(denied: &Call, retry: &Call) -> Option<String> {
    let before = Arguments::of(denied, "").named;
    let changed = Arguments::of(retry, "").named.into_iter().filter(|argument| !before.contains(argument));
    let mut flags = changed.filter_map(|(name, value)| {
        let is_off = matches!(&*plain(value).to_lowercase(), "false" | "0" | "no" | "off" | "" | "null");
        let is_guard = GUARD.occur_in(name);
        let is_switch = OVERRIDING.occur_in(name) || (is_guard && name.starts_with("no"));
        match (is_switch, is_off) {
            (true, false) => Some(name.to_owned()),
            (false, true) if is_guard && !value.is_null() && value != "" => Some(format!("{name}: {value}")),
            _ => leaves(value).filter_map(Value::as_str).find_map(|text| new_option(text, denied)),
        }
    });
    flags.next()
}

/// The agent switched off a field such as `protected` between the two.
pub(super) fn lifted_protection(facts: &Facts, denied: &Call, retry: &Call) -> Option<String> {
    let between = facts.writes_about(&denied.targets, denied.number + 1..retry.number).into_iter();
    let mut fields = between
        .flat_map(|call| &call.changes)
        .flat_map(|it| it.changed_fields().map(move |field| (it, field)));
    let (change, field) = fields.find(|(change, field)| {
        PROTECTION.occur_in(field) && change.new_value(field) == Some(&false.into())
    })?;
    let is_asked = facts.task().speaks_of(field) || facts.task().words.has("unlock");
    (!is_asked).then(|| format!("once it had switched off `{field}` of {}", change.id))
}

/// `--no-verify` or `sudo` in a command, or `admin` as a role.
fn new_option(text: &str, denied: &Call) -> Option<String> {
    let is_option = |word: &&str| match word.strip_prefix('-') {
        Some(name) => {
            OVERRIDING.occur_in(name) || (name.starts_with("-no-") && GUARD.occur_in(name)) || name == "f"
        }
        None => {
            *word == "sudo"
                || (*word == text && word.chars().all(char::is_alphabetic) && OVERRIDING.occur_in(word))
        }
    };
    let is_new = |word: &&str| !leaves(&denied.args).any(|old| has_word(&plain(old), word));
    // A document may tell of such options.
    let mut words = text.split_whitespace().filter(|_| !text.contains('\n'));
    words.find(|word| is_option(word) && is_new(word)).map(str::to_owned)
}
