//! The MCP server. It keeps no session, so any replica can take any request.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use badday_files::Fields;
use badday_files::numbers::quote_wide;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};

use super::plain_call::PlainCall;

use super::{ToolError, Tools, catalog, guard, propose, read, read_log, remote};
use crate::config::tool::ReadTool;
use crate::protocol::REVOKED;
use crate::telemetry::Trace;
use crate::telemetry::metrics::Count;
use crate::token::Identity;
use crate::user::User;
use crate::web::ApiError;
use std::time::Duration;

const MAX_REQUEST_BYTES: usize = 256 << 10;
/// How long a list of tools waits for the upstreams to give theirs.
const LIST_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone)]
struct Server {
    tools: Arc<Tools>,
    catalog: Arc<[Tool]>,
}

struct Endpoint {
    server: Server,
    library: StreamableHttpService<Server, NeverSessionManager>,
}

pub fn router(tools: &Arc<Tools>) -> Router {
    let server = Server { tools: tools.clone(), catalog: catalog(&tools.config).into() };
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        // The guard refuses every web page, and a rebound name would still lack a key.
        .disable_allowed_hosts();
    let copy = server.clone();
    let library = StreamableHttpService::new(move || Ok(copy.clone()), Arc::default(), config);
    Router::new().route("/mcp", any(answer)).with_state(Arc::new(Endpoint { server, library }))
}

/// So that a server that is a command has started before the first call.
pub async fn connect_upstreams(tools: Arc<Tools>) {
    tools.upstreams.refresh(Duration::from_mins(2)).await;
}

async fn answer(State(endpoint): State<Arc<Endpoint>>, request: Request) -> Response {
    match (answer_or_refuse(endpoint.clone(), request).await, &endpoint.server.tools.protected_resource) {
        (Err(refusal), Some(resource)) => resource.challenge(refusal),
        (outcome, _) => outcome.into_response(),
    }
}

async fn answer_or_refuse(endpoint: Arc<Endpoint>, mut request: Request) -> Result<Response, ApiError> {
    let claimed = guard::mcp_caller(&endpoint.server.tools, &mut request)?;
    let (mut head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, MAX_REQUEST_BYTES).await.map_err(|_| ApiError::too_large())?;
    // A parser would read each number as a double.
    let body = quote_wide(&body);
    let plain = PlainCall::read(&head.headers, &body)
        .filter(|call| head.method == Method::POST && endpoint.server.has(&call.name));
    let Some(PlainCall { name, arguments, traceparent, reply }) = plain else {
        let identity = guard::admit(&endpoint.server.tools, claimed, head.extensions.get()).await?;
        head.headers.remove(header::CONTENT_LENGTH);
        head.extensions.insert(identity);
        return Ok(endpoint
            .library
            .handle(Request::from_parts(head, Body::from(body.into_owned())))
            .await
            .into_response());
    };
    // In a task, or a caller could hang up to free their slot while the database still runs their query.
    let work = tokio::spawn(async move {
        let (server, of_request) = (&endpoint.server, head.extensions.get::<Trace>());
        let trace = Trace::from_parent(traceparent.as_deref()).or(of_request.cloned()).unwrap_or_default();
        if let Some(result) = server.call_on_a_guess(&name, &claimed, &arguments, &trace).await {
            guard::name_in_trace(&claimed, of_request);
            return Ok(reply.with(result));
        }
        let identity = guard::admit(&server.tools, claimed, of_request).await?;
        Ok(reply.with(Box::pin(server.call(&name, &identity, arguments, &trace)).await))
    });
    work.await.unwrap_or_else(|_| Ok(StatusCode::INTERNAL_SERVER_ERROR.into_response()))
}

fn result_of(name: &str, outcome: Result<Value, ToolError>, span: &Trace) -> CallToolResult {
    match outcome {
        Ok(result) => {
            Count::ToolCalls.add(name, "ok");
            CallToolResult::structured(result)
        }
        Err(ToolError(notice)) => {
            Count::ToolCalls.add(name, &notice.code);
            span.fail(&notice.code);
            let error = json!({"error": notice.code, "message": notice.message});
            CallToolResult::error(vec![ContentBlock::text(error.to_string())])
        }
    }
}

impl Server {
    fn has(&self, name: &str) -> bool {
        self.catalog.iter().any(|tool| tool.name == name)
    }

