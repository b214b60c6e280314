//! Decides to which client each message of a stdio server goes.
//!
//! Ids and progress tokens pass as they are, unless two clients are using the same one.

use std::collections::VecDeque;

use serde_json::{Value, json};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use crate::wire::ReadError;
use crate::wire::rpc::{CONNECTION_CLOSED, Message};

// JSON pointers into `params`.
const REQUEST_TOKEN: &str = "/_meta/progressToken";
const PROGRESS_TOKEN: &str = "/progressToken";
const SUBSCRIPTION: &str = "/_meta/io.modelcontextprotocol~1subscriptionId";
const MOST_UNDELIVERED: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::upstream) enum Era {
    Handshake,
    Modern,
}

pub(super) struct Router {
    to_server: UnboundedSender<Message>,
    /// Oldest first. One whose client has gone stays until its reply, so that its id is not used again.
    pending: Vec<PendingRequest>,
    /// The streams that sessions hold open for messages outside any request.
    listeners: Vec<(Option<String>, UnboundedSender<Message>)>,
    undelivered: VecDeque<Message>,
    /// The server's result for `initialize`.
    initialize_result: Option<Value>,
    is_initialized: bool,
    has_answered_modern: bool,
    serial: u64,
    pub(super) closure: Option<Result<(), ReadError>>,
}

struct PendingRequest {
    serial: u64,
    id: Alias,
    token: Option<Alias>,
    method: String,
    session: Option<String>,
    is_modern: bool,
    is_own: bool,
    client: UnboundedSender<Message>,
}

struct Alias {
    to_client: Value,
    to_server: Value,
}

impl Router {
    pub(super) fn new(to_server: UnboundedSender<Message>) -> Self {
        Self {
            to_server,
            pending: Vec::new(),
            listeners: Vec::new(),
            undelivered: VecDeque::new(),
            initialize_result: None,
            is_initialized: false,
            has_answered_modern: false,
            serial: 0,
            closure: None,
        }
    }

    pub(super) fn era(&self) -> Option<Era> {
        self.initialize_result
            .as_ref()
            .map(|_| Era::Handshake)
            .or(self.has_answered_modern.then_some(Era::Modern))
    }

    /// Sends a request. What belongs to it arrives on the receiver, and its reply last.
    pub(super) fn request(
        &mut self,
        request: Message,
        session: Option<String>,
        is_own: bool,
    ) -> (u64, UnboundedReceiver<Message>) {
        self.serial += 1;
        let (serial, (client, messages)) = (self.serial, mpsc::unbounded_channel());
        if self.closure.is_some() {
            let _ = client.send(closed(request.id()));
            return (serial, messages);
        }
        let alias = |given: &Value, of: fn(&PendingRequest) -> Option<&Alias>| {
            let is_taken = self.pending.iter().filter_map(of).any(|other| other.to_server == *given);
            Alias {
                to_client: given.clone(),
                to_server: if is_taken { json!(format!("{given}-{serial}")) } else { given.clone() },
            }
        };
        let id = alias(request.id(), |asked| Some(&asked.id));
        let token =
            request.params().pointer(REQUEST_TOKEN).map(|token| alias(token, |asked| asked.token.as_ref()));
        let (method, is_modern) = (request.method().to_owned(), request.is_modern());
        let request = request.with_id(&id.to_server);
        self.send(
            token.iter().fold(request, |request, token| request.with_param(REQUEST_TOKEN, &token.to_server)),
        );
        self.pending.push(PendingRequest { serial, id, token, method, session, is_modern, is_own, client });
        (serial, messages)
    }

    /// Sends a notification, or a reply to a request of the server's.
    pub(super) fn notify(&mut self, message: Message, session: &Option<String>) {
        match message.method() {
            // A server on stdio expects this once.
            "notifications/initialized" if std::mem::replace(&mut self.is_initialized, true) => {}
            "notifications/cancelled" => {
                let is_meant = |asked: &&PendingRequest| {
                    asked.session == *session && asked.id.to_client == message.params()["requestId"]
                };
                if let Some(asked) = self.pending.iter().rfind(is_meant) {
                    self.send(message.clone().with_param("/requestId", &asked.id.to_server));
                }
            }
            _ => self.send(message),
        }
    }

