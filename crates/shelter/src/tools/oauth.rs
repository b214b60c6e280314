//! Tells an MCP client that has no token where to sign in, as RFC 9728 describes. The gateway does the rest.

use std::sync::Arc;

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};

use super::Tools;
use crate::config::Config;
use crate::failure::Failure;
use crate::settings::{self, Settings};
use crate::web::ApiError;

const PATH: &str = "/.well-known/oauth-protected-resource";

pub struct ProtectedResource {
    metadata: Value,
    challenge: HeaderValue,
}

impl ProtectedResource {
    /// None unless it takes tokens, and knows its own and the gateway's public address.
    pub fn new(config: &Config, settings: &Settings) -> Result<Option<Self>, Failure> {
        let urls = settings
            .optional_url(settings::PUBLIC_MCP_URL)?
            .zip(settings.optional_url(settings::PUBLIC_URL)?);
        let Some((own, gateway)) = urls.filter(|_| settings.get(settings::PUBLIC_KEY_CLIENT_TOKEN).is_some())
        else {
            return Ok(None);
        };
        let challenge = format!(
            "Bearer resource_metadata=\"{}{PATH}{}\"",
            own.origin().ascii_serialization(),
            own.path().trim_end_matches('/')
        );
        Ok(Some(Self {
            metadata: json!({
                "resource": own.as_str(),
                "resource_name": config.title,
                "authorization_servers": [gateway.origin().ascii_serialization()],
                "bearer_methods_supported": ["header"],
            }),
            challenge: HeaderValue::try_from(challenge).expect("a URL is printable ASCII"),
        }))
    }

    pub fn challenge(&self, refusal: ApiError) -> Response {
        let mut response = refusal.into_response();
        if response.status() == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, self.challenge.clone());
        }
        response
    }
}

pub fn router(tools: &Arc<Tools>) -> Router {
    let Some(resource) = &tools.protected_resource else { return Router::new() };
    let metadata = resource.metadata.clone();
    let describe = get(move || std::future::ready(Json(metadata.clone())));
    Router::new().route(PATH, describe.clone()).route(&format!("{PATH}/{{*path}}"), describe)
}
