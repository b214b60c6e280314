//! Typed, bounded parameters, and the check of a model's arguments against them.

use badday_files::Fields;
use badday_files::numbers::quote_wide;
use badday_files::problem::{Place, Problem};
use badday_files::terminal::brief;
use badday_files::yaml::Node;
use serde_json::Value;

use super::identifier;
use super::parameter_type::ParameterType;
use crate::exact::Record;
use crate::sql::{SqlType, SqlValue};

const RESERVED: [(&str, &str); 6] = [
    ("limit", "declare `rows: {default: 20, max: 100}`, which adds a clamped `limit` and a `cursor`"),
    ("cursor", "declare `rows: {default: 20, max: 100}`, which adds a clamped `limit` and a `cursor`"),
    ("user", "the caller is bound by the server: write `:user.id` in the statement"),
    ("approver", "the approver is bound by the server: write `:approver.id` in the statement"),
    ("nonce", "`:nonce` is the proposal's id, and is bound by the server"),
    ("rationale", "every action has it already"),
];
/// As free text, each would let the model choose the operation, where it should only fill one in.
const OPERATIONS: [&str; 11] =
    ["sql", "statement", "method", "path", "url", "uri", "endpoint", "command", "table", "where", "order_by"];

pub struct Parameters(Vec<Parameter>);

struct Parameter {
    name: String,
    place: Place,
    description: Option<String>,
    kind: ParameterType,
    /// As JSON text, which is `null` for an optional one that has none.
    default: Option<String>,
}

/// Its text is for the model.
#[derive(Debug, thiserror::Error)]
pub enum ArgumentError {
    #[error("There is no parameter `{0}`.")]
    Unknown(String),
    #[error("`{name}` must be {expected}.")]
    Invalid { name: String, expected: String },
    #[error("`{0}` is required.")]
    Missing(String),
}

pub fn is_reserved(name: &str) -> bool {
    RESERVED.iter().any(|(reserved, _)| *reserved == name)
}

pub fn is_operation(name: &str) -> bool {
    OPERATIONS.contains(&name) || name.split('_').any(|word| word == "sql")
}

impl Parameters {
    pub(super) fn read(tool: &Node) -> Result<Self, Problem> {
        let entries = tool.entries_of("parameters")?.iter();
        entries.map(|(key, node)| Parameter::read(key, node)).collect::<Result<_, _>>().map(Self)
    }

    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|parameter| parameter.name.clone()).collect()
    }

    pub(super) fn names_of_lists(&self) -> Vec<String> {
        self.0
            .iter()
            .filter(|parameter| parameter.is_list())
            .map(|parameter| parameter.name.clone())
            .collect()
    }

    /// An argument that nothing uses would be approved, or trusted as a filter, and do nothing.
    pub(super) fn refuse_unused(
        &self,
        place_of_use: &str,
        is_used: impl Fn(&str) -> bool,
    ) -> Result<(), Problem> {
        match self.0.iter().find(|parameter| !is_used(&parameter.name)) {
            Some(Parameter { name, place, .. }) => Err(place
                .problem(format!("`{name}` is never used"))
                .help(format!("use it {place_of_use}, or remove it"))),
            None => Ok(()),
        }
    }

    /// A JSON Schema, with the `extra` properties that the server adds.
    pub fn schema(&self, extra: Fields) -> Fields {
        let own = self.0.iter().map(|parameter| (parameter.name.clone(), parameter.schema()));
        let required =
            self.0.iter().filter(|parameter| parameter.default.is_none()).map(|it| it.name.clone());
        Fields::from_iter([
            ("type".to_owned(), "object".into()),
            ("properties".to_owned(), own.chain(extra).collect::<Fields>().into()),
            ("required".to_owned(), required.collect()),
            ("additionalProperties".to_owned(), false.into()),
        ])
    }

    /// A value for every parameter.
    pub fn accept(&self, given: &Fields) -> Result<Record, ArgumentError> {
        if let Some(name) = given.keys().find(|name| !self.0.iter().any(|it| it.name == **name)) {
            return Err(ArgumentError::Unknown(brief(name, 60)));
        }
        let accept = |Parameter { name, kind, default, .. }: &Parameter| {
            let value = match given.get(name).filter(|value| !value.is_null()) {
                Some(value) => kind
                    .accept(value)
                    .ok_or_else(|| ArgumentError::Invalid { name: name.clone(), expected: kind.expected() }),
                None => default.clone().ok_or_else(|| ArgumentError::Missing(name.clone())),
            };
            Ok(format!("\"{name}\":{}", value?))
        };
        let members: Vec<String> = self.0.iter().map(accept).collect::<Result<_, _>>()?;
        Ok(Record::parse(format!("{{{}}}", members.join(",")))
            .expect("names need no escapes, and values are JSON"))
    }

    /// A missing argument is a null of the parameter's type.
    pub(super) fn bound(&self, name: &str, arguments: &Fields) -> SqlValue {
        let parameter = self.0.iter().find(|parameter| parameter.name == name);
        SqlValue {
            kind: parameter.map_or(SqlType::Text, |parameter| parameter.kind.sql_type()),
            is_list: parameter.is_some_and(Parameter::is_list),
            value: arguments.get(name).cloned().unwrap_or_default(),
        }
    }
}

impl Parameter {
    fn read(key: &Node, node: &Node) -> Result<Self, Problem> {
        let name = identifier(key)?;
        if let Some((_, help)) = RESERVED.iter().find(|(reserved, _)| *reserved == name) {
            return Err(key.problem(format!("a parameter cannot be named `{name}`")).help(*help));
        }
        if is_operation(&name) && node.get("enum").is_none() {
            let message = format!(
                "`{name}` would let the model choose what is run: no tool takes SQL, a method or a path"
            );
            let help =
                "write one narrow tool for each need; if this is only a value, list its `enum` or rename it";
            return Err(key.problem(message).help(help));
        }
        let kind = ParameterType::read(key, node, &["description", "optional", "default"])?;
        let default = match node.get("default") {
            Some(given) => {
                let accepted = kind.accept(&kind.read_value(given)?);
                Some(accepted.ok_or_else(|| given.problem(format!("this must be {}", kind.expected())))?)
            }
            None => node.optional("optional", Node::flag)?.unwrap_or(false).then(|| "null".to_owned()),
        };
        let description = node.optional("description", Node::filled_text)?.map(|text| text.trim().to_owned());
        Ok(Self { name, place: key.place(), description, kind, default })
    }

    fn is_list(&self) -> bool {
        matches!(self.kind, ParameterType::List { .. })
    }

    fn schema(&self) -> Value {
        let mut schema = self.kind.schema();
        if let Some(description) = &self.description {
            schema["description"] = description.as_str().into();
        }
        if let Some(text) = self.default.as_ref().filter(|text| *text != "null") {
            schema["default"] = match serde_json::from_slice(&quote_wide(text.as_bytes())) {
                Ok(Value::Number(_)) if schema["type"] == "string" => text.as_str().into(),
                value => value.unwrap_or_default(),
            };
        }
        schema
    }
}
