//! `shelter agent`: the tool loop and its rails, behind Chat Completions. It keeps no state and can sign nothing.

mod budget;
mod completions;
mod rails;
mod stop;
mod tool_client;
mod toolbox;
mod turn;
mod version;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::routing::{get, post};
use badday_model::{Model, Provider, RequestFields, RequestOptions};

use crate::cli::AgentFlags;
use crate::config::Config;
use crate::config::agent::{AgentSpec, ModelName};
use crate::failure::Failure;
use crate::keys::Keyring;
use crate::settings::{self, Settings};
use crate::web::credential::Credentials;
use crate::web::serve::{Listener, serve};
use crate::web::{ApiError, Callers, observed};
use tool_client::{ForwardedIdentity, ToolServer};

const MAX_REQUEST_BYTES: usize = 8 << 20;
/// A person is waiting.
const RETRY_BUDGET: Duration = Duration::from_secs(4);

pub const HOW_TO_CONNECT: &str = "Start it with SHELTER_MODEL=openai:NAME and either SHELTER_MODEL_KEY, or \
    SHELTER_MODEL_URL for a local server such as Ollama. Use anthropic:NAME for Anthropic.";

struct Agent {
    spec: AgentSpec,
    /// None only under `--dev`.
    model: Option<(ModelName, Model)>,
    is_dev: bool,
    tool_server: ToolServer,
    gateway_keys: Keyring,
    version: serde_json::Value,
}

pub async fn run(mut config: Config, flags: &AgentFlags, settings: &Settings) -> Result<(), Failure> {
    let model = model(config.require_agent()?, settings)?;
    if model.is_none() && !flags.server.dev {
        return Err(Failure::usage("the agent has no model", HOW_TO_CONNECT));
    }
    let agent = Arc::new(Agent {
        version: version::describe(&config, config.require_agent()?, model.as_ref()),
        spec: config.agent.take().expect("required above"),
        model,
        is_dev: flags.server.dev,
        tool_server: ToolServer::new(settings)?,
        gateway_keys: settings.keys(settings::KEY_GATEWAY_TO_AGENT)?,
    });
    let router = Router::new()
        .route("/v1/chat/completions", post(completions::complete))
        .route_layer(from_fn_with_state(agent.clone(), admit_user))
        .merge(
            Router::new()
                .route("/version", get(version::version))
                .route_layer(from_fn_with_state(agent.clone(), admit)),
        )
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .with_state(agent);
    let listener = Listener {
        name: "agent",
        address: flags.listen.clone(),
        router: observed(router, Callers::Services),
    };
    serve(vec![listener], &flags.server, None).await
}

/// None unless a name is given, and an address or a key: nothing goes to a provider by default.
pub fn model(spec: &AgentSpec, settings: &Settings) -> Result<Option<(ModelName, Model)>, Failure> {
    let name = settings.parsed(settings::MODEL, ModelName::parse)?.or_else(|| spec.model.clone());
    let (url, key) = (settings.optional_url(settings::MODEL_URL)?, settings.get(settings::MODEL_KEY));
    let Some(name) = name.filter(|_| url.is_some() || key.is_some()) else { return Ok(None) };
    let model = Model::new(
        name.provider,
        &name.name,
        url.as_ref().map(url::Url::as_str),
        key.map(str::to_owned),
        RETRY_BUDGET,
    );
    let model = model.map_err(|error| {
        Failure::usage(error.to_string(), "check SHELTER_MODEL_URL and SHELTER_MODEL_KEY")
    })?;
    let options = request_options(spec, name.provider, settings)?;
    Ok(Some((name, model.with_options(options).rewriting_json(badday_files::numbers::quote_wide))))
}

/// The settings outrank the file. Its fields are meant for its own model's provider, and go to no other.
fn request_options(
    spec: &AgentSpec,
    provider: Provider,
    settings: &Settings,
) -> Result<RequestOptions, Failure> {
    let cap = settings.parsed(settings::MAX_REPLY_TOKENS, |text| {
        text.parse().map_err(|_| "it is a whole number from 1 up")
    })?;
    let fields = settings.parsed(settings::REQUEST_FIELDS, |text| {
        let fields =
            serde_json::from_str(text).map_err(|_| r#"it is a JSON object, such as {"temperature": 0}"#)?;
        RequestFields::new(fields).map_err(|error| error.explained(settings::MAX_REPLY_TOKENS.name))
    })?;
    let is_same_provider = spec.model.as_ref().is_none_or(|own| own.provider.vendor() == provider.vendor());
    let own_fields = if is_same_provider { spec.request.fields.clone() } else { RequestFields::default() };
    Ok(RequestOptions {
        max_reply_tokens: cap.or(spec.request.max_reply_tokens),
        fields: own_fields.overridden_by(fields.unwrap_or_default()),
    })
}

async fn admit(
    State(agent): State<Arc<Agent>>,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    Credentials::take(request.headers_mut())?.require_key(&agent.gateway_keys)?;
    Ok(next.run(request).await)
}

/// The agent has no key to check an identity with. `tools` does that, before the model is asked anything.
async fn admit_user(
    State(agent): State<Arc<Agent>>,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let credentials = Credentials::take(request.headers_mut())?;
    credentials.require_key(&agent.gateway_keys)?;
    request.extensions_mut().insert(ForwardedIdentity::new(credentials.identity()?));
    Ok(next.run(request).await)
}
