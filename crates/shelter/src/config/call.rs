//! A declared call to an upstream, and the request that it makes once its slots are filled.

use axum::http::{HeaderMap, HeaderName, HeaderValue, Method};
use badday_files::Fields;
use badday_files::numbers::quote_wide;
use badday_files::problem::{Place, Problem};
use badday_files::yaml::Node;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::condition::Condition;
use super::slots::{FillError, Names, Piece, Shape, Text, Values, joined};
use super::upstream::{Protocol, UpstreamSpec, header_name, is_credential};
use crate::exact::Json;

pub(super) const KEYS: [&str; 10] =
    ["upstream", "success", "route", "query", "comma_separated", "body", "form", "headers", "tool", "args"];
const METHODS: [Method; 5] = [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE];
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub struct Call {
    pub upstream: String,
    /// A tool's name, or a route with `{}` for each slot. Its definition is pinned under this.
    pub operation: String,
    /// As the file writes it.
    pub shown: String,
    pub place: Place,
    /// Whether a reply is one of success. It takes the place of the usual signs of an error.
    pub success: Option<Condition>,
    form: Form,
}

enum Form {
    Http {
        method: Method,
        path: Text,
        query: Shape,
        comma_separated: Vec<String>,
        headers: Vec<(HeaderName, Shape)>,
        body: Option<Shape>,
        is_form: bool,
    },
    Mcp {
        arguments: Shape,
    },
}

pub enum Request {
    Http(HttpRequest),
    Mcp { tool: String, arguments: Fields },
}

pub struct HttpRequest {
    pub method: Method,
    /// Percent-encoded.
    pub path: String,
    pub query: Vec<(String, String)>,
    pub headers: HeaderMap,
    /// Its media type, and its text.
    pub body: Option<(&'static str, String)>,
}

impl Call {
    pub(super) fn read(node: &Node, upstreams: &[UpstreamSpec], names: Names) -> Result<Self, Problem> {
        let known = || upstreams.iter().map(|upstream| &upstream.name);
        let upstream = match (node.get("upstream"), upstreams) {
            (_, []) => return Err(node.problem("the file has no `upstreams` to call")),
            (None, [only]) => only,
            (_, _) => {
                let named = node.require("upstream")?;
                let found =
                    upstreams.iter().find(|upstream| named.text().is_ok_and(|it| it == upstream.name));
                found.ok_or_else(|| named.unknown("upstream", known()))?
            }
        };
        let is_http = upstream.protocol == Protocol::Http;
        let (of_http, of_mcp) = KEYS[2..].split_at(6);
        let (own, foreign) = if is_http { (of_http, of_mcp) } else { (of_mcp, of_http) };
        if let Some((key, given)) = foreign.iter().find_map(|key| Some((key, node.get(key)?))) {
            let message = format!("`{}` has another protocol, which takes no `{key}`", upstream.name);
            return Err(given.problem(message).suggest(key, own));
        }
        let named = node.require(own[0])?;
        let shown = named.filled_text()?.trim().to_owned();
        let (operation, form) = match is_http {
            true => Form::read_http(node, named, names)?,
            false => (shown.clone(), Form::Mcp { arguments: map_of(node, "args", names)? }),
        };
        Ok(Self {
            upstream: upstream.name.clone(),
            operation,
            shown,
            place: named.place(),
            success: node.optional("success", |rule| Condition::read(rule, "reply", names))?,
            form,
        })
    }

    /// Has it carry the proposal's id, in `{header: NAME}` or `{field: NAME}`.
    pub(super) fn add_idempotency_key(&mut self, node: &Node) -> Result<(), Problem> {
        node.only_keys(&["header", "field"])?;
        let nonce = Shape::Text(Text(vec![Piece::Slot("nonce".to_owned(), String::new())]));
        match (&mut self.form, node.get("header"), node.get("field")) {
            (Form::Http { headers, .. }, Some(name), None) => headers.push((header_name(name)?, nonce)),
            (
                Form::Http { body: Some(Shape::Map(fields)), .. }
                | Form::Mcp { arguments: Shape::Map(fields) },
                None,
                Some(name),
            ) => {
                fields.push((name.filled_text()?.to_owned(), nonce));
            }
            _ => {
                let help = "give `header` for a route, or `field` for its body or for a tool's arguments";
                return Err(node.problem("this call has no such place for a key").help(help));
            }
        }
        Ok(())
    }

    /// None for an MCP tool.
    pub fn method(&self) -> Option<&Method> {
        match &self.form {
            Form::Http { method, .. } => Some(method),
            Form::Mcp { .. } => None,
        }
    }

    /// Those that it gives an MCP tool.
    pub(super) fn argument_names(&self) -> Vec<&String> {
        match &self.form {
            Form::Mcp { arguments: Shape::Map(entries) } => entries.iter().map(|(name, _)| name).collect(),
            _ => Vec::new(),
        }
    }

    /// Each as its variable and its field.
    pub(super) fn slots(&self) -> Vec<(&str, &str)> {
        match &self.form {
            Form::Mcp { arguments } => arguments.slots(),
            Form::Http { path, query, headers, body, .. } => {
                let shapes = headers.iter().map(|(_, shape)| shape).chain(body).chain([query]);
                shapes.flat_map(Shape::slots).chain(path.slots()).collect()
            }
        }
    }

