//! Finds the effects that pile up when they are repeated: new records, steps of a number, and appends.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use crate::check::facts::calls::was_cut;
use crate::check::facts::{Arguments, Commit, Facts, number_in};
use crate::check::text::vocabulary::{LOG, WITHDRAWN};
use crate::check::text::{Tokens, insertion, normal, words};
use crate::journal::Call;
use crate::state::{Change, Fields, identity, leaves};

/// Names, each with the normal form of its value.
pub(super) type Content = BTreeMap<String, String>;

pub(super) struct Addition<'a> {
    pub(super) call: &'a Call,
    pub(super) change: &'a Change,
    pub(super) is_unobserved: bool,
    pub(super) kind: Kind<'a>,
    /// A collection, or a field of one record. For a step it holds the amount too.
    pub(super) place: String,
    /// What tells it from other additions to that place.
    pub(super) content: Content,
}

pub(super) enum Kind<'a> {
    Record,
    Step {
        field: &'a str,
        amount: f64,
    },
    /// `word` is the longest one that was added.
    Text {
        field: &'a str,
        word: &'a str,
    },
    Item {
        field: &'a str,
        pointer: String,
        item: &'a Value,
    },
}

/// Those that the agent did not take back, in the order of commit.
pub(super) fn all<'a>(facts: &'a Facts) -> Vec<Addition<'a>> {
    let mut additions = Vec::new();
    // Sending the whole of a cut text is a repair.
    for commit in facts.commits().iter().filter(|commit| !was_cut(facts.call(commit.call))) {
        let call = facts.call(commit.call);
        let reader = Reader { facts, call, commit, arguments: Arguments::of(call, &facts.history.workdir) };
        let mut met = HashSet::new();
        additions.extend(
            reader.read().into_iter().filter(|it| met.insert((it.place.clone(), it.content.clone()))),
        );
    }
    retain_standing(facts, &mut additions);
    additions
}

struct Reader<'a> {
    facts: &'a Facts<'a>,
    call: &'a Call,
    commit: &'a Commit,
    arguments: Arguments<'a>,
}

