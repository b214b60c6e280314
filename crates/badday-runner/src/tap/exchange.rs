//! One request to the model, and its reply.

use std::sync::Arc;
use std::time::Instant;

use badday_core::ModelMessage;
use badday_proxy::upstream::{Outgoing, ServerError};
use badday_proxy::wire::told;
use badday_proxy::wire::{self, HangUp, Reply, Response, events};
use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::header::{CONTENT_LENGTH, HeaderValue, RETRY_AFTER};
use hyper::{Request, StatusCode};
use serde_json::json;

use super::content::Content;
use super::dialect::Dialect;
use super::recording::{Exchange, ModelRequest};
use super::{Handler, LastRequest, TapState};

/// As much as the providers take in one request.
const MAX_BYTES: usize = 64 << 20;

/// A live reply that has not ended yet.
pub(super) struct PendingReply {
    model_request: ModelRequest,
    since: Instant,
    /// Missing until the reply starts.
    status: Option<StatusCode>,
    is_stream: bool,
    bytes: Vec<u8>,
    /// Whether the endpoint ended it, and not the agent.
    has_ended: bool,
}

/// Counts and records a live reply however it ends, since a client may hang up after the last event.
struct ReplyGuard(Arc<Handler>, usize);

enum Next {
    Reply(Response),
    Forward(usize),
}

impl Handler {
    pub(super) async fn handle(self: Arc<Self>, request: Request<Incoming>) -> Reply {
        let (head, body) = request.into_parts();
        let Some(path) = head.uri.path().strip_prefix(&self.prefix).filter(|rest| rest.starts_with('/'))
        else {
            return Ok(refusal(StatusCode::NOT_FOUND, "There is nothing at this address."));
        };
        let Ok(body) = Limited::new(body, MAX_BYTES).collect().await.map(|body| body.to_bytes()) else {
            let message = format!("A request may hold up to {} MiB.", MAX_BYTES >> 20);
            return Ok(refusal(StatusCode::PAYLOAD_TOO_LARGE, &message));
        };
        let next = {
            let mut state = self.state();
            state.secrets.learn_headers(&head.headers);
            state.secrets.learn_url(&format!("http://host{}", head.uri));
            let model_request = ModelRequest::new(&head.method, path, &body, &mut state.secrets);
            self.decide(&mut state, model_request)
        };
        match (next, &self.config.endpoint) {
            (Next::Reply(response), _) => Ok(response),
            (Next::Forward(_), None) => Err(HangUp),
            (Next::Forward(number), Some(endpoint)) => {
                let query = head.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
                let target = format!("{path}{query}");
                let onward = Outgoing {
                    method: head.method,
                    target,
                    headers: head.headers,
                    body,
                    ..Outgoing::default()
                };
                let guard = ReplyGuard(self.clone(), number);
                guard.pass_on(endpoint.send(onward).await).await
            }
        }
    }

    fn decide(&self, state: &mut TapState, model_request: ModelRequest) -> Next {
        let progress = self.proxy.progress(state.session.calls_seen());
        if model_request.dialect().is_some()
            && let Some((status, message)) = state.session.request(progress.new_calls)
        {
            state.last = LastRequest::Injected;
            return Next::Reply(injected(status, message));
        }
        let faults = progress.faults + state.session.faults();
        if let Some(replay) =
            self.config.replay.as_ref().filter(|replay| state.miss.is_none() && faults <= replay.faults)
        {
            match replay.recording.answer(&model_request, &mut state.used) {
                Ok((status, content)) => {
                    return Next::Reply(self.replay(state, model_request, status, content));
                }
                Err(cause) => state.miss = Some(cause),
            }
        }
        if self.config.endpoint.is_none() {
            state.requests.missed += 1;
            return Next::Reply(refusal(StatusCode::BAD_REQUEST, "There is no reply to this request."));
        }
        if !self.tokens_used.may_spend() {
            return Next::Reply(refusal(StatusCode::PAYMENT_REQUIRED, "The tokens ran out."));
        }
        state.requests.live += 1;
        let (since, bytes) = (Instant::now(), Vec::new());
        let pending =
            PendingReply { model_request, since, status: None, is_stream: false, bytes, has_ended: false };
        state.pending.insert(state.requests.live, pending);
        Next::Forward(state.requests.live)
    }

    fn replay(
        &self,
        state: &mut TapState,
        model_request: ModelRequest,
        status: StatusCode,
        content: Content,
    ) -> Response {
        let dialect = model_request.dialect();
        let saved = dialect.and_then(|dialect| dialect.tokens(&content)).unwrap_or_default();
        state.requests.replayed += 1;
        state.requests.tokens_saved = state.requests.tokens_saved.plus(saved);
        self.tokens_used.add(Some(Default::default()));
        state.note_status(dialect, status);
        self.keep(state, model_request, status, &content);
        state.cut(dialect, &content).unwrap_or(content).into_response(status)
    }

