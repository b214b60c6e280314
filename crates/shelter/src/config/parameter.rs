//! Typed, bounded parameters, and the check of a model's arguments against them.

use badday_files::Fields;
use badday_files::problem::{Place, Problem, quoted};
use badday_files::terminal::brief;
use badday_files::yaml::Node;
use regex::Regex;
use serde_json::{Value, json};

use super::{count, identifier, not_a_regex};
use crate::sql::SqlValue;

const MAX_TEXT_CHARS: usize = 20_000;
/// Past this, JSON numbers lose digits in a browser.
const MAX_NUMBER: f64 = 9_007_199_254_740_991.0;

const COMMON_KEYS: [&str; 4] = ["type", "description", "optional", "default"];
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
    kind: Kind,
    /// Null for an optional one that has none.
    default: Option<Value>,
}

enum Kind {
    Choice(Vec<String>),
    Text { max_length: usize, pattern: Option<(String, Regex)> },
    Integer(i64, i64),
    Number(f64, f64),
    Flag,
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

impl Parameters {
    pub(super) fn read(tool: &Node) -> Result<Self, Problem> {
        let entries = tool.entries_of("parameters")?.iter();
        entries.map(|(key, node)| Parameter::read(key, node)).collect::<Result<_, _>>().map(Self)
    }

    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|parameter| parameter.name.clone()).collect()
    }

    /// An argument that nothing uses would be approved, or trusted as a filter, and do nothing.
    pub(super) fn refuse_unused(&self, is_used: impl Fn(&str) -> bool) -> Result<(), Problem> {
        match self.0.iter().find(|parameter| !is_used(&parameter.name)) {
            Some(Parameter { name, place, .. }) => Err(place
                .problem(format!("`{name}` is never used"))
                .help(format!("write `:{name}` in the statement, outside quotes, or remove it"))),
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
    pub fn accept(&self, given: &Fields) -> Result<Fields, ArgumentError> {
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
            Ok((name.clone(), value?))
        };
        self.0.iter().map(accept).collect()
    }

    /// A missing argument is a null of the parameter's type.
    pub(super) fn bound(&self, name: &str, arguments: &Fields) -> SqlValue {
        let value = arguments.get(name).unwrap_or(&Value::Null);
        match self.0.iter().find(|parameter| parameter.name == name).map(|parameter| &parameter.kind) {
            Some(Kind::Integer(..)) => SqlValue::Integer(value.as_i64()),
            Some(Kind::Number(..)) => SqlValue::Number(value.as_f64()),
            Some(Kind::Flag) => SqlValue::Flag(value.as_bool()),
            _ => value.as_str().into(),
        }
    }
}

impl Parameter {
    fn read(key: &Node, node: &Node) -> Result<Self, Problem> {
        let name = identifier(key)?;
        if let Some((_, help)) = RESERVED.iter().find(|(reserved, _)| *reserved == name) {
            return Err(key.problem(format!("a parameter cannot be named `{name}`")).help(*help));
        }
        let is_operation = OPERATIONS.contains(&name.as_str()) || name.split('_').any(|word| word == "sql");
        if is_operation && node.get("enum").is_none() {
            let message = format!(
                "`{name}` would let the model choose what is run: no tool takes SQL, a method or a path"
            );
            let help =
                "write one narrow tool for each need; if this is only a value, list its `enum` or rename it";
            return Err(key.problem(message).help(help));
        }
        let kind = Kind::read(key, node)?;
        let default = match node.get("default") {
            Some(given) => {
                let value = match kind {
                    Kind::Choice(_) | Kind::Text { .. } => given.text()?.into(),
                    Kind::Flag => given.flag()?.into(),
                    _ => given.json()?,
                };
                Some(
                    kind.accept(&value)
                        .ok_or_else(|| given.problem(format!("this must be {}", kind.expected())))?,
                )
            }
            None => node.optional("optional", Node::flag)?.unwrap_or(false).then_some(Value::Null),
        };
        let description = node.optional("description", Node::filled_text)?.map(|text| text.trim().to_owned());
        Ok(Self { name, place: key.place(), description, kind, default })
    }

