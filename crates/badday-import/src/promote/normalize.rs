//! Gives a run's calls the names and the types that a drafted world can have.

use std::collections::{BTreeSet, HashMap};
use std::mem::discriminant;

use badday_core::plain;
use serde_json::{Map, Value, json};

use super::steps::retain_calls;
use crate::trace::Run;

const LONGEST_NAME: usize = 56;

/// Gives the names that had to change.
pub(super) fn for_draft(run: &mut Run) -> Vec<String> {
    let mut changed = BTreeSet::new();
    let mut rename = |name: &mut String, also: &str| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || also.contains(c);
        if !name.chars().all(is_plain) || name.replace('.', "__").len() > 64 {
            let new = name.chars().take(LONGEST_NAME).map(|c| if is_plain(c) && c != '.' { c } else { '_' });
            let new: String = new.collect();
            changed.insert(std::mem::replace(name, new));
        }
    };
    let mut rename_all = |tool: &mut String, args: Option<&mut Map<String, Value>>| {
        rename(tool, "_-.");
        let Some(args) = args else { return };
        for (mut name, value) in std::mem::take(args) {
            rename(&mut name, "_-");
            args.insert(name, value);
        }
    };
    for tool in &mut run.tools {
        rename_all(&mut tool.name, tool.schema.get_mut("properties").and_then(Value::as_object_mut));
    }
    // Every world has a `wait` of its own, which takes only the seconds.
    retain_calls(&mut run.events, |_, call| {
        rename_all(&mut call.tool, call.args.as_mut().and_then(Value::as_object_mut));
        call.tool != "wait"
            || call.args.as_ref().is_some_and(|args| *args == json!({"seconds": args["seconds"]}))
    });
    unify_types(run);
    changed.into_iter().collect()
}

/// An argument has one type. Where the calls differ, a value becomes a list of one, or else text.
fn unify_types(run: &mut Run) {
    let mut samples: HashMap<(String, String), Vec<Value>> = HashMap::new();
    for call in run.calls().filter(|call| call.error.is_none()) {
        let args = call.args.iter().filter_map(Value::as_object).flatten();
        for (name, value) in args.filter(|(_, value)| !value.is_null()) {
            let kinds = samples.entry((call.tool.clone(), name.clone())).or_default();
            if kinds.iter().all(|other| discriminant(other) != discriminant(value)) {
                kinds.push(value.clone());
            }
        }
    }
    retain_calls(&mut run.events, |_, call| {
        for (name, value) in call.args.iter_mut().filter_map(Value::as_object_mut).flatten() {
            match samples.get(&(call.tool.clone(), name.clone())) {
                Some(kinds) if kinds.len() < 2 || value.is_null() => {}
                Some(kinds) if !kinds.iter().any(Value::is_array) => *value = plain(value).into(),
                Some(_) if !value.is_array() => *value = json!([value.take()]),
                _ => {}
            }
        }
        true
    });
}
