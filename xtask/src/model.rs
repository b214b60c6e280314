//! A Chat Completions endpoint that follows a script.

use std::time::Duration;

use anyhow::Result;
use axum::routing::post;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpSocket;
use tokio::task::AbortHandle;

use crate::setup::Setup;

#[derive(Clone, Copy)]
pub struct Script {
    pub delay: Duration,
    /// How many calls it makes, one a reply, before it answers.
    pub calls: usize,
    pub tool: &'static str,
    /// From the number of calls that it has made.
    pub arguments: fn(usize) -> Value,
}

pub struct Model {
    pub url: String,
    server: AbortHandle,
}

impl Model {
    pub fn start(setup: &Setup, script: Script) -> Result<Self> {
        let _runtime = setup.runtime.enter();
        let socket = TcpSocket::new_v4()?;
        socket.bind(([127, 0, 0, 1], 0).into())?;
        // A thousand trials connect at once.
        let listener = socket.listen(4096)?;
        let url = format!("http://{}/v1", listener.local_addr()?);
        let routes = Router::new().route("/v1/chat/completions", post(move |request| reply(script, request)));
        let served = axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), routes);
        Ok(Self { url, server: tokio::spawn(served.into_future()).abort_handle() })
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.abort();
    }
}

/// An answer repeats the user's message, and is like no other.
async fn reply(script: Script, Json(request): Json<Value>) -> Json<Value> {
    if !script.delay.is_zero() {
        tokio::time::sleep(script.delay).await;
    }
    let messages = request["messages"].as_array().map_or(&[][..], Vec::as_slice);
    let asked = messages.iter().rposition(|message| message["role"] == "user").unwrap_or_default();
    let made = messages[asked..].iter().filter(|message| message["role"] == "tool").count();
    let message = if made < script.calls {
        let function = json!({"name": script.tool, "arguments": (script.arguments)(made).to_string()});
        let call = json!({"id": format!("call_{made}"), "type": "function", "function": function});
        json!({"role": "assistant", "tool_calls": [call]})
    } else {
        let (said, mark) = (messages[asked]["content"].as_str().unwrap_or_default(), uuid::Uuid::new_v4());
        json!({"role": "assistant", "content": format!("{said} Done: {}.", mark.simple())})
    };
    Json(json!({"choices": [{"message": message}], "usage": {"prompt_tokens": 1, "completion_tokens": 1}}))
}
