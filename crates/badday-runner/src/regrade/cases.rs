//! Finds and reads again the cases of a stored run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use badday_config::{ConfigError, Selected, selection};
use badday_core::{Discovery, Problem, Project, ToolListing, Upstream};
use badday_record::{Manifest, WorldEntry, WorldKind};

use crate::error::RunError;

/// The run's cases as they are now, in its order. A file among `replacements` takes the place of the case that has
/// its name.
pub fn read_cases(run: &Manifest, replacements: &[PathBuf]) -> Result<Vec<Selected>, RunError> {
    if run.cases.iter().any(|case| case.setup_digest.is_none()) {
        return Err(RunError::NoDigests);
    }
    let mut files = files_by_name(run, replacements)?;
    let mut found = HashMap::new();
    for (index, world) in run.worlds.iter().enumerate() {
        let words = run.cases.iter().filter(|case| case.world == index).map(|case| {
            let file = files.remove(&case.name).or(case.file.as_ref().map(PathBuf::from));
            match file {
                Some(file) if !file.is_file() => Err(RunError::CaseMoved { name: case.name.clone(), file }),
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
        let selected =
            found.remove(&stored.name).ok_or_else(|| RunError::CaseMissing(stored.name.clone()))?;
        if stored.setup_digest.as_ref() != Some(&selected.case.digests.setup) {
            let problem = selected
                .case
                .place
                .problem("the task, the faults or the world of this case changed since the run");
            problems.push(problem.help("the agent would have met something else, so run it again; only goals, checks and claims can be regraded"));
        }
        cases.push(selected);
    }
    if problems.is_empty() { Ok(cases) } else { Err(ConfigError::Files(problems).into()) }
}

fn files_by_name(run: &Manifest, words: &[PathBuf]) -> Result<HashMap<String, PathBuf>, RunError> {
    let mut files = HashMap::new();
    for word in words {
        let named = selection::yaml_files(word)
            .flatten()
            .filter_map(|file| Some((file.file_stem()?.to_str()?.to_owned(), file)));
        let wanted: Vec<_> =
            named.filter(|(name, _)| run.cases.iter().any(|case| case.name == *name)).collect();
        if wanted.is_empty() {
            return Err(RunError::NoCaseOfRun(word.clone()));
        }
        for (name, file) in wanted {
            if let Some(other) = files.insert(name, file.clone()).filter(|other| *other != file) {
                return Err(RunError::SameName(other, file));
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

    fn sources(&mut self, folder: &Path) -> std::io::Result<Vec<(String, String)>> {
        let stored = Project::sources(&self.0.initial);
        // Only the folder has what was taken out. The setup's digest tells whether it is still the same.
        let restore = |(path, text): (String, String)| {
            let present =
                badday_redact::is_redacted(&text).then(|| std::fs::read_to_string(folder.join(&path)).ok());
            (path, present.flatten().unwrap_or(text))
        };
        Ok(stored.into_iter().map(restore).collect())
    }
}
