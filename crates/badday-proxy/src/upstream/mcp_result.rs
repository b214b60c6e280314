//! The reply to an MCP tool call, to and from the form that faults work on.

use std::collections::BTreeMap;

use badday_core::{Document, Form, LazyJson, Outcome, Tool, ToolResponse, Via, plain};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::wire::rpc::{INTERNAL_ERROR, Message, parse_structure, with_whole_characters};

/// `tool` is missing for one that the server did not list. `None` means that the reply is nonsense.
pub fn read(reply: &Message, tool: Option<&Tool>) -> Option<ToolResponse> {
    if let error @ Value::Object(_) = reply.error_object() {
        let (via, has_failed) = (Via::RpcError, error["code"] == INTERNAL_ERROR && tool.is_some());
        let error = json!({"error": "rpc_error", "code": error["code"], "message": error["message"]});
        let outcome =
            if has_failed { Outcome::Failed { via, error } } else { Outcome::Refused { via, error } };
        return Some(ToolResponse::new(outcome, Vec::new(), Value::Null));
    }
    let (structured, mut result) = with_whole_characters(reply.raw_result()?, |json| {
        let mut fields: BTreeMap<String, &RawValue> = serde_json::from_slice(json)?;
        let structured =
            fields.remove("structuredContent").map(|raw| LazyJson::parse(raw.get())).transpose()?;
        let rest = fields.into_iter().map(|(name, raw)| Ok((name, serde_json::from_str(raw.get())?)));
        Ok((
            structured.filter(|it| !it.is_null()),
            Value::Object(rest.collect::<serde_json::Result<Map<_, _>>>()?),
        ))
    })?;
    if result["resultType"] == "input_required" {
        let asked =
            Document { value: json!({"input_required": result["inputRequests"]}).into(), form: Form::Text };
        return Some(ToolResponse::new(Outcome::Interim, vec![asked], Value::Null));
    }
    let into_text = |block: &mut Value| match block.take() {
        Value::String(text) => text,
        other => other.to_string(),
    };
    let texts: Vec<String> = text_blocks(&mut result).map(into_text).collect();
    let outcome = match result["isError"] == true {
        true => Outcome::Refused {
            via: Via::ToolError,
            error: json!({"error": "tool_error", "message": texts.join("\n")}),
        },
        false => Outcome::Accepted,
    };
    let texts = texts.into_iter().map(|text| {
        let json =
            parse_structure(&text).filter(|_| !structured.as_ref().is_some_and(|it| quotes(it, &text)));
        Document { value: json.unwrap_or_else(|| Value::from(text).into()), form: Form::Text }
    });
    let mut documents: Vec<Document> = texts.collect();
    let form = Form::structured(tool.and_then(Tool::output_schema));
    documents.extend(structured.map(|value| Document { value, form }));
    Some(ToolResponse::new(outcome, documents, result))
}

/// Text that the structured content holds as text, such as a JSON file's, is not the tool's own JSON.
fn quotes(structured: &LazyJson, text: &str) -> bool {
    match structured.large_text() {
        Some(json) => {
            json.len() > text.len() && serde_json::to_string(text).is_ok_and(|quoted| json.contains(&quoted))
        }
        None => structured.as_object().is_some_and(|fields| fields.values().any(|field| field == text)),
    }
}

/// The result that holds a response which a fault has made or edited.
pub fn write(response: ToolResponse) -> Value {
    let mut result = match response.envelope {
        Value::Null => json!({"content": [{"type": "text", "text": null}]}),
        envelope => envelope,
    };
    let (texts, structured): (Vec<_>, Vec<_>) =
        response.documents.into_iter().partition(|it| it.form == Form::Text);
    text_blocks(&mut result).zip(&texts).for_each(|(block, text)| *block = plain(&text.value).into());
    structured.into_iter().for_each(|document| result["structuredContent"] = document.value.into_value());
    // A bare list has no place for the mark.
    if let Some(blocks) = result["content"]
        .as_array_mut()
        .filter(|_| response.is_truncated && texts.iter().any(|it| it.value.is_array()))
    {
        blocks.push(json!({"type": "text", "text": json!({"truncated": true}).to_string()}));
    }
    result
}

fn text_blocks(result: &mut Value) -> impl Iterator<Item = &mut Value> {
    let blocks = result.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten();
    blocks.filter(|block| block["type"] == "text").filter_map(|block| block.get_mut("text"))
}
