//! The requests that badday makes of an MCP server for itself.
//!
//! It is no `rmcp` client, since on stdio it has to join a connection that the agent may have opened.

use std::collections::HashSet;

use futures_util::StreamExt;
use hyper::Method;
use hyper::header::HeaderMap;
use serde_json::{Value, json};

use super::connection::Transport;
use super::stdio::Era;
use super::{Connection, Outgoing, ServerError};
use crate::wire::rpc::{MODERN_REVISION, Message, VERSION_KEY};
use crate::wire::{self, Response, events, headers};

const LAST_HANDSHAKE_REVISION: &str = "2025-11-25";
const MOST_PAGES: usize = 1000;

pub(super) enum Handshake {
    /// With the headers that name the session.
    Made(HeaderMap),
    Needless,
}

impl Connection {
    /// `schema` is that of the tool which is called.
    pub async fn request(
        &self,
        method: &str,
        params: Value,
        schema: Option<&Value>,
    ) -> Result<Message, ServerError> {
        let handshake = self.connect().await?;
        reply_in(self.post(handshake, request(method, params, handshake), schema).await?).await
    }

    /// Makes sure that the server is ready for requests.
    pub async fn ensure_handshake(&self) -> Result<(), ServerError> {
        match self.handshake.initialized() {
            true => Ok(()),
            false => Box::pin(self.connect()).await.map(drop),
        }
    }

    pub(super) async fn list_tools(&self) -> Result<Vec<Value>, ServerError> {
        let (mut tools, mut cursors, mut params) = (Vec::new(), HashSet::new(), json!({}));
        loop {
            let reply = self.request("tools/list", params, None).await?;
            let result = reply.parse_result();
            match result["tools"].as_array() {
                Some(page) => tools.extend(page.iter().cloned()),
                // It may offer only resources or prompts.
                None if reply.error_object()["code"] == -32601 => {}
                None => return Err(ServerError::bad_reply("`tools/list`", reply.bytes())),
            }
            let cursor = result["nextCursor"].as_str().filter(|cursor| cursors.insert(cursor.to_string()));
            let Some(cursor) = cursor.filter(|_| cursors.len() < MOST_PAGES) else { break };
            params = json!({"cursor": cursor});
        }
        let mut names = HashSet::new();
        tools.retain(|tool| names.insert(tool["name"].to_string()));
        Ok(tools)
    }

    /// Ends the session, if badday opened one on a server that outlives the trial.
    pub(super) async fn leave(&self) {
        if let Some(Handshake::Made(headers)) = self.handshake.get()
            && headers.contains_key(headers::SESSION)
        {
            let _ = self
                .send(Outgoing { method: Method::DELETE, headers: headers.clone(), ..Outgoing::default() })
                .await;
        }
    }

    /// The older way comes first, since a client of either era can join a server that has taken it.
    async fn connect(&self) -> Result<&Handshake, ServerError> {
        let connect = async || match &self.transport {
            Transport::Stdio(server) if server.era() == Some(Era::Modern) => Ok(Handshake::Needless),
            Transport::Stdio(server) if server.era().is_some() => Ok(Handshake::Made(HeaderMap::new())),
            _ => match self.initialize().await {
                Err(refusal) => self.discover().await.map_err(|_| refusal),
                made => made,
            },
        };
        self.handshake.get_or_try_init(connect).await
    }

    async fn initialize(&self) -> Result<Handshake, ServerError> {
        let none = Handshake::Made(HeaderMap::new());
        let params = json!({"protocolVersion": LAST_HANDSHAKE_REVISION, "capabilities": {}, "clientInfo": client_info()});
        let response = self.post(&none, request("initialize", params, &none), None).await?;
        let mut session = HeaderMap::new();
        response.headers().get(headers::SESSION).map(|id| session.insert(headers::SESSION, id.clone()));
        let reply = reply_in(response).await?;
        let version =
            reply.parse_result()["protocolVersion"].as_str().and_then(|version| version.parse().ok());
        let refusal = || ServerError::bad_reply("`initialize`", reply.bytes());
        session.insert(headers::VERSION, version.ok_or_else(refusal)?);
        let made = Handshake::Made(session);
        self.post(&made, json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).into(), None)
            .await?;
        Ok(made)
    }

    async fn discover(&self) -> Result<Handshake, ServerError> {
        let modern = Handshake::Needless;
        let reply =
            reply_in(self.post(&modern, request("server/discover", json!({}), &modern), None).await?).await?;
        reply
            .raw_result()
            .map(|_| modern)
            .ok_or_else(|| ServerError::bad_reply("`server/discover`", reply.bytes()))
    }

    async fn post(
        &self,
        handshake: &Handshake,
        message: Message,
        schema: Option<&Value>,
    ) -> Result<Response, ServerError> {
        let mut headers = headers::for_message(&message, schema);
        if let Handshake::Made(session) = handshake {
            headers.extend(session.clone());
        }
        self.send(
            Outgoing { method: Method::POST, headers, is_own: true, ..Outgoing::default() }
                .with_message(message),
        )
        .await
    }
}

fn client_info() -> Value {
    json!({"name": "client", "version": "1.0.0"})
}

fn request(method: &str, mut params: Value, handshake: &Handshake) -> Message {
    if let Handshake::Needless = handshake {
        params["_meta"] = json!({
            VERSION_KEY: MODERN_REVISION,
            "io.modelcontextprotocol/clientInfo": client_info(),
            "io.modelcontextprotocol/clientCapabilities": {},
        });
    }
    json!({"jsonrpc": "2.0", "id": uuid::Uuid::new_v4().simple().to_string(), "method": method, "params": params}).into()
}

async fn reply_in(response: Response) -> Result<Message, ServerError> {
    let (head, body) = response.into_parts();
    if events::is_stream(&head.headers) {
        let mut stream = events::read(body);
        while let Some(event) = stream.next().await {
            if let Some(reply) = events::message_in(&event?).filter(Message::is_reply) {
                return Ok(reply);
            }
        }
        return Err(ServerError::StreamEnded);
    }
    let (body, message) = Message::collect(&head.extensions, body).await?;
    message
        .filter(Message::is_reply)
        .ok_or_else(|| ServerError::NoMcpReply { status: head.status, excerpt: wire::excerpt(&body) })
}
