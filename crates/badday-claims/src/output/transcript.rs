//! Finds the model's last message where a framework prints the whole run, under headings, in boxes or after labels.

use std::sync::LazyLock;

use regex::Regex;

const BOX_SIDES: [char; 3] = ['│', '┃', '║'];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("valid")
}

/// A title between rules, as in `=== Ai Message ===`, or the top or bottom of a box.
static HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(?:[=-]{3,} ([^\n|]+?) [=-]{3,}|[╭┌┏╔╰└┗╚][─━═]([^\n]*)[╮┐┓╗╯┘┛╝]) *$"));

static MODELS_TITLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:answer|response|ai message|assistant)\b|TextMessage \((?:[^u]|u[^s])")
});

static FINAL_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?im)^(?:out - |[-*#> ]*)final (?:answer|output|response)(?: \(\w+\))?\**:\**|<(?:final_)?answer>",
    )
});

/// What shows that labels such as `Answer:` part a trace, and are not the answer's own words.
static STEP_LABEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?im)^(?:thought|action input|observation|user|human)(?: [0-9]+)?:"));

static SPEAKER_LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?im)^(?:answer|assistant|ai|agent):"));

static OTHER_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?im)^(?:thought|action(?: input)?|observation|user|human|tool|system)(?: [0-9]+)?:.*")
});

static AFTERWORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^- [0-9]+ new item\(s\)|^> Finished chain|</(?:final_)?answer>"));

pub(super) fn last_message(output: &str) -> String {
    let section = unboxed(models_section(output).unwrap_or(output));
    let is_trace = STEP_LABEL.is_match(&section);
    let speaker = || SPEAKER_LABEL.find_iter(&section).last().filter(|_| is_trace);
    let label = FINAL_LABEL.find_iter(&section).last().or_else(speaker);
    let message = &section[label.map_or(0, |label| label.end())..];
    let message = &message
        [..AFTERWORD.find(message).filter(|_| label.is_some()).map_or(message.len(), |end| end.start())];
    if is_trace { OTHER_LABEL.replace_all(message, "").into_owned() } else { message.to_owned() }
}

fn models_section(output: &str) -> Option<&str> {
    let titled =
        HEADING.captures_iter(output).filter_map(|found| Some((found.get(1).or(found.get(2))?, found)));
    let (_, last) = titled.filter(|(title, _)| MODELS_TITLE.is_match(title.as_str())).last()?;
    let rest = &output[last.get_match().end()..];
    Some(&rest[..HEADING.find(rest).map_or(rest.len(), |next| next.start())])
}

/// Takes the sides off a box, and joins the lines that it wrapped. A table keeps its columns.
fn unboxed(text: &str) -> String {
    let (mut plain, mut is_wrapped) = (String::new(), false);
    for line in text.lines() {
        let inside = line.trim().strip_prefix(BOX_SIDES).and_then(|rest| rest.strip_suffix(BOX_SIDES));
        plain.push(if is_wrapped && inside.is_some() { ' ' } else { '\n' });
        match inside {
            Some(row) if row.contains(BOX_SIDES) => plain.push_str(&line.replace(BOX_SIDES, "|")),
            Some(inside) => plain.push_str(inside.trim()),
            None if line.contains(['┼', '╇', '╋', '╪']) => plain.push_str("|---|"),
            None if line.contains(['┬', '┳', '┴', '┻']) => {}
            None => plain.push_str(line),
        }
        is_wrapped = inside.is_some_and(|inside| {
            let words = inside.trim_end();
            !inside.contains(BOX_SIDES) && words.len() > 40 && inside.len() - words.len() < 16
        });
    }
    plain
}
