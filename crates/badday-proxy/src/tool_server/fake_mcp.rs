//! A fake world's tools over MCP's Streamable HTTP, for every revision. No session is kept: the URL names the trial.

use std::sync::{Arc, OnceLock};

use badday_core::{Kind, Told, Via, plain};
use http_body_util::{BodyExt, Full};
use hyper::Request;
use hyper::header::{HOST, HeaderValue};
use hyper::http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio::sync::broadcast;

use crate::proxy::Proxy;
use crate::upstream::Outgoing;
use crate::wire::rpc::SILENCE_AFTER_CANCELLING;
use crate::wire::{MAX_MESSAGE_BYTES, Reply, told};

pub(super) struct Mcp {
    service: StreamableHttpService<Tools, NeverSessionManager>,
    cancelled: broadcast::Sender<Value>,
}

#[derive(Clone)]
struct Tools {
    proxy: Arc<Proxy>,
    /// The ids of requests that the client has given up on.
    cancelled: broadcast::Sender<Value>,
}

/// Carries a call's outcome from the handler to the HTTP layer, which alone can drop a connection.
type Outcome = Arc<OnceLock<Told>>;

impl Mcp {
    pub(super) fn new(proxy: Arc<Proxy>) -> Self {
        let cancelled = broadcast::Sender::new(crate::wire::server::MAX_CONNECTIONS);
        let tools = Tools { proxy, cancelled: cancelled.clone() };
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_max_request_body_bytes(MAX_MESSAGE_BYTES)
            // The tool server checks this for every route.
            .disable_allowed_hosts();
        Self {
            service: StreamableHttpService::new(move || Ok(tools.clone()), Arc::default(), config),
            cancelled,
        }
    }

    pub(super) async fn handle(&self, mut sent: Outgoing) -> Reply {
        // Without a session `rmcp` ignores this notice, and the journal would count the late reply as seen.
        if let Some(notice) = sent.parse().filter(|it| it.method() == "notifications/cancelled") {
            let _ = self.cancelled.send(notice.params()["requestId"].clone());
        }
        let (outcome, mut request) = (Outcome::default(), Request::new(Full::new(sent.body)));
        (*request.method_mut(), *request.headers_mut()) = (sent.method, sent.headers);
        request.headers_mut().entry(HOST).or_insert(HeaderValue::from_static("localhost"));
        request.extensions_mut().insert(outcome.clone());
        let response = self.service.handle(request).await;
        let response = response.map(|body| body.map_err(|never| match never {}).boxed_unsync());
        match outcome.get() {
            Some(told) => told::transport_failure(told).await.unwrap_or(Ok(response)),
            None => Ok(response),
        }
    }
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tools", "1.0.0"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.proxy.case.world.tools.iter().map(|tool| {
            let schema = tool.schema.as_object().cloned().unwrap_or_default();
            Tool::new(tool.name.clone(), tool.description.clone(), schema)
                .annotate(ToolAnnotations::new().read_only(tool.kind != Kind::Write))
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let given_up = given_up(json!(context.id), self.cancelled.subscribe());
        let reply =
            async { self.proxy.receive(&request.name, request.arguments.unwrap_or_default().into())?.await };
        let cancelled = || ErrorData::internal_error("The request was cancelled.", None);
        let told = tokio::select! {
            biased;
            told = reply => told.ok_or_else(|| ErrorData::internal_error("The server is shutting down.", None))?,
            () = context.ct.cancelled() => return Err(cancelled()),
            () = given_up => {
                context.ct.run_until_cancelled(tokio::time::sleep(SILENCE_AFTER_CANCELLING)).await;
                return Err(cancelled());
            }
        };
        if let Some(outcome) =
            context.extensions.get::<Parts>().and_then(|head| head.extensions.get::<Outcome>())
        {
            outcome.get_or_init(|| told.clone());
        }
        match told.via {
            Via::Result if told.body.is_object() => {
                Ok(CallToolResult::structured(told.body.into_value()).into())
            }
            // A case's `reply` may be any value, and clients take only an object as structured content.
            Via::Result => Ok(CallToolResult::success(vec![ContentBlock::text(plain(&told.body))]).into()),
            Via::RpcError => {
                Err(ErrorData::internal_error(told.body.to_string(), Some(told.body.into_value())))
            }
            // Text only: some clients check structured content against the shape of a success.
            _ => Ok(CallToolResult::error(vec![ContentBlock::text(told.body.to_string())]).into()),
        }
    }
}

async fn given_up(id: Value, mut cancelled: broadcast::Receiver<Value>) {
    // The handler holds a sender, so the only error is to have lagged behind.
    while !cancelled.recv().await.is_ok_and(|cancelled| cancelled == id) {}
}
