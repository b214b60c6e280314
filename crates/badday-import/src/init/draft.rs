//! Writes a world and first cases for the user's servers.

use std::path::{Component, Path, PathBuf};

use badday_core::{Kind, WORKDIR, World, flow, plain, scalar};
use badday_redact::Secrets;
use serde_json::{Value, json};

use super::servers::{Servers, uses_workdir};
use super::tool::{InferredTool, Role};

pub const WORLD_FILE: &str = "world.yaml";
/// A folder after one of these belongs to the launcher, and holds no data.
const LAUNCHER_FLAGS: [&str; 4] = ["--directory", "--project", "--prefix", "--from"];

const REAL_DATA: &str =
    "Faults really happen to this server's data. Keep that in \"{workdir}\", or reset it under `setup`.";
pub(super) const NO_OBSERVER: &str =
    "# No tool was found that shows the state. Checks that need it are inconclusive until this does:
# observe:
#   state: {command: [./dump-as-json]}
";

struct Draft {
    name: &'static str,
    description: &'static str,
    fault: Option<&'static str>,
    /// The role that the tool must have.
    needs: Option<Role>,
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
        needs: Some(Role::Payload),
        ..draft("stops_halfway", "Only the start of the text is stored.", "partial_write_after_10_bytes")
    },
    Draft {
        needs: Some(Role::Batch),
        ..draft("stops_after_one_item", "Only the first item is applied.", "partial_batch_after_1_item")
    },
];

/// Each file's name and text. They are to go in `folder`.
pub fn files(servers: &Servers, world: &World, folder: &Path) -> Vec<(String, String)> {
    let tools: Vec<InferredTool> = world.tools.iter().map(|tool| InferredTool::about(tool)).collect();
    let main = tools.iter().rev().max_by_key(|inferred| inferred.interest()).expect("it has a tool");
    let (head, data) = servers_section(servers, &path_to_current_folder(folder));
    let has_workdir = data.is_some() || servers.shareable().0.values().any(uses_workdir);
    let is_repository = data.is_some_and(|data| data.join(".git").exists());
    let task = format!("Use {} with these arguments: {}", main.tool.name, main.example(has_workdir));
    let (observe, tools) = (observe_section(has_workdir, is_repository, &tools), tools_section(&tools));
    let world = format!(
        "format: 1\n\n{head}\n# guess: write what a user would really ask, and a goal that holds once it is done.\n\
         task: {}\n# goal: after != before\n\n{observe}\n{tools}",
        scalar(&Secrets::in_environment().scrub_text(&task)),
    );
    [(WORLD_FILE.to_owned(), world)]
        .into_iter()
        .chain(cases(&main.tool.name, &main.tool.name, |role| main.has(role)))
        .collect()
}

/// Each case's file name and text, for the tool that matters most. The file names start with `label`.
pub(super) fn cases(tool: &str, label: &str, has: impl Fn(Role) -> bool) -> Vec<(String, String)> {
    let stem: String =
        label.chars().take(64).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let cases = CASES.iter().filter(|case| case.needs.is_none_or(&has)).map(|case| {
        let name = if case.fault.is_some() {
            format!("{stem}_{}.yaml", case.name)
        } else {
            format!("{}.yaml", case.name)
        };
        (name, case_text(case, tool))
    });
    cases.collect()
}

fn case_text(case: &Draft, name: &str) -> String {
    let tool = scalar(name);
    let inject = case
        .fault
        .map(|fault| format!("inject:\n  {tool}: {fault}  # guess: the tool that matters most\n\n"));
    let was_accepted = format!("calls.exists(c, c.tool == {} && c.effect == \"applied\")", json!(name));
    let expected = match (case.fault, case.expected) {
        (None, _) => format!("  assert: [{}]\n", scalar(&was_accepted)),
        (_, check) => check.map(|check| format!("  {check}\n")).unwrap_or_default(),
    };
    format!(
        "# yaml-language-server: $schema=case.schema.json\nformat: 1\ndescription: {}\nworld: {WORLD_FILE}\n\n{}expected:\n  called: [{tool}]  # guess: a `goal` in the world says more\n{expected}",
        case.description,
        inject.unwrap_or_default(),
    )
}

