//! A signed-in person.

use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::{Deserialize, Serialize};

use crate::clock;
use crate::keys::new_id;
use crate::telemetry::Trace;
use crate::token::Identity;
use crate::user::User;
use crate::web::ApiError;

pub(super) const SESSION_COOKIE: &str = "session";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Session {
    pub(super) identity: Identity,
    pub(super) csrf: String,
}

impl Session {
    pub(super) fn new(user: User) -> Self {
        let identity = Identity { user, session: new_id("ses"), signed_in_at: clock::now(), turn: None };
        Self { identity, csrf: new_id("csrf") }
    }
}

/// Whom a handler works for. It comes from the cookie alone.
#[derive(Clone)]
pub(super) struct Caller {
    pub(super) identity: Identity,
    pub(super) trace: Trace,
}

impl<S: Send + Sync> FromRequestParts<S> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let identity = parts.extensions.get::<Session>().ok_or_else(signed_out)?.identity.clone();
        Ok(Self { identity, trace: parts.extensions.get().cloned().unwrap_or_default() })
    }
}

pub(super) fn signed_out() -> ApiError {
    ApiError::new(StatusCode::UNAUTHORIZED, "signed_out", "You are signed out.")
}
