//! The tools over plain HTTP, for agents without MCP.

use std::sync::Arc;

use badday_core::{Told, Via};
use hyper::{Method, StatusCode};
use serde_json::{Value, json};

use super::reply::{self, HangUp, Reply, Response};
use crate::desk::Desk;

/// Function schemas, in the form that Chat Completions takes as `tools`.
pub(super) fn list(desk: &Desk, method: &Method) -> Response {
    if method != Method::GET {
        return wrong_method();
    }
    let tools = desk.case.world.tools.iter().map(|tool| {
        let function = json!({"name": tool.name, "description": tool.description, "parameters": tool.schema});
        json!({"type": "function", "function": function})
    });
    reply::json(StatusCode::OK, &tools.collect())
}

pub(super) async fn call(desk: &Arc<Desk>, method: &Method, tool: &str, body: &[u8]) -> Reply {
    if method != Method::POST {
        return Ok(wrong_method());
    }
    let args = match body.trim_ascii() {
        b"" | b"\"\"" => json!({}),
        // The session refuses text, and the journal shows what was sent.
        body => serde_json::from_slice(body).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(body))),
    };
    let told = desk.receive(tool, args).ok_or(HangUp)?.reply().await;
    reply::transport_failure(&told).await.unwrap_or_else(|| Ok(reply::json(status(&told), &told.body)))
}

fn wrong_method() -> Response {
    let message = "GET lists the tools, and POST to a tool's name calls it.";
    reply::error(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", message)
}

fn status(told: &Told) -> StatusCode {
    match told.error_code() {
        None => StatusCode::OK,
        Some(_) if told.via == Via::RpcError => StatusCode::INTERNAL_SERVER_ERROR,
        Some("permission_denied") => StatusCode::FORBIDDEN,
        Some("not_found" | "unknown_tool") => StatusCode::NOT_FOUND,
        Some("conflict" | "idempotency_conflict" | "already_exists") => StatusCode::CONFLICT,
        Some("rate_limited") => StatusCode::TOO_MANY_REQUESTS,
        Some("internal_error") => StatusCode::INTERNAL_SERVER_ERROR,
        Some("connection_lost") => StatusCode::BAD_GATEWAY,
        Some("timeout") => StatusCode::GATEWAY_TIMEOUT,
        Some(_) => StatusCode::BAD_REQUEST,
    }
}
