//! Presents an MCP server on stdio as one on Streamable HTTP. All of a trial's clients share its process.

mod router;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use badday_process::Monitor;
use futures_util::{StreamExt, stream};
use hyper::{Method, StatusCode};
use tokio::io::AsyncRead;
use tokio::process::ChildStdin;
use tokio::sync::mpsc::{self, UnboundedReceiver};

use super::Outgoing;
use crate::wire::rpc::{INVALID_REQUEST, Message, PARSE_ERROR};
use crate::wire::{self, ReadError, Response, events, headers, lines};
pub(super) use router::Era;
use router::Router;

pub(super) struct StdioServer(Mutex<Router>);

/// The messages for one request. Dropping it before the reply is a hang-up.
struct Exchange {
    server: Arc<StdioServer>,
    serial: u64,
    messages: UnboundedReceiver<Message>,
}

impl StdioServer {
    pub(super) fn open(
        stdin: ChildStdin,
        stdout: impl AsyncRead + Send + Unpin + 'static,
        monitor: Monitor,
    ) -> Arc<Self> {
        let (to_server, outbox) = mpsc::unbounded_channel::<Message>();
        let server = Arc::new(Self(Mutex::new(Router::new(to_server))));
        // A server that has died shows that on its stdout.
        tokio::spawn(lines::write(stdin, outbox));
        let reader = server.clone();
        tokio::spawn(async move {
            let closure = tokio::select! {
                biased;
                closure = reader.read(stdout, &monitor) => closure,
                // A descendant may hold the pipe open.
                _ = monitor.exited() => Ok(()),
            };
            reader.router().close(closure);
        });
        server
    }

    pub(super) fn era(&self) -> Option<Era> {
        self.router().era()
    }

    /// Once it has stopped speaking: `Err` with what it did, if badday stopped listening to it.
    pub(super) fn closure(&self) -> Option<Result<(), ReadError>> {
        self.router().closure.clone()
    }

    pub(super) async fn handle(self: &Arc<Self>, request: Outgoing) -> Response {
        let session = headers::text(&request.headers, headers::SESSION).map(str::to_owned);
        match request.method {
            Method::POST => self.post(request, session).await,
            Method::GET if session.is_some() => {
                let mut messages = self.router().listen(session);
                // Some clients do not take a stream for open until it has a byte.
                let opening = stream::iter([Ok(": open\n\n".into())]);
                let messages = stream::poll_fn(move |context| messages.poll_recv(context));
                event_stream(wire::streamed(
                    opening.chain(messages.map(|it| Ok(events::encode(events::carrying(&it))))),
                ))
            }
            Method::DELETE if session.is_some() => {
                self.router().end_session(&session);
                wire::empty(StatusCode::OK)
            }
            _ => wire::empty(StatusCode::METHOD_NOT_ALLOWED),
        }
    }

    async fn post(self: &Arc<Self>, mut request: Outgoing, session: Option<String>) -> Response {
        let refuse =
            |code, text| Message::error(&().into(), code, text).into_response(StatusCode::BAD_REQUEST);
        let Some(message) = request.parse() else {
            return refuse(PARSE_ERROR, "Parse error");
        };
        if message.method().is_empty() && !message.is_reply() {
            return refuse(INVALID_REQUEST, "Invalid request");
        }
        if !message.is_request() {
            self.router().notify(message, &session);
            return wire::empty(StatusCode::ACCEPTED);
        }
        let (is_handshake, is_modern) = (message.method() == "initialize", message.is_modern());
        let (serial, messages) = self.router().request(message, session, request.is_own);
        let mut exchange = Exchange { server: self.clone(), serial, messages };
        let first = exchange.messages.recv().await.expect("every request gets a reply");
        let mut response = if first.is_reply() {
            let status = if is_modern { modern_status(&first) } else { StatusCode::OK };
            first.into_response(status)
        } else {
            let rest = stream::unfold(exchange, async |mut exchange| {
                Some((exchange.messages.recv().await?, exchange))
            });
            let messages = stream::iter([first]).chain(rest);
            event_stream(wire::streamed(
                messages.map(|message| Ok(events::encode(events::carrying(&message)))),
            ))
        };
        if is_handshake {
            let id = uuid::Uuid::new_v4().simple().to_string().try_into().expect("it is hexadecimal");
            response.headers_mut().insert(headers::SESSION, id);
        }
        response
    }

    async fn read(&self, stdout: impl AsyncRead + Unpin, monitor: &Monitor) -> Result<(), ReadError> {
        let mut lines = lines::read(stdout);
        while let Some(line) = lines.next().await {
            let line = line.map_err(|_| ReadError::TooLarge)?;
            match Message::parse(line.clone()).filter(Message::is_json_rpc) {
                Some(message) => self.router().receive(message),
                // Many servers print a banner or a log line here.
                None if !line.trim_ascii().is_empty() => {
                    monitor.note(format!("[stdout] {}\n", wire::excerpt(&line)).as_bytes())
                }
                None => {}
            }
        }
        Ok(())
    }

    fn router(&self) -> MutexGuard<'_, Router> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.server.router().hang_up(self.serial);
    }
}

fn event_stream(body: wire::Body) -> Response {
    wire::response(StatusCode::OK, events::CONTENT_TYPE, body)
}

/// From revision 2026-07-28 some errors have a status of their own.
fn modern_status(reply: &Message) -> StatusCode {
    match reply.error_object()["code"].as_i64() {
        Some(-32601) => StatusCode::NOT_FOUND,
        Some(-32022..=-32020) => StatusCode::BAD_REQUEST,
        _ => StatusCode::OK,
    }
}
