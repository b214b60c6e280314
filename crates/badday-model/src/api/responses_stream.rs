//! Reads the events of a streamed response. The last one holds all of it.

use serde_json::Value;

use super::items;
use super::stream::Assembler;

#[derive(Default)]
pub(super) struct ResponsesAssembler {
    /// Some servers leave these out of the last event.
    finished_items: Vec<Value>,
    response: Option<Value>,
    /// The index of the message to which the latest text belongs.
    speaking: Option<Value>,
}

impl Assembler for ResponsesAssembler {
    fn add(&mut self, event: &Value) -> String {
        match event["type"].as_str().unwrap_or_default() {
            "response.output_text.delta" | "response.refusal.delta" => {
                let (index, text) = (&event["output_index"], event["delta"].as_str().unwrap_or_default());
                let is_next_message = self.speaking.replace(index.clone()).is_some_and(|last| last != *index);
                return if is_next_message { format!("\n\n{text}") } else { text.to_owned() };
            }
            "response.output_item.done" => self.finished_items.push(event["item"].clone()),
            "response.completed" | "response.incomplete" => {
                self.response = Some(event["response"].clone()).filter(Value::is_object);
            }
            _ => {}
        }
        String::new()
    }

    fn finish(self: Box<Self>, _: bool) -> Option<Value> {
        let mut response = self.response?;
        if items(&response["output"]).is_empty() {
            response["output"] = self.finished_items.into();
        }
        Some(response)
    }
}
