//! Says how one trial's final state differs from its first, as conditions that must all hold.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::consensus::{Consensus, Detail};
use super::literal;
use super::spot::Spot;
use super::value_filter::ValueFilter;
use crate::state::{Fields, other_id_field, plain};

/// What tells items apart that have no id.
const ID_FIELDS: [&str; 4] = ["uuid", "key", "path", "name"];
/// So many lines stand for a text, and the last is always among them.
const SAMPLE_LINES: usize = 100;
const MOST_REMOVED_LINES: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Precision {
    /// What runs must have alike, or they did different tasks.
    Essential,
    /// Also what good runs may differ in, such as the items of a new record's list. It counts where all have it.
    Fine,
}

pub(super) struct Difference<'a> {
    value_filter: &'a ValueFilter<'a>,
    consensus: &'a Consensus,
    details: BTreeSet<Detail>,
    is_fine: bool,
}

impl<'a> Difference<'a> {
    pub(super) fn of(
        before: &Value,
        after: &Value,
        value_filter: &'a ValueFilter<'a>,
        consensus: &'a Consensus,
        precision: Precision,
    ) -> (Vec<String>, BTreeSet<Detail>) {
        let mut difference =
            Self { value_filter, consensus, details: BTreeSet::new(), is_fine: precision == Precision::Fine };
        let root = Spot { old: "before".into(), new: "after".into(), field: String::new(), depth: 0 };
        let names = after.as_object().into_iter().flat_map(Fields::keys);
        let clauses =
            names.flat_map(|name| difference.changed(&root.field(name), &before[name], &after[name]));
        (clauses.collect(), difference.details)
    }

    fn changed(&mut self, at: &Spot, old: &Value, new: &Value) -> Vec<String> {
        if old == new || self.value_filter.is_log(&at.field) {
            return Vec::new();
        }
        let mut clauses = self.described_change(at, old, new);
        // Nothing can be said of a date or a password that the agent chose, but that it is another.
        let is_unsaid = self.is_fine && clauses.is_empty() && !(old.is_object() && new.is_object());
        let filter = self.value_filter;
        if is_unsaid
            && (filter.is_agents_change(&at.field, old, new) || filter.is_moved_date(&at.field, old, new))
        {
            clauses.push(format!("{} != {}", at.new, at.old));
        }
        clauses
    }

    fn described_change(&mut self, at: &Spot, old: &Value, new: &Value) -> Vec<String> {
        // XML and DynamoDB give a count or a sum as text.
        let number = |value: &Value| {
            value.as_str()?.parse::<i64>().ok().filter(|it| value.as_str() == Some(&it.to_string()))
        };
        let is_computed = || !self.value_filter.is_agents_change(&at.field, old, new);
        if let Some((a, b)) =
            number(old).zip(number(new)).filter(|_| !self.value_filter.is_fake() && is_computed())
        {
            let (old, new) = (format!("int({})", at.old), format!("int({})", at.new));
            let at = Spot { old, new, field: at.field.clone(), depth: at.depth };
            return self.described_change(&at, &a.into(), &b.into());
        }
        match (old, new) {
            (Value::Object(old), Value::Object(new))
                if old.values().chain(new.values()).all(Value::is_object) =>
            {
                self.collection(at, old, new)
            }
            (Value::Object(old), Value::Object(new)) => self.record(at, old, new),
            (Value::Array(old), Value::Array(new)) => self.list(at, old, new),
            // It is all that shows of a file that is no text.
            _ if at.field == "sha256" => vec![format!("{} != {}", at.new, at.old)],
            _ if self.value_filter.is_incidental(&at.field, new, false) => Vec::new(),
            (Value::String(old), Value::String(new)) if self.value_filter.is_free_text(&at.field, new) => [
                vec![format!("{} != {}", at.new, at.old)],
                self.kept_lines(at, old, new),
                self.added_lines(at, old, new),
            ]
            .concat(),
            (Value::Number(a), Value::Number(b)) => {
                // Trials that share a server start from different sums.
                let is_steady =
                    self.agrees(Detail::StartedAt { place: at.old.clone(), number: a.to_string() });
                match a.as_i64().zip(b.as_i64()).filter(|_| !is_steady) {
                    Some((a, b)) => vec![format!("{} - {} == {}", at.new, at.old, b.saturating_sub(a))],
                    None => vec![format!("{} == {b}", at.new)],
                }
            }
            _ => self.value(at, new, false),
        }
    }

