//! Learns the values of secrets, so that each is known wherever else it appears.

mod pieces;
mod scrub;
mod stand_ins;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use http::HeaderMap;
use percent_encoding::percent_decode_str;
use serde::Serialize;
use serde_json::Value;

use crate::patterns::has_letter_and_digit;
use crate::search::{Text, each_text};
use crate::{command, is_credential, is_redacted, rule};
pub use pieces::Pieces;
pub use stand_ins::StandIns;

/// A shorter value is too likely to be ordinary text somewhere else.
const SHORTEST: usize = 6;
/// The passwords of examples and of test servers, which are ordinary words everywhere else.
const STOCK_VALUES: [&str; 11] = [
    "default",
    "disabled",
    "enabled",
    "example",
    "localhost",
    "password",
    "postgres",
    "private",
    "secret",
    "testing",
    "username",
];

#[derive(Default, Clone)]
pub struct Secrets {
    known: Arc<BTreeSet<String>>,
    /// Finds all that are known in one pass.
    finder: Arc<OnceLock<AhoCorasick>>,
    /// Whether a field that is named like a credential holds one, whatever it looks like.
    blanks_fields: bool,
}

/// Text that is no URL has none.
pub fn credentials_in_url(text: &str) -> Vec<String> {
    let Ok(url) = url::Url::parse(text) else { return Vec::new() };
    let signs = |name: &str, value: &str| {
        rule::is_signature(name) && value.len() >= 2 * SHORTEST && has_letter_and_digit(value)
    };
    let in_query =
        url.query_pairs().filter(|(name, value)| is_credential(name) || name == "key" || signs(name, value));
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

    /// Says whether a field that is named like a credential counts as one, whatever it holds.
    pub fn blanking_fields(self, blanks_fields: bool) -> Self {
        Self { blanks_fields, ..self }
    }

    pub fn and(mut self, other: &Self) -> Self {
        if other.known.is_superset(&self.known) {
            return other.clone().blanking_fields(self.blanks_fields);
        }
        other.known.iter().for_each(|value| self.insert(value));
        self
    }

    pub fn learn_headers(&mut self, headers: &HeaderMap) {
        let credentials = headers.iter().filter(|(name, _)| is_credential(name.as_str()));
        credentials.filter_map(|(_, value)| value.to_str().ok()).for_each(|value| self.learn(value));
    }

    pub fn learn_setting(&mut self, name: &str, value: &str) {
        // Such a variable often says only where the secret is kept.
        let is_file = value.starts_with('/') && std::path::Path::new(value).exists();
        if !is_file && (is_credential(name) || rule::find_in_setting(name, value).is_some()) {
            self.learn(value);
        }
        self.learn_url(value);
        self.learn_text(value);
    }

    pub fn learn_command(&mut self, words: &[String]) {
        for word in words {
            self.learn_url(word);
            self.learn_text(word);
        }
        command::credentials(words).for_each(|value| self.learn(value));
    }

    pub fn learn_url(&mut self, text: &str) {
        credentials_in_url(text).iter().for_each(|value| self.learn(value));
    }

    pub fn learn_text(&mut self, text: &str) {
        self.learn_under("", text);
    }

    /// Learns the secrets in each text of `data`, and says whether it holds anything to take out. It makes no copy of
    /// the data.
    pub fn learn_from(&mut self, data: &impl Serialize) -> bool {
        let (at_start, mut has_any) = (self.clone(), false);
        each_text(data, &mut |text| {
            let (field, text) = match text {
                Text::Name(name) => {
                    has_any = has_any || (self.blanks_fields && is_credential(name));
                    ("", name)
                }
                Text::Value { field, text } => (field, text),
            };
            has_any = self.learn_under(field, text) || has_any || at_start.known_in(text).next().is_some();
        });
        has_any
    }

    /// Learns the value of each field that is named like a credential, if such fields are blanked.
    pub fn learn_fields(&mut self, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.learn_fields(item)),
            Value::Object(fields) if self.blanks_fields => {
                for (name, field) in fields {
                    if is_credential(name) {
                        self.learn_whole(field, SHORTEST)
                    } else {
                        self.learn_fields(field)
                    }
                }
            }
            _ => {}
        }
    }

    /// `least` is the length from which a value is looked for elsewhere. Inside a credential, words such as its
    /// type are no secrets.
    fn learn_whole(&mut self, value: &Value, least: usize) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.learn_whole(item, 2 * SHORTEST)),
            Value::Object(fields) => fields.values().for_each(|field| self.learn_whole(field, 2 * SHORTEST)),
            Value::String(text) if text.len() >= least => self.learn(text),
            Value::Number(number) => self.learn_whole(&number.to_string().into(), least),
            _ => {}
        }
    }

    /// Says whether the text has a secret.
    fn learn_under(&mut self, field: &str, text: &str) -> bool {
        let found = rule::find(field, text);
        found.iter().filter(|it| it.is_distinctive).for_each(|it| self.learn(&text[it.range.clone()]));
        !found.is_empty()
    }

    /// `Bearer abc` and `a=b; c=d` can each be quoted in part, and `p%40ss` as `p@ss`.
    fn learn(&mut self, value: &str) {
        let cookies = value.split(';').filter_map(|cookie| Some(cookie.split_once('=')?.1.trim()));
        let token = value.split_once(' ').map(|(_, token)| token).filter(|token| !token.contains(' '));
        let decoded = percent_decode_str(value).decode_utf8_lossy();
        for part in cookies.chain(token).chain([value, &decoded]) {
            if part.len() >= SHORTEST && !STOCK_VALUES.contains(&part) && !is_redacted(part) {
                self.insert(part);
            }
        }
    }

    fn insert(&mut self, value: &str) {
        if !self.known.contains(value) {
            Arc::make_mut(&mut self.known).insert(value.to_owned());
            self.finder = Arc::default();
        }
    }

    /// Where the known secrets stand. A short one of letters alone, or of digits alone, counts only as a whole word.
    fn known_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> {
        let build = || {
            let mut builder = AhoCorasick::builder();
            // It is the quickest to build, and most trials are short.
            builder.kind(Some(AhoCorasickKind::ContiguousNFA)).match_kind(MatchKind::LeftmostLongest);
            builder.build(self.known.iter()).expect("a trial is too small to pass its limits")
        };
        let finder =
            (!self.known.is_empty() && text.len() >= SHORTEST).then(|| self.finder.get_or_init(build));
        let is_part_of_a_word = |at: &Range<usize>| {
            let (before, value, after) = (&text[..at.start], &text[at.clone()], &text[at.end..]);
            let kinds: [fn(char) -> bool; 2] = [char::is_lowercase, char::is_numeric];
            let is_apart = || before.ends_with("\\n") || rule::ends_with_code(before);
            let is_joined = |kind| (before.ends_with(kind) && !is_apart()) || after.starts_with(kind);
            value.len() < 2 * SHORTEST
                && kinds.into_iter().any(|kind| value.chars().all(kind) && is_joined(kind))
        };
        let found = finder.into_iter().flat_map(move |finder| finder.find_iter(text));
        found.map(|it| it.range()).filter(move |at| !is_part_of_a_word(at))
    }

    /// Where the text has secrets, known or not, in order and apart from each other.
    fn places(&self, field: &str, text: &str) -> Vec<Range<usize>> {
        let mut places: Vec<_> = rule::find(field, text).into_iter().map(|it| it.range).collect();
        places.extend(self.known_in(text));
        places.sort_by_key(|place| place.start);
        places.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
            overlaps
        });
        places
    }

    /// The secrets in a text that stands under the name `field`, which may be empty.
    pub fn found_in<'a>(&self, field: &str, text: &'a str) -> Vec<&'a str> {
        self.places(field, text).into_iter().map(|place| &text[place]).collect()
    }
}
