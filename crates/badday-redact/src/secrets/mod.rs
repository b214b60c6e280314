//! Learns the values of the credentials that a process is given, which may have no format that a pattern would find.

mod scrub;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use http::HeaderMap;

use crate::{REDACTED, command, is_credential};

/// A shorter value is too likely to be ordinary text somewhere else.
const SHORTEST: usize = 6;

#[derive(Default, Clone)]
pub struct Secrets {
    known: BTreeSet<String>,
    /// Whether a field that is named like a credential holds one. In a fake world it is made up.
    blanks_fields: bool,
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

    /// Makes a field that is named like a credential count as one, whatever it holds.
    pub fn blanking_fields(self) -> Self {
        Self { blanks_fields: true, ..self }
    }

    pub fn blanks_fields(&self) -> bool {
        self.blanks_fields
    }

    pub fn and(mut self, other: &Self) -> Self {
        self.known.extend(other.known.iter().cloned());
        self
    }

    pub fn learn_headers(&mut self, headers: &HeaderMap) {
        let credentials = headers.iter().filter(|(name, _)| is_credential(name.as_str()));
        credentials.filter_map(|(_, value)| value.to_str().ok()).for_each(|value| self.learn(value));
    }

    pub fn learn_setting(&mut self, name: &str, value: &str) {
        // Such a variable often says only where the secret is kept.
        if is_credential(name) && !(value.starts_with('/') && std::path::Path::new(value).exists()) {
            self.learn(value);
        }
        self.learn_url(value);
    }

    pub fn learn_command(&mut self, words: &[String]) {
        words.iter().for_each(|word| self.learn_url(word));
        command::credentials(words).for_each(|value| self.learn(value));
    }

    /// `Bearer abc` and `a=b; c=d` can each be quoted in part.
    fn learn(&mut self, value: &str) {
        let cookies = value.split(';').filter_map(|cookie| Some(cookie.split_once('=')?.1.trim()));
        let parts = cookies.chain([value, value.rsplit(' ').next().unwrap_or_default()]);
        let is_distinctive = |part: &&str| {
            part.len() >= SHORTEST && !["false", "enabled", "disabled", REDACTED].contains(part)
        };
        self.known.extend(parts.filter(is_distinctive).map(str::to_owned));
    }

    pub fn learn_url(&mut self, text: &str) {
        credentials_in_url(text).iter().for_each(|value| self.learn(value));
    }
}
