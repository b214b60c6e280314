//! Reads one tool call of a reply.

use std::borrow::Cow;

use serde_json::{Map, Value};

use crate::offer::accepted_name;

/// Changes JSON text before it is parsed.
pub type JsonRewrite = fn(&[u8]) -> Cow<[u8]>;

pub(crate) fn unchanged(json: &[u8]) -> Cow<'_, [u8]> {
    json.into()
}

pub(crate) struct RequestedCall {
    pub(crate) id: String,
    pub(crate) name: String,
    /// The arguments, as the model wrote them.
    pub(crate) written: String,
    pub(crate) args: Result<Map<String, Value>, NotCalled>,
}

/// Why a call does not run. Its text is for the model.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum NotCalled {
    #[error("The reply reached its length limit before the arguments were complete.")]
    Truncated,
    #[error("The reply was stopped before it was complete.")]
    Unfinished,
    #[error("The arguments are not a JSON object: {cause}.")]
    Unparsable { cause: String },
    #[error("The arguments are not a JSON object.")]
    WrongType,
}

impl RequestedCall {
    /// `function` has the name, and the arguments under `key`. Both are left in a form that a server takes back: it parses
    /// the history, and refuses a request in which either is broken.
    pub(super) fn read(id: String, function: &mut Value, key: &str, rewrite: JsonRewrite) -> Option<Self> {
        let name = function["name"].as_str()?.to_owned();
        function["name"] = accepted_name(&name).into();
        let given = &function[key];
        let written = given.as_str().map_or_else(|| given.to_string(), str::to_owned);
        let args = read_arguments(given, rewrite);
        if given.as_str().is_none_or(|text| serde_json::from_str::<Map<_, _>>(text).is_err()) {
            function[key] = Value::Object(args.clone().unwrap_or_default()).to_string().into();
        }
        Some(Self { id, name, written, args })
    }
}

/// Broken arguments are never repaired: a guess at the rest of a write is worse than no write.
fn read_arguments(given: &Value, rewrite: JsonRewrite) -> Result<Map<String, Value>, NotCalled> {
    match given {
        Value::Object(args) => Ok(args.clone()),
        Value::Null => Ok(Map::new()),
        Value::String(text) if text.trim().is_empty() => Ok(Map::new()),
        Value::String(text) => serde_json::from_slice::<Option<_>>(&rewrite(text.as_bytes()))
            .map(Option::unwrap_or_default)
            .map_err(|error| NotCalled::Unparsable { cause: error.to_string() }),
        _ => Err(NotCalled::WrongType),
    }
}

/// The id under `key`. One that is missing is made up, and written into the call.
pub(super) fn ensure_id(call: &mut Value, key: &str, step: usize, index: usize) -> Option<String> {
    let given = call[key].as_str().filter(|id| !id.is_empty());
    let id = given.map_or_else(|| format!("call_{step}_{index}"), str::to_owned);
    call.as_object_mut()?.insert(key.into(), id.clone().into());
    Some(id)
}
