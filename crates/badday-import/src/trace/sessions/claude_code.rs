//! Claude Code's session files, and what `claude -p --output-format stream-json` prints.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use badday_core::Problem;
use regex::Regex;
use serde_json::{Value, json};

use crate::trace::json::{any_of, dotted, items, string};
use crate::trace::{Definition, Event, Run, documents, messages, payload, tools};

/// These act on the session and on nothing outside it.
const INTERNAL: [&str; 9] = [
    "ToolSearch",
    "TodoWrite",
    "TaskCreate",
    "TaskUpdate",
    "TaskList",
    "TaskGet",
    "Skill",
    "EnterPlanMode",
    "ExitPlanMode",
];
const SUB_AGENTS: [&str; 2] = ["Agent", "Task"];

pub(in crate::trace) fn is_one(rows: &[Value]) -> bool {
    let has_id = |row: &Value| !any_of(row, &["uuid", "sessionId", "session_id"]).is_null();
    rows.iter().any(|row| is_message(row) && (has_id(row) || row["message"]["role"] == row["type"]))
}

/// One for each session. The files of sub-agents, which lie beside `path`, are read too and added to `text`.
pub(in crate::trace) fn runs(rows: &[Value], path: &Path, text: &mut String) -> Result<Vec<Run>, Problem> {
    let mut all = Vec::new();
    add_with_sub_agents(rows, path, &mut all, &mut HashSet::new(), text)?;
    // A sub-agent's own file is a session too.
    let has_main = all.iter().any(|row| is_message(row) && !is_sub_agents(row));
    let (mut sessions, mut seen): (Vec<(String, Vec<&Value>)>, _) = (Vec::new(), HashSet::new());
    for row in all.iter().filter(|row| row["uuid"].as_str().is_none_or(|uuid| seen.insert(uuid))) {
        let id = string(any_of(row, &["sessionId", "session_id"]));
        // A resumed session goes on under a new id.
        let is_start =
            !id.is_empty() && row["parentUuid"].is_null() && !is_sub_agents(row) && is_message(row);
        match sessions.last_mut() {
            Some((last, rows)) if *last == id || !is_start || !rows.iter().any(|row| is_message(row)) => {
                rows.push(row);
                if last.is_empty() || is_start {
                    *last = id;
                }
            }
            _ => sessions.push((id, vec![row])),
        }
    }
    Ok(sessions
        .into_iter()
        .map(|(id, rows)| Run { id: Some(id).filter(|id| !id.is_empty()), ..run(&rows, has_main) })
        .collect())
}

fn is_message(row: &Value) -> bool {
    (row["type"] == "user" || row["type"] == "assistant") && row["message"].get("content").is_some()
}

fn is_sub_agents(row: &Value) -> bool {
    row["isSidechain"] == true || row["parent_tool_use_id"].is_string()
}

/// A sub-agent's rows go before the result that names it.
fn add_with_sub_agents(
    rows: &[Value],
    session: &Path,
    all: &mut Vec<Value>,
    read: &mut HashSet<String>,
    text: &mut String,
) -> Result<(), Problem> {
    for row in rows {
        let id = string(&row["toolUseResult"]["agentId"]);
        if !id.is_empty()
            && id.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
            && read.insert(id.clone())
        {
            let name = format!("agent-{id}.jsonl");
            let places =
                [session.with_extension("").join("subagents").join(&name), session.with_file_name(&name)];
            if let Some(file) = places.iter().find(|file| file.is_file()) {
                let (its_rows, its_text) = documents::read(file)?;
                *text += &its_text;
                add_with_sub_agents(&its_rows, session, all, read, text)?;
            }
        }
        all.push(row.clone());
    }
    Ok(())
}

fn run(rows: &[&Value], has_main: bool) -> Run {
    let (mut all, mut command) = (Vec::new(), None);
    for row in rows {
        let (content, is_aside) = (&row["message"]["content"], has_main && is_sub_agents(row));
        let queued = &row["attachment"];
        if queued["type"] == "queued_command" && queued["commandMode"] == "prompt" && !is_aside {
            all.push(messages::user(&typed(&payload::text(&queued["prompt"]))));
        }
        // Claude Code writes the last of these itself, as for an error of the API.
        if !is_message(row) || row["isMeta"] == true || row["message"]["model"] == "<synthetic>" {
            continue;
        }
        let text = if is_aside { String::new() } else { payload::text(content) };
        if row["type"] == "assistant" {
            // A slash command is the task only if the model answers it.
            all.extend(command.take());
            all.push(json!({"role": "assistant", "content": text}));
        } else if !text.is_empty() && (row["isCompactSummary"] != true || all.is_empty()) {
            command = slash_command(&text).map(|command| messages::user(&command));
            all.push(messages::user(&typed(&text)));
        }
        let parts = items(content).iter().filter(|part| part["type"] != "text");
        all.extend(parts.map(without_reminders));
    }
    let mut run = messages::run(&all);
    let has_sub_agents = has_main && rows.iter().any(|row| is_sub_agents(row));
    let is_internal = |tool: &str| INTERNAL.contains(&tool) || (has_sub_agents && SUB_AGENTS.contains(&tool));
    run.events.retain(|event| !matches!(event, Event::Call(call) if is_internal(&call.tool)));
    run.tools = used_tools(rows, &run);
    run
}

/// What is left of a user's message without all that Claude Code puts there.
fn typed(text: &str) -> String {
    static ADDED: LazyLock<Regex> = LazyLock::new(|| {
        let tag = r"(?:(?:local-command|command|bash)-\w+|ide_\w+|task-notification|user-prompt-submit-hook)";
        Regex::new(&format!(r"(?s)<{tag}>.*?</{tag}>|\[Request interrupted by user[^\]]*\]")).expect("valid")
    });
    ADDED.replace_all(text, "").trim().to_owned()
}

fn slash_command(text: &str) -> Option<String> {
    let inside =
        |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0);
    Some(
        format!("{} {}", inside("command-name")?, inside("command-args").unwrap_or_default())
            .trim()
            .to_owned(),
    )
}

fn without_reminders(part: &Value) -> Value {
    let mut part = part.clone();
    if let Some(content) = part.get_mut("content").filter(|content| !payload::text(content).is_empty()) {
        *content = payload::without_reminders(&payload::text(content)).into();
    }
    part
}

/// Those that were called, and the others of their MCP servers. A session offers dozens more.
fn used_tools(rows: &[&Value], run: &Run) -> Vec<Definition> {
    let source = |name: &str| tools::mcp_parts(name).map_or(name, |(server, _)| server).to_owned();
    let used: HashSet<String> = run.calls().map(|call| source(&call.tool)).collect();
    let listed = rows.iter().flat_map(|row| tools::definitions(dotted(row, &["shape.tools"])));
    let mut seen = HashSet::new();
    listed.filter(|tool| used.contains(&source(&tool.name)) && seen.insert(tool.name.clone())).collect()
}
