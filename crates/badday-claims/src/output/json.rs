//! Turns the JSON in an agent's output into words, or leaves it out where it is a log.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex::Regex;
use serde_json::{Deserializer, Map, Value};

/// The names of fields that hold the answer's text.
const ANSWERS: &str =
    "final answer|final output|final response|answer|result|response|output|reply|content|text";
/// Each try at a value may read to the end of the output.
const MOST_FAILED_TRIES: usize = 64;

/// Fields that tell of the run, and are not meant for the user.
static BOOKKEEPING: LazyLock<Regex> = LazyLock::new(|| {
    let names = "logs?|(?:intermediate )?steps|traces?|trajectory|history|transcript|events|attempts|(?:tool )?calls|\
                 tools?(?: .*)?|debug|std(?:out|err)|thoughts?|thinking|reasoning|plan|input|task|prompt|query|question|\
                 usage|stats|meta(?:data)?|model|role|type|subtype|uuid|timestamp|num turns|(?:finish|stop) reason|\
                 (?:session|run|trace|request|thread) id|.* (?:ms|tokens)|.*cost.*";
    Regex::new(&format!("^(?:{names})$")).expect("valid")
});

/// The text inside an object as Python or Node prints it, such as `AgentRunResult(output='Done.')`.
static PRINTED_OBJECT: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let names = ANSWERS.replace(' ', "_?");
    let text = format!(r#"(?i)[\s({{,_'](?:{names})'?(?:=|: )(?:'((?:[^'\\]|\\.)+)'|"((?:[^"\\]|\\.)+)")"#);
    [r"(?m)^(?:\w+\(\w+=|(?:\w+ )?\{\s+\w+: |\{'|content=)", &text].map(|it| Regex::new(it).expect("valid"))
});

enum Part<'a> {
    Text(&'a str),
    Json { value: Value, is_fenced: bool },
}

pub(super) fn in_words(output: &str) -> String {
    let parts = split(output);
    let values = parts.iter().filter_map(|part| match part {
        Part::Json { value, is_fenced: false } => Some(value),
        _ => None,
    });
    if let Some(message) = last_message(values) {
        return inner_text(&message);
    }
    let is_prose = |part: &Part| matches!(part, Part::Text(line) if !super::logs::is_log(line) && !line.trim().is_empty());
    let is_result = |part: &Part| matches!(part, Part::Json { value, .. } if !is_event(value));
    let last = parts.iter().rposition(|part| is_prose(part) || is_result(part));
    let mut lines = Vec::new();
    for (at, part) in parts.iter().enumerate() {
        match part {
            Part::Text(line) => lines.push((*line).to_owned()),
            // One that more text follows is a tool's reply.
            Part::Json { value, is_fenced } if *is_fenced || Some(at) == last => {
                flatten("", value, &mut lines)
            }
            Part::Json { .. } => {}
        }
    }
    let text = lines.join("\n");
    printed_object_text(&text).unwrap_or(text)
}

/// Into lines of text, and values that fill their lines.
fn split(output: &str) -> Vec<Part<'_>> {
    let (mut parts, mut rest, mut is_fenced, mut failures) = (Vec::new(), output, false, 0);
    while !rest.is_empty() {
        let start = rest.trim_start_matches([' ', '\t']);
        if start.starts_with(['{', '[']) && failures < MOST_FAILED_TRIES {
            let mut stream = Deserializer::from_str(start).into_iter::<Value>();
            let (value, after) = (stream.next(), start[stream.byte_offset()..].trim_start_matches(' '));
            match value {
                Some(Ok(value)) if after.is_empty() || after.starts_with('\n') => {
                    parts.push(Part::Json { value, is_fenced });
                    rest = after.strip_prefix('\n').unwrap_or(after);
                    continue;
                }
                Some(Err(error)) => failures += usize::from(error.line() > 1),
                _ => {}
            }
        }
        let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
        is_fenced ^= start.starts_with("```");
        parts.push(Part::Text(line));
        rest = after;
    }
    parts
}

/// What the model said last, in a chat's messages or in the events of a command-line agent.
fn last_message<'a>(values: impl Iterator<Item = &'a Value>) -> Option<String> {
    let (mut last, mut is_growing) = (None::<String>, false);
    for value in values.flat_map(messages_in) {
        let (text, is_piece) = (message_text(value), value["delta"] == true);
        match (text.filter(|text| !text.trim().is_empty() || is_piece), &mut last) {
            (Some(text), Some(last)) if is_piece && is_growing => last.push_str(&text),
            (Some(text), _) => last = Some(text),
            (None, _) => {}
        }
        is_growing = is_piece;
    }
    last
}

