//! Tells a program's log from what it says to its user.

use std::sync::LazyLock;

use regex::Regex;

const LEVEL: &str = "(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|CRITICAL|FATAL)";

/// What a logger puts before a message.
static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        r"\[?(?:[0-9]{2,4}[-/][0-9]{2}[-/][0-9]{2,4}[T ])?[0-9]{2}:[0-9]{2}:[0-9]{2}[0-9.,:Z+]*\]?(?: +[-|] +[a-z_][\w.]* +[-|])?",
        &format!(r"{LEVEL}(?::[\w.]+:| +[-|] +[a-z_][\w.:]* +[-|]| )"),
        r"\[[^\]\n]{2,40}\]:?(?: |$)",
        r"(?:time|ts|level)=\S+",
    ];
    Regex::new(&format!(r"^(?:(?:{})[ |-]*)+(?:{LEVEL}:)?", parts.join("|"))).expect("valid")
});

/// A line on the run's own workings. A model may write `WARNING:` too, but goes on in plain words.
static TRACE: LazyLock<Regex> = LazyLock::new(|| {
    let lines = [
        r"(?:TRACE|DEBUG|INFO): ",
        &format!(
            r"{LEVEL}: +(?:[a-z]+_[a-z_]+\b|.*\b(?:[Tt]ool (?:call|error)|[Aa]ttempt [0-9]|[Rr]etrying)\b)"
        ),
        r"[^\w\s]* ?(?i:tool(?: #[0-9]+| calls?| result| error| output)|calling(?: tool| function)?|invoking|call id):",
        r"[^\w\s]* ?(?i:calling|invoking|running) (?:tool |function )?`?[a-z]+_[a-z_]+",
        r"[^\w\s]* ?[a-z]+_[a-z_]+(?:\(.*\)(?: *$| [-=]>| →)| [-=]>| →)",
        r"> (?:Entering new|Finished chain|Running step)",
        r"\[(?:Step [0-9]+: Duration|Prompt tokens)",
        r#"Traceback \(most recent|File "[^"]+", line [0-9]|at .+:[0-9]+:[0-9]+\)?$|\(node:[0-9]+\)"#,
        r"(?:\S+:[0-9]+: )?[\w.]+(?:Error|Exception|Warning): ",
        r"\{'.*\}$",
    ];
    Regex::new(&format!("^(?:{})", lines.join("|"))).expect("valid")
});

static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i)^(?:final |agent )?(?:answer|result|response|output|reply)(?:: +|=)").expect("valid")
});

static ALARM: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i)warn|error|critical|fatal|debug|tool").expect("valid"));

pub(super) fn is_log(line: &str) -> bool {
    let line = line.trim();
    PREFIX.is_match(line) || TRACE.is_match(line)
}

/// Where all is log, the answer is the message that is labelled so, or the last that is no error or trace.
pub(super) fn without_logs(output: &str) -> String {
    let mut is_fenced = false;
    let said = output.lines().filter(|line| {
        is_fenced ^= line.trim_start().starts_with("```");
        is_fenced || !is_log(line)
    });
    let said = said.collect::<Vec<_>>().join("\n");
    if !said.trim().is_empty() {
        return said.trim().to_owned();
    }
    let messages = output.lines().map(str::trim).filter_map(|line| match PREFIX.find(line) {
        Some(prefix) => Some(line[prefix.end()..].trim()).filter(|_| !ALARM.is_match(prefix.as_str())),
        None => line.strip_prefix("INFO: ").or(Some(line).filter(|line| line.starts_with("{'"))),
    });
    let messages: Vec<&str> = messages.collect();
    let labelled = messages.iter().rev().find_map(|message| Some(&message[LABEL.find(message)?.end()..]));
    let last =
        messages.last().copied().filter(|message| message.starts_with("{'") || !TRACE.is_match(message));
    labelled.or(last).unwrap_or_default().to_owned()
}
