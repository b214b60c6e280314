//! Keeps credentials out of what is stored and shown.

mod command;

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use badday_core::{Trial, Upstream, World};
use hyper::HeaderMap;
use regex::Regex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::cli::AgentArgs;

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

#[derive(Default, Clone)]
pub struct Secrets {
    known: BTreeSet<String>,
    /// Whether a field that is named like a credential holds one. In a fake world it is made up.
    blanks_fields: bool,
}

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
    /// Those that the user has set, and so that any agent may print.
    pub fn in_environment() -> Self {
        static FOUND: LazyLock<Secrets> = LazyLock::new(|| {
            let mut secrets = Secrets::default();
            let variables = std::env::vars_os()
                .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
            variables.for_each(|(name, value)| secrets.learn_setting(&name, &value));
            secrets
        });
        FOUND.clone()
    }

    /// Those that an agent is given.
    pub fn of_agent(args: &AgentArgs) -> Self {
        let mut secrets = Self::in_environment();
        secrets.learn_headers(&args.header.iter().cloned().collect());
        secrets.learn_command(&args.words());
        secrets
    }

    /// Those that the world gives its servers.
    pub fn of(upstream: &Upstream) -> Self {
        let mut secrets = Self { blanks_fields: true, ..Self::in_environment() };
        for address in upstream.servers.iter().flat_map(|server| &server.address) {
            address
                .headers
                .iter()
                .for_each(|(name, value)| secrets.learn_setting(&name.to_lowercase(), value));
            secrets.learn_url(&address.url);
        }
        for program in upstream.programs() {
            program.env.iter().for_each(|(name, value)| secrets.learn_setting(name, value));
            secrets.learn_command(&program.argv);
        }
        secrets
    }

    pub fn with_those_of(&self, world: &World) -> Self {
        world.upstream().map(|upstream| Self::of(upstream)).unwrap_or_default().and(self)
    }

    pub fn and(mut self, other: &Self) -> Self {
        self.known.extend(other.known.iter().cloned());
        self
    }

    pub fn learn_headers(&mut self, headers: &HeaderMap) {
        let credentials = headers.iter().filter(|(name, _)| is_credential(name.as_str()));
        credentials.filter_map(|(_, value)| value.to_str().ok()).for_each(|value| self.learn(value));
    }

    pub fn scrub(mut self, trial: Trial, stderr: &str) -> (Trial, String) {
        if !self.blanks_fields && !self.shows_in(&trial) {
            return (trial, self.scrub_text(stderr));
        }
        let mut json = serde_json::json!(trial);
        if self.blanks_fields {
            self.take_fields(&mut json);
        }
        self.scrub_values(&mut json, false);
        let mut scrubbed: Trial = serde_json::from_value(json).expect("only free text changed");
        scrubbed.circumstances.redacted |= !scrubbed.has_facts_of(&trial);
        (scrubbed, self.scrub_text(stderr))
    }

    pub fn scrub_command(&self, words: &[String]) -> Vec<String> {
        command::redact(words).iter().map(|word| self.scrub_text(word)).collect()
    }

    /// For records and other JSON that has no fixed words.
    pub fn scrub_data<T: Clone + Serialize + DeserializeOwned>(&self, data: &T) -> T {
        if !self.shows_in(data) {
            return data.clone();
        }
        let mut json = serde_json::json!(data);
        self.scrub_values(&mut json, true);
        serde_json::from_value(json).expect("only free text changed")
    }

    /// For JSON from a server, which may have secrets of its own.
    pub fn scrub_foreign(mut self, fields: Map<String, Value>) -> Map<String, Value> {
        let mut json = Value::Object(fields);
        self.take_fields(&mut json);
        self.learn_command(&[json.to_string()]);
        self.scrub_values(&mut json, true);
        json.as_object().cloned().unwrap_or_default()
    }

    fn shows_in(&self, data: &impl Serialize) -> bool {
        let json = LazyCell::new(|| serde_json::to_string(data).unwrap_or_default());
        let mut quoted = self.known.iter().map(|secret| Value::from(secret.as_str()).to_string());
        quoted.any(|secret| json.contains(&secret[1..secret.len() - 1]))
    }

    fn learn_setting(&mut self, name: &str, value: &str) {
        if is_credential(name) {
            self.learn(value);
        }
        self.learn_url(value);
    }

    fn learn_command(&mut self, words: &[String]) {
        words.iter().for_each(|word| self.learn_url(word));
        command::credentials(words).for_each(|value| self.learn(value));
    }

    pub fn scrub_text(&self, text: &str) -> String {
        let mut secrets: Vec<&String> = self.known.iter().filter(|secret| text.contains(*secret)).collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, REDACTED))
    }

    /// `Bearer abc` and `a=b; c=d` can each be quoted in part.
    fn learn(&mut self, value: &str) {
        let cookies = value.split(';').filter_map(|cookie| Some(cookie.split_once('=')?.1.trim()));
        let parts = cookies.chain([value, value.rsplit(' ').next().unwrap_or_default()]);
        let is_telling = |part: &&str| {
            part.len() >= SHORTEST && !["false", "enabled", "disabled", REDACTED].contains(part)
        };
        self.known.extend(parts.filter(is_telling).map(str::to_owned));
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
        const DATA: [&str; 7] = ["args", "body", "reply", "part", "before", "after", "between"];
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