    fn collection(&mut self, at: &Spot, old: &Fields, new: &Fields) -> Vec<String> {
        let mut clauses: Vec<String> =
            old.keys().filter(|id| !new.contains_key(*id)).map(|id| format!("!({})", at.has(id))).collect();
        let mut unnamed = Vec::new();
        for (id, record) in new.iter().filter(|(id, _)| !self.value_filter.is_generated_file(id)) {
            match old.get(id) {
                Some(was) => clauses.extend(self.changed(&at.entry(id), was, record)),
                None if self.value_filter.is_chosen_key(id, record) => {
                    clauses.push(at.has(id));
                    clauses.extend(self.value(&at.entry(id), record, true));
                }
                None => unnamed.push(record),
            }
        }
        let (records, is_first) =
            (at.step(".values()", &at.field), old.is_empty() && self.value_filter.is_fake());
        let kinds = self.kinds(&records, &unnamed);
        clauses
            .extend(kinds.into_iter().filter_map(|(test, count)| counted(&records, &test, count, is_first)));
        clauses
    }

    fn record(&mut self, at: &Spot, old: &Fields, new: &Fields) -> Vec<String> {
        let gone = old.keys().filter(|field| !new.contains_key(*field));
        let mut clauses: Vec<String> = gone.map(|field| format!("!({})", at.has(field))).collect();
        for (field, value) in new {
            clauses.extend(match old.get(field) {
                Some(was) => self.changed(&at.field(field), was, value),
                None if self.value_filter.is_incidental(field, value, false) => {
                    let is_wanted =
                        self.is_fine && self.value_filter.is_agents_change(field, &Value::Null, value);
                    Vec::from_iter(is_wanted.then(|| at.has(field)))
                }
                None => [vec![at.has(field)], self.value(&at.field(field), value, false)].concat(),
            });
        }
        clauses
    }

    fn list(&mut self, at: &Spot, old: &[Value], new: &[Value]) -> Vec<String> {
        let id_of = |item: &Value| {
            let other = other_id_field(&at.field, item).map(String::as_str);
            let mut fields = ["id"].into_iter().chain(other).chain(ID_FIELDS);
            fields.find_map(|field| Some((field.to_owned(), item.get(field)?.clone())))
        };
        let mut unmatched: BTreeMap<String, Vec<&Value>> = BTreeMap::new();
        let key = |item: &Value| id_of(item).map_or_else(|| item.to_string(), |(_, id)| plain(&id));
        old.iter().rev().for_each(|item| unmatched.entry(key(item)).or_default().push(item));
        let (mut clauses, mut added) = (Vec::new(), Vec::new());
        for item in new {
            match (unmatched.get_mut(&key(item)).and_then(Vec::pop), id_of(item)) {
                (None, _) => added.push(item),
                (Some(was), Some((field, id))) => {
                    let variable = at.item(String::new()).new;
                    let is_it = format!("{variable}.{field} == {}", literal(&id));
                    let inner = at.item(format!("{}.filter({variable}, {is_it})[0]", at.old));
                    let changes = self.changed(&inner, was, item);
                    let all = changes.join(" && ");
                    clauses.extend(
                        (!changes.is_empty())
                            .then(|| format!("{}.exists({variable}, {is_it} && {all})", at.new)),
                    );
                }
                (Some(_), None) => {}
            }
        }
        let removed: Vec<&Value> = unmatched.into_values().flatten().collect();
        let staying: BTreeSet<String> = new.iter().map(key).collect();
        for (field, id) in removed.iter().filter_map(|item| id_of(item)).filter(|_| self.is_fine) {
            let item = at.item(String::new()).new;
            let is_gone = !staying.contains(&plain(&id)) && !self.value_filter.is_local(&plain(&id));
            let test =
                format!("{} && {item}.{field} == {}", at.item(String::new()).has(&field), literal(&id));
            clauses.extend(is_gone.then(|| format!("{}.filter({item}, {test}).size() == 0", at.new)));
        }
        // An item with no id that is replaced by its like has only been touched.
        let (gains, losses) = (self.kinds(at, &added), self.kinds(at, &removed));
        for (test, _) in gains.iter().chain(losses.iter().filter(|(test, _)| !gains.contains_key(*test))) {
            let count = |kinds: &BTreeMap<String, i64>| kinds.get(test).copied().unwrap_or_default();
            clauses.extend(counted(at, test, count(&gains) - count(&losses), false));
        }
        clauses
    }