    /// From revision 2026-07-28, to close a request's connection is to cancel it. Before, it is not.
    pub(super) fn hang_up(&mut self, serial: u64) {
        if let Some(asked) = self.pending.iter().find(|asked| asked.serial == serial && asked.is_modern) {
            let params = json!({"requestId": asked.id.to_server});
            self.send(
                json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}).into(),
            );
        }
    }

    pub(super) fn listen(&mut self, session: Option<String>) -> UnboundedReceiver<Message> {
        let (client, messages) = mpsc::unbounded_channel();
        self.undelivered.drain(..).for_each(|message| drop(client.send(message)));
        self.listeners.retain(|(_, listener)| !listener.is_closed());
        self.listeners.push((session, client));
        messages
    }

    pub(super) fn end_session(&mut self, session: &Option<String>) {
        self.listeners.retain(|(other, _)| other != session);
    }

    pub(super) fn receive(&mut self, message: Message) {
        if message.is_reply() {
            return self.receive_reply(message);
        }
        let owner = |pointer: &'static str, of: fn(&PendingRequest) -> Option<&Alias>| {
            let named = message.params().pointer(pointer)?;
            self.pending
                .iter()
                .find_map(|asked| Some((asked, pointer, of(asked).filter(|it| it.to_server == *named)?)))
        };
        match owner(PROGRESS_TOKEN, |asked| asked.token.as_ref())
            .or_else(|| owner(SUBSCRIPTION, |asked| Some(&asked.id)))
        {
            Some((asked, pointer, alias)) => {
                drop(asked.client.send(message.with_param(pointer, &alias.to_client)))
            }
            None => self.receive_unaddressed(message),
        }
    }

    pub(super) fn close(&mut self, closure: Result<(), ReadError>) {
        self.closure = Some(closure);
        self.listeners.clear();
        self.pending.drain(..).for_each(|asked| drop(asked.client.send(closed(&asked.id.to_client))));
    }

    fn receive_reply(&mut self, mut reply: Message) {
        let Some(index) = self.pending.iter().position(|asked| asked.id.to_server == *reply.id()) else {
            return;
        };
        let asked = self.pending.remove(index);
        match (asked.method == "initialize", reply.raw_result(), &self.initialize_result) {
            (true, Some(_), _) => self.initialize_result = Some(reply.parse_result()),
            // Some servers refuse a second handshake, as an agent's second turn makes.
            (true, None, Some(initialize_result)) => {
                reply = Message::result(reply.id(), initialize_result.clone())
            }
            (false, Some(_), _) => self.has_answered_modern |= asked.is_modern,
            _ => {}
        }
        let _ = asked.client.send(reply.with_id(&asked.id.to_client));
    }

    /// Stdio does not say which request a log line or a question belongs to. The latest is the likeliest.
    fn receive_unaddressed(&mut self, message: Message) {
        let can_carry = |asked: &&PendingRequest| {
            !asked.is_own && !["initialize", "subscriptions/listen"].contains(&asked.method.as_str())
        };
        let request =
            self.pending.iter().rev().filter(can_carry).map(|asked| &asked.client).find(|it| !it.is_closed());
        let listeners: Vec<_> =
            self.listeners.iter().map(|(_, client)| client).filter(|it| !it.is_closed()).collect();
        let is_for_all =
            message.method().ends_with("/list_changed") || message.method().ends_with("/updated");
        match request.or(listeners.last().copied()) {
            _ if is_for_all && !listeners.is_empty() => {
                listeners.iter().for_each(|client| drop(client.send(message.clone())))
            }
            Some(client) => drop(client.send(message)),
            None if message.method() == "ping" => self.send(Message::result(message.id(), json!({}))),
            None => {
                self.undelivered.truncate(MOST_UNDELIVERED - 1);
                self.undelivered.push_back(message);
            }
        }
    }

    fn send(&self, message: Message) {
        let _ = self.to_server.send(message);
    }
}

fn closed(id: &Value) -> Message {
    Message::error(id, CONNECTION_CLOSED, "Connection closed")
}
