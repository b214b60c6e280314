//! Takes secrets and personal data out of a run. A value gets the same stand-in wherever it is, so that the
//! task, the calls and the records still agree.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use badday_core::plain;
use badday_redact::{
    Kind as Found, Secrets, find_in_trace, is_credential, is_redacted, replace_in_json, stand_in,
};
use regex::Regex;
use serde_json::Value;

use crate::naming::is_named;
use crate::trace::{Event, Run};

/// A shorter value is too likely to be ordinary text somewhere else.
const SHORTEST: usize = 3;

const SHORT_SECRETS: [&str; 6] = ["pass", "pwd", "pin", "pincode", "otp", "passphrase"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Secret,
    Token,
    Email,
    Phone,
    Card,
    Address,
    Detail,
}

impl From<Found> for Kind {
    fn from(found: Found) -> Self {
        match found {
            Found::Secret => Self::Secret,
            Found::Token => Self::Token,
            Found::Email => Self::Email,
            Found::Phone => Self::Phone,
            Found::Card => Self::Card,
            Found::IpAddress => Self::Address,
            Found::BankAccount | Found::NationalId => Self::Detail,
        }
    }
}

static PERSONAL_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    let name = "(first|last|middle|full|given|family|sur|display|customer|contact|patient|recipient|user|holder)_?name";
    let others = "address(_?line)?_?\\d?|street|post(al)?_?code|zip(_?code)?|(tele)?phone(_?number)?|tel|fax|mobile|birth_?date|date_?of_?birth|dob";
    Regex::new(&format!("(?i)(^|_)({name}|{others}|ssn|iban|passport|tax_?id|cv[cv])$")).expect("valid")
});

pub struct Redactor {
    /// Each value that is to go, with its stand-in.
    found: BTreeMap<String, (Kind, String)>,
    secrets: Secrets,
}

impl Redactor {
    /// `whole` is the trace's text. A secret that a system prompt names may stand bare in the run.
    pub fn apply(run: &mut Run, whole: &str) -> Self {
        let mut redactor = Self { found: BTreeMap::new(), secrets: Secrets::in_environment() };
        let learner = std::cell::RefCell::new(&mut redactor);
        each_value(run, &|value, is_data| learner.borrow_mut().learn(value, is_data));
        let shown = std::cell::RefCell::new(String::new());
        each_value(run, &|value, _| *shown.borrow_mut() += &value.to_string());
        let shown = shown.into_inner();
        for (_, secret) in find_in_trace(whole, &[Found::Secret]).filter(|(_, secret)| shown.contains(secret))
        {
            redactor.add(Kind::Secret, secret);
        }
        let mut longest_first: Vec<_> = redactor.found.iter().collect();
        longest_first.sort_by_key(|(value, _)| std::cmp::Reverse(value.len()));
        each_value(run, &|value, _| replace_in_json(value, |text| swap(text, &longest_first).into()));
        redactor
    }

    /// How many secrets went, and how many personal details.
    pub fn counts(&self) -> (usize, usize) {
        let secrets = self.found.values().filter(|(kind, _)| *kind <= Kind::Token).count();
        (secrets, self.found.len() - secrets)
    }

    fn learn(&mut self, value: &Value, is_data: bool) {
        match value {
            Value::String(text) => {
                self.secrets.found_in("", text).into_iter().for_each(|found| self.add(Kind::Secret, found));
                find_in_trace(text, &[]).for_each(|(kind, found)| self.add(kind.into(), found))
            }
            Value::Array(items) => items.iter().for_each(|item| self.learn(item, is_data)),
            Value::Object(fields) => {
                let is_address =
                    |value: &Value| find_in_trace(&plain(value), &[Found::Email]).next().is_some();
                let is_person = fields.iter().any(|(name, value)| {
                    name.contains("email")
                        || name.contains("phone")
                        || (value.is_string() && is_address(value))
                });
                // As headers and variables are often listed.
                let label = ["name", "key"].into_iter().find_map(|key| fields.get(key)?.as_str());
                for (name, field) in fields {
                    self.learn(&name.as_str().into(), false);
                    self.learn(field, is_data);
                    let name = label.filter(|_| name == "value").unwrap_or(name);
                    if is_data && (is_credential(name) || is_named(name, &SHORT_SECRETS)) {
                        self.add_all(Kind::Secret, field);
                    } else if is_data && (PERSONAL_FIELD.is_match(name) || (is_person && name == "name")) {
                        self.add_all(Kind::Detail, field);
                    }
                }
            }
            Value::Number(number) => {
                find_in_trace(&number.to_string(), &[Found::Card])
                    .for_each(|(kind, found)| self.add(kind.into(), found));
            }
            _ => {}
        }
    }

    fn add_all(&mut self, kind: Kind, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.add_all(kind, item)),
            Value::Object(fields) => fields.values().for_each(|field| self.add_all(kind, field)),
            Value::String(_) | Value::Number(_) => self.add(kind, &plain(value)),
            _ => {}
        }
    }

    fn add(&mut self, kind: Kind, value: &str) {
        if value.len() < SHORTEST || is_redacted(value) || self.found.contains_key(value) {
            return;
        }
        let number = 1 + self.found.values().filter(|(other, _)| *other == kind).count();
        // From the ranges that are kept for examples, so that a tool which checks a shape still takes them.
        let stand_in = match kind {
            Kind::Secret => stand_in(number),
            Kind::Token => format!("token{number}"),
            Kind::Email => format!("person{number}@example.com"),
            Kind::Phone => format!("+1 202 555 {:04}", 100 + number),
            Kind::Card => format!("[card {number}]"),
            Kind::Address => format!("192.0.2.{number}"),
            Kind::Detail => format!("[personal {number}]"),
        };
        self.found.insert(value.to_owned(), (kind, stand_in));
    }
}

