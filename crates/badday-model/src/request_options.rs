//! What the user adds to each request.

use std::num::NonZeroUsize;

use badday_files::problem::Problem;
use badday_files::yaml::Node;
use serde_json::{Map, Value};

/// The three APIs' names for the cap.
const CAPS: [&str; 3] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];

/// The loop sets these, or could not read a reply to a request that has them.
const OWNED: [&str; 15] = [
    "model",
    "messages",
    "input",
    "system",
    "instructions",
    "tools",
    "functions",
    "stream",
    "stream_options",
    "n",
    "store",
    "include",
    "background",
    "conversation",
    "previous_response_id",
];

#[derive(Debug, Clone, Default)]
pub struct RequestOptions {
    /// The most tokens in one reply, reasoning included.
    pub max_reply_tokens: Option<NonZeroUsize>,
    pub fields: RequestFields,
}

/// Extra fields of a request, none of which is the loop's own.
#[derive(Debug, Clone, Default)]
pub struct RequestFields(Map<String, Value>);

#[derive(Debug, PartialEq)]
pub enum FieldError {
    Cap(String),
    Owned(String),
}

impl FieldError {
    /// `cap_setting` is where the user sets the cap on a reply's tokens.
    pub fn explained(&self, cap_setting: &str) -> String {
        match self {
            Self::Cap(name) => {
                format!("`{name}` cannot be set here; use {cap_setting}, which suits each API")
            }
            Self::Owned(name) => format!("`{name}` belongs to the tool loop, and cannot be set"),
        }
    }
}

impl RequestFields {
    pub fn new(fields: Map<String, Value>) -> Result<Self, FieldError> {
        let first_of = |names: &[&str]| fields.keys().find(|name| names.contains(&name.as_str())).cloned();
        match first_of(&CAPS).map(FieldError::Cap).or_else(|| first_of(&OWNED).map(FieldError::Owned)) {
            Some(error) => Err(error),
            None => Ok(Self(fields)),
        }
    }

    /// `request_fields` in the file of either program.
    pub fn read(node: &Node) -> Result<Self, Problem> {
        Self::new(node.object()?).map_err(|error| {
            let (FieldError::Cap(name) | FieldError::Owned(name)) = &error;
            node.get(name).unwrap_or(node).problem(error.explained("`max_reply_tokens`"))
        })
    }

    pub fn all(&self) -> &Map<String, Value> {
        &self.0
    }

    /// With `others` laid over them, field by field at any depth. A null there takes the field out.
    #[must_use]
    pub fn overridden_by(mut self, others: Self) -> Self {
        lay_over(&mut self.0, others.0);
        self
    }

    /// Those that go into a request. A null only stands for "not set".
    pub(crate) fn filled(&self) -> impl Iterator<Item = (String, Value)> {
        self.0.clone().into_iter().filter(|(_, value)| !value.is_null())
    }
}

fn lay_over(fields: &mut Map<String, Value>, others: Map<String, Value>) {
    for (name, other) in others {
        match (fields.get_mut(&name), other) {
            (Some(Value::Object(inner)), Value::Object(other)) => lay_over(inner, other),
            (Some(_), Value::Null) => drop(fields.shift_remove(&name)),
            (_, other) => drop(fields.insert(name, other)),
        }
    }
}
