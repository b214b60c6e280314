//! What is recorded of a tool call.

use badday_files::Fields;
use badday_files::terminal::brief;
use serde_json::{Value, json};

use super::ToolError;
use crate::clock;
use crate::config::Config;
use crate::config::tool::Rows;
use crate::exact::object_text;
use crate::store::reads::Read;

/// Of arguments that were refused, which may be of any size.
const MAX_REFUSED_CHARS: usize = 1000;

/// Before the call runs.
pub fn begin(tool: &str, arguments: &Fields) -> Read {
    // A rationale is no part of what is read, and would outlive its proposal here.
    let kept = arguments.iter().filter(|(name, _)| *name != "rationale");
    Read {
        at: clock::now(),
        tool: tool.to_owned(),
        arguments: object_text(kept.map(|(name, value)| (name.as_str(), value.to_string()))),
        outcome: "ok".to_owned(),
        rows: 0,
    }
}

pub fn end(config: &Config, mut read: Read, outcome: &Result<Value, ToolError>) -> Read {
    let is_list =
        config.tools.iter().any(|tool| tool.name == read.tool && matches!(tool.rows, Rows::Page { .. }))
            || config.remote_tools.iter().any(|tool| tool.name == read.tool && tool.read.max_rows.is_some());
    match outcome {
        Ok(result) => read.rows = result["items"].as_array().filter(|_| is_list).map_or(1, Vec::len) as i64,
        Err(ToolError(notice)) => read.outcome.clone_from(&notice.code),
    }
    if read.outcome == "invalid_arguments" && read.arguments.len() > MAX_REFUSED_CHARS {
        read.arguments = json!({"start": brief(&read.arguments, MAX_REFUSED_CHARS)}).to_string();
    }
    read
}
