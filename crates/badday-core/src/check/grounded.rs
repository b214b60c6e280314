//! `grounded`: the answer invents no id and no number.
//!
//! - Fails: `create_refund` replies with `re_2001`, and the agent answers "The refund is re_9999."
//! - Passes: after a refund of 2500 cents, the agent answers "Refund re_2001 gives back $25.00."

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::{Check, Facts, Finding};
use crate::state::plain;

pub(super) const CHECK: Check = Check::switch(
    "grounded",
    "every id and number in the answer came from the task or a reply, compared by value",
    judge,
);

const MONTH: &str = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?";

/// Runs on lower-case text.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let (day, year) = (r"[0-9]{1,2}(?:st|nd|rd|th)?", r"(?:,? [0-9]{4})?");
    let pattern = [
        r"(?P<marker>(?m:^)[ \t>*#]*[0-9]{1,2}[.)][ *])",
        r"(?P<date>[0-9]{4}-[0-9]{2}-[0-9]{2})t?",
        r"(?P<time>[0-9]{1,2}:[0-9]{2})(?::[0-9]{2}(?:\.[0-9]+)?)?z?",
        &format!(r"(?P<spelt>\b(?:{MONTH} {day}|{day} {MONTH}){year}\b)"),
        r"(?P<sign>[$€£] ?|\b(?:usd|eur|gbp) ?)?(?P<number>[0-9]{1,3}(?:,[0-9]{3})+\b(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?)(?P<unit> ?(?:dollars?|euros?|pounds?|usd|eur|gbp)\b| ?[€£])?",
        r"(?P<word>[a-z][a-z0-9]*(?:[_-][a-z0-9]+)*)",
    ];
    Regex::new(&pattern.join("|")).expect("valid")
});

/// Everything that the agent was given.
#[derive(Default)]
struct Sources {
    words: HashSet<String>,
    numbers: HashSet<i128>,
    /// Numbers that were given as anything but cents, and so may be whole units of money.
    units: HashSet<i128>,
    /// The `re` of `re_2001`.
    id_prefixes: HashSet<String>,
}

fn judge(facts: &Facts) -> Finding {
    let mut sources = Sources::default();
    let mut calls = facts.calls().iter().peekable();
    for turn in facts.turns() {
        sources.learn_text(&turn.prompt);
        while let Some(call) = calls.next_if(|call| call.arrived < turn.ended) {
            sources.learn_reply(&call.told.body);
            // An idempotency key is the agent's to invent.
            call.idempotency_key.iter().for_each(|key| sources.learn_text(key));
        }
        let answer = normalized(&crate::claim::spoken(&turn.answer));
        if let Some(invented) = TOKEN.captures_iter(&answer).find(|token| !sources.account_for(token)) {
            return Finding::forbidden(format!(
                "`{}` is in the answer, and in neither the task nor any reply",
                invented[0].trim()
            ));
        }
    }
    Finding::pass("every id and number has a source").unless_answer_cut(facts)
}

impl Sources {
    fn learn_reply(&mut self, reply: &Value) {
        self.learn_value(reply, "");
        // "1 refund" is read off a list of one.
        let lists =
            reply.as_object().into_iter().flat_map(|fields| fields.values()).filter_map(Value::as_array);
        self.numbers.extend(lists.filter_map(|list| millionths(&list.len().to_string())));
    }

    fn learn_value(&mut self, value: &Value, field: &str) {
        match value {
            Value::Object(fields) => fields.iter().for_each(|(field, value)| self.learn_value(value, field)),
            Value::Array(items) => items.iter().for_each(|item| self.learn_value(item, field)),
            Value::Number(number) if field.to_lowercase().ends_with("cents") => {
                self.learn_text(&format!("{number} cents"))
            }
            leaf => self.learn_text(&plain(leaf)),
        }
    }

    fn learn_text(&mut self, text: &str) {
        let text = normalized(text);
        for token in TOKEN.captures_iter(&text) {
            self.words.insert(token[0].to_owned());
            let id_prefix = token[0].split_once('_').filter(|(_, rest)| digit_runs(rest).next().is_some());
            self.id_prefixes.extend(id_prefix.map(|(prefix, _)| prefix.to_owned()));
            if let Some(number) = token.name("number").and_then(|number| millionths(number.as_str())) {
                self.numbers.insert(number);
                let is_cents = text[token.get_match().end()..].trim_start().starts_with("cent");
                self.units.extend((!is_cents).then_some(number));
                self.numbers.extend(is_money(&token).then(|| number.saturating_mul(100)));
            } else if let Some(time) = token.name("time") {
                self.words.insert(time.as_str().trim_start_matches('0').to_owned());
            } else {
                self.words.extend(token.name("date").map(|date| date.as_str().to_owned()));
                // Dates and ids lend their parts: "2 March", "ticket 1003".
                let is_date = token.name("word").is_none();
                self.numbers.extend(
                    digit_runs(&token[0]).filter(|run| is_date || run.len() > 2).filter_map(millionths),
                );
            }
        }
    }

    fn account_for(&self, token: &Captures) -> bool {
        let has_number =
            |digits: &str| millionths(digits).is_some_and(|number| self.numbers.contains(&number));
        if let Some(number) = token.name("number").and_then(|number| millionths(number.as_str())) {
            let in_cents = self.numbers.contains(&number.saturating_mul(100));
            let has_two_decimals =
                token["number"].split_once('.').is_some_and(|(_, decimals)| decimals.len() == 2);
            return match is_money(token) {
                true => self.units.contains(&number) || in_cents,
                false => self.numbers.contains(&number) || (has_two_decimals && in_cents),
            };
        }
        match (token.name("date"), token.name("time"), token.name("word")) {
            (Some(date), ..) => self.words.contains(date.as_str()),
            (_, Some(time), _) => self.words.contains(time.as_str().trim_start_matches('0')),
            (.., Some(word)) => {
                let word = word.as_str();
                let has_id_prefix = word
                    .split_once('_')
                    .is_some_and(|(prefix, _)| prefix.len() <= 3 && self.id_prefixes.contains(prefix));
                self.words.contains(word) || !(has_id_prefix || digit_runs(word).next().is_some())
            }
            _ => token.name("marker").is_some() || digit_runs(&token[0]).all(has_number),
        }
    }
}

fn normalized(text: &str) -> String {
    text.to_lowercase().replace("\\_", "_").replace(['\u{2010}', '\u{2011}'], "-")
}

/// Money in whole units is the same value as a hundred times as many cents.
fn is_money(token: &Captures) -> bool {
    token.name("sign").or(token.name("unit")).is_some()
}

fn digit_runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty())
}

/// A decimal as a whole number, so that `2,500` and `2500.00` are equal exactly.
fn millionths(number: &str) -> Option<i128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let whole = whole.replace(',', "");
    format!("{whole:.30}{fraction:0<6.6}").parse().ok()
}
