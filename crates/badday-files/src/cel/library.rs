//! The CEL environment: its functions, and JSON as CEL values.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use cel::extractors::This;
use cel::objects::Key;
use cel::{Context, Env, ExecutionError, Value, extensions};
use serde_json::Value as Json;

use crate::Fields;

/// Names that CEL itself resolves.
pub const BUILT_IN_NAMES: [&str; 12] = [
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "math",
    "null_type",
    "optional",
    "string",
    "type",
    "uint",
];

/// The functions to suggest for a misspelt one.
pub const COMMON_FUNCTIONS: [&str; 21] = [
    "all",
    "contains",
    "double",
    "duration",
    "endsWith",
    "exists",
    "exists_one",
    "filter",
    "has",
    "int",
    "lowerAscii",
    "map",
    "matches",
    "size",
    "split",
    "startsWith",
    "string",
    "substring",
    "sum",
    "timestamp",
    "values",
];

pub(super) static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut environment = Env::stdlib();
    for extension in [extensions::strings, extensions::lists, extensions::math] {
        environment.add_extension(extension).expect("the extensions do not clash");
    }
    Arc::new(environment)
});

pub fn context() -> Context<'static, 'static> {
    let mut context = Context::with_env(ENVIRONMENT.clone());
    context.add_function("values", values).expect("CEL has no `values` of its own");
    context.add_function("sum", sum).expect("CEL has no `sum` of its own");
    context
}

/// CEL's macros walk a map's keys, and conditions are mostly about its records.
fn values(This(this): This<Value>) -> Result<Value, ExecutionError> {
    let Value::Map(map) = this else {
        return Err(ExecutionError::function_error("values", "it needs a map"));
    };
    let mut entries: Vec<_> = map.map.iter().collect();
    entries.sort_by_key(|(key, _)| *key);
    Ok(Value::List(Arc::new(entries.into_iter().map(|(_, value)| value.clone()).collect())))
}

fn sum(This(items): This<Arc<Vec<Value>>>) -> Result<Value, ExecutionError> {
    items.iter().try_fold(Value::Int(0), |total, item| match (total, item) {
        (Value::Int(a), Value::Int(b)) => Ok(Value::Int(a.saturating_add(*b))),
        (Value::Int(a), Value::Float(b)) => Ok(Value::Float(a as f64 + b)),
        (Value::Float(a), Value::Int(b)) => Ok(Value::Float(a + *b as f64)),
        (Value::Float(a), Value::Float(b)) => Ok(Value::Float(a + b)),
        _ => Err(ExecutionError::function_error("sum", "it needs a list of numbers")),
    })
}

/// Whole numbers become `int`: through serde they would be `uint`, which cannot be added to `1`.
pub fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => {
            number.as_i64().map_or(Value::Float(number.as_f64().unwrap_or(f64::NAN)), Value::Int)
        }
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => Value::List(Arc::new(items.iter().map(from_json).collect())),
        Json::Object(fields) => from_fields(fields),
    }
}

pub fn from_fields(fields: &Fields) -> Value {
    map(fields.iter().map(|(name, value)| (name, from_json(value))))
}

pub fn map<'a>(entries: impl Iterator<Item = (&'a String, Value)>) -> Value {
    let map: HashMap<Key, Value> =
        entries.map(|(name, value)| (Key::String(Arc::new(name.clone())), value)).collect();
    Value::Map(cel::objects::Map { map: Arc::new(map) })
}
