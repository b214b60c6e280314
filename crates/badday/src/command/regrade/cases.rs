//! Finds and reads again the cases of a stored run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use badday_core::{Discovery, Problem, Project, ToolListing, Upstream};

use crate::exit::Failure;
use crate::record::{Manifest, WorldEntry, WorldKind};
use crate::selection::{self, Selected};

/// The run's cases as they are now, in its order.
pub(super) fn read(run: &Manifest, replacements: &[PathBuf]) -> Result<Vec<Selected>, Failure> {
    if run.cases.iter().any(|case| case.setup_digest.is_none()) {
        let message = "this record has no digests, so nothing shows that its cases are still the same";
        return Err(Failure::usage(message, "run the cases again"));
    }
    let mut files = files_by_name(run, replacements)?;
    let mut found = HashMap::new();
    for (index, world) in run.worlds.iter().enumerate() {
        let words = run.cases.iter().filter(|case| case.world == index).map(|case| {
            let file = files.remove(&case.name).or(case.file.as_ref().map(PathBuf::from));
            match file {
                Some(file) if !file.is_file() => Err(Failure::usage(
                    format!("the case `{}` is no longer at `{}`", case.name, file.display()),
                    "start where the run was started, or name the cases' folder after the run's",
                )),
                file => Ok(file.unwrap_or_else(|| case.name.clone().into())),
            }
        });
        let words: Vec<PathBuf> = words.collect::<Result<_, _>>()?;
        if !words.is_empty() {
            let cases = selection::select(&words, Stored(world.clone()))?;
            found.extend(cases.into_iter().map(|selected| (selected.case.name.clone(), selected)));
        }
    }
    let (mut cases, mut problems) = (Vec::new(), Vec::new());
    for stored in &run.cases {
        let missing = || {
            Failure::usage(
                format!("there is no case `{}`", stored.name),
                "name its file after the run's folder",
            )
        };
        let selected = found.remove(&stored.name).ok_or_else(missing)?;
        if stored.setup_digest.as_ref() != Some(&selected.case.digests.setup) {
            let problem = selected
                .case
                .place
                .problem("the task, the faults or the world of this case changed since the run");
            problems.push(problem.help("the agent would have met something else, so run it again; only goals, checks and claims can be regraded"));
        }
        cases.push(selected);
    }
    if problems.is_empty() { Ok(cases) } else { Err(Failure::Files(problems)) }
}

fn files_by_name(run: &Manifest, words: &[PathBuf]) -> Result<HashMap<String, PathBuf>, Failure> {
    let mut files = HashMap::new();
    for word in words {
        let named = selection::yaml_files(word)
            .flatten()
            .filter_map(|file| Some((file.file_stem()?.to_str()?.to_owned(), file)));
        let wanted: Vec<_> =
            named.filter(|(name, _)| run.cases.iter().any(|case| case.name == *name)).collect();
        if wanted.is_empty() {
            let message = format!("`{}` holds no case of this run", word.display());
            return Err(Failure::usage(message, "a case is matched by the name of its file"));
        }
        for (name, file) in wanted {
            if let Some(other) = files.insert(name, file.clone()).filter(|other| *other != file) {
                let message = format!("`{}` and `{}` have the same name", other.display(), file.display());
                return Err(Failure::usage(message, "name only one of them"));
            }
        }
    }
    Ok(files)
}

/// Answers from the record, so that no server is started and a project may have moved on.
struct Stored(WorldEntry);

impl Discovery for Stored {
    fn tools(&mut self, _: &Arc<Upstream>) -> Result<ToolListing, Problem> {
        Ok(match self.0.kind {
            WorldKind::Upstream => ToolListing::Found(self.0.catalogs.clone()),
            _ => ToolListing::Outage("the upstream did not work in this run".to_owned()),
        })
    }

    fn sources(&mut self, folder: &Path) -> Result<Vec<(String, String)>, String> {
        let stored = Project::sources(&self.0.initial);
        // Only the folder has what was taken out. The setup's digest tells whether it is still the same.
        let restore = |(path, text): (String, String)| {
            let present = text
                .contains(badday_redact::REDACTED)
                .then(|| std::fs::read_to_string(folder.join(&path)).ok());
            (path, present.flatten().unwrap_or(text))
        };
        Ok(stored.into_iter().map(restore).collect())
    }
}
