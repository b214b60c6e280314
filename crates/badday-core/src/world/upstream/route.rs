//! A route of an HTTP API, such as `POST /v1/charges/{id}/refunds`.

use crate::problem::Problem;
use crate::yaml::Node;

const METHODS: [&str; 7] = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"];

pub struct Route {
    pub method: String,
    pub path: String,
    /// The request headers that count as arguments, in lower case. No other is ever recorded.
    pub headers: Vec<String>,
    router: matchit::Router<()>,
}

impl Route {
    /// Whether `text` is meant as a route, rightly written or not.
    pub(super) fn is_meant(text: &str) -> bool {
        text.split_once(' ').is_some_and(|(method, path)| {
            METHODS.contains(&method.to_uppercase().as_str()) && path.trim_start().starts_with('/')
        })
    }

    pub(super) fn read(node: &Node) -> Result<Self, Problem> {
        let help = "write it like `POST /v1/charges/{id}/refunds`";
        let parts = node.text()?.split_once(' ').filter(|(method, _)| METHODS.contains(method));
        let (method, path) =
            parts.ok_or_else(|| node.problem("a route starts with a method in capitals").help(help))?;
        if path.contains(['?', ' ']) || path.contains("/:") || path.contains("/*") || path.contains("/<") {
            return Err(node
                .problem("a route has no query and no spaces, and its parameters are in braces")
                .help(help));
        }
        let mut router = matchit::Router::new();
        router
            .insert(without_last_slash(path), ())
            .map_err(|error| node.problem(format!("this is not a route: {error}")).help(help))?;
        Ok(Self { method: method.to_owned(), path: path.to_owned(), headers: Self::usual_headers(), router })
    }

    /// Those that count as arguments on any route, declared or not.
    pub fn usual_headers() -> Vec<String> {
        vec!["idempotency-key".to_owned(), "if-match".to_owned()]
    }

    /// The parameters by name and still percent-encoded, if the request is on this route.
    pub fn matches(&self, method: &str, path: &str) -> Option<Vec<(String, String)>> {
        let found = self.router.at(without_last_slash(path)).ok().filter(|_| method == self.method)?;
        Some(found.params.iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    }

    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        self.path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0.trim_start_matches('*')))
    }

    pub(super) fn ends_in_parameter(&self) -> bool {
        without_last_slash(&self.path).ends_with('}')
    }

    /// Its last fixed segment: `refunds` for `/v1/refunds`, `/v1/refunds/{id}` and `/v1/charges/{id}/refunds`.
    pub(super) fn resource(&self) -> Option<&str> {
        self.path.rsplit('/').find(|part| !part.is_empty() && !part.contains('{'))
    }
}

fn without_last_slash(path: &str) -> &str {
    path.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(path)
}

/// Whether HTTP promises that the method changes nothing.
pub(crate) fn is_safe(method: &str) -> bool {
    METHODS[..3].contains(&method)
}
