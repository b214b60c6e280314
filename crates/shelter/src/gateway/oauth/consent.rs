//! Asks the signed-in person whether a client may act for them. The browser is sent nowhere before they answer.

use std::time::Duration;

use axum::extract::{Query, RawQuery, State};
use axum::response::Redirect;
use axum::{Extension, Json};
use badday_files::digest::sha256;
use badday_files::system::is_loopback;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::client::Client;
use super::exchange::Code;
use super::is_our_resource;
use crate::clock;
use crate::gateway::api::{Reply, Shared};
use crate::gateway::guard::OwnOrigin;
use crate::gateway::session::Caller;
use crate::gateway::{Gateway, tokens};
use crate::keys::new_id;
use crate::web::{ApiError, Body};

const CODE_LIFE: Duration = Duration::from_mins(2);
const CHALLENGE_CHARS: usize = 43;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Request {
    response_type: String,
    client_id: String,
    redirect_uri: Option<String>,
    code_challenge: String,
    code_challenge_method: String,
    state: Option<String>,
    resource: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Consent {
    request: Request,
    /// How long the token lasts. None to refuse.
    days: Option<u16>,
}

impl Request {
    fn check(&self, gateway: &Gateway) -> Result<(Client, Url), ApiError> {
        let refuse =
            |cause: &str| ApiError::bad_request(format!("This request to connect is not valid: {cause}."));
        let client = Client::named(gateway, &self.client_id);
        let client = client.ok_or_else(|| {
            refuse("the client is not known here. Remove this server from the client, and add it again")
        })?;
        let redirect = client
            .redirect(self.redirect_uri.as_deref())
            .ok_or_else(|| refuse("the client did not register its address"))?;
        if self.response_type != "code"
            || self.code_challenge_method != "S256"
            || self.code_challenge.len() != CHALLENGE_CHARS
        {
            return Err(refuse("it must ask for a code, with PKCE and S256"));
        }
        if !is_our_resource(gateway, self.resource.as_deref()) {
            return Err(refuse("it is for another server"));
        }
        Ok((client, redirect))
    }
}

/// Otherwise only the client would learn that no token can be made.
async fn require_room(gateway: &Gateway, caller: &Caller) -> Result<(), ApiError> {
    let listed: Value = gateway.tools.get(caller, "/tokens").await?;
    let live =
        listed["items"].as_array().into_iter().flatten().filter(|token| token["ended"].is_null()).count();
    if listed["max_live"].as_u64().is_some_and(|max| live as u64 >= max) {
        return Err(ApiError::bad_request(format!(
            "You have {live} tokens already. Revoke one under Tokens, and try again."
        )));
    }
    Ok(())
}

pub(super) async fn show_page(RawQuery(query): RawQuery) -> Redirect {
    Redirect::to(&format!("/#/tokens/connect?{}", query.unwrap_or_default()))
}

pub(super) async fn describe(
    State(gateway): Shared,
    caller: Caller,
    Query(request): Query<Request>,
) -> Reply {
    let (client, redirect) = request.check(&gateway)?;
    require_room(&gateway, &caller).await?;
    let is_web = matches!(redirect.scheme(), "http" | "https");
    let destination = if is_web { redirect.origin().ascii_serialization() } else { redirect.to_string() };
    Ok(Json(
        json!({"name": client.client_name, "destination": destination, "is_local": is_web && is_loopback(&redirect)}),
    ))
}

/// Gives the address to which the page then sends the browser.
pub(super) async fn answer(
    State(gateway): Shared,
    Extension(OwnOrigin(issuer)): Extension<OwnOrigin>,
    caller: Caller,
    Body(Consent { request, days }): Body<Consent>,
) -> Reply {
    let (client, mut redirect) = request.check(&gateway)?;

    let answer = match days {
        None => ("error", "access_denied".to_owned()),
        Some(days) => {
            require_room(&gateway, &caller).await?;
            let code = Code {
                life: tokens::life_of(days)?,
                identity: caller.identity,
                token_id: new_id("tok"),
                client: sha256(&request.client_id),
                client_name: client.client_name,
                redirect_uri: redirect.to_string(),
                challenge: request.code_challenge,
                expires_at: clock::after(CODE_LIFE),
            };
            ("code", code.seal(&gateway))
        }
    };
    redirect
        .query_pairs_mut()
        .extend_pairs([answer, ("iss", issuer)])
        .extend_pairs(request.state.map(|state| ("state", state)));
    Ok(Json(json!({"redirect": redirect.as_str()})))
}
