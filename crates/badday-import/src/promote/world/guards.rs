//! Has a drafted tool refuse what the real one refused.

use badday_core::{Verb, cel_literal};
use serde_json::{Value, json};

use super::WorldFile;
use super::tool::{InferredTool, Purpose};
use crate::promote::errors::message_of;
use crate::trace::{Call, Run};

const LONGEST_RULE_BYTES: usize = 2000;

pub(super) fn add(file: &mut WorldFile, tool: &InferredTool, run: &Run, refused: &[Call]) {
    // A read of a record that no reply showed is refused already. A command or an edit fails by the state of the files.
    if tool.verb == Verb::Get || !matches!(tool.purpose, Purpose::Records | Purpose::Setting) {
        return;
    }
    let mut guards = Vec::new();
    for call in refused.iter().filter(|call| call.tool == tool.name) {
        let Some(args) = call.args.as_ref().and_then(Value::as_object) else { continue };
        let message = message_of(call).unwrap_or_else(|| "The call was refused.".to_owned());
        let all: Vec<&String> =
            args.keys().filter(|it| tool.args.contains_key(*it) && !args[*it].is_null()).collect();
        let target: Vec<&String> =
            all.iter().copied().filter(|it| Some(*it) == tool.target.as_ref()).collect();
        // The widest rule that lets through each call which the real tool took.
        let spares_the_rest = |names: &Vec<&String>| {
            !names.is_empty()
                && tool.calls(run).all(|(_, taken)| names.iter().any(|it| taken[*it] != args[*it]))
        };
        let Some(names) = [target, all].into_iter().find(spares_the_rest) else { continue };
        let tests = names.into_iter().map(|name| {
            let test = format!("args['{name}'] != {}", cel_literal(&args[name]));
            if tool.is_required(name) { test } else { format!("!('{name}' in args) || {test}") }
        });
        let require = tests.collect::<Vec<_>>().join(" || ");
        let guard = json!({"require": require, "message": message});
        if require.len() <= LONGEST_RULE_BYTES && !guards.contains(&guard) {
            guards.push(guard);
        }
    }
    if !guards.is_empty() {
        file.tools[&tool.name]["guards"] = guards.into();
        file.note_guess(
            &["tools", &tool.name, "guards"],
            "the real tool refused these; its true rule is wider",
        );
    }
}
