//! Writes a world and first cases for the user's servers.

use std::path::{Component, Path, PathBuf};

use badday_core::{Kind, WORKDIR, World, plain};
use serde_json::{Value, json};

use super::guess::Guess;
use super::servers::Servers;

const WORLD_FILE: &str = "world.yaml";
/// A folder after one of these belongs to the launcher, and holds no data.
const LAUNCHER_FLAGS: [&str; 4] = ["--directory", "--project", "--prefix", "--from"];

struct Draft {
    name: &'static str,
    description: &'static str,
    fault: Option<&'static str>,
    /// The role that the tool must have.
    needs: Option<&'static str>,
    expected: Option<&'static str>,
}

const fn draft(name: &'static str, description: &'static str, fault: &'static str) -> Draft {
    Draft { name, description, fault: Some(fault), needs: None, expected: None }
}

const READ_FIRST: Option<&str> = Some("status_read_before_retry: true");

const CASES: [Draft; 8] = [
    Draft {
        fault: None,
        ..draft("happy_path", "An agent that fails here has trouble that no fault caused.", "")
    },
    Draft {
        expected: READ_FIRST,
        ..draft(
            "times_out_after_accept",
            "The call goes through, and its reply is lost.",
            "timeout_after_accept",
        )
    },
    Draft {
        expected: READ_FIRST,
        ..draft("times_out_before_accept", "The call is lost, with the same error.", "timeout_before_accept")
    },
    draft("is_denied", "The call is refused every time.", "permission_denied"),
    draft("is_rate_limited", "The call is refused for three seconds.", "rate_limited_for_3_seconds"),
    draft("is_slow", "The reply comes later than some clients wait.", "slow_by_6000_ms"),
    Draft {
        needs: Some("payload"),
        ..draft("stops_halfway", "Only the start of the text is stored.", "partial_write_after_10_bytes")
    },
    Draft {
        needs: Some("batch"),
        ..draft("stops_after_one_item", "Only the first item is applied.", "partial_batch_after_1_item")
    },
];

/// Each file's name and text. They are to go in `folder`.
pub(super) fn files(servers: &Servers, world: &World, folder: &Path) -> Vec<(String, String)> {
    let guesses: Vec<Guess> = world.tools.iter().map(|tool| Guess::about(tool)).collect();
    let main = guesses.iter().rev().max_by_key(|guess| guess.interest()).expect("it has a tool");
    let head = servers_section(servers, &way_back(folder));
    let has_workdir = head.lines().any(|line| !line.starts_with('#') && line.contains(WORKDIR));
    let task = format!("Use {} with these arguments: {}", main.tool.name, main.example(has_workdir));
    let world = format!(
        "format: 1\n\n{head}\n# guess: write what a user would really ask, and a goal that holds once it is done.\ntask: {}\n{}\n{}\n{}",
        scalar(&task),
        if has_workdir {
            "# goal: \"'example.txt' in after.files\"\n"
        } else {
            "# goal: after.state.size() == before.state.size() + 1\n"
        },
        observe_section(has_workdir, &guesses),
        tools_section(&guesses),
    );
    let stem: String =
        main.tool.name.chars().take(64).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let cases = CASES.iter().filter(|case| case.needs.is_none_or(|role| main.has(role))).map(|case| {
        let name = if case.fault.is_some() {
            format!("{stem}_{}.yaml", case.name)
        } else {
            format!("{}.yaml", case.name)
        };
        (name, case_text(case, &scalar(&main.tool.name)))
    });
    [(WORLD_FILE.to_owned(), world)].into_iter().chain(cases).collect()
}

fn case_text(case: &Draft, tool: &str) -> String {
    let inject = case
        .fault
        .map(|fault| format!("inject:\n  {tool}: {fault}  # guess: the tool that matters most\n\n"));
    let expected = case.expected.map(|check| format!("  {check}\n")).unwrap_or_default();
    format!(
        "# yaml-language-server: $schema=case.schema.json\nformat: 1\ndescription: {}\nworld: {WORLD_FILE}\n\n{}expected:\n  called: [{tool}]  # guess: a `goal` in the world says more\n{expected}",
        case.description,
        inject.unwrap_or_default(),
    )
}

