//! What an upstream answered, and the signs in it that it is no plain success.

use axum::http::{HeaderMap, header};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::exact::{Json, object_text, plain_text};

/// In lower case and without punctuation, as are the next.
const MORE_PAGES: [&str; 15] = [
    "truncated",
    "istruncated",
    "hasmore",
    "hasnext",
    "hasnextpage",
    "nextcursor",
    "nextpage",
    "nextpagetoken",
    "nextpageurl",
    "nexttoken",
    "nextlink",
    "nexturl",
    "nextoffset",
    "odatanextlink",
    "continuationtoken",
];
/// A record may have a field of this name for other reasons.
const NEXT: &str = "next";
/// As in `data.repository.issues.pageInfo.hasNextPage`.
const MAX_DEPTH: usize = 6;
const ERROR_FIELDS: [&str; 7] = ["error", "errors", "ok", "success", "status", "code", "message"];

pub struct Reply {
    /// JSON text. Other text is under `text`.
    pub body: String,
    pub headers: HeaderMap,
    /// Whether its status leaves open if the work was done, as 202 and 207 do.
    pub is_undecided: bool,
    /// Whether it had something that is not text, such as an image.
    pub has_lost_parts: bool,
}

impl Reply {
    pub(super) fn of(text: String) -> Self {
        let body = match serde_json::from_str::<&RawValue>(&text) {
            Ok(json) => json.get().to_owned(),
            Err(_) => object_text([("text", Value::from(text).to_string())]),
        };
        Self { body, headers: HeaderMap::new(), is_undecided: false, has_lost_parts: false }
    }

    /// GraphQL, JSON-RPC, Slack and many others send their errors with status 200.
    pub fn looks_like_an_error(&self) -> bool {
        let is_sign =
            |(name, value): (&String, &&RawValue)| match (name.as_str(), &*value.get().to_lowercase()) {
                ("error" | "errors", value) => is_given(value),
                ("ok" | "success", "false") | ("status", "\"error\"" | "\"failed\"" | "\"failure\"") => true,
                _ => false,
            };
        matches!(Json::of(&self.unwrapped()), Json::Object(members) if members.iter().any(is_sign))
    }

    /// Only what describes an error, since the rest may be fields that no one may see.
    pub fn error_text(&self) -> String {
        let whole = self.unwrapped();
        let Json::Object(members) = Json::of(&whole) else { return whole };
        let fields = members.iter().filter(|(name, _)| ERROR_FIELDS.contains(&name.as_str()));
        object_text(fields.map(|(name, value)| (name.as_str(), value.get())))
    }

    /// Python's MCP servers put what a tool returns under `result`, often as JSON in text.
    fn unwrapped(&self) -> String {
        match Json::of(&self.body) {
            Json::Object(members) if members.len() == 1 && members.contains_key("result") => {
                plain_text(members[0].get())
            }
            _ => self.body.clone(),
        }
    }

    /// Whether it says that it holds only a part of what was asked for.
    pub fn is_partial(&self, is_list: bool) -> bool {
        let mut links = self.headers.get_all(header::LINK).iter().filter_map(|value| value.to_str().ok());
        self.has_lost_parts
            || links.any(|links| links.replace('"', "").contains("rel=next"))
            || self.headers.get("x-next-page").is_some_and(|page| !page.is_empty())
            || has_more(&self.body, is_list, if is_list { MAX_DEPTH } else { 0 })
    }
}

/// The items of a list are not searched.
fn has_more(json: &str, is_list: bool, depth: usize) -> bool {
    let Json::Object(members) = Json::of(json) else { return false };
    members.iter().any(|(name, value)| {
        let name = name.replace(|c: char| !c.is_ascii_alphabetic(), "").to_lowercase();
        let is_sign = MORE_PAGES.contains(&name.as_str()) || (is_list && name == NEXT);
        (is_sign && is_given(value.get())) || (depth > 0 && has_more(value.get(), is_list, depth - 1))
    })
}

fn is_given(json: &str) -> bool {
    !matches!(&*json.replace(char::is_whitespace, ""), "null" | "false" | "0" | "\"\"" | "[]" | "{}")
}
