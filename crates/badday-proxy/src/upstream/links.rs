//! Translates the URLs by which an API speaks of itself, so that a client which follows one stays behind the faults.
//!
//! Such a URL has three forms: the server's own, the one by which the agent reaches it, and the one that is recorded.
//! The last is the same in every trial: it has the world's `host`, or else `{port}` in place of the trial's port.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use badday_core::{Address, PORT};
use badday_files::system::is_loopback;
use bytes::Bytes;
use hyper::StatusCode;
use hyper::header::{CONTENT_LENGTH, CONTENT_LOCATION, HeaderMap, HeaderValue, LINK, LOCATION};
use hyper::http::response::Parts;
use regex::{Captures, Regex};
use serde_json::Value;
use url::Url;

use super::Outgoing;
use super::body::{Body, text_in};
use super::substitution::Substitution;
use crate::wire::headers;

/// A server on loopback may know itself by any of these.
const LOCAL_NAMES: [&str; 4] = ["127.0.0.1", "localhost", "[::1]", "0.0.0.0"];

pub(crate) struct Links {
    /// The world's `url` as the server may spell it. The first is the world's own spelling.
    own: Vec<String>,
    /// The path of that URL.
    path: String,
    recorded: String,
    to_recorded: Substitution,
    /// Only for what has `{port}`.
    from_recorded: Vec<(String, String)>,
    has_given_any: AtomicBool,
    by_base: Mutex<HashMap<String, Arc<Translation>>>,
}

/// For the requests that come by one base URL.
pub(crate) struct Translation {
    outward: Substitution,
    inward: Substitution,
    to_recorded: Substitution,
    /// The path of the base.
    prefix: String,
    /// Whether the base is a host of the world's, and so can also stand in a text that the agent writes.
    is_host: bool,
}

impl Links {
    /// `url` is the address with its port filled in.
    pub(super) fn new(address: &Address, url: &Url) -> Self {
        let (scheme, host, path) =
            (url.scheme(), url.host_str().unwrap_or_default(), url.path().trim_end_matches('/'));
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let aliases = LOCAL_NAMES.into_iter().filter(|_| is_loopback(url));
        let origins: Vec<String> =
            [host].into_iter().chain(aliases).map(|it| format!("{scheme}://{it}{port}")).collect();
        let own: Vec<String> = origins.iter().map(|origin| format!("{origin}{path}")).collect();
        let open = address.url.contains(PORT).then(|| format!("{scheme}://{host}:{PORT}"));
        let named = address.hosts.iter().find(|host| !host.is_wildcard()).map(|host| {
            format!("{}://{host}", if LOCAL_NAMES.contains(&host.name()) { "http" } else { "https" })
        });
        let steady = named.or(open.as_ref().map(|open| format!("{open}{path}")));
        let bases = steady.iter().flat_map(|to| own.iter().map(|from| (from.clone(), to.clone())));
        let others = open.iter().flat_map(|to| origins.iter().map(|from| (from.clone(), to.clone())));
        Self {
            to_recorded: Substitution::new(bases.chain(others)),
            from_recorded: open.map(|open| (open, origins[0].clone())).into_iter().collect(),
            recorded: steady.unwrap_or_else(|| own[0].clone()),
            path: path.to_owned(),
            own,
            has_given_any: AtomicBool::default(),
            by_base: Mutex::default(),
        }
    }

    /// For what the server or an observer gave.
    pub(super) fn record(&self, value: &mut Value) {
        self.to_recorded.edit(value);
    }

    pub(super) fn record_body(&self, body: &mut Body) {
        if let Some(bytes) = text_in(&body.bytes).and_then(|_| self.to_recorded.apply(&body.bytes, false)) {
            body.bytes = bytes;
        }
    }

    /// For the arguments of a call that a case makes.
    pub(super) fn restore(&self, args: &mut Value) {
        Substitution::new(self.from_recorded.clone()).edit(args);
    }

