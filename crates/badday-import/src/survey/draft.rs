//! Writes the world, and says what the user has to know before exploring it.

use std::path::{Path, PathBuf};

use badday_core::{Kind, WORKDIR, flow, kind_by_name, scalar};
use badday_files::terminal::{clean, count};
use badday_record::text::listing;
use serde_json::json;

use super::files::{self, Place, StateFile};
use super::request::Request;
use super::seen::{Original, Seen, with_wal};
use super::servers::{self, Api};
use super::settings::Start;
use super::state::{self, Observer};
use super::task::{self, Task};
use super::tools::{Tool, Tools};
use super::{Survey, SurveyError};
use crate::init::path_to_current_folder;

/// Beside the world. It holds each file as it was before the run.
pub const FILES_FOLDER: &str = "files";

const NO_OBSERVER: &str = "No state was seen, so some checks will be inconclusive. Add an observer that shows what \
    the task changes, such as a top-level name, a database, or a command that prints JSON.";

#[derive(Default)]
pub struct Draft {
    pub world: String,
    /// Each path within the folder of files, and what to copy there. With nothing to copy, the file is empty.
    pub files: Vec<(PathBuf, Option<PathBuf>)>,
    /// The folders that are to be there too.
    pub folders: Vec<PathBuf>,
    /// What was found, one line for each kind.
    pub summary: Vec<(&'static str, String)>,
    /// What the user has to know or to do.
    pub notes: Vec<String>,
    /// The agent's command for `explore`.
    pub command: Vec<String>,
    /// Whether that can run before the user has followed the notes.
    pub is_ready: bool,
}

impl Survey {
    /// The world is to go in `folder`. Its files can be copied for as long as the survey lives.
    pub fn draft(&self, folder: &Path) -> Result<Draft, SurveyError> {
        let (seen, back) = (&self.seen, path_to_current_folder(folder));
        let (tools, secrets) = (Tools::of(seen), seen.secrets(&self.command));
        let (apis, mcp) = (servers::apis(seen, &tools), servers::mcp_servers(seen, &back));
        if tools.all.is_empty() && apis.is_empty() && mcp.is_empty() {
            return Err(SurveyError::NothingSeen(what_ran(seen, &tools)));
        }
        let mut start = Start { command: self.command.clone(), env: Vec::new() };
        let mut draft = Draft { world: "format: 1\n".to_owned(), ..Draft::default() };
        let files = files::find(seen, &tools, &mut start);
        let mut observers = state::observers(seen, &tools, &files, &back);

        // Every trial would repeat the write there, with or without a fault.
        let written = apis.iter().filter(|api| api.is_written && (api.is_in_tool || tools.all.is_empty()));
        let databases = state::databases(seen, &tools);
        let remote: Vec<&str> = (written.filter(|api| !api.is_local).map(|api| &*api.host))
            .chain(databases.iter().filter(|it| !it.is_local()).map(|it| &*it.host))
            .chain(mcp.iter().filter_map(servers::Mcp::remote_host))
            .collect();
        let is_safe = remote.is_empty();
        if !is_safe {
            draft.note(format!(
                "The agent reached {}, which is not on this machine, and every trial would really change it. So the \
                 tools are commented out, and `explore` refuses this world. Put a test server in its place first.",
                listing(&remote)
            ));
            observers.retain(|observer| observer.body.get("function").is_none());
        }
        draft.functions(seen, &tools, is_safe);
        let has_api = draft.apis(&apis, &tools, is_safe);
        let has_mcp = draft.mcp(seen, &mcp, &mut start, is_safe, has_api || !tools.all.is_empty());
        draft.is_ready = is_safe && (has_api || has_mcp || !tools.all.is_empty());
        for database in databases.iter().filter(|it| it.is_local()) {
            draft.note(format!(
                "Trials really change the database `{}`. Reset it under `setup`.",
                database.database
            ));
        }
        draft.files(seen, &files);
        draft.observers(&observers);
        let task = task::find(seen, &mut start);
        draft.start(seen, &mut start, &files, &back);
        draft.task(task);
        draft.command = secrets.scrub_command(&start.command);
        if draft.command != start.command {
            draft.notes.push("Put back what stands as [redacted] in the command below.".to_owned());
        }
        draft.world = secrets.scrub_text(&draft.world);
        draft
            .notes
            .iter_mut()
            .chain(draft.summary.iter_mut().map(|it| &mut it.1))
            .for_each(|it| *it = secrets.scrub_text(it));
        Ok(draft)
    }
}

fn what_ran(seen: &Seen, tools: &Tools) -> String {
    if seen.modules.is_empty() {
        return "none of your own modules ran, and installed packages are not watched".to_owned();
    }
    if !tools.unmatched.is_empty() {
        return format!(
            "the model was offered {}, and no function of yours has such a name",
            listing(&tools.unmatched)
        );
    }
    let has_model = seen.requests().any(|(_, request)| matches!(request, Request::Model { .. }));
    let model = if has_model { "the model was offered no tool" } else { "no model was asked" };
    format!(
        "{model}, and no function in your {} was registered or touched a state",
        count(seen.modules.len(), "module")
    )
}

/// Comments out each line unless it is to count.
fn lines(text: &str, is_active: bool) -> String {
    text.lines().map(|line| format!("{}{line}\n", if is_active { "" } else { "# " })).collect()
}

impl Draft {
    /// For the terminal, and as a comment on what follows.
    fn note(&mut self, text: String) {
        let text = clean(&text).replace('\n', " ");
        self.world += &format!("\n# {}\n", text.replace(". ", ".\n# "));
        self.notes.push(text);
    }

