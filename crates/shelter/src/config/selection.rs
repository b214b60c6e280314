//! What is taken from an upstream's reply: a part of it, the items that pass a rule, and the declared fields of each.

use axum::http::HeaderMap;
use badday_files::problem::Problem;
use badday_files::yaml::Node;
use serde_json::Value;

use super::condition::Condition;
use super::slots::{Names, Values};
use crate::exact::{Json, Record, object_text};

pub(super) const KEYS: [&str; 3] = ["select", "where", "fields"];
const HEADER: &str = "$headers.";

pub struct Selection {
    select: String,
    pub(super) filter: Option<Condition>,
    /// Each name with its path. None for `fields: all`.
    fields: Option<Vec<(String, String)>>,
}

/// In fixed words, which quote nothing of the reply.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SelectionError {
    #[error("its reply has nothing at `select`")]
    NotThere,
    #[error("its reply has none of the declared `fields`")]
    NoFields,
    #[error("its reply is nested too deeply")]
    TooDeep,
    #[error("`where` gives neither true nor false for an item")]
    Filter,
}

impl Selection {
    pub(super) fn read(node: &Node, names: Names) -> Result<Self, Problem> {
        let help = "list those that may be seen, as in `fields: [id, title, {author: user.login}]`, or write `fields: all`";
        let given = node.require("fields").map_err(|problem| problem.help(help))?;
        let mut fields: Vec<(String, String)> = Vec::new();
        for item in given.items() {
            let pairs = if item.is_map() {
                item.entries()?.iter().map(|(name, path)| (name, path)).collect()
            } else {
                vec![(item, item)]
            };
            for (key, path) in pairs {
                let name = key.filled_text()?.replace('.', "_");
                if fields.iter().any(|(known, _)| *known == name) {
                    return Err(key.problem(format!("two fields are named `{name}`")));
                }
                fields.push((name, path.filled_text()?.to_owned()));
            }
        }
        if fields.is_empty() {
            return Err(given.problem("no field is listed").help(help));
        }
        Ok(Self {
            select: node.optional("select", Node::filled_text)?.unwrap_or_default().to_owned(),
            filter: node.optional("where", |rule| Condition::read(rule, "item", names))?,
            fields: (given.is_list() || !given.text().is_ok_and(|text| text == "all")).then_some(fields),
        })
    }

    /// None if it has whatever the upstream gives.
    pub(super) fn field_names(&self) -> Option<Vec<String>> {
        self.fields.as_ref().map(|fields| fields.iter().map(|(name, _)| name.clone()).collect())
    }

    pub fn is_of_a_list(&self, body: &str) -> bool {
        at(body, &self.select).is_some_and(|part| part.starts_with('['))
    }

    pub fn is_of_one_item(&self, body: &str) -> bool {
        at(body, &self.select).is_some_and(|part| !part.starts_with('[') && part != "null")
    }

    /// `body` is JSON text. What is not a list is one item.
    pub fn apply(
        &self,
        body: &str,
        headers: &HeaderMap,
        values: Values,
    ) -> Result<Vec<Record>, SelectionError> {
        let part = at(body, &self.select).ok_or(SelectionError::NotThere)?;
        let items = match Json::of(&part) {
            Json::Array(items) => items.iter().map(|item| item.get()).collect(),
            _ if part == "null" => Vec::new(),
            _ => vec![part.as_str()],
        };
        let mut rows = Vec::new();
        for item in items {
            let item = as_record(item).ok_or(SelectionError::TooDeep)?;
            let verdict = self.filter.as_ref().map_or(Some(true), |rule| rule.verdict(Some(&item), values));
            if verdict.ok_or(SelectionError::Filter)? {
                rows.push(self.fields_of(item, headers)?);
            }
        }
        Ok(rows)
    }

    fn fields_of(&self, item: Record, headers: &HeaderMap) -> Result<Record, SelectionError> {
        let Some(fields) = &self.fields else { return Ok(item) };
        let value = |path: &str| match path.strip_prefix(HEADER) {
            Some(name) => Some(Value::from(headers.get(name)?.to_str().ok()?).to_string()),
            None => at(item.text(), path),
        };
        let found: Vec<_> = fields.iter().map(|(name, path)| (name.as_str(), value(path))).collect();
        // It is then an error or another shape, and a row of nulls would pass for a record.
        let mut of_body =
            fields.iter().zip(&found).filter(|((_, path), _)| !path.starts_with(HEADER)).peekable();
        if found.iter().all(|(_, value)| value.is_none())
            || (of_body.peek().is_some() && of_body.all(|(_, (_, value))| value.is_none()))
        {
            return Err(SelectionError::NoFields);
        }
        let members = found.into_iter().map(|(name, value)| (name, value.unwrap_or("null".to_owned())));
        Record::parse(object_text(members)).ok_or(SelectionError::TooDeep)
    }
}

/// What is not an object is under `value`. None if it is nested too deeply.
pub fn as_record(json: &str) -> Option<Record> {
    Record::parse(if json.starts_with('{') { json.to_owned() } else { object_text([("value", json)]) })
}

/// The JSON text at a path with dots. In a list, a number picks an item, and a name is taken of each item.
fn at(json: &str, path: &str) -> Option<String> {
    if path.is_empty() {
        return Some(json.trim().to_owned());
    }
    let (first, rest) = path.split_once('.').unwrap_or((path, ""));
    match (Json::of(json), first.parse::<usize>()) {
        // A name may have dots of its own, as `@odata.etag` does.
        (Json::Object(members), _) => match members.get(path) {
            Some(whole) => Some(whole.get().to_owned()),
            None => at(members.get(first)?.get(), rest),
        },
        (Json::Array(items), Ok(index)) => at(items.get(index)?.get(), rest),
        (Json::Array(items), Err(_)) => {
            let each = items.iter().map(|item| at(item.get(), path).unwrap_or("null".to_owned()));
            Some(format!("[{}]", each.collect::<Vec<_>>().join(",")))
        }
        (Json::Other, _) => None,
    }
}
