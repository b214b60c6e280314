//! Says why a file gave no tool call. Only a conversation that was read whole shows that the agent made none.

use badday_core::{Place, Problem};
use badday_files::terminal::{brief, count};
use serde_json::Value;

use super::json::{any_of, dotted, items, parsed};
use super::spans::Span;
use super::{Event, Run};

pub(super) const FORMATS: &str = "it reads spans from OTLP JSON, Phoenix, Jaeger, Tempo, Langfuse and LangSmith; messages \
    from OpenAI, Anthropic, Gemini, ADK, LangChain and pydantic-ai; sessions of Claude Code and Codex; and trials.jsonl";
const WHOLE_TRACE: &str = "export the whole trace, with the spans of the model and the tools: in Langfuse its observations, \
    and in LangSmith its child runs";
const TOOL_SPANS: &str = "if the agent did call tools, turn on its framework's tool spans (`execute_tool`, or MCP's \
    `tools/call`), or save the messages with their tool calls and results";
const MARK_TOOLS: &str = "mark each tool's span, as with Langfuse's `@observe(as_type=\"tool\")`, or record the model's \
    replies with their tool calls";
const DEEPEST: usize = 32;
const MOST_NAMES: usize = 5;
const NAME_CHARS: usize = 40;

pub(super) fn without_calls(file: &Place, documents: &[Value], spans: &[Span], runs: &[Run]) -> Problem {
    let has_talk = runs.iter().flat_map(|run| &run.events).any(|event| matches!(event, Event::Answer(_)));
    let seen = format!("{} ({})", count(spans.len(), "span"), some(spans.iter().map(|span| &*span.name)));
    let switch = runs.iter().find_map(|run| run.content_switch);
    let payloads =
        spans.iter().map(|span| &span.attributes).chain(documents.iter().filter(|_| spans.is_empty()));
    let by_name =
        spans.iter().find(|span| span.name.split(|c: char| !c.is_alphabetic()).any(|word| word == "tool"));
    let sign = by_name
        .map(|span| span.name.clone())
        .or_else(|| payloads.into_iter().find_map(|it| sign_of_call(it, DEEPEST)));
    let functions = spans.iter().filter(|span| !span.parent.is_empty() && span.is_unmarked_function());
    let functions = some(functions.map(|span| &*span.name));
    let (message, help) = if spans.is_empty() && lists_traces(&documents[0]) {
        ("this file lists traces, without their spans".into(), WHOLE_TRACE.into())
    } else if runs.is_empty() {
        unknown_format(&documents[0])
    } else if sign.is_none() && !spans.is_empty() && !spans.iter().any(Span::is_model) {
        let help = format!("{WHOLE_TRACE}. If it has none, add a GenAI or OpenInference instrumentation");
        (format!("this trace has {seen}, and none is marked as a call to a model or a tool"), help)
    } else if let Some(sign) = sign {
        let message = format!(
            "this trace shows a tool call (`{}`), but not in a form that `promote` reads",
            some([&*sign])
        );
        (
            message,
            switch
                .filter(|_| !has_talk)
                .map_or(FORMATS.into(), |switch| format!("if content capture was off, {switch}")),
        )
    } else if !functions.is_empty() {
        (
            format!("no span of this trace is marked as a tool's, though some may be: {functions}"),
            MARK_TOOLS.into(),
        )
    } else if !spans.is_empty() && !has_talk {
        let message =
            format!("this trace has no content: its {seen} hold no reply of the model, and none is a tool's");
        (
            message,
            switch.unwrap_or("turn on the instrumentation's content capture, and its tool spans").into(),
        )
    } else if !has_talk {
        ("this conversation has no reply of the model".into(), "save it once the agent has finished".into())
    } else {
        ("this trace has no tool calls: the model only answers in it".into(), TOOL_SPANS.into())
    };
    file.problem(message).help(help)
}

/// Langfuse's table of traces has only each one's input and output.
fn lists_traces(first: &Value) -> bool {
    let trace = items(any_of(first, &["data", "traces"])).first().or(first.get("trace")).unwrap_or(first);
    !any_of(trace, &["observations", "htmlPath", "html_path", "bookmarked"]).is_null()
}

fn unknown_format(first: &Value) -> (String, String) {
    let has = |keys: &[&str]| !any_of(first.get("trace").unwrap_or(first), keys).is_null();
    if has(&["resourceLogs", "resourceMetrics"]) {
        ("this file has OpenTelemetry's logs or metrics, and no spans".into(), "export the traces too".into())
    } else if has(&["resourceSpans", "batches"]) || first["data"] == serde_json::json!([]) {
        (
            "this export has no spans".into(),
            "check the trace's id and the time range, and export it again".into(),
        )
    } else {
        let keys = first.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
        let keys = Some(some(keys)).filter(|keys| !keys.is_empty());
        let seen = keys.map_or(String::new(), |keys| format!(": its keys are {keys}"));
        (format!("this JSON is in no format that `promote` reads{seen}"), FORMATS.into())
    }
}

/// A key, a role or a type that only a call or its result has.
fn sign_of_call(value: &Value, depth: usize) -> Option<String> {
    let depth = depth.checked_sub(1)?;
    let inside = |value: &Value| sign_of_call(value, depth);
    let is_sign = |word: &str| {
        let word = word.to_lowercase().replace(['_', '-'], "");
        let ends = ["toolcall", "toolcalls", "tooluse", "toolresult", "functioncall", "toolinvocation"];
        ends.iter().any(|end| word.ends_with(end))
    };
    match value {
        Value::Array(each) => each.iter().find_map(inside),
        Value::String(_) => Some(parsed(value)).filter(|inner| !inner.is_string()).as_ref().and_then(inside),
        Value::Object(fields) => {
            let kind = any_of(value, &["type", "kind", "part_kind"]).as_str();
            let is_result = value["role"] == "tool" && dotted(value, &["content.function"]).is_null();
            let is_filled = |field: &Value| {
                !items(field).is_empty() || field.as_object().is_some_and(|it| !it.is_empty())
            };
            let key = fields
                .iter()
                .find(|(key, field)| is_filled(field) && is_sign(key))
                .map(|(key, _)| key.as_str());
            let own =
                kind.filter(|kind| is_sign(kind) || kind.starts_with("tool-") || kind.ends_with("_call"));
            let own = own.or(key).or(is_result.then_some("role: tool"));
            own.map(str::to_owned).or_else(|| fields.values().find_map(inside))
        }
        _ => None,
    }
}

fn some<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut shown: Vec<String> = Vec::new();
    for name in names.into_iter().map(|name| brief(&name.replace(char::is_control, " "), NAME_CHARS)) {
        if shown.contains(&name) || name.is_empty() {
            continue;
        } else if shown.len() == MOST_NAMES {
            return shown.join(", ") + ", …";
        }
        shown.push(name);
    }
    shown.join(", ")
}
