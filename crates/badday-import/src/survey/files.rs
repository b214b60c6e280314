//! The files in which the agent keeps its state, and how each trial gets its own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use badday_core::WORKDIR;
use badday_process::project_copy;
use regex::Regex;

use super::seen::{Event, Fact, Original, Seen};
use super::settings::{Origin, Start};
use super::tools::Tools;

/// What may stand before a path, as in `sqlite:///shop.db`.
static SCHEME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(sqlite[+\w]*:///|file:)?").expect("valid"));

pub(super) struct StateFile<'s> {
    pub path: &'s Path,
    pub original: &'s Original,
    pub is_sqlite: bool,
    /// A tool touched it. Any other is only kept apart, such as a store of conversations.
    pub is_observed: bool,
    /// Nothing had made it when a tool first opened it.
    pub is_made_by_tool: bool,
    pub place: Place,
}

pub(super) enum Place {
    /// In the trial's folder under this name, with where the agent is told so.
    Redirected(PathBuf, String),
    /// At this path in a copy of the user's folder.
    InCopy(PathBuf),
    /// Trials change the user's own file.
    Real,
}

impl StateFile<'_> {
    /// Its path within the trial's folder.
    pub fn own_name(&self) -> Option<&Path> {
        match &self.place {
            Place::Redirected(name, _) | Place::InCopy(name) => Some(name),
            Place::Real => None,
        }
    }
}

pub(super) fn find<'s>(seen: &'s Seen, tools: &Tools, start: &mut Start) -> Vec<StateFile<'s>> {
    let mut touches = BTreeMap::<&Path, Vec<&Event>>::new();
    for event in &seen.events {
        if let Fact::File { path, .. } | Fact::Sqlite { path, .. } = &event.fact {
            touches.entry(path).or_default().push(event);
        }
    }
    let (mut files, mut names, mut is_small) = (Vec::new(), BTreeSet::new(), None);
    for (path, original) in &seen.originals {
        let events = &touches[&**path];
        let is_sqlite = events.iter().any(|event| matches!(event.fact, Fact::Sqlite { .. }));
        let is_observed = events.iter().any(|event| tools.around(event).is_some());
        let is_written = events.iter().any(|event| event.fact.writes() == Some(true));
        let was_temporary = !path.exists() && matches!(original, Original::Missing);
        if was_temporary
            || path.is_dir()
            || !(is_observed || (is_written && (is_sqlite || path.starts_with(&seen.cwd))))
        {
            continue;
        }
        let inside = path.strip_prefix(&seen.cwd).ok();
        let mut name = PathBuf::from(path.file_name().unwrap_or_default());
        if !names.insert(name.clone()) {
            name = format!("{}-{}", files.len(), name.display()).into();
        }
        let place = if matches!(original, Original::NotKept) {
            Place::Real
        } else if let Some(through) =
            start.redirect(seen, |text, origin| redirected(text, origin, seen, path, &name))
        {
            Place::Redirected(name, through)
        } else if let Some(inside) = inside.filter(|inside| follows_copy(seen, inside, events))
            && *is_small.get_or_insert_with(|| project_copy::is_small(&seen.cwd))
        {
            Place::InCopy(inside.to_owned())
        } else {
            Place::Real
        };
        let is_made_by_tool = matches!(original, Original::Missing) && tools.around(events[0]).is_some();
        files.push(StateFile { path, original, is_sqlite, is_observed, is_made_by_tool, place });
    }
    // A library may run its statements on a thread that no tool started.
    if !files.iter().any(|file| file.is_observed)
        && files.len() == 1
        && files[0].is_sqlite
        && !tools.all.is_empty()
    {
        files[0].is_observed =
            !seen.events.iter().any(|it| tools.around(it).is_some() && it.fact.writes().is_some());
    }
    files
}

fn redirected(text: &str, origin: Origin, seen: &Seen, path: &Path, name: &Path) -> Option<String> {
    let (scheme, given) = text.split_at(SCHEME.find(text)?.end());
    let steps: PathBuf = Path::new(given).components().filter(|it| *it != Component::CurDir).collect();
    let is_it = match origin {
        Origin::Given => {
            seen.cwd.join(given).canonicalize().is_ok_and(|it| path.canonicalize().is_ok_and(|own| own == it))
        }
        Origin::Default => !steps.as_os_str().is_empty() && path.ends_with(steps),
    };
    is_it.then(|| format!("{scheme}{WORKDIR}/{}", name.display()))
}

/// Whether an agent that starts in a copy of the folder would use the copy's file.
fn follows_copy(seen: &Seen, inside: &Path, events: &[&Event]) -> bool {
    let is_relative = |event: &&Event| {
        matches!(event.fact, Fact::File { relative: true, .. } | Fact::Sqlite { relative: true, .. })
    };
    let (cwd, folder) = (seen.cwd.to_string_lossy(), seen.cwd.join(inside.parent().unwrap_or(inside)));
    // A variable may hold the file's folder, and the shell has the current one under other names.
    let names_it = |(name, value): (&String, &String)| {
        value.starts_with(&*cwd) && folder.starts_with(value) && (name != "PWD" && seen.sources_have(name))
    };
    let is_fixed = seen.modules.iter().any(|(file, it)| it.is_fixed || !file.starts_with(&seen.cwd))
        || seen.sources_have(&cwd)
        || seen.env.iter().any(names_it)
        || ["home()", "homedir()", "expanduser("].iter().any(|it| seen.sources_have(it));
    project_copy::copies(&seen.cwd, inside) && (events.iter().all(is_relative) || !is_fixed)
}
