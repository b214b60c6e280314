//! Finds the task in the command's arguments, or in what the model was first told.

use std::path::Path;

use super::request::Request;
use super::seen::Seen;
use super::settings::{Origin, Start};

const TASK: &str = "{task}";
const MOST_CHARS: usize = 4000;
/// The next word is a program.
const BEFORE_CODE: [&str; 5] = ["-c", "-e", "-lc", "-p", "--eval"];
const READS_STDIN: [&str; 4] = ["input(", "stdin", "Prompt.ask(", "readFileSync(0"];
/// What ends a chat. Many crash where their input just ends.
const LEAVING: [&str; 6] = ["exit", "quit", "/exit", "/quit", "bye", "q"];

pub(super) enum Task {
    /// A trial gives it to the agent in the place that is named.
    Given {
        text: String,
        place: String,
    },
    /// The agent asked for it on stdin.
    Typed(String),
    /// The agent has it from elsewhere.
    Fixed(String),
    Unknown,
}

pub(super) fn find(seen: &Seen, start: &mut Start) -> Task {
    let said = seen.requests().find_map(|(_, request)| match request {
        Request::Model { said, .. } => said.as_deref().map(str::trim),
        _ => None,
    });
    let given = |text: &str, place: &str| Task::Given { text: text.to_owned(), place: place.to_owned() };
    let words = &mut start.command;
    if let Some(at) = (1..words.len()).find(|&at| said == Some(&words[at..].join(" "))) {
        words.splice(at.., [TASK.to_owned()]);
        return given(said.unwrap_or_default(), "an argument");
    }
    let sentences = (1..words.len()).filter_map(|at| {
        let flag = words[at].split_once('=').filter(|(flag, _)| flag.starts_with('-') && !flag.contains(' '));
        let text = flag.map_or(&*words[at], |(_, value)| value);
        let is_code = BEFORE_CODE.contains(&&*words[at - 1]) && at <= 2 && !words[0].contains('.');
        let is_sentence =
            text.trim().contains(' ') && !Path::new(text).exists() && !text.starts_with(['{', '[']);
        (is_sentence && !is_code && said.is_none_or(|said| said.contains(text.trim())))
            .then(|| (at, text.to_owned()))
    });
    if let Some((at, text)) = sentences.max_by_key(|(_, text)| text.len()) {
        words[at] = words[at].replacen(&text, TASK, 1);
        return given(&text, "an argument");
    }
    let Some(said) = said.filter(|said| said.len() <= MOST_CHARS) else { return Task::Unknown };
    let replace = |text: &str, _: Origin| (text.trim() == said).then(|| TASK.to_owned());
    match start.redirect(seen, replace) {
        Some(place) => given(said, &place),
        None if !seen.sources_have(said) && READS_STDIN.iter().any(|it| seen.sources_have(it)) => {
            let is_known =
                |word: &&str| ['"', '\''].iter().any(|it| seen.sources_have(&format!("{it}{word}{it}")));
            let leave =
                LEAVING.into_iter().find(is_known).map(|word| format!("; echo {word}")).unwrap_or_default();
            let script = format!(r#"(printenv BADDAY_TASK{leave}) | "$@""#);
            start.command.splice(..0, ["sh", "-c", &script, "sh"].map(str::to_owned));
            Task::Typed(said.to_owned())
        }
        None => Task::Fixed(said.to_owned()),
    }
}
