//! Finds the happy path from which an exploration starts.

use std::path::{Path, PathBuf};

use badday_core::{Backing, CaseReader, HappyPath, World, read_text};
use badday_process as process;

use crate::error::ConfigError;
use crate::selection;

/// `word` names a case or a world, built in or in a file. This gives it with its file, if it has one that `run` could take.
pub fn read_happy_path(word: &Path, reader: CaseReader) -> Result<(HappyPath, Option<PathBuf>), ConfigError> {
    let name = word.to_string_lossy();
    let built_in =
        selection::built_in().into_iter().find(|(case, _)| *case == name).map(|(_, text)| text.to_owned());
    let built_in = built_in.or_else(|| World::built_in(&name).map(|_| format!("world: {name}")));
    let (path, text) = match built_in {
        _ if word.is_file() => (word.to_owned(), read_text(word)?),
        Some(text) => (word.with_extension("yaml"), text),
        None if word.is_dir() => return Err(ConfigError::FolderAsHappyPath(name.into_owned())),
        None => return Err(selection::unknown_case(word)),
    };
    let base = HappyPath::read(reader, &path, &text)?;
    if let Backing::Broken(cause) = &base.case.world.backing {
        return Err(ConfigError::BrokenUpstream(cause.clone()));
    }
    if let Some((argv, place)) =
        base.case.command().filter(|(argv, _)| process::find(&argv[0], &base.case.folder).is_none())
    {
        return Err(place.problem(format!("there is no program `{}`", argv[0])).into());
    }
    Ok((base, word.is_file().then_some(path)))
}