    /// After an empty line, unless a comment on it comes before.
    fn section(&mut self, text: &str, is_active: bool) {
        let follows_note = self.notes.last().is_some_and(|note| {
            self.world.ends_with(&format!("{}\n", note.rsplit(". ").next().unwrap_or(note)))
        });
        self.world += &format!("{}{}", if follows_note { "" } else { "\n" }, lines(text, is_active));
    }

    fn functions(&mut self, seen: &Seen, tools: &Tools, is_safe: bool) {
        if tools.all.is_empty() {
            return;
        }
        let entry = |tool: &Tool| {
            let unused = if tool.was_called { "" } else { "; it was not called" };
            format!("  - {}  # guess: {}{unused}\n", scalar(&seen.selector(&tool.key)), tool.reason)
        };
        self.section(&format!("functions:\n{}", tools.all.iter().map(entry).collect::<String>()), is_safe);
        let has_effect = |tool: &Tool| {
            let mut events = seen.events.iter().filter(|event| event.fact.writes() == Some(true));
            events.any(|event| tools.around(event).is_some_and(|it| it.key == tool.key))
        };
        let has_read = |tool: &Tool| {
            let mut events = seen.events.iter().filter(|event| event.fact.writes() == Some(false));
            events.any(|event| tools.around(event).is_some_and(|it| it.key == tool.key))
        };
        let is_unique = |tool: &&Tool| {
            tools.all.iter().filter(|it| it.defined.name.ends_with(&tool.defined.name)).count() == 1
        };
        let unclear =
            tools.all.iter().filter(|tool| kind_by_name(&tool.defined.name).is_none()).filter(is_unique);
        let kinds = unclear.filter_map(|tool| {
            let kind = tool.kind.or((has_read(tool) && !has_effect(tool)).then_some(Kind::Read))?;
            (kind != Kind::Write).then(|| {
                format!("  {}: {}  # guess\n", scalar(&tool.defined.name), flow(&json!({"kind": kind})))
            })
        });
        if let Some(kinds) = Some(kinds.collect::<String>()).filter(|it| !it.is_empty()) {
            self.section(&format!("tools:\n{kinds}"), is_safe);
        }
        self.summary.push((
            "tools",
            tools.all.iter().map(|tool| seen.selector(&tool.key)).collect::<Vec<_>>().join(", "),
        ));
        if !tools.all.iter().any(|tool| tool.was_called) {
            self.notes.push(
                "The agent called none of these functions. `explore` needs a task for which it does."
                    .to_owned(),
            );
        }
    }

    /// Says whether one of them counts. A call is faulted once: in its function if it has one, or else at its host.
    fn apis(&mut self, apis: &[Api], tools: &Tools, is_safe: bool) -> bool {
        let mut has_one = false;
        for api in apis {
            let is_wanted = !api.is_in_tool && (api.is_written || tools.all.is_empty());
            let is_active = is_safe && api.is_local && is_wanted && !has_one;
            let host = &api.host;
            match (api.is_local, api.is_written) {
                (true, true) => self.note(format!("Trials really change the server at {host}. Reset it under `setup`.")),
                (true, false) => {}
                (false, _) if !is_safe || tools.all.is_empty() => self.note(format!(
                    "Start a test server for {host} on this machine. Then give its address as `url`, and take the # from that line."
                )),
                (false, _) => self.note(format!(
                    "Every trial really calls {host}, and so may a tool that this run did not use. To send those calls to a test server, give its address as `url`."
                )),
            }
            if is_active {
                self.section(&format!("{}  # guess: each route is a tool", api.line()), true);
            } else if !(api.is_local && api.is_in_tool) {
                self.section(&api.line(), false);
            }
            has_one |= is_active;
        }
        self.summary.extend(
            (!apis.is_empty())
                .then(|| ("hosts", apis.iter().map(|api| &*api.host).collect::<Vec<_>>().join(", "))),
        );
        has_one
    }

    /// Says whether the agent reaches one of them through badday as it is.
    fn mcp(
        &mut self,
        seen: &Seen,
        all: &[servers::Mcp],
        start: &mut Start,
        is_safe: bool,
        has_others: bool,
    ) -> bool {
        let [first, rest @ ..] = all else { return false };
        let through = (is_safe && rest.is_empty()).then(|| first.redirect(seen, start)).flatten();
        for server in all.iter().filter(|_| through.is_none()) {
            self.note(server.edit(rest.is_empty()));
        }
        for name in all.iter().flat_map(|server| &server.variables) {
            self.note(format!("Set {name} in your environment: its value was left out."));
        }
        self.note("Trials really change an MCP server's data. Reset it under `setup`.".to_owned());
        let entries: String =
            all.iter().map(|it| format!("  {}: {}  # guess\n", it.name, flow(&it.body))).collect();
        self.section(&format!("mcp:\n{entries}"), is_safe && (through.is_some() || !has_others));
        self.summary.push(("mcp", count(all.len(), "server")));
        through.is_some()
    }