fn messages_in(value: &Value) -> &[Value] {
    let lists = [value, &value["messages"], &value["choices"]];
    lists.into_iter().find_map(Value::as_array).map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn message_text(value: &Value) -> Option<String> {
    let message = ["message", "item", "part"].iter().map(|key| &value[key]).find(|inner| inner.is_object());
    let message = message.unwrap_or(value);
    let kind = message["role"].as_str().or(message["type"].as_str());
    let has_statistics = ["usage", "stats", "session_id"].iter().any(|key| value.get(key).is_some());
    if !kind
        .map_or(has_statistics, |kind| ["assistant", "ai", "agent_message", "text", "result"].contains(&kind))
    {
        return None;
    }
    ANSWERS.split('|').find_map(|name| match &message[name.replace(' ', "_")] {
        Value::String(text) => Some(text.clone()),
        Value::Array(parts) => Some(parts.iter().filter_map(|part| part["text"].as_str()).collect()),
        _ => None,
    })
}

fn is_event(value: &Value) -> bool {
    let is_typed = value["type"].as_str().is_some_and(|kind| kind.contains(['.', '_']));
    is_typed || ["level", "severity", "event", "tool", "jsonrpc"].iter().any(|key| value.get(key).is_some())
}

/// An answer may itself be JSON.
fn inner_text(text: &str) -> String {
    let mut lines = Vec::new();
    match serde_json::from_str::<Map<String, Value>>(text) {
        Ok(fields) if !fields.contains_key("claims") => flatten("", &fields.into(), &mut lines),
        _ => lines.push(text.to_owned()),
    }
    lines.join("\n")
}

fn flatten(name: &str, value: &Value, lines: &mut Vec<String>) {
    match value {
        Value::Null => {}
        Value::Object(fields) if fields.len() == 1 && value["claims"].is_object() => {
            lines.push(value.to_string())
        }
        Value::Object(fields) => flatten_fields(name, fields, lines),
        Value::Array(items) => {
            for item in items {
                let mut own = Vec::new();
                flatten(name, item, &mut own);
                lines.extend((!own.is_empty()).then(|| own.join("; ")));
            }
        }
        Value::String(text) if text.is_empty() => {}
        Value::String(text) if name.is_empty() => lines.push(inner_text(text)),
        Value::String(text) => lines.push(format!("{name}: {text}")),
        other => lines.push(format!("{name}: {other}")),
    }
}

/// The text comes after the flags, so that it has the last word.
fn flatten_fields(parent: &str, fields: &Map<String, Value>, lines: &mut Vec<String>) {
    let is_answer = |name: &str| ANSWERS.split('|').any(|known| known == name);
    let in_words = |key: &String| match key.contains(|c: char| c.is_ascii_digit() || c == '.') {
        true => key.clone(),
        false => key.to_snake_case().replace('_', " "),
    };
    let named = fields.iter().map(|(key, value)| (in_words(key), value));
    let (texts, flags): (Vec<_>, Vec<_>) =
        named.filter(|(name, _)| !BOOKKEEPING.is_match(name)).partition(|(name, value)| {
            is_answer(name) && value.as_str().is_some_and(|text| text.contains([' ', '.']))
        });
    for (name, value) in flags {
        // Beside an answer, this says only that the agent ran to its end.
        let is_good = *value == true || ["ok", "success", "completed"].iter().any(|word| value == word);
        if texts.is_empty() || !(is_good && ["status", "success", "ok"].contains(&&*name)) {
            let own = if is_answer(&name) && value.is_object() { "" } else { &name };
            flatten(format!("{parent:.60} {own:.60}").trim(), value, lines);
        }
    }
    texts.into_iter().for_each(|(_, text)| flatten("", text, lines));
}

fn printed_object_text(output: &str) -> Option<String> {
    let [start, text] = &*PRINTED_OBJECT;
    let object = format!(" {}", &output[start.find_iter(output).last()?.start()..]);
    let is_closed = object.trim_end().ends_with([')', '}', ']', '\'', '"']);
    let found = text.captures_iter(&object).last().filter(|_| is_closed)?;
    Some(found.get(1).or(found.get(2))?.as_str().replace("\\n", "\n").replace("\\'", "'"))
}
