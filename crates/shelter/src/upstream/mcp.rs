//! An MCP server, at a URL or started as a command. All users share one session.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use badday_files::Fields;
use badday_model::causes;
use rmcp::RoleClient;
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult, ErrorCode, ProtocolVersion};
use rmcp::service::{ClientCacheConfig, ClientLifecycleMode, ClientServiceExt, RunningService, ServiceError};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use serde_json::{Value, json};
use tokio::process::{Child, Command};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::address::Address;
use super::{Reply, UpstreamError};
use crate::config::pins::Definitions;
use crate::config::upstream::UpstreamSpec;
use crate::exact::object_text;
use crate::failure::Failure;
use crate::web::client;

/// `npx` and `uvx` may have to download the server first.
const START_TIMEOUT: Duration = Duration::from_mins(1);
/// The session's lock is held for longer only while another call connects.
const LOCK_WAIT: Duration = Duration::from_millis(500);
/// The other variables could hold shelter's own secrets.
const PASSED_ON: [&str; 4] = ["PATH", "HOME", "LANG", "TMPDIR"];
/// What a model or a person is told of a tool, and so what is pinned.
const DEFINITION: [&str; 5] = ["title", "description", "inputSchema", "outputSchema", "annotations"];
/// A server gives these before it runs a tool. The TypeScript SDK gives "invalid params" for a bad result too.
const NOT_RUN: [ErrorCode; 2] = [ErrorCode::INVALID_REQUEST, ErrorCode::METHOD_NOT_FOUND];

pub(super) struct Server {
    address: Address,
    client: Option<reqwest::Client>,
    folder: PathBuf,
    shows_errors: bool,
    timeout: Duration,
    session: Mutex<Option<Arc<Session>>>,
}

struct Session {
    service: RunningService<RoleClient, ()>,
    _child: Option<Child>,
}

impl Server {
    pub(super) fn new(spec: &UpstreamSpec, address: Address, shows_errors: bool) -> Result<Self, Failure> {
        Ok(Self {
            client: address.url.as_ref().map(client::external).transpose()?,
            folder: spec.folder.clone(),
            timeout: spec.timeout,
            session: Mutex::default(),
            address,
            shows_errors,
        })
    }

    pub(super) async fn definitions(&self) -> Result<Definitions, UpstreamError> {
        let list = async || {
            let session = self.session().await?;
            let listed = self.within(&session, session.service.list_all_tools()).await;
            if listed.is_err() {
                self.forget(&session).await;
            }
            listed
        };
        // The first may only show that the server has restarted.
        let had_session = self.session.lock().await.is_some();
        let tools = match list().await {
            Err(_) if had_session => list().await?,
            listed => listed?,
        };
        let definition =
            |tool: Value| DEFINITION.iter().filter_map(|key| Some((*key, tool.get(key)?.clone()))).collect();
        Ok(tools.into_iter().map(|tool| (tool.name.to_string(), definition(json!(tool)))).collect())
    }

    pub(super) async fn call(
        &self,
        tool: String,
        arguments: Fields,
        is_write: bool,
    ) -> Result<Reply, UpstreamError> {
        // Connecting can take a minute, after which a write would be too late.
        let open = async {
            timeout(LOCK_WAIT, self.session.lock())
                .await
                .ok()?
                .clone()
                .filter(|session| !session.service.is_transport_closed())
        };
        let session = if is_write {
            open.await.ok_or_else(|| UpstreamError::NotSent("its session has ended".to_owned()))?
        } else {
            self.session().await?
        };
        let request = CallToolRequestParams::new(tool).with_arguments(arguments);
        match self.within(&session, session.service.call_tool_once(request)).await? {
            CallToolResponse::Complete(result) => reply(result),
            _ => Err(UpstreamError::NoAnswer("it asked for more input, or started a task".to_owned())),
        }
    }

    async fn within<T>(
        &self,
        session: &Arc<Session>,
        work: impl Future<Output = Result<T, ServiceError>>,
    ) -> Result<T, UpstreamError> {
        let late = |_| UpstreamError::NoAnswer("it did not answer in time".to_owned());
        match timeout(self.timeout, work).await.map_err(late)? {
            Ok(result) => Ok(result),
            Err(ServiceError::McpError(error)) if NOT_RUN.contains(&error.code) => {
                Err(UpstreamError::Refused {
                    code: format!("JSON-RPC error {}", error.code.0),
                    text: error.message.into_owned(),
                })
            }
            Err(ServiceError::McpError(error)) => Err(UpstreamError::Reported(error.message.into_owned())),
            Err(error) => {
                self.forget(session).await;
                Err(self.transport_failure(&error))
            }
        }
    }

