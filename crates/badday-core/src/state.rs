//! What a world holds, and the changes made to it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A JSON object: a record, or the arguments of a call.
pub type Fields = Map<String, Value>;
pub type Record = Arc<Fields>;
pub type Records = BTreeMap<String, Record>;

/// Collections of records by id. Copies share everything that they do not change.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct State {
    collections: BTreeMap<String, Arc<Records>>,
    /// For an upstream, the JSON that each observer gave. Conditions see this, and not the records in it.
    #[serde(skip)]
    observed: BTreeMap<String, Arc<Value>>,
}

impl State {
    pub(crate) fn set_observed(&mut self, name: &str, seen: Value) {
        self.observed.insert(name.to_owned(), Arc::new(seen));
    }

    pub(crate) fn observed(&self) -> &BTreeMap<String, Arc<Value>> {
        &self.observed
    }

    /// As conditions see it.
    pub(crate) fn to_json(&self) -> Value {
        if self.observed.is_empty() {
            serde_json::json!(self.collections)
        } else {
            serde_json::json!(self.observed)
        }
    }

    /// What has to happen to this state to give `later`.
    pub(crate) fn changes_to(&self, later: &State, at: u64) -> Vec<Change> {
        let all = self.collections().chain(later.collections());
        let ids: BTreeSet<_> =
            all.flat_map(|(name, records)| records.keys().map(move |id| (name, id))).collect();
        let changes = ids.into_iter().filter_map(|(collection, id)| {
            let (before, after) = (self.get(collection, id), later.get(collection, id));
            (before != after).then(|| {
                let names = after.into_iter().chain(before).flat_map(|record| record.keys());
                let fields: BTreeSet<&String> = names.filter(|field| *field != "id").collect();
                let fields = fields.into_iter().cloned().collect();
                Change {
                    collection: collection.clone(),
                    id: id.clone(),
                    before: before.cloned(),
                    after: after.cloned(),
                    fields,
                    at,
                }
            })
        });
        changes.collect()
    }

    /// Takes in what one observer has read, in place of what it read before.
    pub(crate) fn replace_part(&mut self, old: &State, new: &State) {
        self.collections.retain(|name, _| !old.collections.contains_key(name));
        self.collections.extend(new.collections.clone());
        self.observed.extend(new.observed.clone());
    }

    pub(crate) fn add_collection(&mut self, name: &str, records: Records) {
        self.collections.insert(name.to_owned(), Arc::new(records));
    }

    pub(crate) fn collections(&self) -> impl Iterator<Item = (&String, &Records)> {
        self.collections.iter().map(|(name, records)| (name, &**records))
    }

    pub(crate) fn records(&self, collection: &str) -> &Records {
        static NONE: Records = Records::new();
        self.collections.get(collection).map_or(&NONE, |records| records)
    }

    pub(crate) fn get(&self, collection: &str, id: &str) -> Option<&Record> {
        self.records(collection).get(id)
    }

    /// Whether any collection has a record with this id.
    pub(crate) fn has_id(&self, id: &str) -> bool {
        self.collections.values().any(|records| records.contains_key(id))
    }

    pub(crate) fn apply(&mut self, change: &Change) {
        self.set(change, change.after.as_ref());
    }

    pub(crate) fn undo(&mut self, change: &Change) {
        self.set(change, change.before.as_ref());
    }

    /// Sets one record, also in what its observer gave. A record that comes back gets the place that it has in `first`.
    pub(crate) fn replace(&mut self, collection: &str, id: &str, record: Option<Record>, first: &State) {
        let as_item = |record: &Record| match record.get("value") {
            Some(value) if record.len() == 1 => value.clone(),
            _ => Value::Object(Fields::clone(record)),
        };
        let (now, new) = (self.get(collection, id).map(as_item), record.as_ref().map(as_item));
        match (self.observed_mut(collection), new) {
            (Some(Value::Array(items)), new) => {
                let at = items
                    .iter()
                    .rposition(|item| Some(item) == now.as_ref())
                    .inspect(|at| drop(items.remove(*at)));
                let earlier = || {
                    first
                        .observed_part(collection)?
                        .as_array()?
                        .iter()
                        .position(|it| Some(it) == new.as_ref())
                };
                let at = at.or_else(earlier).unwrap_or(usize::MAX).min(items.len());
                items.splice(at..at, new);
            }
            (Some(Value::Object(own)), Some(Value::Object(fields))) if id == collection => {
                // Its lists and objects are collections of their own.
                own.retain(|name, value| value.is_array() || value.is_object() || fields.contains_key(name));
                own.extend(fields);
            }
            (Some(Value::Object(all)), Some(new)) => drop(all.insert(id.to_owned(), new)),
            (Some(Value::Object(all)), None) => drop(all.shift_remove(id)),
            (Some(whole), Some(new)) => *whole = new,
            _ => {}
        }
        let records = Arc::make_mut(self.collections.entry(collection.to_owned()).or_default());
        match record {
            Some(record) => records.insert(id.to_owned(), record),
            None => records.remove(id),
        };
    }

    /// Makes one collection as it is in `first`.
    pub(crate) fn restore_collection(&mut self, collection: &str, first: &State) {
        if let Some((now, earlier)) = self.observed_mut(collection).zip(first.observed_part(collection)) {
            now.clone_from(earlier);
        }
        self.collections
            .insert(collection.to_owned(), first.collections.get(collection).cloned().unwrap_or_default());
    }