    pub fn fill(&self, values: Values) -> Result<Request, FillError> {
        let (method, path, query, comma_separated, headers, body, is_form) = match &self.form {
            Form::Http { method, path, query, comma_separated, headers, body, is_form } => {
                (method, path, query, comma_separated, headers, body, is_form)
            }
            Form::Mcp { arguments } => {
                return Ok(Request::Mcp {
                    tool: self.operation.clone(),
                    arguments: exact_fields(&arguments.fill_whole(values)?)?,
                });
            }
        };
        let mut filled = HeaderMap::new();
        for (name, shape) in headers {
            if let Some(value) = shape.fill(values)? {
                filled.insert(name, HeaderValue::try_from(joined(&value)?).map_err(|_| FillError::Header)?);
            }
        }
        let body = match body.as_ref().map(|body| body.fill_whole(values)).transpose()? {
            Some(json) if *is_form => {
                let mut form = url::form_urlencoded::Serializer::new(String::new());
                Some((
                    "application/x-www-form-urlencoded",
                    form.extend_pairs(pairs("", &json, comma_separated)?).finish(),
                ))
            }
            json => json.map(|json| ("application/json", json)),
        };
        Ok(Request::Http(HttpRequest {
            method: method.clone(),
            path: path.fill(values, segment)?,
            query: pairs("", &query.fill_whole(values)?, comma_separated)?,
            headers: filled,
            body,
        }))
    }
}

impl Form {
    fn read_http(node: &Node, route: &Node, names: Names) -> Result<(String, Self), Problem> {
        let parts = route.text()?.trim().split_once(' ').and_then(|(method, path)| {
            Some((METHODS.into_iter().find(|known| known == method)?, path.trim_start().strip_prefix('/')?))
        });
        let help = "write a method and a path, as in `GET /orders/{args.id}`, with any query under `query`";
        let invalid = || route.problem("this is not a route").help(help);
        let (method, path) = parts.ok_or_else(invalid)?;
        let path = Text::read(route, &format!("/{path}"), names)?;
        let mut operation = format!("{method} ");
        for piece in &path.0 {
            match piece {
                Piece::Text(text) if text.contains(['?', '#', ' ', '{', '}']) => return Err(invalid()),
                Piece::Text(text) => operation += text,
                Piece::Slot(..) => operation += "{}",
            }
        }
        if let Some(form) = node.get("form").filter(|_| node.get("body").is_some()) {
            return Err(form.problem("a call has a `body` or a `form`, and not both"));
        }
        let header = |(name, value): &(Node, Node)| match name.text()? {
            text if is_credential(text) => {
                Err(name.problem("a credential belongs under the upstream's own `headers`"))
            }
            _ => Ok((header_name(name)?, Shape::read(value, names)?)),
        };
        let is_form = node.get("form").is_some();
        let form = Self::Http {
            method,
            path,
            query: map_of(node, "query", names)?,
            comma_separated: node.optional("comma_separated", Node::texts)?.unwrap_or_default(),
            headers: node.entries_of("headers")?.iter().map(header).collect::<Result<_, _>>()?,
            body: if is_form {
                Some(map_of(node, "form", names)?)
            } else {
                node.optional("body", |body| Shape::read(body, names))?
            },
            is_form,
        };
        Ok((operation, form))
    }
}

fn map_of(call: &Node, key: &str, names: Names) -> Result<Shape, Problem> {
    match call.entries_of(key)? {
        [] => Ok(Shape::Map(Vec::new())),
        _ => Shape::read(call.require(key)?, names),
    }
}

/// A value never leaves its segment, also on a server that decodes `%2F` before it routes.
fn segment(value: String) -> Result<String, FillError> {
    if value.split(['/', '\\']).any(|part| matches!(part, "" | "." | "..")) {
        return Err(FillError::Path);
    }
    Ok(utf8_percent_encode(&value, RESERVED).to_string())
}

/// A list repeats its name unless that is `comma_separated`, and a map's fields are `name[field]`.
fn pairs(name: &str, json: &str, comma_separated: &[String]) -> Result<Vec<(String, String)>, FillError> {
    let nested = |field: &str| if name.is_empty() { field.to_owned() } else { format!("{name}[{field}]") };
    let inner: Result<Vec<_>, _> = match Json::of(json) {
        Json::Object(members) => {
            members.iter().map(|(field, value)| pairs(&nested(field), value.get(), comma_separated)).collect()
        }
        Json::Array(items) if !comma_separated.iter().any(|it| it == name) => {
            items.iter().map(|item| pairs(name, item.get(), &[])).collect()
        }
        _ => return Ok(vec![(name.to_owned(), joined(json)?)]),
    };
    Ok(inner?.concat())
}

/// The MCP library holds a number as a 64-bit integer or a double. One that neither holds must not be rounded.
fn exact_fields(json: &str) -> Result<Fields, FillError> {
    let fields: Fields = serde_json::from_str(json).map_err(|_| FillError::WideNumber)?;
    let with_digits = |text: &str| serde_json::from_slice::<Value>(&quote_wide(text.as_bytes())).ok();
    let is_kept = with_digits(json) == with_digits(&Value::from(fields.clone()).to_string());
    if is_kept { Ok(fields) } else { Err(FillError::WideNumber) }
}
