//! Starts and ends sessions.

use std::time::Duration;

use axum::extract::{Query, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Gateway;
use super::api::{Reply, Shared};
use super::oidc::{ATTEMPT_LIFE, Attempt, Callback, SIGN_IN_COOKIE};
use super::session::{Caller, SESSION_COOKIE, Session};
use super::sign_in_error::SignInError;
use crate::clock;
use crate::protocol::SignIn;
use crate::telemetry::Trace;
use crate::user::User;
use crate::web::{ApiError, Body};

pub(super) const FAILURE_COOKIE: &str = "sign-in-failure";
const FAILURE_LIFE: Duration = Duration::from_mins(1);

/// It travels sealed. In the page's address, anyone could write a link that says what they like.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SignInFailure(String);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DemoChoice {
    id: String,
}

/// What the page needs to start. Someone who is signed out learns the title and how to sign in.
pub(super) async fn describe(
    State(gateway): Shared,
    session: Option<Extension<Session>>,
    Extension(failure): Extension<Option<SignInFailure>>,
    Extension(trace): Extension<Trace>,
) -> Reply {
    let demo_users = gateway.provider.is_none().then(|| demo_users(&gateway));
    // A revoked session's cookie still needs its token, to be replaced.
    let csrf = session.as_ref().map(|session| &session.csrf);
    let mut described = json!({
        "title": gateway.config.title, "demo_users": demo_users, "csrf": csrf, "user": null, "sign_in_failure": failure,
    });
    let Some(Extension(session)) = &session else { return Ok(Json(described)) };
    described["user"] =
        match gateway.tools.current_user(&Caller { identity: session.identity.clone(), trace }).await {
            Err(error) if error.status == StatusCode::UNAUTHORIZED => return Ok(Json(described)),
            user => json!(user?),
        };
    described["draft_keys"] = json!(draft_keys(&gateway, &session.identity.user.id));
    described["chat"] = json!(gateway.config.agent.as_ref().map(|agent| json!({
        "max_chars": agent.input.max_chars,
        "suggestions": agent.suggestions,
    })));
    described["tokens"] = json!(
        gateway
            .client_key
            .as_ref()
            .map(|_| json!({"mcp_url": gateway.public_mcp_url.as_ref().map(url::Url::as_str)}))
    );
    Ok(Json(described))
}

/// The page encrypts a person's drafts with the first, so that the next person at that browser cannot read them.
fn draft_keys(gateway: &Gateway, user: &str) -> Vec<String> {
    gateway.session_keys.all().iter().map(|key| key.sign(&format!("shelter drafts of {user}"))).collect()
}

pub(super) async fn start(State(gateway): Shared) -> Response {
    let started = async {
        let (url, attempt) = gateway.provider.as_ref().ok_or(SignInError::Unavailable)?.start().await?;
        let cookie =
            gateway.cookies.seal(SIGN_IN_COOKIE, &attempt, ATTEMPT_LIFE).ok_or(SignInError::Unavailable)?;
        Ok(([(header::SET_COOKIE, cookie)], Redirect::to(url.as_str())).into_response())
    };
    started.await.unwrap_or_else(|error| back_to_page(&gateway, &error))
}

pub(super) async fn callback(
    State(gateway): Shared,
    Extension(attempt): Extension<Option<Attempt>>,
    Query(callback): Query<Callback>,
) -> Response {
    let finished = async {
        let provider = gateway.provider.as_ref().ok_or(SignInError::Unavailable)?;
        let user = provider.finish(attempt.ok_or(SignInError::Stale)?, callback).await?;
        let cookies = [new_session(&gateway, user).await?, gateway.cookies.removal(SIGN_IN_COOKIE)];
        Ok((AppendHeaders(cookies.map(|cookie| (header::SET_COOKIE, cookie))), Redirect::to("/"))
            .into_response())
    };
    finished.await.unwrap_or_else(|error| back_to_page(&gateway, &error))
}

async fn new_session(gateway: &Gateway, user: User) -> Result<HeaderValue, SignInError> {
    let sign_in = SignIn { user, at: clock::now() };
    match gateway.tools.post_as_gateway("/sign-ins", &sign_in).await {
        Ok(true) => gateway
            .cookies
            .seal(SESSION_COOKIE, &Session::new(&sign_in), gateway.session_life)
            .ok_or(SignInError::Failed),
        Ok(false) => Err(SignInError::NotAllowed),
        Err(_) => Err(SignInError::Failed),
    }
}

fn back_to_page(gateway: &Gateway, error: &SignInError) -> Response {
    let cookie = gateway.cookies.seal(FAILURE_COOKIE, &SignInFailure(error.to_string()), FAILURE_LIFE);
    (AppendHeaders(cookie.map(|cookie| (header::SET_COOKIE, cookie))), Redirect::to("/#/sign-in/failed"))
        .into_response()
}

fn demo_users(gateway: &Gateway) -> Vec<User> {
    match &gateway.config.demo_users[..] {
        [] => vec![User { id: "demo".to_owned(), ..User::default() }],
        listed => listed.to_vec(),
    }
}

pub(super) async fn demo(
    State(gateway): Shared,
    Body(choice): Body<DemoChoice>,
) -> Result<Response, ApiError> {
    let user =
        demo_users(&gateway).into_iter().find(|user| user.id == choice.id).ok_or_else(ApiError::not_found)?;
    let cookie = new_session(&gateway, user)
        .await
        .map_err(|error| ApiError::new(StatusCode::FORBIDDEN, "forbidden", error.to_string()))?;
    Ok(([(header::SET_COOKIE, cookie)], Json(json!({}))).into_response())
}

/// The session is revoked, so that a copy of the cookie is worthless too.
pub(super) async fn sign_out(State(gateway): Shared, caller: Caller) -> Response {
    let revoked = gateway.tools.post::<Value>(&caller, "/session/revoke", &()).await;
    ([(header::SET_COOKIE, gateway.cookies.removal(SESSION_COOKIE))], revoked.map(Json)).into_response()
}
