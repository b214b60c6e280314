//! Makes runs of GenAI and MCP spans.
//!
//! The messages of a span for the model give the conversation. The spans for tools give the calls that were really
//! sent, which a client's own retries make more than the model asked for.

use std::collections::HashMap;

use badday_core::{Via, is_same_tool, plain};
use serde_json::{Value, json};

use super::otlp::Span;
use super::payload::{self, parsed};
use super::{Call, Event, Run, any_of, items, messages};

/// The conventions' own names come first. The others are the `ai` package's older ones.
const NAME: [&str; 2] = ["gen_ai.tool.name", "ai.toolCall.name"];
const ARGUMENTS: [&str; 2] = ["gen_ai.tool.call.arguments", "ai.toolCall.args"];
const RESULT: [&str; 2] = ["gen_ai.tool.call.result", "ai.toolCall.result"];
const INPUT: [&str; 2] = ["gen_ai.input.messages", "ai.prompt.messages"];
const TOOLS: [&str; 2] = ["gen_ai.tool.definitions", "ai.prompt.tools"];

/// By a part of the name of a library's scope.
const SWITCHES: [(&str, &str); 5] = [
    ("pydantic", "give pydantic-ai `InstrumentationSettings(include_content=True)`"),
    (
        "openinference",
        "use an OpenTelemetry GenAI instrumentation, since OpenInference's own attributes are not read",
    ),
    ("traceloop", "set TRACELOOP_TRACE_CONTENT=true"),
    ("opentelemetry.instrumentation", "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"),
    ("mcp", "instrument the agent's framework too, with content capture on: MCP's SDKs record no arguments"),
];

/// One for each trace.
pub(super) fn runs(spans: Vec<Span>) -> Vec<Run> {
    let (mut traces, mut places): (Vec<Vec<&Span>>, _) = (Vec::new(), HashMap::new());
    for span in &spans {
        let place = *places.entry(&span.trace).or_insert(traces.len());
        traces.resize_with(traces.len().max(place + 1), Vec::new);
        traces[place].push(span);
    }
    let content_switch = SWITCHES.iter().find(|(part, _)| spans.iter().any(|span| span.scope.contains(part)));
    traces
        .iter()
        .map(|spans| Run { content_switch: content_switch.map(|(_, switch)| *switch), ..run(spans) })
        .collect()
}

fn run(spans: &[&Span]) -> Run {
    // Others may be those of a guard or of a title.
    let fullest = spans.iter().filter_map(|span| conversation(span)).max_by_key(|run| run.events.len());
    let mut run = Run { id: Some(spans[0].trace.clone()), ..fullest.unwrap_or_default() };
    let listed = spans.iter().map(|span| payload::definitions(any_of(&span.attributes, &TOOLS)));
    run.tools = listed.max_by_key(Vec::len).unwrap_or_default();
    let mut end = run.events.len() - usize::from(matches!(run.events.last(), Some(Event::Answer(_))));
    // From the end, since the messages may start with earlier turns, whose spans are in other traces.
    for mut tries in calls(spans).into_iter().rev() {
        let is_it =
            |event: &Event| matches!(event, Event::Call(asked) if is_same_tool(&asked.tool, &tries[0].tool));
        if let Some(place) = run.events[..end].iter().rposition(is_it)
            && let Event::Call(asked) = run.events.remove(place)
        {
            end = place;
            tries.iter_mut().for_each(|call| call.args = call.args.take().or_else(|| asked.args.clone()));
            let last = tries.last_mut().expect("a call has a try");
            if last.result.is_null() {
                (last.result, last.error) = (asked.result, asked.error.or(last.error.take()));
            }
        }
        run.events.splice(end..end, tries.into_iter().map(|call| Event::Call(Box::new(call))));
    }
    run
}

fn conversation(Span { attributes, .. }: &Span) -> Option<Run> {
    let (input, output) = (parsed(any_of(attributes, &INPUT)), parsed(&attributes["gen_ai.output.messages"]));
    let older = attributes.get("ai.response.text").map(|text| json!({"role": "assistant", "content": text}));
    let all: Vec<Value> = input.as_array()?.iter().chain(items(&output)).cloned().chain(older).collect();
    Some(messages::run(&all))
}

/// For each call that the framework made, the tries at it.
fn calls(spans: &[&Span]) -> Vec<Vec<Call>> {
    let by_id: HashMap<&str, &Span> = spans.iter().map(|span| (&*span.id, *span)).collect();
    let (mut roots, mut inner): (Vec<&Span>, HashMap<&str, Vec<&Span>>) = Default::default();
    for (span, tool) in spans.iter().filter_map(|span| Some((*span, tool_of(span)?))) {
        let parent = |span: &&Span| by_id.get(&*span.parent).copied();
        // A damaged file may have a circle.
        let mut ancestors = std::iter::successors(parent(&span), parent).take(spans.len());
        match ancestors
            .find_map(|it| Some((it, tool_of(it)?)))
            .filter(|(_, outer)| is_same_tool(outer, &tool))
        {
            Some((outer, _)) => inner.entry(&outer.id).or_default().push(span),
            None => roots.push(span),
        }
    }
    roots.into_iter().map(|root| tries(root, &mut inner)).collect()
}

/// One call has a span at each layer. Where a layer has several, those that failed were tries before the last.
fn tries<'a>(root: &'a Span, inner: &mut HashMap<&str, Vec<&'a Span>>) -> Vec<Call> {
    let (mut layers, mut tries) = (vec![root], Vec::new());
    while let Some(mut below) = inner.remove(&*layers[layers.len() - 1].id) {
        let Some(last) = below.pop() else { break };
        tries.extend(below.into_iter().map(|span| call(&[span])).filter(|call| call.error.is_some()));
        layers.push(last);
    }
    let last = call(&layers);
    tries.iter_mut().for_each(|call| (call.tool, call.args) = (last.tool.clone(), last.args.clone()));
    tries.into_iter().chain([last]).collect()
}

/// `layers` are its spans, the outermost first.
fn call(layers: &[&Span]) -> Call {
    let first =
        |keys: &[&str]| layers.iter().map(|span| any_of(&span.attributes, keys)).find(|it| !it.is_null());
    let mut call = Call {
        tool: layers.iter().rev().find_map(|span| tool_of(span)).unwrap_or_default(),
        args: first(&ARGUMENTS).and_then(payload::arguments),
        ..Call::default()
    };
    let has_failed = layers.iter().any(|span| span.error.is_some());
    let status = layers.iter().filter_map(|span| span.error.clone()).find(|message| !message.is_empty());
    let cause = status.map(Value::from).or(first(&["exception.message"]).cloned()).filter(|_| has_failed);
    call.take_result(first(&RESULT).or(cause.as_ref()).unwrap_or(&Value::Null), has_failed);
    if let (Some(error), Some(kind)) =
        (&mut call.error, first(&["error.type"]).map(plain).filter(|it| it != "tool_error"))
    {
        call.via = kind.starts_with("-32").then_some(Via::RpcError);
        *error = format!("{error} ({kind})");
    }
    call
}

fn tool_of(Span { name, attributes, .. }: &Span) -> Option<String> {
    let is_call = attributes["gen_ai.operation.name"] == "execute_tool"
        || attributes["mcp.method.name"] == "tools/call"
        || name == "ai.toolCall";
    // The MCP SDK for Python has the tool only in the span's name.
    let in_name = name.rsplit_once(' ').map(|(_, tool)| tool).filter(|tool| *tool != "tools/call");
    any_of(attributes, &NAME).as_str().or(in_name).filter(|_| is_call).map(str::to_owned)
}
