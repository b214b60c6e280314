//! Tells a request to a model from one to an MCP server or to another API.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;
use url::Url;

/// Some providers name the model in the path, and not in the body.
const MODEL_PATHS: [&str; 5] =
    ["/chat/completions", ":generateContent", ":streamGenerateContent", "/converse", "/converse-stream"];
const MCP_METHODS: [&str; 4] = ["initialize", "server/discover", "tools/list", "tools/call"];

#[derive(Deserialize)]
#[serde(from = "Sent")]
pub(super) enum Request {
    Model {
        url: Option<Url>,
        offered: Vec<String>,
        said: Option<String>,
        /// Those of its first message, which names the tools if none is offered.
        words: BTreeSet<String>,
    },
    Mcp {
        url: Url,
    },
    Api {
        url: Url,
        is_write: bool,
    },
    /// It never left the process.
    Other,
}

#[derive(Deserialize)]
struct Sent {
    method: String,
    url: String,
    body: Value,
}

impl From<Sent> for Request {
    fn from(Sent { method, url, body }: Sent) -> Self {
        let path = url.split('?').next().unwrap_or_default();
        let has_input = ["messages", "input", "contents", "prompt"].iter().any(|key| !body[key].is_null());
        let is_bedrock = path.contains("/model/") && path.contains("/invoke");
        let is_model = (body["model"].is_string() && has_input)
            || is_bedrock
            || MODEL_PATHS.iter().any(|end| path.ends_with(end));
        let is_mcp = body["jsonrpc"].is_string() && MCP_METHODS.iter().any(|it| body["method"] == *it);
        match Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "http" | "https")) {
            url if is_model => {
                Self::Model { url, offered: offered(&body), said: said(&body), words: first_words(&body) }
            }
            Some(url) if is_mcp => Self::Mcp { url },
            Some(url) => {
                Self::Api { url, is_write: !["GET", "HEAD", "OPTIONS"].contains(&&*method.to_uppercase()) }
            }
            None => Self::Other,
        }
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The names of the tools, as OpenAI, Anthropic, Gemini and Bedrock take them.
fn offered(body: &Value) -> Vec<String> {
    let lists = [&body["tools"], &body["functions"], &body["toolConfig"]["tools"]];
    let tools = lists.into_iter().flat_map(items).flat_map(|tool| {
        let declared = ["functionDeclarations", "function_declarations"].map(|key| items(&tool[key]));
        declared.into_iter().flatten().chain([tool, &tool["function"], &tool["toolSpec"]])
    });
    tools.filter_map(|tool| tool["name"].as_str()).map(str::to_owned).collect()
}

fn first_words(body: &Value) -> BTreeSet<String> {
    let texts =
        [&body["messages"][0]["content"], &body["input"][0]["content"], &body["system"], &body["prompt"]];
    let words = texts
        .into_iter()
        .filter_map(Value::as_str)
        .flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.map(str::to_owned).collect()
}

/// The first thing that the user said.
fn said(body: &Value) -> Option<String> {
    let messages = ["messages", "input", "contents"].into_iter().flat_map(|key| items(&body[key]));
    let first = messages.into_iter().find(|message| message["role"] == "user");
    let content = first.map_or(&body["input"], |it| it.get("content").unwrap_or(&it["parts"]));
    let parts = || items(content).iter().filter_map(|part| part["text"].as_str()).collect();
    Some(content.as_str().map_or_else(parts, str::to_owned)).filter(|text| !text.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(path: &str, body: Value) -> Request {
        Sent { method: "POST".into(), url: format!("https://a.test{path}"), body }.into()
    }

    #[test]
    fn each_providers_request_gives_its_tools_and_its_task() {
        let (parts, pay) = (json!([{"text": "Pay."}]), json!({"name": "pay"}));
        let messages = json!([{"role": "system", "content": "Hi."}, {"role": "user", "content": parts}]);
        for (path, body) in [
            ("/v1/chat/completions", json!({"messages": messages, "tools": [{"function": pay}]})),
            ("/v1/responses", json!({"model": "m", "input": "Pay.", "tools": [pay]})),
            ("/v1/messages", json!({"model": "m", "messages": messages, "tools": [pay]})),
            (
                "/model/m/converse",
                json!({"messages": messages, "toolConfig": {"tools": [{"toolSpec": pay}]}}),
            ),
            (
                "/m:generateContent?key=k",
                json!({"contents": [{"role": "user", "parts": parts}], "tools": [{"functionDeclarations": [pay]}]}),
            ),
        ] {
            let Request::Model { offered, said, .. } = read(path, body) else { panic!("{path}") };
            assert_eq!((offered, said), (vec!["pay".to_owned()], Some("Pay.".to_owned())), "{path}");
        }
    }

    #[test]
    fn an_api_with_like_words_is_no_model_and_no_mcp_server() {
        for (path, body) in [
            ("/v1/messages", json!({"messages": ["Hi."]})),
            ("/cars", json!({"model": "T"})),
            ("/rpc", json!({"jsonrpc": "2.0", "method": "transfer"})),
        ] {
            assert!(matches!(read(path, body), Request::Api { is_write: true, .. }), "{path}");
        }
    }
}
