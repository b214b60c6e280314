//! JSON as CEL values, which borrow its text.

use std::collections::HashMap;

use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelNull, CelString};
use cel::common::value::Val;
use serde_json::Value as Json;

use crate::Fields;

pub type Operand<'a> = Box<dyn Val + 'a>;

/// Whole numbers become `int`: through serde they would be `uint`, which cannot be added to `1`.
pub fn from_json(json: &Json) -> Operand<'_> {
    match json {
        Json::Null => Box::new(CelNull),
        Json::Bool(flag) => Box::new(CelBool::from(*flag)),
        Json::Number(number) => match number.as_i64() {
            Some(whole) => Box::new(CelInt::from(whole)),
            None => Box::new(CelDouble::from(number.as_f64().unwrap_or(f64::NAN))),
        },
        Json::String(text) => from_text(text),
        Json::Array(items) => Box::new(CelList::from(items.iter().map(from_json).collect::<Vec<_>>())),
        Json::Object(fields) => from_fields(fields),
    }
}

pub fn from_text(text: &str) -> Operand<'_> {
    Box::new(CelString::from(text))
}

pub fn from_fields(fields: &Fields) -> Operand<'_> {
    map(fields.iter().map(|(name, value)| (name, from_json(value))))
}

pub fn map<'a>(entries: impl Iterator<Item = (&'a String, Operand<'a>)>) -> Operand<'a> {
    let entries = entries.map(|(name, value)| (name.as_str().into(), value));
    Box::new(CelMap::from(entries.collect::<HashMap<_, _>>()))
}
