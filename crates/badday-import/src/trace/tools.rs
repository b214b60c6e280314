//! A run's tools: their definitions, their names, and those that belong to the framework.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use badday_core::plain;
use regex::Regex;
use serde_json::{Value, json};

use super::json::{any_of, dotted, either_case, items, only, parsed, string};
use super::{Call, Definition, Event, Run};

/// pydantic-ai and smolagents have the model call these to give its answer.
const ANSWERS: [&str; 2] = ["final_result", "final_answer"];
/// ADK's, for a handoff and for the span that sums up parallel calls.
const INTERNAL: [&str; 2] = ["transfer_to_agent", "(merged tools)"];
const SCHEMAS: [&str; 5] =
    ["parameters", "input_schema", "inputSchema", "parameters_json_schema", "parametersJsonSchema"];

pub(super) fn definitions(list: &Value) -> Vec<Definition> {
    static ADK_MARK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\s*<<<(BEGIN|END)_UNTRUSTED_\w+>>>\s*").expect("valid"));
    let all = parsed(list);
    let tools =
        items(&all).iter().map(parsed).flat_map(|tool| match either_case(&tool, "functionDeclarations") {
            Value::Array(several) => several.clone(),
            _ => vec![tool.get("function").unwrap_or(&tool).clone()],
        });
    let each = tools.filter_map(|tool| {
        let mut schema = parsed(any_of(&tool, &SCHEMAS));
        lower_types(&mut schema);
        Some(Definition {
            name: tool["name"].as_str()?.to_owned(),
            description: ADK_MARK.replace_all(&string(&tool["description"]), "").into_owned(),
            schema,
        })
    });
    each.filter(|tool| tool.schema.is_object()).collect()
}

/// Those of a request to a model.
pub(super) fn in_request(request: &Value) -> Vec<Definition> {
    definitions(dotted(request, &["tools", "config.tools"]))
}

/// Gemini writes `OBJECT` and `STRING`.
fn lower_types(schema: &mut Value) {
    let Some(fields) = schema.as_object_mut() else { return };
    for (key, field) in fields {
        match (key.as_str(), field) {
            ("type", Value::String(kind)) => kind.make_ascii_lowercase(),
            ("properties", Value::Object(each)) => each.values_mut().for_each(lower_types),
            ("anyOf" | "any_of", Value::Array(each)) => each.iter_mut().for_each(lower_types),
            ("items", inner) => lower_types(inner),
            _ => {}
        }
    }
}

/// The server and the tool in a name such as `mcp__billing__create_refund`.
pub(super) fn mcp_parts(name: &str) -> Option<(&str, &str)> {
    name.strip_prefix("mcp__")?.split_once("__").filter(|(_, tool)| !tool.is_empty())
}

/// Leaves out the calls that only steer the framework, and names each MCP tool as its server does.
pub(super) fn keep_the_agents_own(run: &mut Run) {
    for event in &mut run.events {
        if let Event::Call(call) = event
            && ANSWERS.contains(&&*call.tool)
            && call.error.is_none()
            && let Some(args) = &call.args
        {
            *event = Event::Answer(plain(only(args, "answer").or(only(args, "response")).unwrap_or(args)));
        }
    }
    let is_frameworks = |name: &str| ANSWERS.contains(&name) || INTERNAL.contains(&name);
    let is_handoff = |call: &Call| {
        // openai-agents follows only the first of several.
        let is_ignored = call.result.as_str().is_some_and(|it| it.starts_with("Multiple handoffs detected"));
        is_ignored
            || call.tool.starts_with("handoff to ")
            || (call.tool.starts_with("transfer_to_") && only(&call.result, "assistant").is_some())
    };
    run.events.retain(|event| !matches!(event, Event::Call(it) if is_frameworks(&it.tool) || is_handoff(it)));
    run.events.dedup_by(|later, earlier| matches!((later, earlier), (Event::Answer(_), Event::Answer(_))));
    run.tools.retain(|tool| !is_frameworks(&tool.name));

    let calls =
        run.events.iter_mut().filter_map(|it| if let Event::Call(call) = it { Some(call) } else { None });
    let mut names: Vec<&mut String> = run.tools.iter_mut().map(|tool| &mut tool.name).collect();
    for call in calls {
        call.args = call.args.take().map(|args| if args.is_object() { args } else { json!({"input": args}) });
        names.push(&mut call.tool);
    }
    drop_prefixes(names);
}

/// Where two servers have a tool of one name, both keep their prefixes.
fn drop_prefixes(names: Vec<&mut String>) {
    let mut servers = HashMap::<String, HashSet<String>>::new();
    for (server, tool) in names.iter().filter_map(|name| mcp_parts(name)) {
        servers.entry(tool.to_owned()).or_default().insert(server.to_owned());
    }
    for name in names {
        if let Some((_, tool)) = mcp_parts(name).filter(|(_, tool)| servers[*tool].len() == 1) {
            *name = tool.to_owned();
        }
    }
}