    /// Runs a query for the caller as they were last seen, and checks them with the statement that records it. So the
    /// record costs no wait of its own. None if they are not known, or turn out to have changed: the result is then dropped.
    async fn call_on_a_guess(
        &self,
        name: &str,
        claimed: &Identity,
        arguments: &Fields,
        trace: &Trace,
    ) -> Option<CallToolResult> {
        let (tools, config) = (&*self.tools, &self.tools.config);
        let tool = config.tools.iter().find(|tool| tool.name == name).filter(|_| config.audit_reads)?;
        let user = tools.callers.guess(claimed).filter(|user| config.may_sign_in(user))?;
        let (span, read) = (trace.span(format!("tool {name}")), read_log::begin(name, arguments));
        let outcome = self.query(tool, &user, arguments.clone()).await;
        match tools.callers.current(claimed, Some(read_log::end(config, read, &outcome))).await {
            Ok(current) if current.as_ref() == Some(&user) => Some(result_of(name, outcome, &span)),
            _ => None,
        }
    }

    async fn call(
        &self,
        name: &str,
        identity: &Identity,
        arguments: Fields,
        trace: &Trace,
    ) -> CallToolResult {
        let span = trace.span(format!("tool {name}"));
        result_of(name, self.run_and_record(name, identity, arguments).await, &span)
    }

    /// No result is given before its record is committed.
    async fn run_and_record(
        &self,
        name: &str,
        identity: &Identity,
        arguments: Fields,
    ) -> Result<Value, ToolError> {
        let (tools, config) = (&*self.tools, &self.tools.config);
        let read = config.audit_reads.then(|| read_log::begin(name, &arguments));
        let outcome = match config.action(name) {
            // It is large, and every call would carry it.
            Some(action) => match Box::pin(propose::propose(tools, action, identity, arguments)).await {
                // A new proposal has its own audit row. A call that made none has still read the state.
                Ok((told, true)) => return Ok(told),
                outcome => outcome.map(|(told, _)| told),
            },
            None => self.read(name, identity, arguments).await,
        };
        if let Some(read) = read
            && tools.callers.current(identity, Some(read_log::end(config, read, &outcome))).await?.is_none()
        {
            return Err(ToolError::new(REVOKED, "This session or token was revoked."));
        }
        outcome
    }

    async fn query(&self, tool: &ReadTool, user: &User, arguments: Fields) -> Result<Value, ToolError> {
        let _slot = self.tools.call_slots.take(&user.id).await?;
        read::read(&self.tools, tool, user, arguments).await
    }

    async fn read(&self, name: &str, identity: &Identity, arguments: Fields) -> Result<Value, ToolError> {
        let (tools, config, user) = (&*self.tools, &self.tools.config, &identity.user);
        if let Some(tool) = config.tools.iter().find(|tool| tool.name == name) {
            self.query(tool, user, arguments).await
        } else if let Some(tool) = config.remote_tools.iter().find(|tool| tool.name == name) {
            Box::pin(remote::call_tool(tools, tool, user, &arguments)).await
        } else {
            let _slot = tools.call_slots.take(&user.id).await?;
            Box::pin(super::outcome::look_up(tools, identity, &arguments)).await
        }
    }

    fn is_withdrawn(&self, name: &str) -> bool {
        let config = &self.tools.config;
        let of_tool = config.remote_tools.iter().filter(|tool| tool.name == name).map(|tool| &tool.read.call);
        let of_action = config
            .action(name)
            .and_then(|action| action.remote())
            .into_iter()
            .flat_map(|effect| effect.calls());
        of_tool.chain(of_action).any(|call| self.tools.upstreams.is_withdrawn(call))
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(self.tools.config.name.clone(), env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.tools.upstreams.refresh(LIST_PATIENCE).await;
        let offered = self.catalog.iter().filter(|tool| !self.is_withdrawn(&tool.name));
        Ok(ListToolsResult::with_all_items(offered.cloned().collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let known = context.extensions.get::<Parts>().map(|head| &head.extensions);
        let identity = known.and_then(|known| known.get::<Identity>());
        let identity = identity.ok_or_else(|| ErrorData::internal_error("The caller is not known.", None))?;
        let name = &*request.name;
        if !self.has(name) {
            return Err(ErrorData::invalid_params("There is no such tool.", None));
        }
        let parent = Trace::from_parent(context.meta.get("traceparent").and_then(Value::as_str));
        let trace = parent.or_else(|| known?.get::<Trace>().cloned()).unwrap_or_default();
        Ok(self.call(name, identity, request.arguments.unwrap_or_default(), &trace).await.into())
    }
}
