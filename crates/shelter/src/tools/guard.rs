//! Decides who is calling, before any handler runs.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;

use super::Tools;
use crate::protocol::{IDENTITY_HEADER, REVOKED};
use crate::telemetry::{Capture, Trace};
use crate::token::{Identity, TokenError};
use crate::web::ApiError;
use crate::web::credential::{Credentials, wrong_key};
use crate::web::limit::client_address;

/// They are not admitted yet.
pub fn mcp_caller(tools: &Tools, request: &mut Request) -> Result<Identity, ApiError> {
    // Only refusals count against an address, or one caller behind a proxy could shut out all the others.
    let identity = mcp_identity(tools, request)
        .or_else(|refusal| tools.refusals.allow(&client_address(request, 0)).and(Err(refusal)))?;
    tools.calls.allow(&identity.user.id)?;
    Ok(identity)
}

/// PostgreSQL stores no NUL, and would refuse everyone's lookups over one.
fn storable(identity: Identity) -> Result<Identity, ApiError> {
    if identity.user.is_valid() && !identity.session.contains('\0') {
        Ok(identity)
    } else {
        Err(bad_identity(TokenError::Forged))
    }
}

/// The agent's key with an identity, or a client token.
fn mcp_identity(tools: &Tools, request: &mut Request) -> Result<Identity, ApiError> {
    let credentials = credentials(request)?;
    let as_client =
        |text| tools.client_tokens.as_ref().map_or(Err(TokenError::Forged), |tokens| tokens.verify(text));
    let verified = if credentials.has_identity() || tools.agent_keys.accepts(&credentials.bearer) {
        credentials.require_key(&tools.agent_keys)?;
        let text = credentials.identity()?;
        match tools.identities.verify(text) {
            Err(TokenError::Forged) => as_client(text),
            verified => verified,
        }
        .map_err(bad_identity)
    } else {
        as_client(&credentials.bearer).map_err(|invalid| match invalid {
            TokenError::Expired => ApiError::unauthorized("The token has expired."),
            TokenError::Forged => wrong_key(),
        })
    };
    verified.and_then(storable)
}

/// Only the agent, and not a client with a token. The user may have signed out since, or be over their rate limit.
pub fn agent_caller(tools: &Tools, request: &mut Request) -> Result<Identity, ApiError> {
    if !request.headers().contains_key(IDENTITY_HEADER) {
        return Err(wrong_key());
    }
    mcp_identity(tools, request)
}

/// The gateway's key with an identity.
pub async fn gateway_user(
    State(tools): State<Arc<Tools>>,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let credentials = credentials(&mut request)?;
    credentials.require_key(&tools.gateway_keys)?;
    let identity =
        tools.identities.verify(credentials.identity()?).map_err(bad_identity).and_then(storable)?;
    let identity = admit(&tools, identity, request.extensions().get()).await?;
    request.extensions_mut().insert(identity);
    Ok(next.run(request).await)
}

/// The gateway's key, for work that is done for no user.
pub async fn gateway(
    State(tools): State<Arc<Tools>>,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    credentials(&mut request)?.require_key(&tools.gateway_keys)?;
    Ok(next.run(request).await)
}

fn credentials(request: &mut Request) -> Result<Credentials, ApiError> {
    let credentials = Credentials::take(request.headers_mut())?;
    if request.headers().contains_key(header::ORIGIN) {
        return Err(ApiError::new(StatusCode::FORBIDDEN, "forbidden", "Web pages may not call this server."));
    }
    Ok(credentials)
}

fn bad_identity(invalid: TokenError) -> ApiError {
    ApiError::unauthorized(match invalid {
        TokenError::Expired => "The identity has expired.",
        TokenError::Forged => "The identity is not valid.",
    })
}

/// Gives the identity with its user as the newest sign-in describes them.
pub async fn admit(
    tools: &Tools,
    mut identity: Identity,
    trace: Option<&Trace>,
) -> Result<Identity, ApiError> {
    let ended = |message| ApiError::new(StatusCode::UNAUTHORIZED, REVOKED, message);
    identity.user = tools
        .callers
        .current(&identity, None)
        .await?
        .ok_or_else(|| ended("This session or token was revoked."))?;
    if !tools.config.may_sign_in(&identity.user) {
        return Err(ended("This user may not use this service."));
    }
    name_in_trace(&identity, trace);
    Ok(identity)
}

pub fn name_in_trace(identity: &Identity, trace: Option<&Trace>) {
    if let Some(trace) = trace {
        trace.capture(Capture::Users, "user.id", || identity.user.id.clone());
    }
}
