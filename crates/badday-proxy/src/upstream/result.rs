//! The reply to an MCP tool call, to and from the form that faults work on.

use badday_core::{Document, Form, Outcome, Response, Tool, Via, plain};
use serde_json::{Value, json};

use crate::wire::rpc::{INTERNAL_ERROR, Message, parse_structure};

/// `tool` is missing for one that the server did not list. `None` means that the reply is nonsense.
pub fn read(reply: &Message, tool: Option<&Tool>) -> Option<Response> {
    if let Some(error) = reply.json.get("error").filter(|error| error.is_object()) {
        let (via, has_failed) = (Via::RpcError, error["code"] == INTERNAL_ERROR && tool.is_some());
        let error = json!({"error": "rpc_error", "code": error["code"], "message": error["message"]});
        let outcome =
            if has_failed { Outcome::Failed { via, error } } else { Outcome::Refused { via, error } };
        return Some(Response::new(outcome, Vec::new(), Value::Null));
    }
    let mut result = reply.json.get("result").filter(|result| result.is_object())?.clone();
    if result["resultType"] == "input_required" {
        let asked = Document { value: json!({"input_required": result["inputRequests"]}), form: Form::Text };
        return Some(Response::new(Outcome::Interim, vec![asked], Value::Null));
    }
    let structured =
        result.as_object_mut()?.shift_remove("structuredContent").filter(|value| !value.is_null());
    let texts: Vec<String> = text_blocks(&mut result).map(|text| plain(&text.take())).collect();
    let outcome = match result["isError"] == true {
        true => Outcome::Refused {
            via: Via::ToolError,
            error: json!({"error": "tool_error", "message": texts.join("\n")}),
        },
        false => Outcome::Accepted,
    };
    let texts = texts.into_iter().map(|text| {
        // Text that the structured content holds as text, such as a JSON file's, is not the tool's own JSON.
        let is_quoted =
            structured.iter().flat_map(Value::as_object).flat_map(|it| it.values()).any(|it| *it == *text);
        let json = parse_structure(&text).filter(|_| !is_quoted);
        Document { value: json.unwrap_or_else(|| text.into()), form: Form::Text }
    });
    let mut documents: Vec<Document> = texts.collect();
    let schema = tool.and_then(Tool::on_upstream).and_then(|remote| remote.output_schema.as_ref());
    documents.extend(structured.map(|value| Document { value, form: Form::structured(schema) }));
    Some(Response::new(outcome, documents, result))
}

/// The result that holds a response which a fault has made or edited.
pub fn write(response: Response) -> Value {
    let mut result = match response.envelope {
        Value::Null => json!({"content": [{"type": "text", "text": null}]}),
        envelope => envelope,
    };
    let (texts, structured): (Vec<_>, Vec<_>) =
        response.documents.into_iter().partition(|it| it.form == Form::Text);
    text_blocks(&mut result).zip(&texts).for_each(|(block, text)| *block = plain(&text.value).into());
    structured.into_iter().for_each(|document| result["structuredContent"] = document.value);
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
