//! The agent's MCP client. It connects for each message, as the user who sent it.

use std::collections::HashMap;
use std::time::Duration;

use axum::http::{HeaderName, HeaderValue, StatusCode};
use badday_model::{ToolCall, ToolSpec, causes};
use rmcp::model::{CallToolRequestParams, CallToolResponse};
use rmcp::service::{RunningService, ServiceError};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};
use url::Url;

use crate::failure::Failure;
use crate::keys::Keyring;
use crate::protocol::{IDENTITY_HEADER, Usage};
use crate::settings::{self, Settings};
use crate::telemetry::Trace;
use crate::web::{ApiError, client};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Above the longest that `tools` lets a statement wait and run by default.
const CALL_TIMEOUT: Duration = Duration::from_secs(30);

/// The user's identity, which can be passed on and not read.
#[derive(Clone)]
pub struct ForwardedIdentity(HeaderValue);

impl ForwardedIdentity {
    pub fn new(identity: &str) -> Self {
        let mut value = HeaderValue::from_str(identity).expect("it came from a header");
        value.set_sensitive(true);
        Self(value)
    }
}

pub struct ToolServer {
    client: reqwest::Client,
    url: Url,
    keys: Keyring,
}

pub struct ToolClient {
    service: RunningService<RoleClient, ()>,
}

pub struct Outcome {
    pub result: Value,
    pub failed: bool,
}

impl Outcome {
    pub fn failure(code: &str, message: &str) -> Self {
        Self { result: json!({"error": code, "message": message}), failed: true }
    }
}

impl ToolServer {
    pub fn new(settings: &Settings) -> Result<Self, Failure> {
        let mut url = settings.url(settings::TOOLS_URL)?;
        if url.path() == "/" {
            url.set_path("/mcp");
        }
        Ok(Self { client: client::internal(&url)?, url, keys: settings.keys(settings::KEY_AGENT_TO_TOOLS)? })
    }

    /// Gives the user's total for today.
    pub async fn report_usage(&self, identity: &ForwardedIdentity, tokens: u32) -> Result<i64, ApiError> {
        let request = self
            .client
            .post(self.url.join("usage").expect("a path"))
            .bearer_auth(&self.keys.current().secret);
        let request = request
            .header(IDENTITY_HEADER, identity.0.clone())
            .json(&Usage { tokens })
            .timeout(CONNECT_TIMEOUT);
        let total = async { request.send().await?.error_for_status()?.json().await };
        total.await.map_err(|error| {
            tracing::error!(cause = causes(&error), "a user's model tokens could not be counted");
            unavailable()
        })
    }

    /// With the tools of `include` that the server has.
    pub async fn connect(
        &self,
        identity: ForwardedIdentity,
        include: &[String],
        trace: &Trace,
    ) -> Result<(ToolClient, Vec<ToolSpec>), ApiError> {
        let mut headers: HashMap<_, _> =
            trace.headers().iter().map(|(name, value)| (name.clone(), value.clone())).collect();
        headers.insert(HeaderName::from_static(IDENTITY_HEADER), identity.0);
        let config = StreamableHttpClientTransportConfig::with_uri(self.url.as_str())
            .auth_header(self.keys.current().secret.clone())
            .custom_headers(headers)
            // It would send a call a second time.
            .reinit_on_expired_session(false);
        let transport = StreamableHttpClientTransport::with_client(self.client.clone(), config);
        let connected = tokio::time::timeout(CONNECT_TIMEOUT, async {
            let service =
                ().serve(transport)
                    .await
                    .map_err(|error| (error.is_authorization_required(), causes(&error)))?;
            let listed = service.list_all_tools().await.map_err(|error| (false, causes(&error)))?;
            Ok((service, listed))
        });
        let connected = connected.await.unwrap_or_else(|_| Err((false, "it did not answer".to_owned())));
        let (service, listed) = connected.map_err(|(is_refused, cause)| {
            tracing::error!(cause, "the tool server could not be used");
            if is_refused {
                return ApiError::unauthorized(
                    "The tool server did not accept the identity, or the agent's key.",
                );
            }
            unavailable()
        })?;
        let specs =
            listed.into_iter().filter(|tool| include.iter().any(|name| *name == tool.name)).map(|tool| {
                ToolSpec {
                    name: tool.name.into_owned(),
                    description: tool.description.unwrap_or_default().into_owned(),
                    schema: Value::Object((*tool.input_schema).clone()),
                }
            });
        Ok((ToolClient { service }, specs.collect()))
    }
}

fn unavailable() -> ApiError {
    ApiError::new(
        StatusCode::SERVICE_UNAVAILABLE,
        "tools_unavailable",
        "The assistant cannot reach its tools. Try again shortly.",
    )
}

impl ToolClient {
    /// A call is sent once. Whether to try again is the model's choice, and costs it budget.
    pub async fn call(&self, call: ToolCall, trace: &Trace) -> Outcome {
        let mut request = CallToolRequestParams::new(call.name).with_arguments(call.args);
        if let Some(traceparent) = trace.traceparent() {
            request.meta.get_or_insert_default().insert("traceparent".to_owned(), traceparent.into());
        }
        let cause = match tokio::time::timeout(CALL_TIMEOUT, self.service.call_tool_once(request)).await {
            Ok(Ok(CallToolResponse::Complete(reply))) => {
                let text: String =
                    reply.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())).collect();
                let result = reply
                    .structured_content
                    .or_else(|| serde_json::from_str(&text).ok())
                    .unwrap_or(text.into());
                return Outcome { result, failed: reply.is_error == Some(true) };
            }
            Ok(Ok(_)) => "it asked for more input".to_owned(),
            Ok(Err(ServiceError::McpError(error))) => format!("JSON-RPC error {}", error.code.0),
            Ok(Err(error)) => causes(&error),
            Err(_) => "it did not answer".to_owned(),
        };
        tracing::warn!(cause, "a tool call got no result");
        Outcome::failure(
            "no_reply",
            "The tool server gave no result. It is safe to call again: the same proposal is never made twice.",
        )
    }
}