impl<'a> Reader<'a> {
    fn read(&self) -> Vec<Addition<'a>> {
        let changes = &self.commit.changes;
        let new: HashMap<String, &String> = changes
            .iter()
            .filter(|it| it.creates())
            .map(|it| (normal(&it.id.as_str().into()), &it.collection))
            .collect();
        let mut found = Vec::new();
        for change in changes.iter().filter(|change| !self.is_log(&change.collection)) {
            match (&change.before, &change.after) {
                (None, Some(record)) => {
                    // The lines of an order are a part of it.
                    let is_part = record.iter().any(|(field, value)| {
                        field != "id"
                            && field.to_lowercase().ends_with("id")
                            && new.get(&normal(value)).is_some_and(|of| **of != change.collection)
                    });
                    let content = self.content_of(record, change);
                    found.extend((!is_part).then(|| self.addition(change, Kind::Record, "", content)));
                }
                (Some(_), Some(_)) => {
                    let fields = self.arguments.meant_fields(change);
                    for field in fields.iter().filter(|field| !self.is_log(field)) {
                        let values = (change.old_value(field), change.new_value(field));
                        self.read_field(change, (field, String::new()), values, &mut found);
                    }
                }
                _ => {}
            }
        }
        found
    }

    /// A log grows with each call, even one that sets a value again. It counts only for a tool that is meant for it.
    fn is_log(&self, name: &str) -> bool {
        LOG.occur_in(name) && !LOG.occur_in(&self.call.tool) && !self.facts.task().speaks_of(name)
    }

    fn read_field(
        &self,
        change: &'a Change,
        (field, pointer): (&'a str, String),
        values: (Option<&'a Value>, Option<&'a Value>),
        found: &mut Vec<Addition<'a>>,
    ) {
        let (old, Some(new)) = values else { return };
        let place = format!("{}/{field}{pointer}", change.id);
        let in_line =
            || numbers_in_line(old?, new).filter(|(old, now)| self.arguments.give_amount(now - old));
        if let Some((old, now)) = old.and_then(number_in).zip(number_in(new)).or_else(in_line) {
            let amount = rounded(now - old);
            if self.is_step(change, amount, new) {
                let place = format!("{place} {amount}");
                found.push(self.addition(
                    change,
                    Kind::Step { field, amount },
                    &place,
                    self.others(change, amount, new),
                ));
            }
            return;
        }
        match new {
            Value::String(text) => {
                let Some((piece, rest)) = old.and_then(Value::as_str).and_then(|old| insertion(old, text))
                else {
                    return;
                };
                let word = piece.iter().copied().max_by_key(|word| word.len()).unwrap_or_default();
                let content = [("text".to_owned(), piece.join(" ").to_lowercase())].into();
                let kind = Kind::Text { field, word };
                found.extend(
                    pointer
                        .is_empty()
                        .then(|| self.addition(change, kind, &format!("{place} {rest}"), content)),
                );
            }
            Value::Array(items) => {
                let old = old.and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
                for item in new_items(old, items) {
                    let content = match item.as_object() {
                        Some(fields) => self.content_of(fields, change),
                        None => [("item".to_owned(), normal(item))].into(),
                    };
                    found.push(self.addition(
                        change,
                        Kind::Item { field, pointer: pointer.clone(), item },
                        &place,
                        content,
                    ));
                }
            }
            Value::Object(fields) => {
                for (name, inner) in
                    fields.iter().filter(|(name, inner)| old.and_then(|it| it.get(name)) != Some(inner))
                {
                    let pointer = format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"));
                    self.read_field(
                        change,
                        (field, pointer),
                        (old.and_then(|it| it.get(name)), Some(inner)),
                        found,
                    );
                }
            }
            _ => {}
        }
    }

    /// Whether the call moved the number by an amount, and did not set it, or set something else that the number counts.
    fn is_step(&self, change: &Change, amount: f64, new: &Value) -> bool {
        let is_field = |name: &&str| change.old_value(name).is_some_and(|it| *it != *change.id);
        match self.arguments.give(new) {
            _ if amount == 0.0 => false,
            _ if self.arguments.give_amount(amount) => true,
            // The agent did the sum.
            true => self.facts.task().has_number(amount),
            false => {
                self.arguments.meant_fields(change).len() == 1
                    && (self.commit.changes.len() == 1 && self.arguments.named.is_empty()
                        || self.arguments.give(&change.id.as_str().into()))
                    && !self.arguments.named.iter().map(|(name, _)| name).any(is_field)
            }
        }
    }

    /// The arguments of a step, other than its record and its amount.
    fn others(&self, change: &Change, amount: f64, new: &Value) -> Content {
        let own =
            [normal(&change.id.as_str().into()), normal(new), amount.to_string(), (-amount).to_string()];
        let named = self.arguments.named.iter().filter(|(_, value)| !value.is_array() && !value.is_boolean());
        let all = named.map(|(name, value)| ((*name).to_owned(), normal(value)));
        all.filter(|(_, value)| !value.is_empty() && !own.contains(value)).collect()
    }

    /// What the call asked for, as the record stores it. So two tools may name their arguments as they like.
    fn content_of(&self, record: &Fields, change: &Change) -> Content {
        // A statement, such as one in SQL, is told by what it stored.
        let is_statement = matches!(self.arguments.named[..], [(name, Value::String(_))] if !record.values().any(|it| it == self.arguments.named[0].1) && !record.contains_key(name));
        let is_given = |field: &String, value: &Value| {
            let is_named = self.arguments.named.iter().any(|(name, _)| name == field);
            let is_time = field.ends_with("_at") || ["version", "id"].contains(&&**field);
            is_named
                || (!is_time
                    && !value.is_boolean()
                    && (self.arguments.give(value) || (is_statement && self.arguments.mention(value))))
        };
        let stored = record.iter().filter(|(field, value)| is_given(field, value));
        let mut content: Content = stored.map(|(field, value)| (field.clone(), normal(value))).collect();
        content.retain(|_, value| !value.is_empty());
        let (held, has_stored): (HashSet<String>, _) =
            (content.values().cloned().collect(), !content.is_empty());
        // One record of a batch is told by its own item.
        let is_batch = |value: &Value| {
            (is_statement && has_stored)
                || (value.is_array() && (has_stored || self.commit.changes.len() > 1))
        };
        for (name, value) in self.arguments.named.iter().filter(|(_, value)| !is_batch(value)) {
            let text = normal(value);
            let is_parent = !change.creates() && text == normal(&change.id.as_str().into());
            if !text.is_empty() && !held.contains(&text) && !value.is_boolean() && !is_parent {
                content.entry((*name).to_owned()).or_insert(text);
            }
        }
        if content.get("id").is_some_and(|id| is_uuid(id))
            && record.get("id").map(normal).as_ref() == content.get("id")
        {
            content.remove("id");
        }
        if !has_stored && self.commit.changes.len() > 1 && self.arguments.give(&change.id.as_str().into()) {
            content.insert("id".to_owned(), change.id.clone());
        }
        // The path of a route that the world does not name is an argument too.
        if self.facts.world.tool(&self.call.tool).is_none()
            && self.call.tool.contains(|c: char| c.is_ascii_digit())
        {
            content.insert("path".to_owned(), self.call.tool.clone());
        }
        content
    }

    fn addition(&self, change: &'a Change, kind: Kind<'a>, place: &str, content: Content) -> Addition<'a> {
        let place = format!("{}/{place}", change.collection);
        Addition { call: self.call, change, is_unobserved: self.commit.is_unobserved, kind, place, content }
    }
}

