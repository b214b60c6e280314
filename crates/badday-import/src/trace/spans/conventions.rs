//! What a span's attributes say, by the names of OpenTelemetry's GenAI conventions, of OpenInference, of Google's ADK,
//! of Langfuse, of OpenLLMetry and of the `ai` package.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::Span;
use crate::trace::json::{dotted, items, numbered, parsed, string};
use crate::trace::{Definition, messages, payload, tools};

const KIND: [&str; 5] = [
    "gen_ai.operation.name",
    "openinference.span.kind",
    "langfuse.observation.type",
    "langsmith.span.kind",
    "traceloop.span.kind",
];
const MODEL_KINDS: [&str; 5] = ["chat", "generate_content", "text_completion", "llm", "generation"];
const NAME: [&str; 4] = ["gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name"];
pub(super) const CALL_ID: [&str; 4] = ["gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id"];
const ARGUMENTS: [&str; 4] =
    ["gen_ai.tool.call.arguments", ADK_ARGUMENTS, "ai.toolCall.args", "tool_arguments"];
const RESULT: [&str; 4] = ["gen_ai.tool.call.result", ADK_RESULT, "ai.toolCall.result", "tool_response"];
const ADK_ARGUMENTS: &str = "gcp.vertex.agent.tool_call_args";
const ADK_RESULT: &str = "gcp.vertex.agent.tool_response";
const REQUEST: [&str; 3] = ["gen_ai.input.messages", "ai.prompt.messages", "gcp.vertex.agent.llm_request"];
const REPLY: [&str; 2] = ["gen_ai.output.messages", "gcp.vertex.agent.llm_response"];
/// Of a span of any kind.
const INPUT: [&str; 3] = ["input.value", "langfuse.observation.input", "traceloop.entity.input"];
const OUTPUT: [&str; 3] = ["output.value", "langfuse.observation.output", "traceloop.entity.output"];

/// By a part of the name of a library's scope, or of an attribute.
const SWITCHES: [(&str, &str); 8] = [
    ("pydantic", "give pydantic-ai `InstrumentationSettings(include_content=True)`"),
    ("openinference", "unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS"),
    (
        "gcp.vertex.agent",
        "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY, and unset ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS",
    ),
    (
        "langsmith",
        "export the runs with their inputs and outputs, and unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS",
    ),
    (
        "langfuse",
        "export the observations with their input and output (`fields=core,basic,io`), and leave `capture_input` on",
    ),
    ("traceloop", "set TRACELOOP_TRACE_CONTENT=true"),
    ("opentelemetry.instrumentation", "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"),
    ("mcp", "instrument the agent's framework too, with content capture on: MCP's SDKs record no arguments"),
];

impl Span {
    /// The first of these attributes that has content.
    pub(super) fn get(&self, names: &[&str]) -> Option<&Value> {
        let mut values = names.iter().map(|name| dotted(&self.attributes, &[name]));
        values.find(|value| !value.is_null() && !value.as_str().is_some_and(payload::is_hidden))
    }

    fn is_of(&self, kinds: &[&str]) -> bool {
        KIND.iter().any(|name| kinds.contains(&&*string(dotted(&self.attributes, &[name])).to_lowercase()))
    }

    pub(in crate::trace) fn is_model(&self) -> bool {
        let is_marked =
            self.is_of(&MODEL_KINDS) || self.get(&["llm.request.type", "ai.prompt.messages"]).is_some();
        let is_unmarked = self.get(&KIND).is_none()
            && self.get(&[REQUEST[0], REQUEST[2], "gen_ai.request.model"]).is_some();
        (is_marked || is_unmarked) && self.tool().is_none()
    }

    /// Whether it is a function's, with named arguments, and nothing says of what kind.
    pub(in crate::trace) fn is_unmarked_function(&self) -> bool {
        let is_unmarked = self.get(&KIND).is_none() || self.is_of(&["span"]);
        let is_named = |args: Value| args.is_object() && messages::within(&args).is_empty();
        is_unmarked && !self.is_model() && self.tool().is_none() && self.arguments().is_some_and(is_named)
    }

    pub(super) fn mark_as_tool(&mut self) {
        self.attributes[KIND[0]] = "execute_tool".into();
    }

    /// The tool's name, if this is the span of a call.
    pub(super) fn tool(&self) -> Option<String> {
        let is_call = self.is_of(&["execute_tool", "tool"])
            || self.get(&["mcp.method.name"]).is_some_and(|method| method == "tools/call")
            || self.get(&["ai.toolCall.name", ADK_ARGUMENTS, "tool_arguments"]).is_some();
        // A span's name is the tool's, or has it after a word such as `execute_tool`.
        let in_name = match self.name.rsplit_once(' ') {
            _ if self.name.starts_with("handoff to ") => &self.name,
            Some((_, last)) => last,
            None => &self.name,
        };
        let name = self.get(&NAME).and_then(Value::as_str).unwrap_or(in_name);
        (is_call && name != "tools/call").then(|| name.to_owned())
    }

    /// MCP's own SDKs record each request, but no arguments.
    pub(super) fn is_bare_request(&self) -> bool {
        self.get(&["mcp.method.name"]).is_some() && self.arguments().is_none()
    }

