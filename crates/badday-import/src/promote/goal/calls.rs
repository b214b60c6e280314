//! The clauses about calls, for work that a drafted world's state does not show.

use std::collections::{BTreeMap, BTreeSet};

use badday_core::{Call, Kind, Trial};

use super::Writer;
use super::cel::{field_of, list, text};
use super::values::mentions;
use crate::promote::commands;
use crate::promote::world::{Draft, InferredTool, Purpose};
use crate::trace::Run;

/// That the agent asked about one of the records which the user named, or else used one of the run's tools.
pub(super) fn looked(trial: &Trial, draft: Option<&Draft>, run: &Run) -> String {
    let purpose =
        |call: &Call| draft.and_then(|it| it.tool(&call.tool)).map_or(Purpose::Records, |it| it.purpose);
    let calls = || trial.journal.iter().filter(|call| call.kind != Some(Kind::Wait));
    let task = run.prompts().join("\n");
    let by_id = calls().filter(|call| call.kind == Some(Kind::Read) && call.error.is_none());
    let named = list(by_id.flat_map(|call| &call.targets).filter(|id| mentions(&task, id)));
    let useful: Vec<&Call> = calls().filter(|call| purpose(call) != Purpose::Notes).collect();
    let tools = if useful.is_empty() { calls().collect() } else { useful };
    let answered = if tools.iter().any(|call| call.error.is_none()) { " && c.error == null" } else { "" };
    match named.as_str() {
        "[]" => format!("calls.exists(c, c.tool in {}{answered})", list(tools.iter().map(|call| &call.tool))),
        _ => format!("calls.exists(c, c.target in {named} && c.error == null)"),
    }
}

impl Writer<'_> {
    /// Of a write that the world only keeps a record of.
    pub(super) fn kept_call(&self, call: &Call, tool: &InferredTool) -> Option<String> {
        let tests: Vec<String> = match tool.purpose {
            // Any tool may have written it.
            Purpose::File => {
                vec!["c.kind == 'write'".to_owned(), format!("c.target == {}", text(call.targets.first()?))]
            }
            Purpose::Setting => {
                let args = call.args.as_object()?.iter();
                let tests =
                    args.flat_map(|(name, value)| self.settled.argument("c.args", name, value, tool, false));
                [format!("c.tool == {}", text(&call.tool))].into_iter().chain(tests).collect()
            }
            _ => return None,
        };
        Some(format!("calls.exists(c, {} && c.effect == 'applied')", tests.join(" && ")))
    }

    pub(super) fn commands(&self) -> Vec<String> {
        let mut counts: BTreeMap<(&String, commands::Action), usize> = BTreeMap::new();
        let mut texts = BTreeMap::new();
        for (call, tool) in self.writes.iter().filter(|(_, tool)| tool.purpose == Purpose::Command) {
            let Some(name) = &tool.target else { continue };
            let joined = if call.args[name].is_array() { ".join(' ')" } else { "" };
            texts.insert(&tool.name, format!("{}{joined}.lowerAscii()", field_of("c.args", name)));
            let actions: BTreeSet<_> = commands::actions(&call.args, name).into_iter().collect();
            actions.into_iter().for_each(|action| *counts.entry((&tool.name, action)).or_default() += 1);
        }
        let each = counts.into_iter().map(|((tool, action), count)| {
            let has: String = action
                .words
                .iter()
                .map(|it| format!(" && {}.contains({})", texts[tool], text(&it.to_ascii_lowercase())))
                .collect();
            let method = action
                .method
                .as_ref()
                .map(|it| format!(" && 'method' in c.args && c.args.method.upperAscii() == {}", text(it)));
            let test = format!(
                "c.tool == {} && c.effect == 'applied'{}{has}",
                text(tool),
                method.unwrap_or_default()
            );
            match action.adds {
                true => format!("calls.filter(c, {test}).size() == {count}"),
                false => format!("calls.exists(c, {test})"),
            }
        });
        each.collect()
    }
}