    /// Calls that still use it go on.
    async fn forget(&self, session: &Arc<Session>) {
        self.session.lock().await.take_if(|current| Arc::ptr_eq(current, session));
    }

    async fn session(&self) -> Result<Arc<Session>, UpstreamError> {
        let mut current = self.session.lock().await;
        if let Some(session) = current.as_ref().filter(|session| !session.service.is_transport_closed()) {
            return Ok(session.clone());
        }
        let limit = if self.client.is_some() { self.timeout } else { START_TIMEOUT };
        let session = timeout(limit, self.connect())
            .await
            .unwrap_or_else(|_| Err("it did not answer in time".to_owned()));
        let session = session.map_err(UpstreamError::NotSent)?;
        // A cached list would hide a changed definition.
        session.service.set_response_cache_config(ClientCacheConfig::disabled()).await;
        Ok(current.insert(Arc::new(session)).clone())
    }

    async fn connect(&self) -> Result<Session, String> {
        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: None,
        };
        let (service, child) = match self.address.url.as_ref().zip(self.client.clone()) {
            Some((url, client)) => {
                let headers = self.address.headers.iter().map(|(name, value)| (name.clone(), value.clone()));
                let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
                    .custom_headers(headers.collect())
                    // It would send a call a second time.
                    .reinit_on_expired_session(false);
                (
                    ().serve_with_lifecycle(
                        StreamableHttpClientTransport::with_client(client, config),
                        lifecycle,
                    )
                    .await,
                    None,
                )
            }
            None => {
                let mut child =
                    self.start().map_err(|cause| format!("its command did not start: {cause}"))?;
                let pipes = (child.stdout.take().expect("piped"), child.stdin.take().expect("piped"));
                (().serve_with_lifecycle(pipes, lifecycle).await, Some(child))
            }
        };
        Ok(Session { service: service.map_err(|error| self.describe(&error))?, _child: child })
    }

    fn start(&self) -> std::io::Result<Child> {
        Command::new(&self.address.command[0])
            .args(&self.address.command[1..])
            .current_dir(&self.folder)
            .env_clear()
            .envs(PASSED_ON.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
            .envs(self.address.env.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(if self.shows_errors { Stdio::inherit() } else { Stdio::null() })
            .kill_on_drop(true)
            .spawn()
    }

    /// Without the URL, which may be a credential.
    fn describe(&self, error: &dyn std::error::Error) -> String {
        self.address.url.iter().fold(causes(error), |text, url| text.replace(url.as_str(), "…"))
    }

    fn transport_failure(&self, error: &ServiceError) -> UpstreamError {
        let refused = |code: &str| UpstreamError::Refused { code: code.to_owned(), text: String::new() };

        let of_http = match error {
            ServiceError::TransportSend(sent) => {
                sent.error.downcast_ref::<StreamableHttpError<reqwest::Error>>()
            }
            _ => None,
        };
        match of_http {
            Some(StreamableHttpError::AuthRequired(_)) => refused("HTTP 401"),
            Some(StreamableHttpError::InsufficientScope(_)) => refused("HTTP 403"),
            _ => UpstreamError::NoAnswer(self.describe(error)),
        }
    }
}

fn reply(result: CallToolResult) -> Result<Reply, UpstreamError> {
    let texts: Vec<&str> =
        result.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())).collect();
    if result.is_error == Some(true) {
        return Err(UpstreamError::Reported(texts.join("\n")));
    }
    let (joined, listed) = (texts.join("\n"), format!("[{}]", texts.join(",")));
    let parsed = |text: &str| serde_json::from_str::<Value>(text).ok();
    let has_lost_parts = result.structured_content.is_none() && texts.len() < result.content.len();
    let body = match result.structured_content {
        // The text has every digit of each number, and the library has read the structured copy into doubles.
        Some(structured) => {
            let wrapped = [&joined, &listed].map(|text| object_text([("result", text)]));
            let mut copies = [joined].into_iter().chain(wrapped);
            copies
                .find(|text| parsed(text).as_ref() == Some(&structured))
                .unwrap_or_else(|| structured.to_string())
        }
        None if texts.len() > 1 && texts.iter().all(|text| parsed(text).is_some()) => listed,
        None => joined,
    };
    Ok(Reply { has_lost_parts, ..Reply::of(body) })
}
