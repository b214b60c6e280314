//! What a hook sends.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// The first message of a connection.
#[derive(Deserialize)]
pub(crate) struct Opening {
    pub(crate) process: String,
    #[serde(flatten)]
    pub(crate) subject: Subject,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum Subject {
    Call(Call),
    Loaded(Loaded),
    Instrument(Module),
    Started {
        #[serde(rename = "started")]
        _language: String,
    },
    Problem {
        problem: String,
    },
    Ending {
        #[serde(rename = "ending")]
        _always: bool,
    },
}

#[derive(Deserialize)]
pub(crate) struct Call {
    #[serde(rename = "call")]
    pub(crate) name: String,
    pub(crate) module: String,
    pub(crate) args: Value,
}

#[derive(Deserialize)]
pub(crate) struct Loaded {
    #[serde(rename = "loaded")]
    pub(crate) module: String,
    pub(crate) functions: Vec<Wrapped>,
    #[serde(default)]
    pub(crate) others: Vec<String>,
}

/// JavaScript or TypeScript whose functions are to be wrapped.
#[derive(Deserialize)]
pub(crate) struct Module {
    #[serde(rename = "instrument")]
    pub(crate) source: String,
    pub(crate) path: String,
    pub(crate) selectors: Vec<String>,
}

#[derive(Deserialize)]
pub(crate) struct Wrapped {
    pub(crate) name: String,
    pub(crate) selectors: Vec<String>,
}

/// The answer to a request.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Answer {
    #[serde(alias = "value", deserialize_with = "even_if_null")]
    pub(crate) returned: Option<Value>,
    pub(crate) raised: Option<Raised>,
    pub(crate) closed: bool,
    pub(crate) opaque: bool,
    pub(crate) exact: bool,
    pub(crate) inner: Vec<String>,
}

#[derive(Deserialize)]
pub(crate) struct Raised {
    types: Vec<String>,
    message: String,
}

impl std::fmt::Display for Raised {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let class = self.types.first().map_or("an exception", String::as_str);
        if self.message.is_empty() { out.write_str(class) } else { write!(out, "{class}: {}", self.message) }
    }
}

fn even_if_null<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(from).map(Some)
}
