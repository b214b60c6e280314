//! Puts the calls that were made into the conversation, each in the place of the model's request for it.

use std::collections::HashMap;

use badday_core::is_same_tool;
use serde_json::Value;

use super::calls::Made;
use super::conversation::Thread;
use crate::trace::json::only;
use crate::trace::{Call, Event, MAX_CALLS};

/// Ways to tell that a call was made for a request, the surest first.
const MATCHES: [fn(&Call, &Made) -> bool; 3] = [
    |asked, made| {
        asked.id.is_some() && asked.id == made.last.id && (!made.is_inner || has_args_of(asked, made))
    },
    |asked, made| may_be(asked, made) && has_args_of(asked, made),
    may_be,
];

pub(super) fn events(conversation: Vec<Event>, threads: &[Thread], mut made: Vec<Made>) -> Vec<Event> {
    // A call that the conversation lacks may be in the messages of another agent.
    let all_asked = threads.iter().flat_map(|thread| thread.run.calls());
    let by_id: HashMap<_, _> = all_asked.filter_map(|call| Some((call.id.clone()?, call))).collect();
    // Where the model gives no ids, as Gemini, the spans and the messages each have made-up ones.
    made.iter_mut().for_each(|made| made.last.id = made.last.id.take().filter(|id| by_id.contains_key(id)));
    let places = requests(&conversation, &made);
    for (made, place) in made.iter_mut().zip(&places) {
        let elsewhere = made.last.id.as_ref().map(|id| by_id[id]).filter(|it| is_named_alike(it, &made.last));
        match (place.map(|place| &conversation[place]), elsewhere) {
            (Some(Event::Call(asked)), _) => complete(made, asked),
            (_, Some(asked)) if made.last.args.is_none() => complete(made, asked),
            _ => {}
        }
    }
    let end = conversation.len() - usize::from(matches!(conversation.last(), Some(Event::Answer(_))));
    let slots = slots(&made, &places, end);
    let mut placed: Vec<_> =
        conversation.into_iter().enumerate().map(|(at, it)| Some(((at, 1), it))).collect();
    places.iter().flatten().for_each(|place| placed[*place] = None);
    for (Made { mut earlier, last, .. }, slot) in
        made.into_iter().zip(slots).filter(|(made, _)| !made.is_wrapper)
    {
        earlier.iter_mut().for_each(|call| (call.tool, call.args) = (last.tool.clone(), last.args.clone()));
        placed
            .extend(earlier.into_iter().chain([last]).map(|call| Some((slot, Event::Call(Box::new(call))))));
    }
    let mut placed: Vec<_> = placed.into_iter().flatten().collect();
    placed.sort_by_key(|(slot, _)| *slot);
    placed.into_iter().map(|(_, event)| event).collect()
}

/// For each call, the place of its request. They are matched from the end, since the messages may start with earlier
/// turns, whose spans are in other traces. A run with too many calls is only counted, so it gets no long search.
fn requests(conversation: &[Event], made: &[Made]) -> Vec<Option<usize>> {
    let asked = conversation.iter().enumerate();
    let mut open: Vec<_> = asked
        .filter_map(|(at, it)| if let Event::Call(call) = it { Some((at, &**call)) } else { None })
        .collect();
    let mut places = vec![None; made.len()];
    let reach = if made.len() > MAX_CALLS { 1 } else { MAX_CALLS };
    for is_match in MATCHES {
        for (made, place) in made.iter().zip(&mut places).rev().filter(|(_, place)| place.is_none()) {
            let is_it =
                |(_, asked): &(usize, &Call)| is_match(asked, made) && is_named_alike(asked, &made.last);
            let from = open.len().saturating_sub(reach);
            *place = open[from..].iter().rposition(is_it).map(|at| open.remove(from + at).0);
        }
    }
    places
}

fn is_named_alike(asked: &Call, made: &Call) -> bool {
    is_same_tool(&asked.tool, &made.tool) || is_same_tool(&made.tool, &asked.tool)
}

fn may_be(asked: &Call, made: &Made) -> bool {
    !made.is_inner && (asked.id.is_none() || made.last.id.is_none())
}

/// A span may add defaults to the arguments, put them under `input`, or have only the value of the one argument.
fn has_args_of(asked: &Call, made: &Made) -> bool {
    match (&asked.args, &made.last.args) {
        (Some(asked), Some(sent)) if only(sent, "input") == Some(asked) => true,
        (Some(Value::Object(asked)), Some(Value::Object(sent))) => {
            asked.iter().all(|(key, it)| sent.get(key) == Some(it))
        }
        (Some(Value::Object(asked)), Some(sent)) => asked.values().any(|it| it == sent),
        (asked, sent) => asked == sent,
    }
}

/// Takes from the messages what the span lacks.
fn complete(made: &mut Made, asked: &Call) {
    let is_whole = made.last.args.as_ref().and_then(Value::as_object).is_some_and(|args| !args.is_empty());
    if asked.args.is_some() && (!is_whole || has_args_of(asked, made)) {
        made.last.args.clone_from(&asked.args);
    }
    let call = &mut made.last;
    // Some record LangChain's message as Python prints it.
    let is_printed = call.result.as_str().is_some_and(|text| text.starts_with("content="));
    if (!made.has_result || is_printed || call.result.is_null()) && !asked.result.is_null() {
        call.result.clone_from(&asked.result);
        call.error = match (asked.error.clone(), call.error.take()) {
            (Some(told), Some(cause)) if !told.contains(&cause) => Some(format!("{told} {cause}")),
            (told, cause) => told.or(cause),
        };
    } else if call.error.is_none() {
        call.error.clone_from(&asked.error);
    }
}

/// Where each call goes: a place in the conversation, and whether before (0), at (1) or after (2) what is there. One
/// with no request follows the call before it, unless it is an earlier try at the next.
fn slots(made: &[Made], places: &[Option<usize>], end: usize) -> Vec<(usize, u8)> {
    let (mut slots, mut next) = (vec![(end, 0); made.len()], None);
    let latest = places.iter().scan(None, |last, place| {
        *last = place.or(*last);
        Some(*last)
    });
    let before: Vec<Option<usize>> = latest.collect();
    for at in (0..made.len()).rev() {
        let retried = next.filter(|(next, _): &(usize, usize)| {
            !made[at].is_inner && made[*next].last.tool == made[at].last.tool
        });
        slots[at] = match (places[at], retried, before[at], next) {
            (Some(place), ..) => {
                next = Some((at, place));
                (place, 1)
            }
            (_, Some((_, place)), ..) | (_, _, None, Some((_, place))) => (place, 0),
            (_, _, Some(place), Some(_)) => (place, 2),
            _ => (end, 0),
        };
    }
    slots
}
