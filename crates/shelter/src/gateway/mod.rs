//! `shelter gateway`: sign-in, the page, and the only keys that sign an identity or an approval.

mod api;
mod approvals;
mod audit;
mod chat;
mod claims;
mod conversations;
mod cookies;
mod guard;
mod history;
mod markdown;
mod oauth;
mod oidc;
mod page;
mod session;
mod sign_in;
mod sign_in_error;
mod tokens;
mod tools_client;
mod webhook;

use std::sync::Arc;
use std::time::Duration;

use badday_files::system::is_loopback;
use url::Url;

use crate::cli::GatewayFlags;
use crate::clock;
use crate::config::Config;
use crate::failure::Failure;
use crate::keys::Keyring;
use crate::settings::{self, Setting, Settings};
use crate::signing::SigningKey;
use crate::web::client::Receiver;
use crate::web::serve::{Listener, TASKS, serve};
use crate::web::{Callers, observed};
use chat::{AgentClient, RunningAnswers};
use cookies::Cookies;
use guard::Limits;
use oidc::Provider;
use tools_client::ToolsClient;

const DEFAULT_SESSION_LIFE: Duration = Duration::from_hours(8);

struct Gateway {
    config: Config,
    /// None under `--dev`, which has the demo sign-in in its place.
    provider: Option<Provider>,
    /// None under `--dev`, where any name for loopback will do.
    public_url: Option<Url>,
    public_mcp_url: Option<Url>,
    session_life: Duration,
    session_keys: Keyring,
    cookies: Cookies,
    limits: Limits,
    tools: ToolsClient,
    /// None if the file has no agent. The page is then an inbox for other MCP clients.
    agent: Option<AgentClient>,
    answers: RunningAnswers,
    approval_key: Option<SigningKey>,
    client_key: Option<SigningKey>,
}

pub async fn run(config: Config, flags: &GatewayFlags, settings: &Settings) -> Result<(), Failure> {
    let public_url = if flags.server.dev { None } else { Some(public_url(settings)?) };
    if flags.server.dev && settings.get(settings::OIDC_ISSUER).is_some() {
        let message = "--dev turns on the demo sign-in, and SHELTER_OIDC_ISSUER is set";
        return Err(Failure::usage(
            message,
            "remove --dev: a gateway with a real provider never has the demo",
        ));
    }
    if !flags.server.dev && config.sign_in_rule.is_none() {
        tracing::warn!("the file has no `may_sign_in`, so anyone whom the provider knows gets a session");
    }
    let provider =
        public_url.as_ref().map(|url| Provider::new(settings, url, &config.user_claims)).transpose()?;
    let session_keys = settings.keys(settings::KEY_SESSION)?;
    let gateway = Arc::new(Gateway {
        provider,
        public_mcp_url: settings.optional_url(settings::PUBLIC_MCP_URL)?,
        session_life: settings
            .parsed(settings::SESSION_LIFE, clock::duration)?
            .unwrap_or(DEFAULT_SESSION_LIFE),
        cookies: Cookies::new(&session_keys, public_url.as_ref().is_some_and(|url| url.scheme() == "https")),
        session_keys,
        limits: Limits::new(settings)?,
        tools: ToolsClient::new(settings)?,
        agent: config.agent.as_ref().map(|spec| AgentClient::new(spec, settings)).transpose()?,
        answers: RunningAnswers::default(),
        approval_key: settings.signing_key(settings::KEY_APPROVAL)?.filter(|_| !config.actions.is_empty()),
        client_key: settings.signing_key(settings::KEY_CLIENT_TOKEN)?,
        public_url,
        config,
    });
    if let Some(url) = settings.optional_url(settings::WEBHOOK_URL)? {
        let receiver = Receiver::new("webhook", url, settings.keys(settings::KEY_WEBHOOK)?)?;
        TASKS.spawn(webhook::announce_forever(gateway.clone(), receiver));
    }
    let router = observed(api::router(&gateway), Callers::Browsers);
    serve(vec![Listener { name: "page", address: flags.listen.clone(), router }], &flags.server, None).await
}

fn public_url(settings: &Settings) -> Result<Url, Failure> {
    let url = secure_url(settings, settings::PUBLIC_URL)?;
    if url.path() != "/" || url.query().is_some() {
        return Err(Failure::usage("SHELTER_PUBLIC_URL has a path", "give the page a host name of its own"));
    }
    Ok(url)
}

fn secure_url(settings: &Settings, setting: Setting) -> Result<Url, Failure> {
    let url = settings.url(setting)?;
    if url.scheme() != "https" && !is_loopback(&url) {
        return Err(Failure::usage(
            format!("{} is not https", setting.name),
            "plain http is for loopback only",
        ));
    }
    Ok(url)
}
