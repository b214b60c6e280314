//! Takes JSON text apart and puts it together, with each number as it was written.

use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::RawValue;

/// The top level of a JSON text.
pub enum Json<'a> {
    Object(IndexMap<String, &'a RawValue>),
    Array(Vec<&'a RawValue>),
    Other,
}

impl<'a> Json<'a> {
    pub fn of(text: &'a str) -> Self {
        let object = serde_json::from_str(text).map(Self::Object);
        object.or_else(|_| serde_json::from_str(text).map(Self::Array)).unwrap_or(Self::Other)
    }
}

/// From names, and the JSON text of each value.
pub fn object_text<'a>(members: impl IntoIterator<Item = (&'a str, impl AsRef<str>)>) -> String {
    let members =
        members.into_iter().map(|(name, value)| format!("{}:{}", Value::from(name), value.as_ref()));
    format!("{{{}}}", members.collect::<Vec<_>>().join(","))
}

/// A string without its quotes, and anything else as it is.
pub fn plain_text(json: &str) -> String {
    serde_json::from_str(json).unwrap_or_else(|_| json.to_owned())
}
