//! The calls that were really sent, which a client's own retries make more than the model asked for.

use std::collections::{HashMap, HashSet};

use badday_core::{Via, is_same_tool, plain};
use serde_json::Value;

use super::conventions::CALL_ID;
use super::conversation::Thread;
use super::{Span, Tree};
use crate::trace::{Call, Event, messages};

/// One call that the framework made.
pub(super) struct Made {
    /// The tries before the last, each of which failed.
    pub(super) earlier: Vec<Call>,
    pub(super) last: Call,
    /// Without one, `last` has only the span's error.
    pub(super) has_result: bool,
    /// Whether a sub-agent or another tool made it.
    pub(super) is_inner: bool,
    /// Whether it only passed the work on to other tools, whose calls stand for it.
    pub(super) is_wrapper: bool,
}

/// Langfuse's older SDK and a bare `@observe` give a tool a span of no kind. It has the name and the arguments that the
/// model asked for.
pub(super) fn mark_plain_spans(spans: &mut [Span]) {
    let marked: HashSet<String> =
        spans.iter().filter(|span| span.tool().is_some()).map(|span| span.trace.clone()).collect();
    let mut asked = HashMap::<_, Vec<Value>>::new();
    for span in spans.iter_mut().filter(|span| !marked.contains(&span.trace)) {
        if span.is_model() {
            for call in messages::run(&span.messages().1).calls() {
                asked.entry((span.trace.clone(), call.tool.clone())).or_default().extend(call.args.clone());
            }
        } else if let Some(requests) = asked.get(&(span.trace.clone(), span.name.clone()))
            && span.is_unmarked_function()
            && span.arguments().is_some_and(|args| requests.contains(&args))
        {
            span.mark_as_tool();
        }
    }
}

/// The end of an agent that did not catch its last call's error.
pub(super) fn crash(tree: &Tree, events: &[Event]) -> Option<Event> {
    let Event::Call(last) = events.last()? else { return None };
    let is_top = |span: &&&Span| span.tool().is_none() && !span.is_model() && span.parent.is_empty();
    let cause = tree.spans.iter().filter(is_top).find_map(|span| span.error.as_deref())?;
    // LangGraph raises this to wait for a person.
    last.error.as_ref().filter(|_| !cause.contains("Interrupt"))?;
    let cause = Some(plain(&without_traceback(cause))).filter(|cause| !cause.is_empty());
    Some(Event::Crash(cause.unwrap_or_else(|| "the agent raised an exception".to_owned())))
}

/// From the spans of tools, in the order of their starts.
pub(super) fn of_tools(tree: &Tree) -> Vec<Made> {
    let (mut roots, mut inner) = (Vec::new(), HashMap::<&str, Vec<&Span>>::new());
    let (mut wrappers, mut scopes) = (HashSet::new(), HashMap::new());
    for (span, tool) in tree.spans.iter().filter_map(|span| Some((*span, span.tool()?))) {
        match tree.ancestors(span).find_map(|it| Some((it, it.tool()?))) {
            Some((outer, name)) if is_same_tool(&name, &tool) => {
                inner.entry(&outer.id).or_default().push(span)
            }
            Some(_) if span.is_bare_request() => {}
            Some((outer, _)) => {
                wrappers.extend([outer].into_iter().chain(tree.ancestors(outer)).map(|it| &it.id));
                roots.push((span, true));
            }
            // Two instrumentations at once give each call two spans.
            None => match span
                .get(&CALL_ID)
                .map(|id| *scopes.entry((id.to_string(), tool)).or_insert(&span.scope))
            {
                Some(first) if *first != span.scope => {}
                _ => roots.push((span, false)),
            },
        }
    }
    let made = roots.into_iter().map(|(root, is_inner)| Made {
        is_inner,
        is_wrapper: wrappers.contains(&root.id),
        ..tries(root, &mut inner)
    });
    made.collect()
}

/// Where no tool has a span: the calls in the messages of all agents. Only its id tells a call from its repeats.
pub(super) fn of_models(threads: &[Thread]) -> Vec<Made> {
    let (mut made, mut places): (Vec<Made>, _) = (Vec::new(), HashMap::new());
    for thread in threads {
        let mut repeats = HashMap::new();
        for call in thread.run.calls().filter(|call| call.id.is_some()) {
            let key = (&call.id, &call.tool, &call.args);
            let repeat = *repeats.entry(key).and_modify(|count| *count += 1).or_insert(0);
            let new = Made {
                earlier: Vec::new(),
                last: call.clone(),
                has_result: true,
                is_inner: false,
                is_wrapper: false,
            };
            let place = *places.entry((key, repeat)).or_insert(made.len());
            match made.get_mut(place) {
                Some(known) if known.last.result.is_null() => *known = new,
                Some(_) => {}
                None => made.push(new),
            }
        }
    }
    made
}

/// One call has a span at each layer. Where a layer has several, those that failed were tries before the last.
fn tries<'a>(root: &'a Span, inner: &mut HashMap<&str, Vec<&'a Span>>) -> Made {
    let (mut layers, mut earlier) = (vec![root], Vec::new());
    while let Some(mut below) = inner.remove(&*layers[layers.len() - 1].id) {
        let Some(last) = below.pop() else { break };
        earlier.extend(below.into_iter().map(|span| call(&[span])).filter(|call| call.error.is_some()));
        layers.push(last);
    }
    let has_result = layers.iter().any(|span| span.result().is_some());
    Made { earlier, last: call(&layers), has_result, is_inner: false, is_wrapper: false }
}

/// `layers` are its spans, the outermost first.
fn call(layers: &[&Span]) -> Call {
    let first = |names: &[&str]| layers.iter().find_map(|span| span.get(names)).map(plain);
    let mut call = Call {
        id: first(&CALL_ID),
        tool: layers.iter().rev().find_map(|span| span.tool()).unwrap_or_default(),
        args: layers.iter().find_map(|span| span.arguments()),
        ..Call::default()
    };
    let is_marked =
        |span: &Span| span.get(&["langfuse.observation.level"]).is_some_and(|level| level == "ERROR");
    let has_failed = layers.iter().any(|span| span.error.is_some() || is_marked(span));
    let status = layers.iter().filter_map(|span| span.error.clone()).find(|message| !message.is_empty());
    let cause = status
        .or(first(&["exception.message", "langfuse.observation.status_message"]))
        .filter(|_| has_failed);
    let result = layers.iter().find_map(|span| span.result());
    call.take_result(&result.or(cause.as_deref().map(without_traceback)).unwrap_or_default(), has_failed);
    let kind = first(&["error.type"]).filter(|kind| !kind.to_lowercase().ends_with("tool_error"));
    if let (Some(error), Some(kind)) = (&mut call.error, kind) {
        call.via = kind.starts_with("-32").then_some(Via::RpcError);
        *error = format!("{error} ({kind})");
    }
    call
}

/// Its file names and code would be taken for words of the error.
fn without_traceback(cause: &str) -> Value {
    let before = cause.split("Traceback (most recent call last)").next().unwrap_or_default().trim();
    if before.is_empty() { cause.trim().lines().last().unwrap_or_default() } else { before }.into()
}