    /// For each test that some of the items meet, how many do.
    fn kinds(&mut self, at: &Spot, items: &[&Value]) -> BTreeMap<String, i64> {
        let mut kinds = BTreeMap::new();
        for item in items {
            *kinds.entry(self.value(&at.item(String::new()), item, true).join(" && ")).or_default() += 1;
        }
        kinds
    }

    /// Of a value that was not there before.
    fn value(&mut self, at: &Spot, value: &Value, is_new_record: bool) -> Vec<String> {
        match value {
            Value::Object(fields) => {
                let is_wanted =
                    |(_, inner): &(_, &Value)| !is_new_record || !self.value_filter.is_servers_own(inner);
                let sorted: BTreeMap<&String, &Value> = fields.iter().filter(is_wanted).collect();
                let each = sorted.into_iter().flat_map(|(field, inner)| {
                    let tests = self.value(&at.field(field), inner, is_new_record);
                    // Its neighbours may lack the field.
                    let is_sure = at.depth < 2 && self.value_filter.is_always_there(field);
                    let guard = (!tests.is_empty() && !is_sure).then(|| at.has(field));
                    guard.into_iter().chain(tests)
                });
                each.collect()
            }
            Value::Array(items) => self.items(at, items, is_new_record),
            Value::Null if is_new_record => Vec::new(),
            _ if self.value_filter.is_incidental(&at.field, value, is_new_record) => Vec::new(),
            Value::String(text) if self.value_filter.is_free_text(&at.field, text) => {
                let mut clauses = self.added_lines(at, "", text);
                if self.is_fine && clauses.is_empty() && self.value_filter.was_filled_in(&at.field, text) {
                    clauses.push(format!("{0} != null && {0} != ''", at.new));
                }
                clauses
            }
            _ => vec![format!("{} == {}", at.new, literal(value))],
        }
    }

    /// Of a list that was not there before.
    fn items(&mut self, at: &Spot, items: &[Value], is_new_record: bool) -> Vec<String> {
        let (inner, mut clauses) = (at.item(String::new()), BTreeSet::new());
        let mut has_unsaid = false;
        for item in items {
            let is_named = item.as_str().is_some_and(|text| self.value_filter.is_in_task(text));
            let is_wanted = !is_named && (self.is_fine || item.is_object());
            let test =
                if is_wanted { self.value(&inner, item, is_new_record).join(" && ") } else { String::new() };
            let is_said = match () {
                () if is_named || test == format!("{} == {}", inner.new, literal(item)) => {
                    clauses.insert(format!("{} in {}", literal(item), at.new))
                }
                () => !test.is_empty() && clauses.insert(format!("{}.exists({}, {test})", at.new, inner.new)),
            };
            has_unsaid |= !is_said && self.value_filter.is_agents_change(&at.field, &Value::Null, item);
        }
        // One run alone does not show that the number of items is settled.
        let least = if self.consensus.runs > 1 { items.len() } else { 1 };
        let count = (self.is_fine && has_unsaid).then(|| format!("{}.size() >= {least}", at.new));
        clauses.into_iter().chain(count).collect()
    }

