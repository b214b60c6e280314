//! The parts of the world that say how a trial starts, and how its state is read.

use std::path::Path;

use badday_core::{WORKDIR, flow, scalar};
use badday_redact::Secrets;
use serde_json::json;

use super::{Draft, FILES_FOLDER};
use crate::survey::files::{Place, StateFile};
use crate::survey::seen::{Original, Seen, with_wal};
use crate::survey::settings::Start;
use crate::survey::state::Observer;
use crate::survey::task::Task;

const NO_OBSERVER: &str = "No state was seen, so some checks will be inconclusive. Add an observer that shows what \
    the task changes, such as a top-level name, a database, or a command that prints JSON.";

fn is_copied(files: &[StateFile]) -> bool {
    files.iter().any(|file| matches!(file.place, Place::InCopy(_)))
}

impl Draft {
    pub(super) fn files(&mut self, seen: &Seen, files: &[StateFile]) {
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
            match file.original {
                Original::Kept(kept) => {
                    self.files.push((name.to_owned(), Some(kept.clone())));
                    self.files
                        .extend(with_wal(kept).exists().then(|| (with_wal(name), Some(with_wal(kept)))));
                }
                // An observer must find a database before the first write.
                _ if file.is_sqlite && file.is_made_by_tool => self.files.push((name.to_owned(), None)),
                _ if is_copied(files) => {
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
        if !self.files.is_empty() {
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

    pub(super) fn observers(&mut self, observers: &[Observer], is_safe: bool) {
        if observers.is_empty() {
            self.note(NO_OBSERVER.to_owned());
            return self.section("observe:\n  refunds: {function: \"shop:REFUNDS\"}\n  shop: {sqlite: shop.db}\n  state: {command: [./dump-as-json]}", false);
        }
        let entry =
            |it: &Observer| format!("  {}: {}  # guess: {}\n", scalar(&it.name), flow(&it.body), it.reason);
        self.section(&format!("observe:\n{}", observers.iter().map(entry).collect::<String>()), is_safe);
        self.summary.push(("state", observers.iter().map(|it| &*it.name).collect::<Vec<_>>().join(", ")));
    }

    pub(super) fn start(&mut self, seen: &Seen, start: &mut Start, files: &[StateFile], back: &Path) {
        let mut text = String::new();
        if is_copied(files) {
            text += &format!(
                "  copy: {}  # guess: it starts in a copy of this folder\n",
                scalar(&back.to_string_lossy())
            );
            for word in &mut start.command {
                if let Some(inside) =
                    Path::new(word).strip_prefix(&seen.cwd).ok().filter(|it| it.iter().count() > 0)
                {
                    *word = Path::new(".").join(inside).display().to_string();
                } else if word.starts_with("../") {
                    *word = seen.cwd.join(&word).display().to_string();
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

    pub(super) fn task(&mut self, task: Task, secrets: &Secrets) {
        let (text, reason) = match task {
            Task::Given { text, place } => (text, format!("the agent gets it through {place}")),
            Task::Fixed(text) => {
                (text, "the model was told this; a change here does not reach the agent".to_owned())
            }
            Task::Typed(text) => {
                self.notes.push(
                    "The command below types the task for the agent, which must then end without a crash."
                        .to_owned(),
                );
                (text, "you typed it".to_owned())
            }
            Task::Unknown => {
                self.notes.push("The task did not show. Write it under `task`: checks read it to tell what the agent may change.".to_owned());
                ("Do the task.".to_owned(), "a placeholder; write what the agent is asked to do".to_owned())
            }
        };
        self.section(&format!("task: {}  # guess: {reason}", scalar(&secrets.scrub_text(&text))), true);
    }
}
