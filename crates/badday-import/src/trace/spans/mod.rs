//! Spans. A container is the JSON around them, and a convention is the names of their attributes. Any container may
//! hold any convention.

mod calls;
mod conventions;
mod conversation;
mod events;
mod jaeger;
mod langfuse;
mod langsmith;
mod merge;
mod otlp;

use std::collections::HashMap;

use badday_core::plain;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde_json::Value;

use super::Run;
use super::json::items;

/// The keys under which an export or an API's reply has its spans, and a span its children.
const HOLDERS: [&str; 10] = [
    "data",
    "result",
    "trace",
    "traces",
    "spans",
    "observations",
    "runs",
    "child_runs",
    "child_spans",
    "children",
];

#[derive(Default)]
pub(super) struct Span {
    trace: String,
    id: String,
    pub(super) parent: String,
    pub(super) name: String,
    /// Of the library that made it.
    scope: String,
    /// Its events' too.
    pub(super) attributes: Value,
    /// The message of an error status, which may be empty.
    error: Option<String>,
    /// Only for order: the unit is the container's.
    start: i128,
}

/// The spans of one trace, in the order of their starts.
struct Tree<'a> {
    spans: Vec<&'a Span>,
    by_id: HashMap<&'a str, &'a Span>,
}

impl<'a> Tree<'a> {
    /// The nearest first. A damaged file may have a circle.
    fn ancestors(&self, span: &'a Span) -> impl Iterator<Item = &'a Span> {
        const DEEPEST: usize = 200;
        let parent = |span: &&Span| self.by_id.get(&*span.parent).copied().filter(|it| it.id != span.id);
        std::iter::successors(parent(&span), parent).take(DEEPEST)
    }
}

/// In the order of their starts, and each once.
pub(super) fn find(documents: &[Value]) -> Vec<Span> {
    let mut found = Vec::new();
    documents.iter().for_each(|document| collect(document, None, &mut found));
    // An exporter may send a batch again, and Langfuse's download lists each span with and without its content.
    let (mut spans, mut places): (Vec<Span>, _) = (Vec::new(), HashMap::new());
    for span in found {
        let place = *places.entry((span.trace.clone(), span.id.clone())).or_insert(spans.len());
        match spans.get_mut(place).filter(|_| !span.id.is_empty()) {
            Some(twin) if twin.attributes.to_string().len() > span.attributes.to_string().len() => {}
            Some(twin) => *twin = span,
            None => spans.push(span),
        }
    }
    spans.sort_by_key(|span| span.start);
    calls::mark_plain_spans(&mut spans);
    spans
}

/// `above` is the trace and the id of the span that holds `value`.
fn collect(value: &Value, above: Option<&(String, String)>, spans: &mut Vec<Span>) {
    items(value).iter().for_each(|item| collect(item, above, spans));
    if !value.is_object() {
        return;
    }
    spans.extend(otlp::batch(value));
    let whole = langfuse::trace(value);
    let in_whole = whole.as_ref().map(|it| (it.trace.clone(), String::new()));
    let above = in_whole.as_ref().or(above);
    spans.extend(whole);
    let readers = [jaeger::span, langfuse::observation, langsmith::run, otlp::span];
    let own = readers.iter().find_map(|read| read(value)).map(|mut span| {
        let (trace, parent) = above.cloned().unwrap_or_default();
        if span.trace.is_empty() {
            span.trace =
                if above.is_none() && value["child_runs"].is_array() { span.id.clone() } else { trace };
        }
        if span.parent.is_empty() {
            span.parent = parent;
        }
        let place = (span.trace.clone(), span.id.clone());
        spans.push(span);
        place
    });
    HOLDERS
        .iter()
        .filter_map(|key| value.get(key))
        .for_each(|held| collect(held, own.as_ref().or(above), spans));
}

/// A number, or a date and time that is in UTC unless it says otherwise.
fn time(value: &Value) -> i128 {
    let text = plain(value);
    let in_utc = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    let stamp = || text.parse::<Timestamp>().ok().or_else(in_utc).map(Timestamp::as_nanosecond);
    let number = text.parse::<i128>().ok().map(|whole| whole.saturating_mul(1_000_000));
    number.or(value.as_f64().map(|number| (number * 1e6) as i128)).or_else(stamp).unwrap_or_default()
}

/// One for each trace.
pub(super) fn runs(spans: &[Span]) -> Vec<Run> {
    let (mut traces, mut places): (Vec<Vec<&Span>>, _) = (Vec::new(), HashMap::new());
    for span in spans {
        let place = *places.entry(&span.trace).or_insert(traces.len());
        traces.resize_with(traces.len().max(place + 1), Vec::new);
        traces[place].push(span);
    }
    // MCP's client starts a trace for each request if it loses the agent's context.
    if spans.iter().any(Span::is_model) {
        traces.retain(|spans| !spans.iter().all(|span| span.is_bare_request()));
    }
    let content_switch = conventions::content_switch(spans);
    let runs = traces.into_iter().map(|spans| {
        let by_id = spans.iter().filter(|span| !span.id.is_empty()).map(|span| (&*span.id, *span)).collect();
        let tree = Tree { spans, by_id };
        let threads = conversation::threads(&tree);
        let made = Some(calls::of_tools(&tree)).filter(|made| !made.is_empty());
        let made = made.unwrap_or_else(|| calls::of_models(&threads));
        let mut events = merge::events(conversation::main(&tree, &threads), &threads, made);
        events.extend(calls::crash(&tree, &events));
        Run {
            id: Some(tree.spans[0].trace.clone()).filter(|id| !id.is_empty()),
            events,
            tools: conventions::tools(&tree.spans),
            content_switch,
            origin: None,
        }
    });
    runs.collect()
}
