//! Codex's session files. They hold the items of the Responses API, and events that say how each call ended.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use badday_core::Problem;
use regex::Regex;
use serde_json::{Value, json};

use crate::trace::json::{any_of, dotted, items, parsed, string};
use crate::trace::{Call, Event, Run, documents, messages, payload};

/// These act on the session and on nothing outside it.
const INTERNAL: [&str; 5] = ["update_plan", "tool_search", "wait_agent", "send_input", "close_agent"];

pub(in crate::trace) fn is_one(rows: &[Value]) -> bool {
    let is_wrapped = |row: &Value| row["type"] == "session_meta" || row["type"] == "response_item";
    rows.iter().any(|row| (is_wrapped(row) && row["payload"].is_object()) || row["record_type"] == "state")
}

/// One for each session. The files of sub-agents, which lie near `path`, are read too and added to `text`.
pub(in crate::trace) fn runs(rows: &[Value], path: &Path, text: &mut String) -> Result<Vec<Run>, Problem> {
    // A session that was forked starts with its own header and then its parent's.
    let sessions = rows.chunk_by(|row, next| next["type"] != "session_meta" || row["type"] == "session_meta");
    let mut read = HashSet::new();
    sessions.map(|rows| with_sub_agents(run(rows), path, &mut read, text)).collect()
}

/// A sub-agent's calls take the place of the one that started it.
fn with_sub_agents(
    run: Run,
    path: &Path,
    read: &mut HashSet<String>,
    text: &mut String,
) -> Result<Run, Problem> {
    let is_inherited = |call: &Call| {
        run.calls().any(|it| (&it.id, &it.tool, &it.args) == (&call.id, &call.tool, &call.args))
    };
    let mut events = Vec::new();
    for event in &run.events {
        let id = match event {
            Event::Call(call) if call.tool == "spawn_agent" => call.result["agent_id"].as_str(),
            _ => None,
        };
        let Some(file) = id.filter(|id| read.insert(id.to_string())).and_then(|id| file_of(id, path)) else {
            events.push(event.clone());
            continue;
        };
        let (rows, its_text) = documents::read(&file)?;
        *text += &its_text;
        let its = with_sub_agents(self::run(&rows), path, read, text)?;
        events.extend(
            its.events.into_iter().filter(|it| matches!(it, Event::Call(call) if !is_inherited(call))),
        );
    }
    Ok(Run { events, ..run })
}

/// Each file is in the folder of the day on which it began, as in `2026/01/31`, and a session may outlast its day.
fn file_of(session: &str, beside: &Path) -> Option<PathBuf> {
    let inside = |folder: &PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|it| it.path());
    let is_number = |path: &Path| path.file_name().and_then(|it| it.to_str()?.parse::<u16>().ok()).is_some();
    let mut folders = vec![beside.canonicalize().ok()?.parent()?.to_owned()];
    if folders[0].ancestors().take(3).all(is_number) {
        folders = vec![folders[0].ancestors().nth(3)?.to_owned()];
        for _ in ["year", "month", "day"] {
            folders = folders.iter().flat_map(inside).filter(|it| is_number(it)).collect();
        }
    }
    let end = format!("-{session}.jsonl");
    folders.iter().flat_map(inside).find(|file| file.to_string_lossy().ends_with(&end) && file.is_file())
}