    fn files(&mut self, seen: &Seen, files: &[StateFile]) {
        let mut absent = Vec::new();
        for file in files {
            let shown = file.path.strip_prefix(&seen.cwd).unwrap_or(file.path).display();
            let Some(name) = file.own_name() else {
                self.note(format!(
                    "Trials really change `{shown}`, and each starts from what the last one left. Have the agent take \
                     that path from an environment variable and run `init` again, or reset the file under `setup`."
                ));
                continue;
            };
            self.folders.extend(name.parent().map(Path::to_owned));
            match file.original {
                Original::Kept(kept) => {
                    self.files.push((name.to_owned(), Some(kept.clone())));
                    self.files
                        .extend(with_wal(kept).exists().then(|| (with_wal(name), Some(with_wal(kept)))));
                }
                // An observer must find a database before the first write.
                _ if file.is_sqlite && file.is_made_by_tool => self.files.push((name.to_owned(), None)),
                _ if matches!(file.place, Place::InCopy(_)) => {
                    let names = [name.to_owned()].into_iter().chain(file.is_sqlite.then(|| with_wal(name)));
                    absent.extend(names.map(|name| Path::new(WORKDIR).join(name)));
                }
                _ => {}
            }
            let how = match &file.place {
                Place::Redirected(_, through) => format!("through {through}"),
                _ => "in a copy of this folder".to_owned(),
            };
            self.summary.push(("trials", format!("get their own {shown}, as it was before this run, {how}")));
        }
        self.folders.retain(|folder| !folder.as_os_str().is_empty());
        if !self.files.is_empty() || !self.folders.is_empty() {
            self.section(&format!("files: {FILES_FOLDER}  # copied into each trial's own {WORKDIR}"), true);
        }
        if !absent.is_empty() {
            let words = [&["rm".into(), "-f".into()], &absent[..]].concat();
            self.section(
                &format!("setup: {}  # guess: the agent makes these itself", flow(&json!(words))),
                true,
            );
        }
    }

    fn observers(&mut self, observers: &[Observer]) {
        if observers.is_empty() {
            self.note(NO_OBSERVER.to_owned());
            return self.section("observe:\n  refunds: {function: \"shop:REFUNDS\"}\n  shop: {sqlite: shop.db}\n  state: {command: [./dump-as-json]}", false);
        }
        let entry =
            |it: &Observer| format!("  {}: {}  # guess: {}\n", scalar(&it.name), flow(&it.body), it.reason);
        self.section(&format!("observe:\n{}", observers.iter().map(entry).collect::<String>()), true);
        self.summary.push(("state", observers.iter().map(|it| &*it.name).collect::<Vec<_>>().join(", ")));
    }

    fn start(&mut self, seen: &Seen, start: &mut Start, files: &[StateFile], back: &Path) {
        let mut text = String::new();
        if files.iter().any(|file| matches!(file.place, Place::InCopy(_))) {
            text += &format!(
                "  copy: {}  # guess: it starts in a copy of this folder\n",
                scalar(&back.to_string_lossy())
            );
            for word in &mut start.command {
                if let Some(inside) =
                    Path::new(word).strip_prefix(&seen.cwd).ok().filter(|it| it.iter().count() > 0)
                {
                    *word = Path::new(".").join(inside).display().to_string();
                }
            }
            // It would install the copy into the user's environment.
            start.env.extend(
                (start.command.iter().any(|word| word == "uv"))
                    .then(|| ("UV_NO_SYNC".to_owned(), "1".to_owned())),
            );
        }
        if !start.env.is_empty() {
            text += &format!("  env: {}  # guess\n", flow(&start.env.iter().cloned().collect()));
        }
        if !text.is_empty() {
            self.section(&format!("agent:\n{text}"), true);
        }
    }

    fn task(&mut self, task: Task) {
        let (text, reason) = match task {
            Task::Given { text, place } => (text, format!("the agent gets it through {place}")),
            Task::Fixed(text) => {
                (text, "the model was told this; a change here does not reach the agent".to_owned())
            }
            Task::Typed(text) => {
                self.notes.push("The command below types the task for the agent, which must then end when its input does.".to_owned());
                (text, "you typed it".to_owned())
            }
            Task::Unknown => {
                self.notes.push("The task did not show. Write it under `task`: checks read it to tell what the agent may change.".to_owned());
                ("Do the task.".to_owned(), "a placeholder; write what the agent is asked to do".to_owned())
            }
        };
        self.section(&format!("task: {}  # guess: {reason}", scalar(&text)), true);
    }
}
