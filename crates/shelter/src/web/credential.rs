//! Takes credentials out of a request, so that no handler can see or record one.

use axum::http::{HeaderMap, header};

use super::ApiError;
use crate::keys::Keyring;
use crate::protocol::IDENTITY_HEADER;

pub struct Credentials {
    pub bearer: String,
    identity: Option<String>,
}

impl Credentials {
    pub fn take(headers: &mut HeaderMap) -> Result<Self, ApiError> {
        let authorization = take_only(headers, header::AUTHORIZATION.as_str())?.unwrap_or_default();
        let identity = take_only(headers, IDENTITY_HEADER)?;
        headers.remove(header::COOKIE);
        match authorization.split_once(' ') {
            Some((scheme, bearer)) if scheme.eq_ignore_ascii_case("bearer") => {
                Ok(Self { bearer: bearer.trim().to_owned(), identity })
            }
            _ => Err(wrong_key()),
        }
    }

    pub fn require_key(&self, keys: &Keyring) -> Result<(), ApiError> {
        if keys.accepts(&self.bearer) { Ok(()) } else { Err(wrong_key()) }
    }

    pub fn has_identity(&self) -> bool {
        self.identity.is_some()
    }

    pub fn identity(&self) -> Result<&str, ApiError> {
        self.identity
            .as_deref()
            .ok_or_else(|| ApiError::unauthorized("The Shelter-Identity header is missing."))
    }
}

pub fn wrong_key() -> ApiError {
    ApiError::unauthorized("The key or token in the Authorization header is missing or not valid.")
}

/// Two parties could each believe another of a repeated header's values. A proxy may have joined them with a comma.
fn take_only(headers: &mut HeaderMap, name: &str) -> Result<Option<String>, ApiError> {
    let count = headers.get_all(name).iter().count();
    let Some(value) = headers.remove(name) else { return Ok(None) };
    let text = value.to_str().ok().filter(|text| count == 1 && !text.contains(',') && !text.is_empty());
    text.map(|text| Some(text.to_owned()))
        .ok_or_else(|| ApiError::unauthorized(&format!("The {name} header must have exactly one value.")))
}
