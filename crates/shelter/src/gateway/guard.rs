//! What every request from a browser passes: its origin, its session, the CSRF token and the rate limits.

use std::num::NonZeroU32;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use badday_files::system::is_loopback;
use subtle::ConstantTimeEq;
use url::Url;

use super::Gateway;
use super::api::Shared;
use super::oidc::{Attempt, SIGN_IN_COOKIE};
use super::session::{SESSION_COOKIE, Session};
use super::sign_in::{FAILURE_COOKIE, SignInFailure};
use crate::failure::Failure;
use crate::protocol::IDENTITY_HEADER;
use crate::settings::{self, Settings};
use crate::telemetry::{Capture, Trace};
use crate::web::ApiError;
use crate::web::limit::{Limiter, client_address};

const DEFAULT_MESSAGES_PER_MINUTE: NonZeroU32 = NonZeroU32::new(20).unwrap();
const REQUESTS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(1200).unwrap();
/// Each can make the gateway ask the provider something.
const SIGN_IN_STEPS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(300).unwrap();

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// The gateway's address as browsers know it, with no slash at its end.
#[derive(Clone)]
pub(super) struct OwnOrigin(pub(super) String);

pub(super) struct Limits {
    /// These two are for each user.
    requests: Limiter,
    pub(super) messages: Limiter,
    /// These two are for each address.
    signed_out: Limiter,
    sign_in: Limiter,
    public_proxies: u32,
}

impl Limits {
    pub(super) fn new(settings: &Settings) -> Result<Self, Failure> {
        let messages = settings.rate(settings::MESSAGES_PER_MINUTE)?.unwrap_or(DEFAULT_MESSAGES_PER_MINUTE);
        Ok(Self {
            requests: Limiter::per_minute(REQUESTS_PER_MINUTE.max(messages)),
            messages: Limiter::per_minute(messages),
            signed_out: Limiter::per_minute(REQUESTS_PER_MINUTE),
            sign_in: Limiter::per_minute(SIGN_IN_STEPS_PER_MINUTE),
            public_proxies: settings.parsed(settings::PUBLIC_PROXIES, str::parse)?.unwrap_or(0),
        })
    }
}

pub(super) async fn guard(State(gateway): Shared, mut request: Request, next: Next) -> Response {
    let mut response = match admit(&gateway, &mut request) {
        Ok(()) => next.run(request).await,
        Err(error) => error.into_response(),
    };
    let is_secure = gateway.public_url.as_ref().is_some_and(|url| url.scheme() == "https");
    for (name, value) in
        HEADERS.into_iter().chain(is_secure.then_some(("strict-transport-security", "max-age=31536000")))
    {
        response.headers_mut().insert(HeaderName::from_static(name), HeaderValue::from_static(value));
    }
    response
}

fn admit(gateway: &Gateway, request: &mut Request) -> Result<(), ApiError> {
    let forbidden = |message| ApiError::new(StatusCode::FORBIDDEN, "forbidden", message);
    let is_change = !matches!(*request.method(), Method::GET | Method::HEAD);
    let headers = request.headers_mut();
    let origin =
        own_origin(gateway, headers).ok_or_else(|| forbidden("The demo answers on loopback only."))?;
    if is_change && headers.get(header::ORIGIN).is_some_and(|given| *given != *origin) {
        return Err(forbidden("This request came from another site."));
    }
    let session: Option<Session> = gateway.cookies.open(SESSION_COOKIE, headers);
    let attempt: Option<Attempt> = gateway.cookies.open(SIGN_IN_COOKIE, headers);
    let failure: Option<SignInFailure> = gateway.cookies.open(FAILURE_COOKIE, headers);
    let csrf = headers.remove("x-csrf-token");
    for credential in ["cookie", "authorization", IDENTITY_HEADER] {
        headers.remove(credential);
    }
    request.extensions_mut().insert(OwnOrigin(origin));
    request.extensions_mut().insert(attempt);
    request.extensions_mut().insert(failure);
    if request.uri().path().starts_with("/sign-in") {
        gateway.limits.sign_in.allow(&client_address(request, gateway.limits.public_proxies))?;
    }
    // One visit asks for dozens of these, and each costs no more than refusing it.
    if request.uri().path().starts_with("/assets/") && !is_change {
        return Ok(());
    }
    let Some(session) = session else {
        return gateway.limits.signed_out.allow(&client_address(request, gateway.limits.public_proxies));
    };
    if is_change && !csrf.is_some_and(|given| given.as_bytes().ct_eq(session.csrf.as_bytes()).into()) {
        let message = "This page is out of date. Reload it, and try again.";
        return Err(ApiError::new(StatusCode::FORBIDDEN, "old_page", message));
    }
    gateway.limits.requests.allow(&session.identity.user.id)?;
    if let Some(trace) = request.extensions().get::<Trace>() {
        trace.capture(Capture::Users, "user.id", || session.identity.user.id.clone());
    }
    request.extensions_mut().insert(session);
    Ok(())
}

/// Anyone may sign in to the demo, so a name that was rebound to loopback must not reach it.
fn own_origin(gateway: &Gateway, headers: &HeaderMap) -> Option<String> {
    let asked = || {
        Url::parse(&format!("http://{}", headers.get(header::HOST)?.to_str().ok()?)).ok().filter(is_loopback)
    };
    Some(gateway.public_url.clone().or_else(asked)?.origin().ascii_serialization())
}
