//! `badday connect`: carries JSON-RPC lines between this process's stdio and a trial in another process.
//!
//! It upgrades one HTTP connection to a stream of lines, which the trial serves as it would its own stdio.

use std::time::Duration;

use futures_util::StreamExt;
use hyper::StatusCode;
use hyper::header::{CONNECTION, UPGRADE};
use reqwest::{Client, Upgraded, Url};
use serde_json::Value;
use tokio::io::ReadHalf;
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::task::JoinHandle;

use crate::wire::lines::{self, LINGER, Lines, NoReply, UnreadableLine};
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

struct Connection {
    to_server: UnboundedSender<Message>,
    from_server: Lines<ReadHalf<Upgraded>>,
    writing: JoinHandle<std::io::Result<()>>,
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
                Some(line) = next_line(&mut self.connection) => self.receive(line),
                line = input.next() => {
                    let Some(line) = line else { break };
                    match lines::parse(line.map_err(UnreadableLine)?) {
                        Ok(Some(message)) => self.send(message).await,
                        Ok(None) => {}
                        Err(error) => self.write(error),
                    }
                }
            }
        }
        self.close(LINGER).await;
        Ok(())
    }

    async fn send(&mut self, message: Message) {
        match message.method() {
            "initialize" => self.handshake.clear(),
            "notifications/cancelled" => self.open.retain(|id| *id != message.params()["requestId"]),
            _ => {}
        }
        self.open.extend(message.is_request().then(|| message.id().clone()));
        if self.connection.is_none() {
            match Box::pin(self.open_connection()).await {
                Ok(connection) => self.connection = Some(connection),
                Err(cause) => self.fail_open_requests(&cause),
            }
        }
        if ["initialize", "notifications/initialized"].contains(&message.method()) {
            self.handshake.push(message.clone());
        }
        self.connection.as_ref().map(|connection| connection.to_server.send(message));
    }

    /// `None` says that the connection has closed.
    fn receive(&mut self, line: Option<Message>) {
        let Some(message) = line else {
            self.connection = None;
            return self.fail_open_requests(&NoReply::Lost);
        };
        if message.is_reply() {
            if *message.id() == self.own_id {
                return;
            }
            self.open.iter().position(|id| id == message.id()).map(|at| self.open.remove(at));
        }
        self.write(message);
    }

    async fn open_connection(&mut self) -> Result<Connection, NoReply> {
        let request =
            self.http.get(self.url.clone()).header(CONNECTION, "upgrade").header(UPGRADE, lines::PROTOCOL);
        let response = request.send().await.map_err(|_| NoReply::Lost)?;
        if response.status() != StatusCode::SWITCHING_PROTOCOLS {
            return Err(NoReply::Http(response.status(), response.text().await.unwrap_or_default()));
        }
        let (reader, writer) = tokio::io::split(response.upgrade().await.map_err(|_| NoReply::Lost)?);
        let (to_server, outbox) = mpsc::unbounded_channel();
        for message in self.handshake.iter().cloned() {
            let _ =
                to_server.send(if message.is_request() { message.with_id(&self.own_id) } else { message });
        }
        Ok(Connection {
            to_server,
            from_server: lines::read(reader),
            writing: tokio::spawn(lines::write(writer, outbox)),
        })
    }

    /// Waits for the open requests' replies, and until the last message has been sent.
    async fn close(mut self, limit: Duration) {
        let closing = async {
            while !self.open.is_empty()
                && let Some(line) = next_line(&mut self.connection).await
            {
                self.receive(line);
            }
            if let Some(Connection { to_server, writing, .. }) = self.connection.take() {
                drop(to_server);
                let _ = writing.await;
            }
        };
        let _ = tokio::time::timeout(limit, closing).await;
    }

    fn fail_open_requests(&mut self, cause: &NoReply) {
        std::mem::take(&mut self.open).iter().for_each(|id| self.write(cause.as_error(id)));
    }

    fn write(&self, message: Message) {
        // A client that has gone away closes stdin too, which ends this.
        let _ = self.to_client.send(message);
    }
}

/// `None` if there is no connection.
async fn next_line(connection: &mut Option<Connection>) -> Option<Option<Message>> {
    let line = connection.as_mut()?.from_server.next().await;
    Some(line.and_then(Result::ok).and_then(Message::parse))
}
