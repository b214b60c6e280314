//! Keeps the credentials that pass through a relay out of what is stored and shown.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use badday_core::{Trial, Upstream};
use hyper::HeaderMap;
use regex::Regex;
use serde_json::Value;

const REDACTED: &str = "[redacted]";
/// A shorter value is too likely to be ordinary text somewhere else.
const SHORTEST: usize = 6;

/// Names of headers, variables and fields.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    let key = r"(?:api|access|secret|private|auth|subscription)[-_]?key";
    Regex::new(&format!(
        r"^[A-Z0-9_]*_KEY$|(?i:{key}|token$|authorization$|cookie|secret|passw(?:or)?d|credential)"
    ))
    .expect("valid")
});
static LOOKALIKE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(?:page|next|progress|continuation|sync|client|idempotency)[-_]?(?:token|key)$|\.")
        .expect("valid")
});

/// A fake world has none, and its trials are stored as they are.
#[derive(Default, Clone)]
pub struct Secrets(Option<BTreeSet<String>>);

pub fn is_credential(name: &str) -> bool {
    CREDENTIAL.is_match(name) && !LOOKALIKE.is_match(name)
}

/// Text that is no URL has none.
pub fn credentials_in_url(text: &str) -> Vec<String> {
    let Ok(url) = url::Url::parse(text) else { return Vec::new() };
    let in_query = url.query_pairs().filter(|(name, _)| is_credential(name) || name == "key");
    url.password()
        .map(str::to_owned)
        .into_iter()
        .chain(in_query.map(|(_, value)| value.into_owned()))
        .collect()
}

impl Secrets {
    /// Those that the world gives its servers.
    pub fn of(upstream: &Upstream) -> Self {
        let mut secrets = Self(Some(BTreeSet::new()));
        let own: Vec<_> = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
            .collect();
        let addresses = upstream.servers.iter().flat_map(|server| &server.address);
        let headers = addresses
            .clone()
            .flat_map(|address| &address.headers)
            .map(|(name, value)| (name.to_lowercase(), value));
        let variables = upstream
            .programs()
            .flat_map(|program| &program.env)
            .chain(&own)
            .map(|(name, value)| (name.clone(), value));
        for (name, value) in headers.chain(variables) {
            if is_credential(&name) {
                secrets.learn(value);
            }
            secrets.learn_url(value);
        }
        addresses.for_each(|address| secrets.learn_url(&address.url));
        for argv in upstream.programs().map(|program| &program.argv) {
            argv.iter().for_each(|word| secrets.learn_url(word));
            let flags =
                argv.windows(2).filter_map(|pair| Some((pair[0].strip_prefix("--")?, pair[1].as_str())));
            let joined = argv.iter().filter_map(|word| word.split_once('='));
            let settings = flags.filter(|(name, _)| !name.contains('=')).chain(joined);
            settings.filter(|(name, _)| is_credential(name)).for_each(|(_, value)| secrets.learn(value));
        }
        secrets
    }

    pub fn in_headers(headers: &HeaderMap) -> Self {
        let mut secrets = Self(Some(BTreeSet::new()));
        secrets.learn_headers(headers);
        secrets
    }

    pub fn learn_headers(&mut self, headers: &HeaderMap) {
        let credentials = headers.iter().filter(|(name, _)| is_credential(name.as_str()));
        credentials.filter_map(|(_, value)| value.to_str().ok()).for_each(|value| self.learn(value));
    }

    pub fn scrub(mut self, trial: Trial, stderr: &str) -> (Trial, String) {
        if self.0.is_none() {
            return (trial, stderr.to_owned());
        }
        let mut json = serde_json::json!(trial);
        self.take_fields(&mut json);
        self.scrub_values(&mut json, false);
        (serde_json::from_value(json).expect("only free text changed"), self.scrub_text(stderr))
    }

    pub fn scrub_text(&self, text: &str) -> String {
        let mut secrets: Vec<&String> =
            self.0.iter().flatten().filter(|secret| text.contains(*secret)).collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, REDACTED))
    }

    /// `Bearer abc` and `a=b; c=d` can each be quoted in part.
    fn learn(&mut self, value: &str) {
        let cookies = value.split(';').filter_map(|cookie| Some(cookie.split_once('=')?.1.trim()));
        let parts = cookies.chain([value, value.rsplit(' ').next().unwrap_or_default()]);
        let is_telling =
            |part: &&str| part.len() >= SHORTEST && !["false", "enabled", "disabled"].contains(part);
        self.0.iter_mut().for_each(|known| known.extend(parts.clone().filter(is_telling).map(str::to_owned)));
    }

    pub fn learn_url(&mut self, text: &str) {
        credentials_in_url(text).iter().for_each(|value| self.learn(value));
    }

    /// Blanks each field that is named like a credential, and learns its value.
    fn take_fields(&mut self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.take_fields(item)),
            Value::Object(fields) => {
                for (name, field) in fields {
                    if is_credential(name) { self.blank(field, SHORTEST) } else { self.take_fields(field) }
                }
            }
            _ => {}
        }
    }

    /// `least` is the length from which a value is looked for elsewhere. Inside a credential, words such as its
    /// type are no secrets.
    fn blank(&mut self, value: &mut Value, least: usize) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.blank(item, 2 * SHORTEST)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.blank(field, 2 * SHORTEST)),
            Value::Null | Value::Bool(_) => {}
            secret => {
                let text = badday_core::plain(&std::mem::replace(secret, REDACTED.into()));
                (text.len() >= least).then(|| self.learn(&text));
            }
        }
    }

    /// `is_data` is set below the record's own structure, whose fixed words must stay as they are.
    fn scrub_values(&self, value: &mut Value, is_data: bool) {
        const FIXED: [&str; 9] =
            ["case", "verdict", "how", "category", "kind", "effect", "via", "name", "tool"];
        const DATA: [&str; 6] = ["args", "body", "reply", "part", "before", "after"];
        match value {
            Value::String(text) => *text = self.scrub_text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub_values(item, is_data)),
            Value::Object(fields) => {
                for (name, field) in
                    fields.iter_mut().filter(|(name, _)| is_data || !FIXED.contains(&name.as_str()))
                {
                    self.scrub_values(field, is_data || DATA.contains(&name.as_str()));
                }
                if is_data && fields.keys().any(|name| self.scrub_text(name) != *name) {
                    *fields = std::mem::take(fields)
                        .into_iter()
                        .map(|(name, field)| (self.scrub_text(&name), field))
                        .collect();
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_credential;

    #[test]
    fn credentials_are_told_from_their_lookalikes() {
        for name in [
            "authorization",
            "x-api-key",
            "apiKey",
            "GITHUB_TOKEN",
            "STRIPE_KEY",
            "client_secret",
            "token",
            "x-auth-token",
            "accessToken",
            "github_token",
            "Token",
        ] {
            assert!(is_credential(name), "{name}");
        }
        for name in [
            "idempotency-key",
            "idempotency_key",
            "key",
            "next_page_token",
            "progressToken",
            "max_tokens",
            "author",
            "secrets.txt",
        ] {
            assert!(!is_credential(name), "{name}");
        }
    }
}
