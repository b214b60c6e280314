//! The result of a call that was answered with a task. It passes as it is, and goes into the journal on its way.

use std::sync::Arc;

use badday_core::{Outcome, Tool, ToolResponse, Via};
use futures_util::StreamExt;
use serde_json::{Value, json};

use super::McpRelay;
use crate::proxy::Proxy;
use crate::upstream::mcp_result;
use crate::wire::rpc::Message;
use crate::wire::{self, HangUp, Reply, Response, events};

/// The call that started a task.
pub(super) struct Task {
    pub(super) call: usize,
    pub(super) tool: Option<Arc<Tool>>,
}

impl McpRelay {
    /// `response` answers `request`, which is `tasks/get` or `tasks/result`.
    pub(super) async fn note_task_result(
        self: &Arc<Self>,
        proxy: &Arc<Proxy>,
        request: Message,
        response: Response,
    ) -> Reply {
        let id = request.params()["taskId"].as_str().unwrap_or_default().to_owned();
        if !self.calls().tasks.contains_key(&id) {
            return Ok(response);
        }
        let (relay, proxy, (head, body)) = (self.clone(), proxy.clone(), response.into_parts());
        let note = move |reply: Option<Message>| {
            let reply = reply.filter(Message::is_reply)?;
            let tool = relay.calls().tasks.get(&id)?.tool.clone();
            let result = result_in(&request, &reply, tool.as_deref())?;
            let task = relay.calls().tasks.remove(&id)?;
            proxy.pipeline.task_ended(task.call, result);
            Some(())
        };
        if !events::is_stream(&head.headers) {
            let (bytes, reply) = Message::collect(&head.extensions, body).await.map_err(|_| HangUp)?;
            note(reply);
            return Ok(Response::from_parts(head, wire::whole(bytes)));
        }
        let stream = events::read(body).map(move |event| {
            let event = event.map_err(|_| HangUp)?;
            note(events::message_in(&event));
            Ok(events::encode(event))
        });
        let mut response = Response::from_parts(head, wire::streamed(stream));
        response.headers_mut().remove(hyper::header::CONTENT_LENGTH);
        Ok(response)
    }
}

/// Revision 2025-11-25 has `tasks/result` for it. The later extension gives it with the last status.
fn result_in(request: &Message, reply: &Message, tool: Option<&Tool>) -> Option<ToolResponse> {
    if request.method() == "tasks/result" {
        // Another error is about the request for the result, such as one for a task that has expired.
        return mcp_result::read(reply, tool)
            .filter(|it| !matches!(it.outcome, Outcome::Refused { via: Via::RpcError, .. }));
    }
    let mut task = reply.parse_result();
    let reply = match task["status"].as_str()? {
        "completed" if task["result"].is_object() => Message::result(&Value::Null, task["result"].take()),
        "failed" if task["error"].is_object() => json!({"id": null, "error": task["error"]}).into(),
        _ => return None,
    };
    mcp_result::read(&reply, tool)
}
