//! Writes the world, and says what the user has to know before exploring it.

mod tools;
mod trial;

use std::path::{Path, PathBuf};

use badday_files::terminal::{clean, count};
use badday_record::text::listing;

use super::request::Request;
use super::seen::Seen;
use super::settings::Start;
use super::tools::Tools;
use super::{Survey, SurveyError, files, servers, state, task, unread};
use crate::init::path_to_current_folder;

/// Beside the world. It holds each file as it was before the run.
pub const FILES_FOLDER: &str = "files";

#[derive(Default)]
pub struct Draft {
    pub world: String,
    /// Each path within the folder of files, and what to copy there. With nothing to copy, the file is empty.
    pub files: Vec<(PathBuf, Option<PathBuf>)>,
    /// What was found, one line for each kind.
    pub summary: Vec<(&'static str, String)>,
    /// What the user has to know or to do.
    pub notes: Vec<String>,
    /// The agent's command for `explore`.
    pub command: Vec<String>,
    /// Whether that can run before the user has followed the notes.
    pub is_ready: bool,
    ends_in_note: bool,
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
        let observers = state::observers(seen, &tools, &files, &back);

        // Every trial would repeat the write there, with or without a fault.
        let written = apis.iter().filter(|api| api.is_written && (api.is_in_tool || tools.all.is_empty()));
        let (databases, services) = (state::databases(seen, &tools), unread::services(seen, &tools));
        let remote: Vec<&str> = (written.filter(|api| !api.is_local).map(|api| &*api.host))
            .chain(databases.iter().filter(|it| !it.is_local()).map(|it| &*it.host))
            .chain(services.iter().filter(|it| !it.is_local).map(|it| &*it.address))
            .chain(mcp.iter().filter_map(servers::Mcp::remote_host))
            .collect();
        let is_safe = remote.is_empty();
        if !is_safe {
            draft.note(format!(
                "The agent reached {}, which is not on this machine, and every trial would really change it. So all \
                 tools are commented out, and `explore` refuses this world. You can point the agent at a test \
                 server, and run `init` again.",
                listing(&remote)
            ));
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
        for service in services.iter().filter(|it| it.is_local) {
            draft.note(format!(
                "Trials may really change the server at {}. Reset it under `setup`.",
                service.address
            ));
        }
        for program in unread::programs(seen, &tools) {
            draft.note(format!(
                "A tool runs `{program}`. What that changes was not seen, and trials really change it."
            ));
        }
        draft.files(seen, &files);
        draft.observers(&observers, is_safe);
        let task = task::find(seen, &mut start);
        draft.start(seen, &mut start, &files, &back);
        draft.task(task, &secrets);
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
        self.world += &format!("\n{}", lines(&text.replace(". ", ".\n"), false));
        self.notes.push(text);
        self.ends_in_note = true;
    }

    fn section(&mut self, text: &str, is_active: bool) {
        let gap = if std::mem::take(&mut self.ends_in_note) { "" } else { "\n" };
        self.world += &format!("{gap}{}", lines(text, is_active));
    }
}