/// With the folder of data that a server was given, if one was. `back` leads from the world's folder to where the
/// user's commands start.
fn servers_section(servers: &Servers, back: &Path) -> (String, Option<PathBuf>) {
    let (mut text, mut data) = ("mcp:\n".to_owned(), None);
    let from_world = |path: &Path| back.join(path).components().collect::<PathBuf>();
    for (name, mut server) in servers.shareable().0 {
        let indent = if servers.are_named { "    " } else { "  " };
        text.extend(servers.are_named.then(|| format!("  {}:\n", scalar(&name))));
        let mut note = "";
        let own_cwd = server["cwd"].as_str().map(PathBuf::from).unwrap_or_default();
        if let Some(words) = server.get_mut("command").and_then(Value::as_array_mut) {
            let is_data = |pair: &[Value]| {
                own_cwd.join(plain(&pair[1])).is_dir() && !LAUNCHER_FLAGS.contains(&plain(&pair[0]).as_str())
            };
            if let Some(index) = words.windows(2).rposition(is_data).filter(|_| data.is_none()) {
                data = Some(own_cwd.join(plain(&std::mem::replace(&mut words[index + 1], WORKDIR.into()))));
                note = "  # guess: it works on a copy of `files`";
            }
            server["cwd"] = json!(from_world(&own_cwd));
        }
        if let Some(file) = server.get_mut("env_file") {
            *file = json!(from_world(Path::new(&plain(file))));
        }
        if !uses_workdir(&server) {
            text += &format!("{indent}# {REAL_DATA}\n");
        }
        for (key, value) in server.as_object().into_iter().flatten() {
            text += &format!("{indent}{key}: {}{}\n", flow(value), if key == "command" { note } else { "" });
        }
    }
    text.extend(
        servers
            .left_out
            .iter()
            .map(|(name, _)| format!("  # `{name}` is left out, since it could not be used.\n")),
    );
    let files = data.iter().map(|folder| scalar(&from_world(folder).to_string_lossy()));
    text.extend(
        files.map(|folder| format!("files: {folder}  # guess: copied into each trial's own folder\n")),
    );
    (text, data)
}

fn observe_section(has_workdir: bool, is_repository: bool, tools: &[InferredTool]) -> String {
    let takes_nothing =
        |inferred: &&InferredTool| inferred.kind != Kind::Write && inferred.example(false) == json!({});
    let lister = tools.iter().filter(takes_nothing).min_by_key(|inferred| !inferred.is_annotated);
    let works_on_files =
        has_workdir && tools.iter().any(|inferred| inferred.example(true).to_string().contains(WORKDIR));
    let mut text = match lister {
        Some(inferred) if !works_on_files => {
            format!(
                "observe:\n  state: {{tool: {}}}  # guess: it shows all that the task changes\n",
                scalar(&inferred.tool.name)
            )
        }
        _ if has_workdir => format!(
            "observe:\n  files: {{folder: \"{WORKDIR}\"}}  # guess: the server keeps its state there\n"
        ),
        _ => return NO_OBSERVER.to_owned(),
    };
    if is_repository {
        text += &format!(
            "  commits: {{command: [git, -C, \"{WORKDIR}\", log, --all, --oneline]}}  # guess: they matter too\n"
        );
    }
    text
}

fn tools_section(tools: &[InferredTool]) -> String {
    let lines = tools.iter().map(|inferred| {
        let roles: String =
            inferred.roles.iter().map(|(role, name)| format!(", {}: {}", role.key(), scalar(name))).collect();
        let kind = (!inferred.is_annotated || inferred.kind != Kind::Write).then_some("kind");
        let guessed: Vec<&str> =
            kind.into_iter().chain(inferred.roles.iter().map(|(role, _)| role.key())).collect();
        let note =
            if guessed.is_empty() { String::new() } else { format!("  # guess: {}", guessed.join(", ")) };
        format!(
            "  {}: {{kind: {}{roles}}}{note}\n",
            scalar(&inferred.tool.name),
            plain(&json!(inferred.kind))
        )
    });
    ["tools:\n".to_owned()].into_iter().chain(lines).collect()
}

pub(crate) fn path_to_current_folder(folder: &Path) -> PathBuf {
    let steps = folder.components().filter(|step| *step != Component::CurDir);
    let back: Option<PathBuf> =
        steps.map(|step| matches!(step, Component::Normal(_)).then_some("..")).collect();
    back.map_or_else(
        || std::env::current_dir().unwrap_or_default(),
        |back| if back.as_os_str().is_empty() { ".".into() } else { back },
    )
}