    /// `base` is what the agent has in place of the world's `url`.
    pub(crate) fn by(&self, base: &str, is_host: bool) -> Arc<Translation> {
        let translate = || {
            let open = Some(&self.recorded).filter(|it| it.contains(PORT));
            let outward = self.own.iter().chain(open).map(|from| (from.clone(), base.to_owned()));
            Arc::new(Translation {
                outward: Substitution::new(outward.chain(self.from_recorded.clone())),
                inward: Substitution::new([(base.to_owned(), self.own[0].clone())]),
                to_recorded: Substitution::new((!is_host).then(|| (base.to_owned(), self.recorded.clone()))),
                prefix: Url::parse(base)
                    .map(|url| url.path().trim_end_matches('/').to_owned())
                    .unwrap_or_default(),
                is_host,
            })
        };
        let mut known = self.by_base.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(base.to_owned()).or_insert_with(translate).clone()
    }

    /// Gives the server its own URLs back, unless that would break a signature.
    pub(crate) fn to_server(&self, translation: &Translation, request: &mut Outgoing) {
        let Translation { inward, is_host, .. } = translation;
        if (*is_host && !self.has_given_any.load(Ordering::Relaxed)) || headers::is_signed(&request.headers) {
            return;
        }
        if let Some(target) = inward.apply(request.target.as_bytes(), *is_host) {
            request.target = String::from_utf8_lossy(&target).into_owned();
        }
        edit_body(&mut request.headers, &mut request.body, |text| inward.apply(text, *is_host));
    }

    /// `body` is missing where it passes unread. An `ETag` stays, since the server must know it when it comes back.
    pub(crate) fn to_agent(&self, translation: &Translation, head: &mut Parts, body: Option<&mut Bytes>) {
        let mut has_changed = false;
        for (name, value) in &mut head.headers {
            let absolute = translation.outward.apply(value.as_bytes(), false);
            has_changed |= absolute.is_some();
            let mut text = absolute.unwrap_or_else(|| Bytes::copy_from_slice(value.as_bytes()));
            if [LOCATION, CONTENT_LOCATION, LINK].contains(name) && translation.prefix != self.path {
                text =
                    text_in(&text).map(|text| self.rebase(text, &translation.prefix).into()).unwrap_or(text);
            }
            if text != value.as_bytes()
                && let Ok(new) = HeaderValue::from_maybe_shared(text)
            {
                *value = new;
            }
        }
        // A range is counted in the server's bytes.
        if let Some(body) = body.filter(|_| head.status != StatusCode::PARTIAL_CONTENT) {
            has_changed |= edit_body(&mut head.headers, body, |text| translation.outward.apply(text, false));
        }
        self.has_given_any.fetch_or(has_changed, Ordering::Relaxed);
    }

    /// Moves each reference that starts from the server's root.
    fn rebase(&self, header: &str, prefix: &str) -> String {
        static FROM_ROOT: LazyLock<Regex> = LazyLock::new(|| Regex::new("(^|<)(/[^>]*)").expect("valid"));
        let moved = |found: &Captures| {
            let rest = found[2].strip_prefix(&self.path).filter(|_| !found[2].starts_with("//"));
            match rest.filter(|rest| rest.is_empty() || rest.starts_with(['/', '?'])) {
                Some(rest) if prefix.is_empty() && !rest.starts_with('/') => format!("{}/{rest}", &found[1]),
                Some(rest) => format!("{}{prefix}{rest}", &found[1]),
                None => found[0].to_owned(),
            }
        };
        FROM_ROOT.replace_all(header, moved).into_owned()
    }
}

impl Translation {
    /// For what the agent sent.
    pub(crate) fn record(&self, args: &mut Value) {
        self.to_recorded.edit(args);
    }
}

/// Says whether it changed anything. Only then is the body left uncompressed.
fn edit_body(headers: &mut HeaderMap, bytes: &mut Bytes, edit: impl Fn(&[u8]) -> Option<Bytes>) -> bool {
    let plain = Body::new(headers, bytes.clone());
    let Some(edited) = text_in(&plain.bytes).and_then(|text| edit(text.as_bytes())) else { return false };
    (*headers, *bytes) = (plain.headers, edited);
    headers.remove(CONTENT_LENGTH);
    headers::remove_checksums(headers);
    true
}