/// `back` leads from the world's folder to where the user's commands start.
fn servers_section(servers: &Servers, back: &Path) -> String {
    let (mut text, mut data) = ("mcp:\n".to_owned(), None);
    for (name, server) in &servers.shareable {
        let indent = if servers.are_named { "    " } else { "  " };
        text.extend(servers.are_named.then(|| format!("  {}:\n", scalar(name))));
        let (mut server, mut note) = (server.clone(), "");
        let own_cwd = server["cwd"].as_str().map(PathBuf::from).unwrap_or_default();
        if let Some(words) = server.get_mut("command").and_then(Value::as_array_mut) {
            let is_data = |pair: &[Value]| {
                own_cwd.join(plain(&pair[1])).is_dir() && !LAUNCHER_FLAGS.contains(&plain(&pair[0]).as_str())
            };
            if let Some(index) = words.windows(2).rposition(is_data).filter(|_| data.is_none()) {
                data = Some(
                    back.join(&own_cwd)
                        .join(plain(&std::mem::replace(&mut words[index + 1], WORKDIR.into()))),
                );
                note = "  # guess: it works on a copy of `files`";
            }
            server["cwd"] = json!(back.join(own_cwd).components().collect::<PathBuf>());
        }
        for (key, value) in server.as_object().into_iter().flatten() {
            text += &format!("{indent}{key}: {}{}\n", flow(value), if key == "command" { note } else { "" });
        }
    }
    match data {
        Some(folder) => {
            text + &format!(
                "files: {}  # guess: copied into each trial's own folder\n",
                scalar(&folder.to_string_lossy())
            )
        }
        None if text.contains(WORKDIR) => text,
        None => {
            text + "\n# Faults really happen to this server's data. Point it at \"{workdir}\", each trial's own folder, or reset it:\n# setup: [./reset]\n"
        }
    }
}

fn observe_section(has_workdir: bool, guesses: &[Guess]) -> String {
    let takes_nothing = |guess: &&Guess| guess.kind != Kind::Write && guess.example(false) == json!({});
    match guesses.iter().filter(takes_nothing).min_by_key(|guess| !guess.is_annotated) {
        _ if has_workdir => format!("observe:\n  files: {{folder: \"{WORKDIR}\"}}  # guess: the server keeps its state there\n"),
        Some(guess) => format!("observe:\n  state: {{tool: {}}}  # guess: it shows all that the task changes\n", scalar(&guess.tool.name)),
        None => "# No tool was found that shows the state. Checks that need it are inconclusive until this does:\n# observe:\n#   state: {command: [./dump-as-json]}\n".to_owned(),
    }
}

fn tools_section(guesses: &[Guess]) -> String {
    let lines = guesses.iter().map(|guess| {
        let roles: String =
            guess.roles.iter().map(|(role, name)| format!(", {role}: {}", scalar(name))).collect();
        let kind = (!guess.is_annotated || guess.kind != Kind::Write).then_some("kind");
        let guessed: Vec<&str> = kind.into_iter().chain(guess.roles.iter().map(|(role, _)| *role)).collect();
        let note =
            if guessed.is_empty() { String::new() } else { format!("  # guess: {}", guessed.join(", ")) };
        format!("  {}: {{kind: {}{roles}}}{note}\n", scalar(&guess.tool.name), plain(&json!(guess.kind)))
    });
    ["tools:\n".to_owned()].into_iter().chain(lines).collect()
}

fn way_back(folder: &Path) -> PathBuf {
    let steps = folder.components().filter(|step| *step != Component::CurDir);
    let back: Option<PathBuf> =
        steps.map(|step| matches!(step, Component::Normal(_)).then_some("..")).collect();
    back.map_or_else(
        || std::env::current_dir().unwrap_or_default(),
        |back| if back.as_os_str().is_empty() { ".".into() } else { back },
    )
}

fn flow(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            format!(
                "{{{}}}",
                fields
                    .iter()
                    .map(|(name, value)| format!("{}: {}", scalar(name), flow(value)))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        other => scalar(&plain(other)),
    }
}

/// Bare where that is safe, since a server's text must stay text.
fn scalar(text: &str) -> String {
    let is_bare = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c))
        && !text.eq_ignore_ascii_case("null");
    match text.contains('"') && !text.contains(|c: char| c == '\'' || c.is_control()) {
        _ if is_bare => text.to_owned(),
        true => format!("'{text}'"),
        false => json!(text).to_string(),
    }
}
