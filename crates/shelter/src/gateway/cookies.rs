//! Encrypted cookies that end at a set time.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderValue, header};
use cookie::{Cookie, CookieJar, Key, SameSite};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::clock;
use crate::keys::Keyring;

/// A browser silently drops a larger one.
const MAX_COOKIE_BYTES: usize = 4096;

pub(super) struct Cookies {
    keys: Vec<Key>,
    is_secure: bool,
}

impl Cookies {
    pub(super) fn new(keys: &Keyring, is_secure: bool) -> Self {
        Self {
            keys: keys.all().iter().map(|key| Key::derive_from(key.secret.as_bytes())).collect(),
            is_secure,
        }
    }

    /// A `Set-Cookie` value. None if it would be too large.
    pub(super) fn seal(&self, name: &str, content: &impl Serialize, life: Duration) -> Option<HeaderValue> {
        let mut jar = CookieJar::new();
        let text = serde_json::to_string(&(clock::after(life), content)).ok()?;
        jar.private_mut(&self.keys[0]).add(self.cookie(name, text, life));
        let sealed = jar.delta().next()?.to_string();
        HeaderValue::try_from(sealed).ok().filter(|value| value.len() <= MAX_COOKIE_BYTES)
    }

    pub(super) fn open<T: DeserializeOwned>(&self, name: &str, headers: &HeaderMap) -> Option<T> {
        // Another site on this host may have set a cookie that is not ASCII.
        let lines = headers
            .get_all(header::COOKIE)
            .iter()
            .map(|line| String::from_utf8_lossy(line.as_bytes()).into_owned());
        let mut named =
            lines.flat_map(Cookie::split_parse).flatten().filter(|cookie| cookie.name() == self.name(name));
        let jar = CookieJar::new();
        let opened = named
            .find_map(|cookie| self.keys.iter().find_map(|key| jar.private(key).decrypt(cookie.clone())))?;
        let (end, content): (i64, T) = serde_json::from_str(opened.value()).ok()?;
        (end > clock::now()).then_some(content)
    }

    pub(super) fn removal(&self, name: &str) -> HeaderValue {
        HeaderValue::try_from(self.cookie(name, String::new(), Duration::ZERO).to_string())
            .expect("it is ASCII")
    }

    /// The prefix keeps a sibling domain from setting it.
    fn name(&self, name: &str) -> String {
        format!("{}shelter-{name}", if self.is_secure { "__Host-" } else { "" })
    }

    fn cookie(&self, name: &str, value: String, life: Duration) -> Cookie<'static> {
        // Lax, so that it comes back from the provider, and with a link in a webhook's message.
        let cookie =
            Cookie::build((self.name(name), value)).path("/").http_only(true).same_site(SameSite::Lax);
        cookie.secure(self.is_secure).max_age(life.try_into().unwrap_or_default()).build()
    }
}
