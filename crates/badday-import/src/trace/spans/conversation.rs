//! Finds the conversation with the user among a trace's spans. Each call to the model repeats the history so far,
//! and some calls are those of a sub-agent, a guard or a title.

use serde_json::Value;

use super::{Span, Tree};
use crate::trace::json::{any_of, items, parsed};
use crate::trace::{Event, Run, messages};

/// Where an agent's own input and output have the text, if they are objects.
const TASK_KEYS: [&str; 8] =
    ["input", "task", "query", "question", "prompt", "user_input", "user_msg", "message"];
const ANSWER_KEYS: [&str; 6] = ["output", "final_output", "answer", "response", "result", "raw"];

/// The messages that one span shows.
pub(super) struct Thread {
    pub(super) run: Run,
    /// Whether it ran inside a tool.
    pub(super) is_sub_agents: bool,
}

/// In the order of their starts.
pub(super) fn threads(tree: &Tree) -> Vec<Thread> {
    let mut all: Vec<(Vec<Value>, bool)> = Vec::new();
    // For the main agent, and for sub-agents.
    let mut last_of_model: [Option<usize>; 2] = [None; 2];
    for span in tree.spans.iter().filter(|span| span.tool().is_none()) {
        let (input, output) = span.messages();
        if input.is_empty() && output.is_empty() {
            continue;
        }
        let is_sub_agents = tree.ancestors(span).any(|it| it.tool().is_some());
        let last = &mut last_of_model[usize::from(is_sub_agents)];
        match last.filter(|_| span.is_model() && messages::is_continuation(&input)) {
            Some(earlier) => all[earlier].0.extend(input.into_iter().chain(output)),
            None => {
                *last = span.is_model().then_some(all.len()).or(*last);
                all.push((messages::joined(input, output), is_sub_agents));
            }
        }
    }
    all.into_iter().map(|(all, is_sub_agents)| Thread { run: messages::run(&all), is_sub_agents }).collect()
}

pub(super) fn main(tree: &Tree, threads: &[Thread]) -> Vec<Event> {
    let own = || threads.iter().filter(|thread| !thread.is_sub_agents).map(|thread| &thread.run);
    let fullest = own().max_by_key(|run| (!run.prompts().is_empty(), run.calls().count(), run.events.len()));
    let mut run = fullest.cloned().unwrap_or_default();
    // After a handoff, another agent has the last word.
    let mut same_task = own().filter(|other| other.prompts() == run.prompts());
    let answer = same_task.next_back().and_then(answer_of).or(answer_of(&run)).map(str::to_owned);
    let is_entry = |span: &&&Span| {
        !span.is_model()
            && span.tool().is_none()
            && !tree.ancestors(span).any(|it| it.tool().is_some() || it.input().is_some())
    };
    let entries: Vec<&&Span> = tree.spans.iter().filter(is_entry).collect();
    let answer = answer.or_else(|| entries.iter().find_map(|span| text_in(span.output()?, &ANSWER_KEYS)));
    if let Some(task) = entries.iter().find_map(|span| text_in(span.input()?, &TASK_KEYS)) {
        put_task(&mut run.events, task);
    }
    if let Some(answer) = answer {
        run.events.pop_if(|last| matches!(last, Event::Answer(_)));
        run.events.push(Event::Answer(answer));
    }
    run.events
}

fn answer_of(run: &Run) -> Option<&str> {
    if let Some(Event::Answer(text)) = run.events.last() { Some(text) } else { None }
}

fn text_in(value: &Value, keys: &[&str]) -> Option<String> {
    let value = parsed(value);
    // A decorator records a function's arguments.
    let given = [&value, any_of(&value, keys), any_of(&value["kwargs"], keys)];
    let text = given.into_iter().find_map(Value::as_str);
    let text =
        text.or(items(&value["args"]).iter().filter_map(Value::as_str).max_by_key(|text| text.len()))?;
    (!text.trim().is_empty()).then(|| text.to_owned())
}

/// `task` is what the agent was started with. A framework may have put it into a longer prompt. One word is more
/// likely an id than the task.
fn put_task(events: &mut Vec<Event>, task: String) {
    let mut prompts =
        events.iter_mut().filter_map(|it| if let Event::User(text) = it { Some(text) } else { None });
    if let Some(prompt) = prompts.rfind(|prompt| prompt.contains(&task) && task.trim().contains(' ')) {
        *prompt = task;
    } else if !events.iter().any(|event| matches!(event, Event::User(_))) {
        events.insert(0, Event::User(task));
    }
}
