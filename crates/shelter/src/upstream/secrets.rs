//! Keeps an upstream's credentials out of what it answers, since some APIs repeat the request.

use std::sync::LazyLock;

use axum::http::HeaderValue;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::{Captures, Regex};
use serde_json::Value;
use url::Url;

use super::Reply;
use crate::config::slots::MASK;

/// A shorter value is no credential, and would be found all over a reply.
const LEAST_CHARS: usize = 8;

/// Another setting, such as a tenant's name or a folder, is rightly part of the data.
static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i)auth|cookie|credential|key|pass|secret|session|token|(code|dsn|jwt|pat|sig)$")
        .expect("valid")
});
static JSON_STRING: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*""#).expect("valid"));

/// Each spelling of each.
#[derive(Default)]
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    /// `names` are those of the setting, and of the header or variable that it fills.
    pub(super) fn add(&mut self, names: &[&str], value: &str) {
        if let Ok(url) = Url::parse(value) {
            self.add_spellings(url.password().unwrap_or_default());
            let named = url.query_pairs().filter(|(name, _)| SECRET_NAME.is_match(name));
            named.for_each(|(_, value)| self.add_spellings(&value));
            let written = url.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
            written
                .filter(|(name, _)| SECRET_NAME.is_match(name))
                .for_each(|(_, value)| self.add_spellings(value));
        }
        if names.iter().any(|name| SECRET_NAME.is_match(name)) {
            self.add_spellings(value);
            // As in `Bearer abc`.
            self.add_spellings(value.rsplit(' ').next().unwrap_or_default());
        }
    }

    fn add_spellings(&mut self, secret: &str) {
        if secret.len() >= LEAST_CHARS {
            let in_query = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
            self.0.extend([
                secret.to_owned(),
                in_query,
                utf8_percent_encode(secret, NON_ALPHANUMERIC).to_string(),
            ]);
            self.0.dedup();
        }
    }

    fn replace(&self, text: &str) -> Option<String> {
        let mut found = self.0.iter().filter(|secret| text.contains(*secret)).peekable();
        found.peek()?;
        Some(found.fold(text.to_owned(), |text, secret| text.replace(secret, MASK)))
    }

    /// JSON has many spellings of one string, so each is decoded first.
    fn in_json(&self, text: &str) -> String {
        let masked = |found: &Captures| {
            let replaced =
                serde_json::from_str::<String>(&found[0]).ok().and_then(|text| self.replace(&text));
            replaced.map_or_else(|| found[0].to_owned(), |text| Value::from(text).to_string())
        };
        if self.0.is_empty() { text.to_owned() } else { JSON_STRING.replace_all(text, masked).into_owned() }
    }

    pub(super) fn in_text(&self, text: &str) -> String {
        let text = self.in_json(text);
        self.replace(&text).unwrap_or(text)
    }

    pub(super) fn in_reply(&self, mut reply: Reply) -> Reply {
        reply.body = self.in_json(&reply.body);
        for value in reply.headers.values_mut() {
            if let Some(masked) = self.replace(&String::from_utf8_lossy(value.as_bytes())) {
                *value = HeaderValue::try_from(masked).unwrap_or(HeaderValue::from_static(MASK));
            }
        }
        reply
    }
}

#[cfg(test)]
mod tests {
    use super::Secrets;

    #[test]
    fn a_secret_is_found_in_each_spelling_and_other_settings_are_left() {
        let mut secrets = Secrets::default();
        secrets.add(&["Authorization", "SHELTER_UPSTREAM_A"], "Bearer AbCd/EfGh+1234==");
        secrets.add(&["X-Account", "SHELTER_UPSTREAM_ACCOUNT"], "acme-corporation");
        secrets.add(&[], "https://a.example/?api-version=2024-01-01&key=k3y%2Fk3yk3y");
        for text in [
            r#""AbCd\/EfGh+1234==""#,
            r#""AbCd/EfGh+1234\u003d\u003d""#,
            "\"AbCd%2FEfGh%2B1234%3D%3D\"",
            "\"k3y/k3yk3y\"",
            "\"k3y%2Fk3yk3y\"",
        ] {
            assert_eq!(secrets.in_text(text), "\"[secret]\"");
        }
        let kept = r#"{"a": "acme-corporation\u0021", "since": "2024-01-01", "n": 1.50}"#;
        assert_eq!(secrets.in_text(kept), kept);
    }
}