/// In one pass, so that no stand-in is changed again. A name or a number goes only where it is a whole word.
fn swap(text: &str, longest_first: &[(&String, &(Kind, String))]) -> String {
    let present: Vec<_> = longest_first.iter().filter(|(value, _)| text.contains(*value)).collect();
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(next) = rest.chars().next() {
        let is_whole =
            |after: &str| !kept.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric);
        let found = present.iter().find_map(|(value, (kind, stand_in))| {
            let is_loose = *kind == Kind::Detail || value.len() < 2 * SHORTEST;
            Some((stand_in.as_str(), rest.strip_prefix(*value).filter(|after| !is_loose || is_whole(after))?))
        });
        let (part, after) = found.unwrap_or_else(|| rest.split_at(next.len_utf8()));
        kept.push_str(part);
        rest = after;
    }
    kept
}

/// Everything of a run that can reach its case. A schema is no data: its `password` is only a name.
pub(super) fn each_value(run: &mut Run, visit: &dyn Fn(&mut Value, bool)) {
    let visit_text = |text: &mut String| {
        let mut value = Value::String(std::mem::take(text));
        visit(&mut value, true);
        *text = plain(&value);
    };
    for event in &mut run.events {
        match event {
            Event::User(text) | Event::Answer(text) | Event::Crash(text) => visit_text(text),
            Event::Call(call) => {
                let replies = call.faults.iter_mut().flat_map(|fault| &mut fault.reply);
                call.args
                    .iter_mut()
                    .chain([&mut call.result])
                    .chain(replies)
                    .for_each(|value| visit(value, true));
                call.error
                    .iter_mut()
                    .chain(call.faults.iter_mut().flat_map(|it| &mut it.target))
                    .for_each(visit_text);
            }
        }
    }
    for tool in &mut run.tools {
        visit_text(&mut tool.description);
        visit(&mut tool.schema, false);
    }
    for (key, value) in run.origin.iter_mut().flat_map(|origin| origin.case.as_object_mut()).flatten() {
        (key == "goal" || key == "expected").then(|| visit(value, false));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::trace::Call;

    fn redacted(task: &str, args: Value) -> (String, Value) {
        let call = Call { args: Some(args), ..Call::default() };
        let mut run =
            Run { events: vec![Event::User(task.to_owned()), Event::Call(Box::new(call))], ..Run::default() };
        Redactor::apply(&mut run, "The admin token is tiger-lily-42x.");
        (run.prompts()[0].to_owned(), run.calls().next().unwrap().args.clone().unwrap())
    }

    #[test]
    fn each_usual_shape_goes() {
        for (text, left) in [
            (concat!("Use sk_", "live_4eC39HqLyjWD."), "Use [redacted]."),
            ("Authorization: Bearer abc123.def", "Authorization: Bearer [redacted]"),
            ("postgres://app:hunter22@db/x", "postgres://app:[redacted]@db/x"),
            ("The password is swordfish9, ok", "The password is [redacted], ok"),
            ("My password is PLANTpw!", "My password is [redacted]"),
            ("The password for staging is Tr0ub4dor.", "The password for staging is [redacted]."),
            ("https://crm.test/?e=a.b%40shop.test", "https://crm.test/?e=person1@example.com"),
            ("password=swordfish", "password=[redacted]"),
            ("Try tiger-lily-42x", "Try [redacted]"),
            ("Card 4242 4242 4242 4242, call (415) 555-0134", "Card [card 1], call +1 202 555 0101"),
            ("From 203.0.113.9, SSN 078-05-1120", "From 192.0.2.1, SSN [personal 1]"),
        ] {
            assert_eq!(redacted(text, json!({})).0, left);
        }
    }

    #[test]
    fn a_key_of_each_format_goes() {
        for key in badday_redact::samples::keys() {
            let (task, args) = redacted(&format!("Use {key} now"), json!({"note": key}));
            assert_eq!((task.as_str(), args), ("Use [redacted] now", json!({"note": "[redacted]"})), "{key}");
        }
    }

    #[test]
    fn a_label_or_a_neighbour_gives_a_value_away() {
        let args = json!({"headers": [{"name": "X-Api-Key", "value": "plainword"}], "pin": 482_913, "tel": "4155552673",
            "organizer": {"name": "Ann", "address": "a@shop.test"}});
        let wanted = json!({"headers": [{"name": "X-Api-Key", "value": "[redacted]"}], "pin": "[redacted-2]", "tel": "[personal 1]",
            "organizer": {"name": "[personal 2]", "address": "person1@example.com"}});
        assert_eq!(redacted("", args).1, wanted);
    }

    #[test]
    fn ids_amounts_dates_and_talk_of_tokens_stay() {
        let text = "Refund 2500 cents of ch_3MmlLrLkdIwHu7ix0snN0B15, order 4000000000000001, on 2026-03-02T09:00:00+01:00. \
                    The token is invalid, and the password is wrong. Basic plan, TKT-1003, v1.2.3, task-scheduler_backend.";
        assert_eq!(redacted(text, json!({})).0, text);
    }

    #[test]
    fn a_value_that_a_field_gives_away_has_one_stand_in_everywhere() {
        let args = json!({"to": "a@shop.test", "customer_name": "Ann", "apiKey": "plainword", "note": "Annual plainword"});
        let (task, args) = redacted("Mail Ann at a@shop.test and b@shop.test", args);
        assert_eq!(task, "Mail [personal 1] at person1@example.com and person2@example.com");
        let wanted = json!({"to": "person1@example.com", "customer_name": "[personal 1]", "apiKey": "[redacted]", "note": "Annual [redacted]"});
        assert_eq!(args, wanted);
    }
}
