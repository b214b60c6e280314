//! Dynamic client registration, as in RFC 7591. Anyone may register, so a client's name proves nothing.

use axum::Json;
use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use badday_files::system::is_loopback;
use badday_files::terminal::brief;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::{OAuthError, open, seal};
use crate::gateway::Gateway;
use crate::gateway::api::Shared;

const PURPOSE: &str = "oauth client";
const MAX_NAME_CHARS: usize = 40;
/// Together. They travel in the client's id, and so in a URL.
const MAX_URI_BYTES: usize = 1000;
/// A browser would run or open these itself.
const UNSAFE_SCHEMES: [&str; 12] = [
    "ftp",
    "intent",
    "javascript",
    "data",
    "vbscript",
    "file",
    "blob",
    "about",
    "filesystem",
    "view-source",
    "ws",
    "wss",
];

#[derive(Serialize, Deserialize)]
pub(super) struct Client {
    pub(super) client_name: Option<String>,
    redirect_uris: Vec<String>,
}

impl Client {
    pub(super) fn named(gateway: &Gateway, id: &str) -> Option<Self> {
        open(gateway, PURPOSE, id)
    }

    /// On loopback any port will do, since a native app takes whichever is free.
    pub(super) fn redirect(&self, asked: Option<&str>) -> Option<Url> {
        let only = self.redirect_uris.first().filter(|_| self.redirect_uris.len() == 1);
        let asked = Url::parse(asked.or(only.map(String::as_str))?).ok()?;
        let comparable = |mut url: Url| {
            if url.scheme() == "http" {
                let _ = url.set_port(None);
            }
            url
        };
        let mut known = self.redirect_uris.iter().filter_map(|uri| Url::parse(uri).ok());
        known.any(|url| comparable(url) == comparable(asked.clone())).then_some(asked)
    }
}

fn is_safe(uri: &str) -> bool {
    Url::parse(uri).is_ok_and(|url| {
        let is_plain = url.fragment().is_none() && url.username().is_empty() && url.password().is_none();
        // As `microsoft-edge:https://…` and `x-safari-https://…` do.
        let wraps_a_site = !matches!(url.scheme(), "http" | "https")
            && (url.scheme().contains("http") || url.path().trim_start_matches('/').starts_with("http"));
        is_plain
            && !wraps_a_site
            && !UNSAFE_SCHEMES.contains(&url.scheme())
            && (url.scheme() != "http" || is_loopback(&url))
    })
}

pub(super) async fn register(
    State(gateway): Shared,
    given: Result<Json<Client>, JsonRejection>,
) -> Result<(StatusCode, Json<Value>), OAuthError> {
    let Json(mut client) = given
        .map_err(|_| OAuthError::new("invalid_client_metadata", "Send a JSON object with redirect_uris."))?;
    let uris = &client.redirect_uris;
    if uris.is_empty()
        || !uris.iter().all(|uri| is_safe(uri))
        || uris.iter().map(String::len).sum::<usize>() > MAX_URI_BYTES
    {
        let description = format!(
            "A redirect URI is https, http on loopback, or an app's own scheme. Together they have {MAX_URI_BYTES} bytes at most."
        );
        return Err(OAuthError::new("invalid_redirect_uri", description));
    }
    client.client_name =
        client.client_name.map(|name| brief(name.trim(), MAX_NAME_CHARS)).filter(|name| !name.is_empty());
    let mut registered = json!({
        "client_id": seal(&gateway, PURPOSE, &client),
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": "none",
        "grant_types": ["authorization_code"],
        "response_types": ["code"],
    });
    if let Some(name) = client.client_name {
        registered["client_name"] = name.into();
    }
    Ok((StatusCode::CREATED, Json(registered)))
}
