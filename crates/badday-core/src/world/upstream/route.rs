//! A route of an HTTP API, such as `POST /v1/charges/{id}/refunds`.

use std::sync::Arc;

use super::Endpoint;
use super::operation::kind_of_operation;
use crate::tool_name::{method_and_path, split_operation};
use crate::world::Kind;

const METHODS: [&str; 7] = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"];

pub struct Route {
    pub method: String,
    pub path: String,
    /// One of several that share the path.
    pub operation: Option<String>,
    /// What an OpenAPI document says of it.
    pub endpoint: Option<Arc<Endpoint>>,
    /// The request headers that count as arguments, in lower case. No other is ever recorded.
    pub headers: Vec<String>,
    router: matchit::Router<()>,
}

impl Route {
    /// Whether `text` is meant as a route, rightly written or not.
    pub(crate) fn is_meant(text: &str) -> bool {
        text.split_once(' ').is_some_and(|(method, path)| {
            METHODS.contains(&method.to_uppercase().as_str()) && path.trim_start().starts_with('/')
        })
    }

    pub fn is_valid(text: &str) -> bool {
        Self::parse(text).is_ok()
    }

    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let (route, operation) = split_operation(text);
        let parts = route.split_once(' ').filter(|(method, _)| METHODS.contains(method));
        let (method, path) = parts.ok_or("a route starts with a method in capitals")?;
        if path.contains(['?', ' ']) || path.contains("/:") || path.contains("/*") || path.contains("/<") {
            return Err("a route has no query and no spaces, and its parameters are in braces".into());
        }
        let is_name = |name: &str| {
            let bare = ["query ", "mutation ", "subscription "]
                .iter()
                .find_map(|kind| name.strip_prefix(kind))
                .unwrap_or(name);
            !bare.is_empty() && !bare.starts_with('/') && !bare.contains([' ', '{', '?', '='])
        };
        if operation.is_some_and(|all| !all.split(',').all(is_name)) {
            return Err("a path has no spaces, and only the name of an operation may follow it".into());
        }
        let mut router = matchit::Router::new();
        router
            .insert(without_last_slash(path), ())
            .map_err(|error| format!("this is not a route: {error}"))?;
        Ok(Self {
            method: method.to_owned(),
            path: path.to_owned(),
            operation: operation.map(str::to_owned),
            endpoint: None,
            headers: Self::usual_headers(),
            router,
        })
    }

    /// Those that count as arguments on any route, declared or not.
    pub fn usual_headers() -> Vec<String> {
        ["idempotency-key", "x-idempotency-key", "if-match"].map(str::to_owned).into()
    }

    /// The parameters by name and still percent-encoded, if the request is on this route.
    pub fn matches(&self, method: &str, path: &str) -> Option<Vec<(String, String)>> {
        let found = self.router.at(without_last_slash(path)).ok().filter(|_| method == self.method)?;
        Some(found.params.iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    }

    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        self.path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0.trim_start_matches('*')))
    }
}

fn without_last_slash(path: &str) -> &str {
    path.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(path)
}

/// Whether HTTP promises that the method changes nothing.
fn is_safe(method: &str) -> bool {
    METHODS[..3].contains(&method)
}

/// For a route or a request, the last segment that is no id: `refunds` in `GET /v1/charges/ch_1/refunds/{id}`.
pub(crate) fn resource_of(name: &str) -> Option<&str> {
    method_and_path(name)?.1.rsplit('/').find(|part| is_word(part))
}

/// What a route or a request does, as far as its method and path, or its operation, tell.
pub fn kind_of(name: &str) -> Option<Kind> {
    if let (_, Some(operation)) = split_operation(name) {
        return kind_of_operation(operation).or(Some(Kind::Write));
    }
    let (method, path) = name.split_once(" /")?;
    let ends_in_id = !path.trim_end_matches('/').rsplit('/').next().is_some_and(is_word);
    let is_search = method == "POST" && ["search", "_search"].contains(&path.rsplit('/').next()?);
    Some(match (is_safe(method) || is_search, ends_in_id) {
        (false, _) => Kind::Write,
        (true, true) => Kind::Read,
        (true, false) => Kind::List,
    })
}

fn is_word(segment: &str) -> bool {
    !segment.is_empty() && !segment.contains(|c: char| c == '{' || c.is_ascii_digit())
}