    /// The collection `a.b` is the field `b` of what the observer `a` gave.
    fn observed_part(&self, collection: &str) -> Option<&Value> {
        let mut path = collection.split('.');
        let seen = self.observed.get(path.next()?)?;
        path.try_fold(&**seen, |value, field| value.get(field))
    }

    fn observed_mut(&mut self, collection: &str) -> Option<&mut Value> {
        let mut path = collection.split('.');
        let seen = Arc::make_mut(self.observed.get_mut(path.next()?)?);
        path.try_fold(seen, |value, field| value.get_mut(field))
    }

    fn set(&mut self, at: &Change, record: Option<&Record>) {
        let records = Arc::make_mut(self.collections.entry(at.collection.clone()).or_default());
        match record {
            Some(record) => records.insert(at.id.clone(), record.clone()),
            None => records.remove(&at.id),
        };
    }
}

/// One record, before and after. A side is missing where the record did not exist.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub collection: String,
    pub id: String,
    pub before: Option<Record>,
    pub after: Option<Record>,
    /// The fields that were assigned, leaving out the id, versions and times.
    pub fields: Vec<String>,
    /// The tick at which it was committed, or zero if it never was.
    pub at: u64,
}

impl Change {
    pub(crate) fn creates(&self) -> bool {
        self.before.is_none() && self.after.is_some()
    }

    pub(crate) fn deletes(&self) -> bool {
        self.before.is_some() && self.after.is_none()
    }

    /// The name of the observer that saw it. A list inside what it saw is the collection `observer.list`.
    pub(crate) fn observer(&self) -> &str {
        self.collection.split('.').next().unwrap_or_default()
    }

    pub fn old_value(&self, field: &str) -> Option<&Value> {
        self.before.as_ref()?.get(field)
    }

    pub fn new_value(&self, field: &str) -> Option<&Value> {
        self.after.as_ref()?.get(field)
    }

    pub fn changed_fields(&self) -> impl Iterator<Item = &String> {
        self.fields.iter().filter(|field| self.old_value(field) != self.new_value(field))
    }

    pub(crate) fn is_real(&self) -> bool {
        self.creates() || self.deletes() || self.changed_fields().next().is_some()
    }

    pub(crate) fn same_record(&self, other: &Change) -> bool {
        self.collection == other.collection && self.id == other.id
    }
}

/// One change a record, from its first state to its last. Records that were put back are left out.
pub(crate) fn net_changes<'a>(in_order: impl IntoIterator<Item = &'a Change>) -> Vec<Change> {
    let mut net: BTreeMap<(&str, &str), Change> = BTreeMap::new();
    for change in in_order {
        let total = net.entry((&change.collection, &change.id)).or_insert_with(|| change.clone());
        total.after.clone_from(&change.after);
        total.at = change.at;
        for field in &change.fields {
            if !total.fields.contains(field) {
                total.fields.push(field.clone());
            }
        }
    }
    net.into_values().filter(Change::is_real).collect()
}

/// A string as it is, and any other value as JSON.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A number, also where it is sent as text, as in a form.
pub(crate) fn number_in(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number| number.is_finite())
}

/// The items of a list, or any other value as the only item.
pub(crate) fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// What tells an item from others: a field that usually does, or else all of it.
pub(crate) fn identity(item: &Value) -> String {
    let named = ["id", "uuid", "key", "path", "name"]
        .into_iter()
        .find_map(|field| item.get(field).filter(|it| !it.is_null()));
    plain(named.unwrap_or(item))
}

/// The field that holds an item's id where `id` is taken or not the custom: `id_`, `_id`, or `order_id` among `orders`.
pub(crate) fn other_id_field<'a>(collection: &str, item: &'a Value) -> Option<&'a String> {
    let plain = |name: &str| name.to_lowercase().replace('_', "");
    let collection = plain(collection.rsplit('.').next().unwrap_or(collection));
    let is_own =
        |thing: &str| thing.is_empty() || ["s", "es"].iter().any(|it| collection == format!("{thing}{it}"));
    let mut fields = item.as_object()?.iter().filter(|(_, value)| value.is_string() || value.is_number());
    fields.find(|(name, _)| plain(name).strip_suffix("id").is_some_and(is_own)).map(|(name, _)| name)
}

/// Every string, number and boolean inside `value`.
pub fn leaves(value: &Value) -> Box<dyn Iterator<Item = &Value> + '_> {
    match value {
        Value::Array(items) => Box::new(items.iter().flat_map(leaves)),
        Value::Object(fields) => Box::new(fields.values().flat_map(leaves)),
        Value::Null => Box::new(std::iter::empty()),
        leaf => Box::new(std::iter::once(leaf)),
    }
}

/// Adds the text of each key and each value inside `value`.
pub fn add_texts(value: &Value, texts: &mut HashSet<String>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, inner)| {
            texts.insert(key.clone());
            add_texts(inner, texts);
        }),
        Value::Array(items) => items.iter().for_each(|item| add_texts(item, texts)),
        leaf => drop(texts.insert(plain(leaf))),
    }
}

/// Equality in which `25` and `25.0` are the same number.
pub(crate) fn same_value(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        _ => a == b,
    }
}

/// How often each line of a text, or each item of a list, occurs.
pub(crate) fn parts(value: &Value) -> Option<HashMap<String, usize>> {
    let all: Vec<String> = match value {
        Value::String(text) => {
            text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
        }
        Value::Array(items) => items.iter().map(Value::to_string).collect(),
        _ => return None,
    };
    let mut counts = HashMap::new();
    all.into_iter().for_each(|part| *counts.entry(part).or_default() += 1);
    Some(counts)
}