    fn added_lines(&mut self, at: &Spot, old: &str, new: &str) -> Vec<String> {
        let added = lines(new).filter(|line| !old.contains(line) && self.value_filter.is_dictated(line));
        let added: Vec<&str> = added.collect();
        let agreed: Vec<&str> =
            added.into_iter().filter(|line| self.agrees(Detail::Added((*line).to_owned()))).collect();
        let exact = sample(&agreed).map(|line| format!("{}.contains({line})", at.new));
        let respelt = lines(new).filter(|line| self.is_fine && self.value_filter.is_respelt(line));
        let old = old.to_ascii_lowercase();
        let respelt: Vec<String> =
            respelt.map(str::to_ascii_lowercase).filter(|line| !old.contains(line)).collect();
        let respelt = respelt.iter().map(|line| literal(&line.as_str().into()));
        exact.chain(respelt.map(|line| format!("{}.lowerAscii().contains({line})", at.new))).collect()
    }

    /// The lines that every run left stay, and those that every run took out go.
    fn kept_lines(&mut self, at: &Spot, old: &str, new: &str) -> Vec<String> {
        let detail = |line: &str| Detail::Removed { from: at.old.clone(), line: line.to_owned() };
        let removed = lines(old).filter(|line| !new.contains(line));
        let gone: Vec<&str> =
            removed.filter(|line| self.agrees(detail(line)) && !self.value_filter.is_local(line)).collect();
        let (may_go, stay): (Vec<&str>, Vec<&str>) =
            lines(old).partition(|line| self.consensus.in_any.contains(&detail(line)));
        let mut clauses: Vec<String> =
            sample(&gone).map(|line| format!("!{}.contains({line})", at.new)).collect();
        if may_go.len() > MOST_REMOVED_LINES || may_go.iter().any(|line| self.value_filter.is_local(line)) {
            let stay: Vec<&str> = stay.into_iter().filter(|line| !self.value_filter.is_local(line)).collect();
            clauses.extend(sample(&stay).map(|line| format!("{}.contains({line})", at.new)));
        } else if !stay.is_empty() {
            let listed: Vec<String> = may_go.iter().map(|line| literal(&(*line).into())).collect();
            let excused = if listed.is_empty() {
                String::new()
            } else {
                format!("l.trim() in [{}] || ", listed.join(", "))
            };
            clauses.push(format!("{}.split('\\n').all(l, {excused}{}.contains(l.trim()))", at.old, at.new));
        }
        clauses
    }

    /// Notes that this run has the detail, and says whether all do.
    fn agrees(&mut self, detail: Detail) -> bool {
        let is_agreed = self.consensus.in_all.contains(&detail);
        self.details.insert(detail);
        is_agreed
    }
}

/// That the list has `more` items that meet the test than it had.
fn counted(at: &Spot, test: &str, more: i64, was_empty: bool) -> Option<String> {
    let filter = if test.is_empty() {
        String::new()
    } else {
        format!(".filter({}, {test})", at.item(String::new()).new)
    };
    let size = |list: &str| format!("{list}{filter}.size()");
    let sign = if more < 0 { '-' } else { '+' };
    let start = if was_empty { String::new() } else { format!("{} {sign} ", size(&at.old)) };
    (more != 0).then(|| format!("{} == {start}{}", size(&at.new), more.abs()))
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}

fn sample<'a>(lines: &'a [&str]) -> impl Iterator<Item = String> + 'a {
    let last = lines.last().filter(|_| lines.len() >= SAMPLE_LINES);
    lines.iter().take(SAMPLE_LINES - 1).chain(last).map(|line| literal(&(*line).into()))
}