    fn schema(&self) -> Value {
        let mut schema = match &self.kind {
            Kind::Choice(choices) => json!({"type": "string", "enum": choices}),
            Kind::Text { max_length, .. } => json!({"type": "string", "maxLength": max_length}),
            Kind::Integer(least, most) => json!({"type": "integer", "minimum": least, "maximum": most}),
            Kind::Number(least, most) => json!({"type": "number", "minimum": least, "maximum": most}),
            Kind::Flag => json!({"type": "boolean"}),
        };
        if let Kind::Text { pattern: Some((written, _)), .. } = &self.kind {
            let is_anchored = written.starts_with('^') && written.ends_with('$');
            schema["pattern"] = if is_anchored { written.clone() } else { format!("^({written})$") }.into();
        }
        if let Some(description) = &self.description {
            schema["description"] = description.as_str().into();
        }
        if let Some(default) = self.default.clone().filter(|default| !default.is_null()) {
            schema["default"] = default;
        }
        schema
    }
}

impl Kind {
    fn read(key: &Node, node: &Node) -> Result<Self, Problem> {
        let own_keys = |own: &[&str]| node.only_keys(&[&COMMON_KEYS, own].concat());
        let unbounded = |help: &str| key.problem("this parameter has no bound").help(help);
        let range = || {
            own_keys(&["minimum", "maximum"])?;
            let end = |name| number(node.get(name).ok_or_else(|| unbounded("give `minimum` and `maximum`"))?);
            match (end("minimum")?, end("maximum")?) {
                (least, most) if least > most => Err(key.problem("`minimum` is above `maximum`")),
                range => Ok(range),
            }
        };
        node.entries()?;
        let named = node.require("type")?;
        match named.text()? {
            "string" if node.get("enum").is_some() => {
                own_keys(&["enum"])?;
                let choices = node.require("enum")?.texts()?;
                if choices.is_empty() {
                    Err(key.problem("`enum` is empty"))
                } else {
                    Ok(Self::Choice(choices))
                }
            }
            "string" => {
                own_keys(&["max_length", "pattern", "enum"])?;
                let length =
                    node.get("max_length").ok_or_else(|| unbounded("give `max_length` or `enum`"))?;
                Ok(Self::Text {
                    max_length: count(length, MAX_TEXT_CHARS)?,
                    pattern: node.optional("pattern", pattern)?,
                })
            }
            "integer" => range().map(|(least, most)| Self::Integer(least.ceil() as i64, most.floor() as i64)),
            "number" => range().map(|(least, most)| Self::Number(least, most)),
            "boolean" => own_keys(&[]).map(|()| Self::Flag),
            _ => Err(named.unknown("type", ["string", "integer", "number", "boolean"])),
        }
    }

    /// The value in one spelling, so that `5.0` and `5` make the same proposal.
    fn accept(&self, value: &Value) -> Option<Value> {
        match self {
            Self::Choice(choices) => choices.iter().any(|choice| value == choice).then(|| value.clone()),
            Self::Text { max_length, pattern } => {
                let text = value
                    .as_str()
                    .filter(|text| text.chars().count() <= *max_length && !text.contains('\0'))?;
                pattern.as_ref().is_none_or(|(_, pattern)| pattern.is_match(text)).then(|| value.clone())
            }
            Self::Integer(least, most) => {
                let whole = whole_number(value)?;
                (*least..=*most).contains(&whole).then(|| whole.into())
            }
            Self::Number(least, most) => {
                value.as_f64().filter(|it| (*least..=*most).contains(it)).map(Value::from)
            }
            Self::Flag => value.as_bool().map(Value::from),
        }
    }

    fn expected(&self) -> String {
        match self {
            Self::Choice(choices) => format!("one of {}", quoted(choices)),
            Self::Text { max_length, pattern } => {
                let shape = pattern.as_ref().map(|(written, _)| format!(" that matches `{written}`"));
                format!("text of at most {max_length} characters{}", shape.unwrap_or_default())
            }
            Self::Integer(least, most) => format!("a whole number from {least} to {most}"),
            Self::Number(least, most) => format!("a number from {least} to {most}"),
            Self::Flag => "true or false".to_owned(),
        }
    }
}

pub fn whole_number(value: &Value) -> Option<i64> {
    value.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i64)
}

fn number(node: &Node) -> Result<f64, Problem> {
    let number =
        node.text()?.replace('_', "").parse::<f64>().ok().filter(|number| number.abs() <= MAX_NUMBER);
    number.ok_or_else(|| node.problem(format!("expected a number no further from 0 than {MAX_NUMBER}")))
}

/// It must match the whole argument.
fn pattern(node: &Node) -> Result<(String, Regex), Problem> {
    let written = node.filled_text()?;
    let whole = Regex::new(written).and_then(|_| Regex::new(&format!("^(?:{written})$")));
    let whole = whole.map_err(|error| not_a_regex(node, &error))?;
    Ok((written.to_owned(), whole))
}
