//! What an upstream answered, and the signs in it that it is no plain success.

use axum::http::{HeaderMap, header};
use badday_files::terminal::brief;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{MAX_ERROR_CHARS, UpstreamError};
use crate::exact::{Json, object_text};

pub(super) const MASK: &str = "[secret]";

pub struct Reply {
    /// JSON text. Other text is under `text`.
    pub body: String,
    pub headers: HeaderMap,
    /// Whether the upstream has only promised to do the work.
    pub is_deferred: bool,
}

impl Reply {
    pub(super) fn of(text: String) -> Self {
        let body = match serde_json::from_str::<&RawValue>(&text) {
            Ok(json) => json.get().to_owned(),
            Err(_) => object_text([("text", Value::from(text).to_string())]),
        };
        Self { body, headers: HeaderMap::new(), is_deferred: false }
    }

    /// Some APIs repeat the request's headers.
    pub(super) fn without(mut self, secrets: &[String]) -> Self {
        for secret in secrets {
            let quoted = Value::from(secret.as_str()).to_string();
            self.body = self.body.replace(&quoted[1..quoted.len() - 1], MASK);
        }
        self
    }

    /// Whether a field at the top has a value that passes `test`.
    fn has(&self, names: &[&str], test: impl Fn(&str) -> bool) -> bool {
        let Json::Object(members) = Json::of(&self.body) else { return false };
        names.iter().any(|name| members.get(*name).is_some_and(|value| test(value.get())))
    }

    /// GraphQL, JSON-RPC, Slack and many others send their errors with status 200.
    pub fn reported_error(&self) -> Option<UpstreamError> {
        let is_failure = self.has(&["error", "errors"], is_given)
            || self.has(&["ok", "success"], |value| value == "false")
            || self.has(&["status"], |value| {
                matches!(&*value.to_lowercase(), "\"error\"" | "\"failed\"" | "\"failure\"")
            });
        is_failure.then(|| UpstreamError::Reported(brief(&self.body, MAX_ERROR_CHARS)))
    }

    /// Whether it says that it holds only a part of what was asked for.
    pub fn is_partial(&self) -> bool {
        let links = self.headers.get_all(header::LINK).iter().filter_map(|value| value.to_str().ok());
        let names = [
            "truncated",
            "has_more",
            "hasMore",
            "next_cursor",
            "nextCursor",
            "nextPageToken",
            "@odata.nextLink",
        ];
        links.into_iter().any(|links| links.replace('"', "").contains("rel=next"))
            || self.has(&names, is_given)
    }
}

fn is_given(json: &str) -> bool {
    !matches!(&*json.replace(char::is_whitespace, ""), "null" | "false" | "0" | "\"\"" | "[]" | "{}")
}