    /// With content capture off, ADK writes an empty object for both.
    fn is_blanked(&self) -> bool {
        [ADK_ARGUMENTS, ADK_RESULT]
            .iter()
            .all(|name| self.get(&[name]).is_some_and(|value| parsed(value) == json!({})))
    }

    pub(super) fn arguments(&self) -> Option<Value> {
        let own = self.get(&ARGUMENTS).filter(|_| !self.is_blanked());
        payload::span_arguments(own.or(self.input())?)
    }

    pub(super) fn result(&self) -> Option<Value> {
        match self.get(&RESULT).filter(|_| !self.is_blanked()) {
            Some(result) if self.get(&[ADK_RESULT, "gcp.vertex.agent.event_id"]).is_some() => {
                Some(payload::gemini_result(&parsed(result)).clone())
            }
            own => own.or(self.output()).cloned(),
        }
    }

    pub(super) fn input(&self) -> Option<&Value> {
        self.get(&INPUT)
    }

    pub(super) fn output(&self) -> Option<&Value> {
        self.get(&OUTPUT)
    }

    /// The messages that went in, and those that came out. The payloads come before the numbered attributes, which
    /// lose a result's status, and are the first to be dropped where a span has too many.
    pub(super) fn messages(&self) -> (Vec<Value>, Vec<Value>) {
        let read = |own: &[&str], any: &[&str], lists: [&str; 2]| {
            let whole = own.iter().chain(any).filter_map(|name| self.get(&[name])).map(messages::within);
            let spread =
                lists.into_iter().map(|name| numbered(&self.attributes, name).iter().map(message).collect());
            whole.chain(spread).find(|found: &Vec<Value>| !found.is_empty()).unwrap_or_default()
        };
        let mut reply = read(&REPLY, &OUTPUT, ["llm.output_messages", "gen_ai.completion"]);
        let text = self
            .get(&["ai.response.text"])
            .or(self.output().filter(|it| self.is_model() && parsed(it).is_string()));
        // A program's own span may hold the reply with no role.
        if let Some(Value::Object(mut bare)) =
            self.output().filter(|_| reply.is_empty() && self.is_model()).map(parsed)
            && (bare.contains_key("tool_calls") || bare.contains_key("content"))
        {
            bare.insert("role".into(), "assistant".into());
            reply.push(bare.into());
        }
        if reply.is_empty() {
            reply.extend(text.map(|text| json!({"role": "assistant", "content": text})));
        }
        (read(&REQUEST, &INPUT, ["llm.input_messages", "gen_ai.prompt"]), reply)
    }

    fn tools(&self) -> Vec<Definition> {
        let own = self.get(&["gen_ai.tool.definitions", "ai.prompt.tools"]).map(tools::definitions);
        let schemas = numbered(&self.attributes, "llm.tools");
        let schemas = schemas.iter().map(|tool| dotted(tool, &["tool.json_schema"]).clone()).collect();
        let request = self
            .get(&[REQUEST[2]])
            .or(self.input())
            .filter(|_| self.is_model())
            .map(parsed)
            .unwrap_or_default();
        // Langfuse lists them among the messages.
        let among =
            items(&request).iter().map(|it| it["content"].clone()).filter(|it| it.get("function").is_some());
        let others =
            [tools::definitions(&schemas), tools::in_request(&request), tools::definitions(&among.collect())];
        own.into_iter().chain(others).flatten().collect()
    }
}

/// Of OpenInference's or OpenLLMetry's attributes for one message.
fn message(fields: &Value) -> Value {
    let field = |name: &str| dotted(fields, &[&format!("message.{name}"), name]);
    let list = |name: &str| [numbered(fields, &format!("message.{name}")), numbered(fields, name)].concat();
    let texts: Vec<String> =
        list("contents").iter().map(|it| string(dotted(it, &["message_content.text"]))).collect();
    let calls = list("tool_calls").into_iter().map(|call| {
        let part = |name: &str| {
            dotted(&call, &[&format!("tool_call.function.{name}"), &format!("tool_call.{name}"), name])
        };
        json!({"id": part("id"), "name": part("name"), "arguments": part("arguments")})
    });
    let content = if field("content").is_null() { texts.join("\n").into() } else { field("content").clone() };
    json!({
        "role": field("role"),
        "content": content,
        "tool_calls": calls.collect::<Value>(),
        "tool_call_id": field("tool_call_id"),
    })
}

/// Those of every agent in the trace.
pub(super) fn tools(spans: &[&Span]) -> Vec<Definition> {
    let mut seen = HashSet::new();
    spans.iter().flat_map(|span| span.tools()).filter(|tool| seen.insert(tool.name.clone())).collect()
}

/// What makes the spans' instrumentation record content.
pub(super) fn content_switch(spans: &[Span]) -> Option<&'static str> {
    let keys = spans.iter().flat_map(|span| span.attributes.as_object().into_iter().flat_map(|it| it.keys()));
    let names: HashSet<&String> = spans.iter().map(|span| &span.scope).chain(keys).collect();
    SWITCHES.iter().find(|(part, _)| names.iter().any(|name| name.contains(part))).map(|(_, switch)| *switch)
}