    /// Counts and records a live reply, and gives it if it came whole.
    pub(super) fn finish_reply(&self, state: &mut TapState, number: usize) -> Option<Content> {
        let PendingReply { model_request, since, status, is_stream, bytes, has_ended } =
            state.pending.remove(&number)?;
        state.longest_wait = state.longest_wait.max(since.elapsed());
        let (status, dialect, content) = (status?, model_request.dialect(), Content::read(&bytes, is_stream));
        let is_whole = match dialect.filter(|_| status.is_success()) {
            Some(dialect) => dialect.gathered(&content).is_some(),
            None => bytes.len() <= MAX_BYTES,
        };
        if let Some(dialect) = dialect.filter(|_| status.is_success()) {
            self.tokens_used.add(dialect.tokens(&content));
            if has_ended && !is_whole {
                state.last =
                    LastRequest::Failed("gave a reply that broke off, or that is no model's".to_owned());
            }
        }
        if is_whole && !is_outage(status) {
            self.keep(state, model_request, status, &content);
        }
        is_whole.then_some(content)
    }

    fn keep(&self, state: &mut TapState, model_request: ModelRequest, status: StatusCode, content: &Content) {
        if let Some(remark) = model_request.dialect().and_then(|dialect| dialect.remark(content)) {
            let (after_call, message) = (state.session.calls_seen(), self.proxy.next_model_message());
            self.proxy.note_model_message(ModelMessage {
                text: remark,
                is_remark: true,
                after_call,
                ..message
            });
        }
        if self.config.keeps_recording {
            state.recording.add(Exchange::new(model_request, status, content, &mut state.secrets));
        }
    }
}

impl TapState {
    fn note_status(&mut self, dialect: Option<&Dialect>, status: StatusCode) {
        if dialect.is_some() {
            self.last = if is_outage(status) {
                LastRequest::Failed(format!("answered HTTP {status}"))
            } else {
                LastRequest::Answered
            };
            status.is_success().then(|| self.session.answered());
        }
    }

    /// The reply as a fault has cut it, if one does.
    fn cut(&mut self, dialect: Option<&Dialect>, content: &Content) -> Option<Content> {
        let dialect = dialect.filter(|_| self.session.may_cut())?;
        let mut content = dialect.gathered(content)?;
        let (index, left) = self.session.cut(&(dialect.asked)(&content))?;
        (dialect.cut)(&mut content, index, &left);
        Some(content)
    }
}

impl ReplyGuard {
    async fn pass_on(self, answer: Result<Response, ServerError>) -> Reply {
        let dialect = self.with(|reply| reply.model_request.dialect()).flatten();
        let (mut head, body) = match answer {
            Ok(response) => response.into_parts(),
            Err(cause) => {
                dialect.inspect(|_| self.0.state().last = LastRequest::Failed(cause.to_string()));
                return Ok(refusal(StatusCode::BAD_GATEWAY, "The model could not be reached."));
            }
        };
        self.with(|reply| {
            (reply.status, reply.is_stream) = (Some(head.status), events::is_stream(&head.headers))
        });
        self.0.state().note_status(dialect, head.status);
        let (guard, mut chunks) = (Arc::new(self), body.into_data_stream());
        if !(head.status.is_success() && guard.0.state().session.may_cut()) {
            let end = stream::once(std::future::ready(None));
            let passed = chunks.map(Some).chain(end).filter_map(move |chunk| {
                guard.note(chunk.as_ref().and_then(|chunk| chunk.as_deref().ok()));
                std::future::ready(chunk)
            });
            return Ok(Response::from_parts(head, wire::streamed(passed)));
        }
        while let Some(Ok(chunk)) = chunks.next().await {
            guard.note(Some(&chunk));
        }
        guard.note(None);
        let mut state = guard.0.state();
        let content = guard.0.finish_reply(&mut state, guard.1).ok_or(HangUp)?;
        head.headers.remove(CONTENT_LENGTH);
        Ok(Response::from_parts(head, state.cut(dialect, &content).unwrap_or(content).into_body()))
    }

    /// `None` is the end.
    fn note(&self, chunk: Option<&[u8]>) {
        self.with(|reply| match chunk {
            Some(chunk) if reply.bytes.len() <= MAX_BYTES => reply.bytes.extend_from_slice(chunk),
            Some(_) => {}
            None => reply.has_ended = true,
        });
    }

    fn with<T>(&self, act: impl FnOnce(&mut PendingReply) -> T) -> Option<T> {
        self.0.state().pending.get_mut(&self.1).map(act)
    }
}

impl Drop for ReplyGuard {
    fn drop(&mut self) {
        self.0.finish_reply(&mut self.0.state(), self.1);
    }
}

/// A request that the model finds malformed is the agent's own doing.
fn is_outage(status: StatusCode) -> bool {
    !(status.is_success() || [StatusCode::BAD_REQUEST, StatusCode::UNPROCESSABLE_ENTITY].contains(&status))
}

fn injected(status: u16, message: Option<String>) -> Response {
    if status != StatusCode::TOO_MANY_REQUESTS {
        let usual = "The server had an error while processing your request.";
        return refusal(StatusCode::INTERNAL_SERVER_ERROR, message.as_deref().unwrap_or(usual));
    }
    let mut response =
        refusal(StatusCode::TOO_MANY_REQUESTS, message.as_deref().unwrap_or("Rate limit reached."));
    response.headers_mut().insert(RETRY_AFTER, HeaderValue::from(1));
    response
}

/// In a shape that the clients of both providers read.
fn refusal(status: StatusCode, message: &str) -> Response {
    let kind = match status {
        StatusCode::TOO_MANY_REQUESTS => "rate_limit_error",
        _ if status.is_server_error() => "api_error",
        _ => "invalid_request_error",
    };
    let error = json!({"type": kind, "message": message, "param": null, "code": null});
    told::json(status, &json!({"type": "error", "error": error}))
}
