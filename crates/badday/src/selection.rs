//! Turns the words of a command line into cases.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use badday_core::{Case, CaseReader, Pattern, Place, Problem, suggestion};
use include_dir::{Dir, File, include_dir};
use walkdir::{DirEntry, WalkDir};

use crate::exit::Failure;
use crate::process;
use crate::upstream::Explorer;

static SUITE: Dir = include_dir!("$CARGO_MANIFEST_DIR/suite");

#[derive(Clone)]
pub struct Selected {
    pub case: Arc<Case>,
    /// Missing for a built-in case.
    pub file: Option<PathBuf>,
}

impl Selected {
    /// The word that selects this case alone.
    pub fn argument(&self) -> String {
        self.file.as_ref().map_or_else(|| self.case.name.clone(), |file| file.display().to_string())
    }
}

/// The name and text of each built-in case. A world's happy path comes before its other cases.
pub fn built_in() -> Vec<(&'static str, &'static str)> {
    let read = |file: &'static File| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?));
    let mut cases: Vec<_> = SUITE.files().filter_map(read).collect();
    cases.sort_by_key(|(name, _)| (name.split('_').next(), !name.ends_with("happy_path"), *name));
    cases
}

/// With no words, the built-in suite. Every file is read, so that all mistakes show at once.
pub fn select(words: &[PathBuf], explorer: Explorer) -> Result<Vec<Selected>, Failure> {
    gather(words, CaseReader::with_scout(explorer))
}

pub fn suite() -> Result<Vec<Selected>, Failure> {
    gather(&[], CaseReader::default())
}

fn gather(words: &[PathBuf], reader: CaseReader) -> Result<Vec<Selected>, Failure> {
    let mut selection = Selection { reader, ..Selection::default() };
    if words.is_empty() {
        selection.add_built_in(&Pattern::new("*"));
    }
    for word in words {
        let name = word.to_string_lossy();
        if word.is_dir() {
            selection.add_folder(word);
        } else if word.exists() {
            selection.add_file(word, |reader| reader.read_file(word).map(Some));
        } else if !selection.add_built_in(&Pattern::new(&name)) {
            return Err(nothing_called(word));
        }
    }
    selection.finish()
}

#[derive(Default)]
struct Selection {
    reader: CaseReader,
    cases: Vec<Selected>,
    problems: Vec<Problem>,
    met: HashSet<PathBuf>,
}

impl Selection {
    /// Says whether any case matched.
    fn add_built_in(&mut self, pattern: &Pattern) -> bool {
        let matching: Vec<_> = built_in().into_iter().filter(|(name, _)| pattern.matches(name)).collect();
        for (name, text) in matching.iter().filter(|(name, _)| self.met.insert(name.into())) {
            match self.reader.read_text(Path::new(&format!("{name}.yaml")), text.as_bytes()) {
                Ok(case) => self.cases.push(Selected { case: Arc::new(case), file: None }),
                Err(problem) => self.problems.push(problem),
            }
        }
        !matching.is_empty()
    }

    fn add_folder(&mut self, folder: &Path) {
        let problem = |message: String| Place::whole_file(&folder.display().to_string()).problem(message);
        let is_wanted = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules")
        };
        let mut has_cases = false;
        for entry in
            WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted)
        {
            match entry {
                Ok(entry) if entry.file_type().is_file() && is_yaml(entry.path()) => {
                    has_cases |=
                        self.add_file(entry.path(), |reader| reader.read_file_unless_world(entry.path()));
                }
                Ok(_) => {}
                Err(error) => self.problems.push(problem(format!("could not be read: {error}"))),
            }
        }
        if !has_cases {
            self.problems
                .push(problem("this folder has no case".into()).help("a case is a .yaml or .yml file"));
        }
    }

    /// Says whether the file is a case, sound or not.
    fn add_file(
        &mut self,
        path: &Path,
        read: impl FnOnce(&mut CaseReader) -> Result<Option<Case>, Problem>,
    ) -> bool {
        let Some(case) = read(&mut self.reader).transpose() else { return false };
        if self.met.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned())) {
            match case {
                Ok(case) => self.cases.push(Selected { case: Arc::new(case), file: Some(path.to_owned()) }),
                Err(problem) => self.problems.push(problem),
            }
        }
        true
    }

    fn finish(mut self) -> Result<Vec<Selected>, Failure> {
        let mut names = HashMap::new();
        for Selected { case, .. } in &self.cases {
            if let Some((argv, place)) =
                case.command().filter(|(argv, _)| process::find(&argv[0], &case.folder).is_none())
            {
                let help = "name one on PATH, or an executable file by its path from the case's folder";
                self.problems.push(place.problem(format!("there is no program `{}`", argv[0])).help(help));
            }
            if let Some(other) = names.insert(&case.name, &case.place) {
                let problem = case.place.problem(format!("the name `{}` is taken by {other}", case.name));
                self.problems.push(problem.help("a case is named after its file, so rename one of them"));
            }
        }
        // A broken world file is met once for each case that uses it.
        let mut shown = HashSet::new();
        self.problems.retain(|problem| shown.insert(problem.to_string()));
        if self.problems.is_empty() { Ok(self.cases) } else { Err(Failure::Files(self.problems)) }
    }
}

fn is_yaml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml"))
}

fn nothing_called(word: &Path) -> Failure {
    let name = word.to_string_lossy();
    let help = if which::which(word).is_ok() {
        "an agent's command goes after `--`".to_owned()
    } else if name.contains(['/', '.']) {
        let folder = word.parent().unwrap_or(Path::new(""));
        let entries = Path::new(".").join(folder).read_dir().into_iter().flatten().flatten();
        let files = entries.map(|entry| folder.join(entry.file_name())).filter(|path| is_yaml(path));
        suggestion(&name, files.map(|path| path.display().to_string()))
    } else {
        suggestion(&name, built_in().into_iter().map(|(name, _)| name))
    };
    Failure::usage(format!("there is no file, folder or built-in case `{name}`"), help)
}
