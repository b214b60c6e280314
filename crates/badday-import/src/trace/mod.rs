//! Reads what an agent did in production, from the files that frameworks and collectors write.

mod messages;
mod otlp;
mod payload;
mod spans;
mod trials;

use std::path::Path;

use badday_core::{Place, Placement, Problem, Via, read_text_up_to};
use serde_json::Value;

pub use trials::Origin;

const MAX_BYTES: usize = 64 << 20;
const FORMATS: &str =
    "it reads OTLP JSON (`resourceSpans`), a list of OpenAI or Anthropic messages, and trials.jsonl";

pub struct Trace {
    pub runs: Vec<Run>,
    /// The whole file.
    pub text: String,
}

#[derive(Default, Clone)]
pub struct Run {
    /// A trace's id, or a case and the number of its trial.
    pub id: Option<String>,
    pub events: Vec<Event>,
    /// Empty where the trace does not list them.
    pub tools: Vec<Definition>,
    /// What makes its instrumentation record content, if that is known.
    pub content_switch: Option<&'static str>,
    /// For one of badday's own trials.
    pub origin: Option<Origin>,
}

#[derive(Clone)]
pub enum Event {
    User(String),
    Call(Box<Call>),
    Answer(String),
    /// The agent broke, with the cause.
    Crash(String),
}

#[derive(Default, Clone)]
pub struct Call {
    pub tool: String,
    /// Missing where the trace has no content.
    pub args: Option<Value>,
    pub result: Value,
    pub error: Option<String>,
    /// How the error arrived, where that is known not to be as a tool's result.
    pub via: Option<Via>,
    /// Those that are known to have fired on it.
    pub faults: Vec<Placement>,
    /// How many messages of the user came before it.
    pub turn: usize,
}

#[derive(Clone)]
pub struct Definition {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

impl Run {
    pub fn calls(&self) -> impl Iterator<Item = &Call> + Clone {
        self.events
            .iter()
            .filter_map(|event| if let Event::Call(call) = event { Some(&**call) } else { None })
    }

    pub fn number_turns(&mut self) {
        let mut turn = 0;
        for event in &mut self.events {
            match event {
                Event::User(_) => turn += 1,
                Event::Call(call) => call.turn = turn,
                Event::Answer(_) | Event::Crash(_) => {}
            }
        }
    }

    pub fn prompts(&self) -> Vec<&str> {
        self.events
            .iter()
            .filter_map(|event| if let Event::User(text) = event { Some(&**text) } else { None })
            .collect()
    }
}

/// The file holds one JSON document, or one on each line.
pub fn read(path: &Path) -> Result<Trace, Problem> {
    let (text, file) = (read_text_up_to(path, MAX_BYTES)?, Place::whole_file(&path.display().to_string()));
    let documents: Vec<Value> = serde_json::Deserializer::from_str(&text)
        .into_iter()
        .collect::<Result<_, _>>()
        .map_err(|error| match error.to_string() {
            cause if cause.starts_with("recursion limit") => {
                file.problem("a trace may be nested up to 127 deep")
            }
            cause => file.problem(format!("this is not JSON: {cause}")).help(FORMATS),
        })?;
    let documents = match &documents[..] {
        [] => return Err(file.problem("the file is empty").help(FORMATS)),
        [Value::Array(items)] => items,
        _ => &documents,
    };
    let runs = match documents.first() {
        Some(first) if otlp::is_one(first) => spans::runs(otlp::spans(documents)),
        Some(first) if first.get("journal").is_some() => trials::runs(documents, path, &file)?,
        _ if documents.iter().any(messages::is_one) => vec![messages::run(documents)],
        _ => match documents.iter().map(messages::run_in).collect::<Option<Vec<_>>>() {
            Some(runs) => runs,
            None => return Err(file.problem("this JSON is in no format that `promote` reads").help(FORMATS)),
        },
    };
    Ok(Trace { runs, text })
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The first of these keys that has a value.
fn any_of<'a>(value: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().map(|key| &value[key]).find(|found| !found.is_null()).unwrap_or(&Value::Null)
}
