//! `badday connect`: carries JSON-RPC lines between this process's stdio and a trial in another process.
//!
//! It upgrades one HTTP connection to a stream of lines, which the trial serves as it would its own stdio.

use std::time::Duration;

use futures_util::StreamExt;
use hyper::StatusCode;
use hyper::header::{CONNECTION, UPGRADE};
use reqwest::{Client, Url};
use serde_json::Value;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::JoinHandle;

use crate::wire::lines::{self, LINGER, NoReply, UnreadableLine};
use crate::wire::rpc::Message;
use crate::wire::stdio;

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("`{0}` is not a trial's URL")]
    BadUrl(String),
    #[error("could not start: {0}")]
    Client(reqwest::Error),
    #[error(transparent)]
    Read(#[from] UnreadableLine),
}

struct Connector {
    http: Client,
    url: Url,
    to_client: UnboundedSender<Message>,
    /// It is opened for the first message, and again after a trial has ended: a fixed address serves many.
    connection: Option<Connection>,
    /// The ids of the requests that await a reply.
    open: Vec<Value>,
    /// The client's own, to be repeated for a later trial.
    handshake: Vec<Message>,
    /// The id under which it is repeated. The client does not get that reply.
    own_id: Value,
}

/// It takes messages at once, though it may have to wait for a trial to start.
struct Connection {
    to_server: UnboundedSender<Message>,
    from_server: UnboundedReceiver<Message>,
    /// Ends with an error if the connection does, and else once `to_server` is dropped and all is sent.
    task: JoinHandle<Result<(), NoReply>>,
}

/// It ends once stdin has closed.
pub async fn connect(url: &str) -> Result<(), ConnectError> {
    let parsed = Url::parse(url).ok().filter(|url| url.scheme() == "http");
    let url = parsed.ok_or_else(|| ConnectError::BadUrl(url.to_owned()))?;
    let http = Client::builder().no_proxy().tls_certs_only([]).retry(reqwest::retry::never()).build();
    let (to_client, outbox) = mpsc::unbounded_channel();
    let connector = Connector {
        http: http.map_err(ConnectError::Client)?,
        url,
        to_client,
        connection: None,
        open: Vec::new(),
        handshake: Vec::new(),
        own_id: uuid::Uuid::new_v4().simple().to_string().into(),
    };
    lines::run_with_writer(stdio::output(), outbox, connector.run()).await
}

impl Connector {
    async fn run(mut self) -> Result<(), ConnectError> {
        let mut input = lines::read(stdio::input());
        loop {
            tokio::select! {
                biased;
                Some(received) = next_from(&mut self.connection) => self.receive(received),
                line = input.next() => {
                    let Some(line) = line else { break };
                    match lines::parse(line.map_err(UnreadableLine)?) {
                        Ok(Some(message)) => self.send(message),
                        Ok(None) => {}
                        Err(error) => self.write(error),
                    }
                }
            }
        }
        self.close(LINGER).await;
        Ok(())
    }

    fn send(&mut self, message: Message) {
        match message.method() {
            "initialize" => self.handshake.clear(),
            "notifications/cancelled" => self.open.retain(|id| *id != message.params()["requestId"]),
            _ => {}
        }
        self.open.extend(message.is_request().then(|| message.id().clone()));
        let connection = self.connection.get_or_insert_with(|| {
            let connection = Connection::open(&self.http, &self.url);
            for message in self.handshake.iter().cloned() {
                let _ = connection.to_server.send(if message.is_request() {
                    message.with_id(&self.own_id)
                } else {
                    message
                });
            }
            connection
        });
        if ["initialize", "notifications/initialized"].contains(&message.method()) {
            self.handshake.push(message.clone());
        }
        let _ = connection.to_server.send(message);
    }

    fn receive(&mut self, received: Result<Message, NoReply>) {
        let message = match received {
            Ok(message) => message,
            Err(cause) => {
                self.connection = None;
                return std::mem::take(&mut self.open).iter().for_each(|id| self.write(cause.as_error(id)));
            }
        };
        if message.is_reply() {
            if *message.id() == self.own_id {
                return;
            }
            self.open.iter().position(|id| id == message.id()).map(|at| self.open.remove(at));
        }
        self.write(message);
    }

    /// Waits for the open requests' replies, and until the last message has been sent.
    async fn close(mut self, limit: Duration) {
        let closing = async {
            while !self.open.is_empty()
                && let Some(received) = next_from(&mut self.connection).await
            {
                self.receive(received);
            }
            if let Some(Connection { to_server, task, .. }) = self.connection.take() {
                drop(to_server);
                let _ = task.await;
            }
        };
        let _ = tokio::time::timeout(limit, closing).await;
    }

    fn write(&self, message: Message) {
        // A client that has gone away closes stdin too, which ends this.
        let _ = self.to_client.send(message);
    }
}

impl Connection {
    fn open(http: &Client, url: &Url) -> Self {
        let ((to_server, outbox), (inbox, from_server)) =
            (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        let request = http.get(url.clone()).header(CONNECTION, "upgrade").header(UPGRADE, lines::PROTOCOL);
        let task = tokio::spawn(async move {
            let response = request.send().await.map_err(|_| NoReply::Lost)?;
            if response.status() != StatusCode::SWITCHING_PROTOCOLS {
                return Err(NoReply::Http(response.status(), response.text().await.unwrap_or_default()));
            }
            let (reader, writer) = tokio::io::split(response.upgrade().await.map_err(|_| NoReply::Lost)?);
            let read = async {
                let mut lines = lines::read(reader);
                while let Some(message) = lines.next().await.and_then(Result::ok).and_then(Message::parse) {
                    let _ = inbox.send(message);
                }
            };
            tokio::select! {
                biased;
                () = read => Err(NoReply::Lost),
                written = lines::write(writer, outbox) => written.map_err(|_| NoReply::Lost),
            }
        });
        Self { to_server, from_server, task }
    }
}

/// The server's next message, or why there will be no more. `None` if there is no connection.
async fn next_from(connection: &mut Option<Connection>) -> Option<Result<Message, NoReply>> {
    let Connection { from_server, task, .. } = connection.as_mut()?;
    Some(match from_server.recv().await {
        Some(message) => Ok(message),
        None => Err(task.await.ok().and_then(Result::err).unwrap_or(NoReply::Lost)),
    })
}