fn run(rows: &[Value]) -> Run {
    let typed: HashSet<String> = rows.iter().filter_map(|row| typed_text(&row["payload"])).collect();
    let (mut all, mut asked, mut scripts) = (Vec::new(), HashSet::new(), HashSet::new());
    let mut running = None;
    for row in rows {
        // The oldest files have bare items.
        let item = row.get("payload").unwrap_or(row);
        let id = &item["call_id"];
        match item["type"].as_str().unwrap_or_default() {
            "message" if item["role"] == "user" => {
                let texts = items(&item["content"]).iter().map(|block| string(&block["text"]));
                let own: Vec<String> =
                    texts.filter(|text| typed.contains(text) || !is_context(text)).collect();
                all.push(messages::user(own.join("\n").trim()));
            }
            "message" => all.push(item.clone()),
            "function_call" | "custom_tool_call" | "local_shell_call" => {
                asked.insert(string(id));
                running = Some(string(id)).filter(|_| item["type"] == "custom_tool_call");
                let args = any_of(item, &["arguments", "input", "action"]);
                all.push(
                    json!({"type": "function_call", "call_id": id, "name": name_of(item), "arguments": args}),
                );
            }
            "function_call_output" | "custom_tool_call_output" => all.push(output(id, &item["output"])),
            _ => {
                let Some((call, result)) = mcp_call(item) else { continue };
                // The model did not ask for this one: a script that it wrote made the call, and stands for no other.
                if asked.insert(string(&call["call_id"])) {
                    scripts.extend(running.clone());
                    all.push(call);
                }
                all.push(result);
            }
        }
    }
    let mut run = messages::run(&all);
    run.events.retain(|event| match event {
        Event::Call(call) => {
            !INTERNAL.contains(&&*call.tool) && call.id.as_ref().is_none_or(|id| !scripts.contains(id))
        }
        _ => true,
    });
    Run { id: dotted(&rows[0], &["payload.id", "id"]).as_str().map(str::to_owned), ..run }
}

fn typed_text(event: &Value) -> Option<String> {
    match event["type"] == "user_message" {
        true => Some(string(&event["message"])),
        false => (event["item"]["type"] == "UserMessage").then(|| payload::text(&event["item"]["content"])),
    }
}

/// Codex gives the model AGENTS.md and blocks such as `<environment_context>` as messages of the user.
fn is_context(text: &str) -> bool {
    let text = text.trim();
    text.starts_with("# AGENTS.md instructions") || (text.starts_with('<') && text.ends_with('>'))
}

fn name_of(call: &Value) -> String {
    let name = call["name"].as_str().unwrap_or("shell");
    match call["namespace"].as_str().filter(|space| space.starts_with("mcp__")) {
        Some(server) => format!("{}__{}", server.trim_end_matches('_'), name.trim_start_matches('_')),
        None => name.to_owned(),
    }
}

/// The call and its result, from the event that ends it. Only the event says whether it failed.
fn mcp_call(event: &Value) -> Option<(Value, Value)> {
    let (id, call, end) = match &event["item"] {
        item if item["type"] == "McpToolCall" => (&item["id"], item, item),
        _ if event["type"] == "mcp_tool_call_end" => (&event["call_id"], &event["invocation"], event),
        _ => return None,
    };
    let name = format!("mcp__{}__{}", string(&call["server"]), string(&call["tool"]));
    let args = if call["arguments"].is_null() { &json!({}) } else { &call["arguments"] };
    let error = dotted(end, &["error.message", "result.Err"]);
    let result = if error.is_null() { dotted(end, &["result.Ok", "result"]) } else { error };
    let is_error = !error.is_null() || end["status"] == "failed";
    Some((
        json!({"type": "function_call", "call_id": id, "name": name, "arguments": args}),
        json!({"type": "function_call_output", "call_id": id, "output": result, "is_error": is_error}),
    ))
}

/// Without the lines that Codex puts before it, or the object that older versions put around it.
fn output(id: &Value, whole: &Value) -> Value {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| {
        let code = r"(?:Exit code:|Process exited with code) (-?\d+)";
        let other = r"(?:Chunk ID|Wall time|Process running|Original token count|Total output lines).*";
        Regex::new(&format!(r"^(?:(?:{code}|{other})\n)+Output:\n?")).expect("valid")
    });
    let (text, older) = (payload::text(whole), parsed(whole));
    let (result, is_error) = match (HEAD.captures(&text), older["metadata"]["exit_code"].as_i64()) {
        (Some(head), _) => {
            (text[head[0].len()..].into(), head.get(1).is_some_and(|code| code.as_str() != "0"))
        }
        (_, Some(code)) => (older["output"].clone(), code != 0),
        _ => (whole.clone(), false),
    };
    json!({"type": "function_call_output", "call_id": id, "output": result, "is_error": is_error})
}