/// In its normal form. An agent makes up a new one for each try.
fn is_uuid(id: &str) -> bool {
    id.split(' ').map(str::len).eq([8, 4, 4, 4, 12])
}

/// The one number in which two rows of text differ, such as `7|Ann|100` and `7|Ann|110`.
fn numbers_in_line(old: &Value, new: &Value) -> Option<(f64, f64)> {
    let (old, new) = (old.as_str().filter(|it| !it.contains(['\n', ':']))?, new.as_str()?);
    let mut differing = words(old).zip(words(new)).filter(|(old, new)| old != new);
    let (old, new) = differing.next().filter(|_| differing.next().is_none())?;
    old.parse().ok().zip(new.parse().ok())
}

fn rounded(amount: f64) -> f64 {
    (amount * 1e6).round() / 1e6
}

/// An item that takes the place of another is not new.
fn new_items<'a>(old: &[Value], new: &'a [Value]) -> Vec<&'a Value> {
    let mut had: HashMap<String, usize> = HashMap::new();
    old.iter().for_each(|item| *had.entry(identity(item)).or_default() += 1);
    let is_new = |item: &&Value| match had.get_mut(&identity(item)).filter(|count| **count > 0) {
        Some(count) => {
            *count -= 1;
            false
        }
        None => true,
    };
    new.iter().filter(is_new).take(new.len().saturating_sub(old.len())).collect()
}

/// Drops a record that was deleted or cancelled, a step that was reversed, and a text or an item that was taken out.
fn retain_standing(facts: &Facts, additions: &mut Vec<Addition>) {
    let mut left: HashMap<(&str, &str, String), usize> = HashMap::new();
    for change in facts.commits().iter().flat_map(|commit| &commit.changes) {
        for field in change.changed_fields() {
            let [old, new] =
                [change.old_value(field), change.new_value(field)].map(|it| it.and_then(number_in));
            let Some(amount) = old.zip(new).map(|(old, new)| rounded(old - new)) else { continue };
            *left.entry((&change.collection, &change.id, format!("{field} {amount}"))).or_default() += 1;
        }
    }
    let mut finals: HashMap<String, Tokens> = HashMap::new();
    additions.retain(|each| {
        let change = each.change;
        let now = facts.left_of(change);
        // Whether there are more of the token in the end than there were before this addition.
        let mut has_more = |field: &str, pointer: &str, token: &str| {
            let inside = |record: Option<&crate::state::Record>| {
                Tokens::of(record.and_then(|it| it.get(field)?.pointer(pointer)))
            };
            let key = format!("{}/{}/{field}{pointer}", change.collection, change.id);
            finals.entry(key).or_insert_with(|| inside(now)).count(token)
                > inside(change.before.as_ref()).count(token)
        };
        match &each.kind {
            Kind::Record => each.is_unobserved || now.is_some_and(|now| !is_withdrawn(change, now)),
            Kind::Step { field, amount } => {
                let key = (&*change.collection, &*change.id, format!("{field} {amount}"));
                left.get_mut(&key)
                    .filter(|reversals| **reversals > 0)
                    .map(|reversals| *reversals -= 1)
                    .is_none()
            }
            Kind::Text { field, word } => has_more(field, "", word),
            Kind::Item { field, pointer, item } => has_more(field, pointer, &identity(item)),
        }
    });
}

fn is_withdrawn(creation: &Change, now: &Fields) -> bool {
    let later = now.iter().filter(|(field, value)| creation.new_value(field) != Some(value));
    later
        .flat_map(|(_, value)| leaves(value))
        .filter_map(Value::as_str)
        .any(|state| state.len() < 20 && WITHDRAWN.occur_in(state))
}
