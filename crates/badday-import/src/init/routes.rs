//! Guesses, from an OpenAPI document, what a route does and how its records can be observed.

use badday_core::{Endpoint, Kind, kind_by_name, kind_of};
use serde_json::{Map, Value, json};

use super::tool::{Role, example};
use crate::naming::{KEYS, PAYLOADS, VERSIONS, is_named, is_reference};

/// An observer tells items apart by these without being told.
const USUAL_IDS: [&str; 2] = ["id", "uuid"];
/// What a reply that wraps its list most often calls it.
const USUAL_LISTS: [&str; 5] = ["data", "items", "results", "value", "records"];

pub(super) struct InferredRoute<'a> {
    pub(super) endpoint: &'a Endpoint,
    pub(super) method: &'a str,
    pub(super) path: &'a str,
    pub(super) kind: Kind,
    /// Each as a world writes it.
    pub(super) roles: Vec<(Role, Value)>,
}

impl<'a> InferredRoute<'a> {
    pub(super) fn about(endpoint: &'a Endpoint) -> Self {
        let (method, path) = endpoint.route.split_once(' ').expect("it is a route");
        let last = path.rsplit(['/', ':']).next().unwrap_or_default();
        let kind = match (kind_of(&endpoint.route).expect("it is a route"), kind_by_name(last)) {
            (Kind::Write, Some(Kind::List)) if method == "POST" && !path.ends_with('}') => Kind::List,
            (Kind::Read, _) if endpoint.reply["type"] == "array" => Kind::List,
            (kind, _) => kind,
        };
        let mut route = Self { endpoint, method, path, kind, roles: Vec::new() };
        if kind == Kind::Write {
            route.guess_roles();
        }
        route
    }

    fn guess_roles(&mut self) {
        let (schema, path) = (&self.endpoint.schema, self.path);
        // A role that is no plain name would be read as a JSON path or as a header.
        let is_usable =
            |name: &str| !name.contains(['.', '[', '$', '-']) && !path.contains(&format!("{{{name}}}"));
        let fields = || properties(schema).filter(|(name, _)| is_usable(name));
        let is_required = |name: &str| required(schema).any(|it| it == name);
        let header = |is_wanted: fn(&str) -> bool| {
            let name =
                properties(&schema["properties"]["headers"]).map(|(name, _)| name).find(|it| is_wanted(it));
            name.map(|name| json!({"header": name}))
        };
        let field = |is_wanted: &dyn Fn(&str, &Value) -> bool| {
            fields().find(|(name, it)| is_wanted(name, it)).map(|(name, _)| json!(name))
        };
        let guesses = [
            // Otherwise it is the path's last parameter.
            (Role::Target, field(&|name, _| !path.contains('{') && is_reference(name) && is_required(name))),
            (
                Role::Payload,
                field(&|name, it| {
                    self.method != "DELETE" && is_named(name, &PAYLOADS) && it["type"] == "string"
                }),
            ),
            (
                Role::Batch,
                field(&|name, it| it["type"] == "array" && is_required(name) && fields().count() == 1),
            ),
            (
                Role::Version,
                header(|name| name == "if-match")
                    .or(field(&|name, _| self.method != "POST" && is_named(name, &VERSIONS))),
            ),
            (
                Role::IdempotencyKey,
                header(|name| name.contains("idempotency")).or(field(&|name, _| is_named(name, &KEYS))),
            ),
        ];
        self.roles = guesses.into_iter().filter_map(|(role, place)| Some((role, place?))).collect();
    }

    pub(super) fn has(&self, role: Role) -> bool {
        self.roles.iter().any(|(known, _)| *known == role)
    }

    /// Whether this route lists the records that `write` changes.
    pub(super) fn lists(&self, write: &Self) -> bool {
        let rest =
            write.path.strip_prefix(self.path.trim_end_matches('/')).map(|rest| rest.trim_end_matches('/'));
        let is_same = rest.is_some_and(|rest| {
            rest.is_empty() || (rest.starts_with("/{") && rest.matches('/').count() == 1)
        });
        let reply = &self.endpoint.reply;
        let may_be_list =
            properties(reply).next().is_none() || properties(reply).any(|(_, it)| it["type"] == "array");
        self.method == "GET" && self.kind == Kind::List && may_be_list && write.kind == Kind::Write && is_same
    }

    pub(super) fn needs_arguments(&self) -> bool {
        required(&self.endpoint.schema).next().is_some()
    }

    /// Arguments for a first call.
    pub(super) fn example(&self) -> Value {
        example("", &self.endpoint.schema, false, 0)
    }

    /// The last segment that is no parameter.
    pub(super) fn resource(&self) -> &str {
        self.path.rsplit('/').find(|part| !part.is_empty() && !part.contains('{')).unwrap_or("state")
    }

    /// This listing as an entry of `observe`.
    pub(super) fn observer(&self) -> Value {
        let mut observer = Map::from_iter([("tool".to_owned(), json!(self.endpoint.route))]);
        observer.extend(self.needs_arguments().then(|| ("args".to_owned(), self.example())));
        let reply = &self.endpoint.reply;
        let lists: Vec<_> = properties(reply).filter(|(_, it)| it["type"] == "array").collect();
        let usual =
            lists.iter().find(|(name, _)| USUAL_LISTS.contains(&name.as_str()) || *name == self.resource());
        let list = usual.or(lists
            .first()
            .filter(|_| lists.len() == 1 && properties(reply).all(|(name, _)| name != "id")));
        observer.extend(list.map(|(name, _)| ("select".to_owned(), json!(name))));
        let fields = || properties(&list.map_or(reply, |(_, list)| list)["items"]).map(|(name, _)| name);
        if !fields().any(|name| USUAL_IDS.contains(&name.as_str())) {
            let singular = self.resource().trim_end_matches('s');
            let is_own_id = |name: &&String| {
                is_named(name, &["id", "sid", "guid", &format!("{singular}id").to_lowercase()])
            };
            observer.extend(fields().find(is_own_id).map(|name| ("id".to_owned(), json!(name))));
        }
        observer.into()
    }
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}
