//! Where in a call's arguments a role is: an argument's name, or a JSON path, which starts with `$`.

use serde_json::Value;
use serde_json_path::JsonPath;

use crate::problem::Problem;
use crate::yaml::Node;

/// A JSON path, with or without its leading `$.`.
pub(crate) fn read_path(node: &Node) -> Result<String, Problem> {
    let text = node.filled_text()?;
    let path = match text.chars().next() {
        Some('$') => text.to_owned(),
        Some('[') => format!("${text}"),
        _ if text.contains(['.', '[']) => format!("$.{text}"),
        _ => return Ok(text.to_owned()),
    };
    match JsonPath::parse(&path) {
        Ok(_) => Ok(path),
        Err(error) => Err(node.problem(format!("this is not a JSON path: {}", error.message()))),
    }
}

/// Whether the path is written to find any number of values.
pub(crate) fn is_plural(role: &str) -> bool {
    role.contains(['*', '?']) || role.contains("..")
}

pub(crate) fn values<'a>(role: &str, args: &'a Value) -> Vec<&'a Value> {
    let found = match as_path(role) {
        Some(path) => path.query(args).all(),
        None => args.get(role).into_iter().collect(),
    };
    found.into_iter().filter(|value| !value.is_null()).collect()
}

/// The first value, with a JSON pointer to it.
pub(crate) fn locate<'a>(role: &str, args: &'a Value) -> Option<(String, &'a Value)> {
    match as_path(role) {
        Some(path) => path.query_located(args).first().map(|it| (it.location().to_json_pointer(), it.node())),
        None => Some((format!("/{}", role.replace('~', "~0").replace('/', "~1")), args.get(role)?)),
    }
}

fn as_path(role: &str) -> Option<JsonPath> {
    role.starts_with('$').then(|| JsonPath::parse(role).ok()).flatten()
}
