//! LangSmith's runs, in a flat list or nested as `child_runs`.

use serde_json::{Value, json};

use super::{Span, time};
use crate::trace::json::{any_of, dotted, only, parsed, string};

pub(super) fn run(run: &Value) -> Option<Span> {
    let kind = run["run_type"].as_str()?;
    let (inputs, outputs, extra) = (parsed(&run["inputs"]), parsed(&run["outputs"]), parsed(&run["extra"]));
    let has_failed = run["error"].as_str().is_some_and(|error| !error.is_empty()) || run["status"] == "error";
    // A client that hides content sends empty objects.
    let is_empty = |value: &Value| value.as_object().is_none_or(|fields| fields.is_empty());
    let is_hidden = is_empty(&inputs) && is_empty(&outputs);
    Some(Span {
        trace: string(&run["trace_id"]),
        id: string(any_of(run, &["id", "run_id"])),
        parent: string(&run["parent_run_id"]),
        name: string(&run["name"]),
        scope: "langsmith".into(),
        attributes: json!({
            "langsmith.span.kind": kind,
            "input.value": Some(&inputs).filter(|_| !is_hidden),
            "output.value": Some(only(&outputs, "output").unwrap_or(&outputs)).filter(|_| !is_empty(&outputs)),
            "tool.id": dotted(&extra, &["tool_call_id"]),
            "gen_ai.tool.definitions": dotted(&extra, &["invocation_params.tools"]),
        }),
        error: has_failed.then(|| string(&run["error"])),
        start: time(&run["start_time"]),
    })
}
