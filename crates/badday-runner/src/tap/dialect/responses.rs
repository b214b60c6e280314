//! OpenAI's Responses.

use badday_model::Api;
use serde_json::{Value, json};

use super::{Content, Dialect, Event, join_pieces, position_of_call, truncate};

pub(super) const DIALECT: Dialect = Dialect { api: Api::Responses, gather, cut };

const CALL: &str = "function_call";

/// It ends with the event that holds the whole response.
fn gather(events: &[Event]) -> Option<Vec<Event>> {
    let is_end = |event: &Event| {
        matches!(event.data["type"].as_str(), Some("response.completed" | "response.incomplete"))
    };
    let stream_key = |data: &Value| {
        json!([data["type"], data["output_index"], data["content_index"], data["summary_index"]])
    };
    let mut joined = join_pieces(&events[..=events.iter().position(is_end)?], &["/delta"], stream_key);
    joined.last_mut()?.data["response"] = Api::Responses.assemble(events.iter().map(|it| &it.data)).ok()?;
    Some(joined)
}

fn response(content: &Content) -> &Value {
    match content {
        Content::Json(whole) => whole,
        Content::Events(events) => &events[events.len() - 1].data["response"],
        Content::Text(_) => &Value::Null,
    }
}

fn cut(content: &mut Content, index: usize, left: &str) {
    let mut whole = response(content).clone();
    let Some(at) = position_of_call(&whole["output"], CALL, index) else { return };
    truncate(&mut whole["output"], at + 1);
    (whole["output"][at]["arguments"], whole["output"][at]["status"]) = (left.into(), "incomplete".into());
    (whole["status"], whole["incomplete_details"]) =
        ("incomplete".into(), json!({"reason": "max_output_tokens"}));
    let Content::Events(events) = content else { return *content = Content::Json(whole) };
    let number = events.pop().map(|end| end.data["sequence_number"].clone());
    events.retain(|event| event.data["output_index"].as_u64().is_none_or(|other| other <= at as u64));
    for Event { data, .. } in events.iter_mut().filter(|event| event.data["output_index"] == at) {
        match data["type"].as_str() {
            Some("response.function_call_arguments.delta") => data["delta"] = left.into(),
            Some("response.function_call_arguments.done") => data["arguments"] = left.into(),
            Some("response.output_item.done") => data["item"] = whole["output"][at].clone(),
            _ => {}
        }
    }
    events.push(Event::typed(
        json!({"type": "response.incomplete", "response": whole, "sequence_number": number}),
    ));
}
