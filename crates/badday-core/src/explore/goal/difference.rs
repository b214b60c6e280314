//! Says how one trial's final state differs from its first, as conditions that must all hold.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::literal;
use super::value_filter::ValueFilter;
use crate::state::{Fields, plain};

const ID_FIELDS: [&str; 5] = ["id", "uuid", "key", "path", "name"];
const RESERVED: &str = "as break const continue else false for function if import in let loop namespace null package \
                        return true var void while";
/// So many lines stand for a text, and the last is always among them.
const SAMPLE_LINES: usize = 3;
const MOST_REMOVED_LINES: usize = 10;

/// Something about a text or a number that counts only if every run has it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    Added(String),
    Removed { from: String, line: String },
    StartedAt { place: String, number: String },
}

#[derive(Default)]
pub(super) struct Consensus {
    in_all: BTreeSet<Detail>,
    in_any: BTreeSet<Detail>,
}

impl Consensus {
    pub(super) fn among(runs: impl Iterator<Item = BTreeSet<Detail>>) -> Self {
        let runs: Vec<_> = runs.collect();
        let in_any: BTreeSet<Detail> = runs.iter().flatten().cloned().collect();
        let in_all =
            in_any.iter().filter(|detail| runs.iter().all(|run| run.contains(detail))).cloned().collect();
        Self { in_all, in_any }
    }
}

pub(super) struct Difference<'a> {
    value_filter: &'a ValueFilter<'a>,
    consensus: &'a Consensus,
    details: BTreeSet<Detail>,
}

/// The expressions for one value in the two states, and the field that holds it.
struct Spot {
    old: String,
    new: String,
    field: String,
    /// How many macros it is inside.
    depth: usize,
}

impl Spot {
    fn field(&self, name: &str) -> Self {
        let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !RESERVED.split_whitespace().any(|word| word == name);
        if is_word { self.step(&format!(".{name}"), name) } else { self.entry(name) }
    }

    fn entry(&self, id: &str) -> Self {
        self.step(&format!("[{}]", literal(&id.into())), id)
    }

    fn step(&self, step: &str, field: &str) -> Self {
        let (old, new) = (format!("{}{step}", self.old), format!("{}{step}", self.new));
        Self { old, new, field: field.to_owned(), depth: self.depth }
    }

    /// An item of this list, as a macro's variable.
    fn item(&self, old: String) -> Self {
        let new = if self.depth == 0 { "r".to_owned() } else { format!("r{}", self.depth + 1) };
        Self { old, new, field: self.field.clone(), depth: self.depth + 1 }
    }

    fn has(&self, key: &str) -> String {
        format!("{} in {}", literal(&key.into()), self.new)
    }
}

impl<'a> Difference<'a> {
    pub(super) fn of(
        before: &Value,
        after: &Value,
        value_filter: &'a ValueFilter<'a>,
        consensus: &'a Consensus,
    ) -> (Vec<String>, BTreeSet<Detail>) {
        let mut difference = Self { value_filter, consensus, details: BTreeSet::new() };
        let root = Spot { old: "before".into(), new: "after".into(), field: String::new(), depth: 0 };
        let names = after.as_object().into_iter().flat_map(Fields::keys);
        let clauses =
            names.flat_map(|name| difference.changed(&root.field(name), &before[name], &after[name]));
        (clauses.collect(), difference.details)
    }

    fn changed(&mut self, at: &Spot, old: &Value, new: &Value) -> Vec<String> {
        match (old, new) {
            _ if old == new => Vec::new(),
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
                None if self.value_filter.is_in_task(id) => {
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
                None if self.value_filter.is_incidental(field, value, false) => Vec::new(),
                None => [vec![at.has(field)], self.value(&at.field(field), value, false)].concat(),
            });
        }
        clauses
    }

    fn list(&mut self, at: &Spot, old: &[Value], new: &[Value]) -> Vec<String> {
        let id_of =
            |item: &Value| ID_FIELDS.into_iter().find_map(|field| Some((field, item.get(field)?.clone())));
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
                let sorted: BTreeMap<&String, &Value> = fields.iter().collect();
                let each = sorted.into_iter().flat_map(|(field, inner)| {
                    let tests = self.value(&at.field(field), inner, is_new_record);
                    // Its neighbours may lack the field.
                    let is_sure = at.depth < 2 && self.value_filter.is_always_there(field);
                    let guard = (!tests.is_empty() && !is_sure).then(|| at.has(field));
                    guard.into_iter().chain(tests)
                });
                each.collect()
            }
            Value::Array(items) => {
                let is_settled =
                    |item: &&Value| item.as_str().is_some_and(|text| self.value_filter.is_in_task(text));
                let named: BTreeSet<_> = items.iter().filter(is_settled).map(literal).collect();
                let inner = at.item(String::new());
                let records = items.iter().filter(|item| item.is_object());
                let tests = records.map(|item| self.value(&inner, item, is_new_record).join(" && "));
                let tests: BTreeSet<String> = tests.filter(|test| !test.is_empty()).collect();
                let described = tests.iter().map(|test| format!("{}.exists({}, {test})", at.new, inner.new));
                named.into_iter().map(|item| format!("{item} in {}", at.new)).chain(described).collect()
            }
            Value::Null if is_new_record => Vec::new(),
            _ if self.value_filter.is_incidental(&at.field, value, is_new_record) => Vec::new(),
            Value::String(text) if self.value_filter.is_free_text(&at.field, text) => {
                self.added_lines(at, "", text)
            }
            _ => vec![format!("{} == {}", at.new, literal(value))],
        }
    }

    fn added_lines(&mut self, at: &Spot, old: &str, new: &str) -> Vec<String> {
        let added = lines(new).filter(|line| !old.contains(line) && self.value_filter.is_dictated(line));
        let added: Vec<&str> = added.collect();
        let agreed: Vec<&str> =
            added.into_iter().filter(|line| self.agrees(Detail::Added((*line).to_owned()))).collect();
        sample(&agreed).map(|line| format!("{}.contains({line})", at.new)).collect()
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
        if may_go.len() > MOST_REMOVED_LINES {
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
