//! An OAuth 2.1 authorization server for MCP clients: the code flow with PKCE, for public clients that register themselves.
//!
//! It stores nothing of its own. A client's id and a code are signed statements, and the access token is a client token
//! like any that the page makes.

mod client;
mod consent;
mod exchange;

use std::sync::Arc;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;

use super::Gateway;
use super::guard::OwnOrigin;

/// As RFC 6749 has it.
struct OAuthError {
    code: &'static str,
    description: String,
}

impl OAuthError {
    fn new(code: &'static str, description: impl Into<String>) -> Self {
        Self { code, description: description.into() }
    }
}

impl IntoResponse for OAuthError {
    fn into_response(self) -> Response {
        let status = if self.code == "temporarily_unavailable" {
            StatusCode::SERVICE_UNAVAILABLE
        } else {
            StatusCode::BAD_REQUEST
        };
        (status, Json(json!({"error": self.code, "error_description": self.description}))).into_response()
    }
}

pub(super) fn router() -> Router<Arc<Gateway>> {
    Router::new()
        .route("/.well-known/oauth-authorization-server", get(metadata))
        .route("/oauth/register", post(client::register))
        .route("/oauth/authorize", get(consent::show_page))
        .route("/oauth/token", post(exchange::token))
        .route("/api/oauth/request", get(consent::describe))
        .route("/api/oauth/consent", post(consent::answer))
}

async fn metadata(Extension(OwnOrigin(issuer)): Extension<OwnOrigin>) -> Json<Value> {
    Json(json!({
        "issuer": issuer,
        "authorization_endpoint": format!("{issuer}/oauth/authorize"),
        "token_endpoint": format!("{issuer}/oauth/token"),
        "registration_endpoint": format!("{issuer}/oauth/register"),
        "response_types_supported": ["code"],
        "grant_types_supported": ["authorization_code"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "authorization_response_iss_parameter_supported": true,
    }))
}

/// Text that is safe in a URL, and that only a gateway can make. It is not secret.
fn seal(gateway: &Gateway, purpose: &str, content: &impl Serialize) -> String {
    let body = BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(content).expect("maps have text keys"));
    format!("{body}.{}", gateway.session_keys.current().sign(&format!("shelter {purpose} {body}")))
}

fn open<T: DeserializeOwned>(gateway: &Gateway, purpose: &str, sealed: &str) -> Option<T> {
    let (body, signature) = sealed.split_once('.')?;
    let mut expected =
        gateway.session_keys.all().iter().map(|key| key.sign(&format!("shelter {purpose} {body}")));
    expected.find(|expected| expected.as_bytes().ct_eq(signature.as_bytes()).into())?;
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(body).ok()?).ok()
}

/// Whether a client's `resource` is this service's MCP server, or the host that it is on.
fn is_our_resource(gateway: &Gateway, resource: Option<&str>) -> bool {
    let (Some(given), Some(own)) = (resource, &gateway.public_mcp_url) else { return true };
    url::Url::parse(given).is_ok_and(|given| {
        given.origin() == own.origin()
            && ["", own.path().trim_end_matches('/')].contains(&given.path().trim_end_matches('/'))
    })
}
