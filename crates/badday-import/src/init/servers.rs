//! The servers that `--mcp` or `--from` names.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use badday_core::{Backing, CaseReader, Problem, WORKDIR, World, plain, unset_variables};
use serde_json::{Map, Value, json};

use super::client_file;
use super::credentials::withhold_credentials;
use crate::error::ImportError;

pub struct Servers {
    /// As a world writes them, by name.
    given: Map<String, Value>,
    /// Each server that cannot be used, with the cause.
    pub left_out: Vec<(String, String)>,
    /// Whether the user gave the names.
    pub(super) are_named: bool,
}

impl Servers {
    /// `line` is a command or a URL.
    pub fn from_command_line(line: &str) -> Result<Self, ImportError> {
        let given = Map::from_iter([("tools".to_owned(), from_command_line(line)?)]);
        Ok(Self { given, left_out: Vec::new(), are_named: false })
    }

    /// The servers of an MCP client's file.
    pub fn from_file(path: &Path) -> Result<Self, ImportError> {
        let mut servers = Self { given: Map::new(), left_out: Vec::new(), are_named: true };
        for (name, entry) in client_file::read(path)? {
            match entry {
                Ok(server) => drop(servers.given.insert(name, server)),
                Err(cause) => servers.left_out.push((name, cause)),
            }
        }
        Ok(servers)
    }

    /// With a variable in place of each credential, and the names of those variables.
    pub(super) fn shareable(&self) -> (Map<String, Value>, Vec<String>) {
        let (mut servers, mut variables) = (self.given.clone(), Vec::new());
        for (name, server) in &mut servers {
            withhold_credentials(name, server, &mut variables);
        }
        (servers, variables)
    }

    /// The variables that hold the credentials which are left out of the files.
    pub fn withheld_variables(&self) -> Vec<String> {
        self.shareable().1
    }

    /// The variables that the servers ask for, and were listed without.
    pub fn unset_variables(&self) -> BTreeSet<String> {
        self.given.values().flat_map(unset_in).collect()
    }

    /// Whether each is given the trial's own folder, and so may keep its data there.
    pub fn all_use_workdir(&self) -> bool {
        self.shareable().0.values().all(uses_workdir)
    }

    /// Has a reader start them, and gives a world with their tools. One that fails is left out, unless it is the only one.
    pub fn discover(&mut self, reader: impl Fn() -> CaseReader) -> Result<Arc<World>, ImportError> {
        if !self.given.is_empty() {
            let together = discover(self.given.iter(), reader());
            if together.is_ok() || self.given.len() + self.left_out.len() == 1 {
                return together;
            }
        }
        self.given.retain(|name, server| {
            let failure = discover([(name, &*server)].into_iter(), reader()).err();
            self.left_out.extend(failure.iter().map(|error| (name.clone(), cause(error))));
            failure.is_none()
        });
        if self.given.is_empty() {
            return Err(ImportError::NoUsableServer(std::mem::take(&mut self.left_out)));
        }
        discover(self.given.iter(), reader())
    }
}

fn discover<'a>(
    servers: impl Iterator<Item = (&'a String, &'a Value)> + Clone,
    mut reader: CaseReader,
) -> Result<Arc<World>, ImportError> {
    let listable: Map<_, _> =
        servers.clone().map(|(name, server)| (name.clone(), without_unset(server))).collect();
    let case = json!({"world": {"mcp": listable}, "task": "Wait.", "expected": {"max_calls": 0}});
    let case = reader
        .read_text(Path::new("servers"), case.to_string().as_bytes())
        .map_err(ImportError::InvalidServer)?;
    match &case.world.backing {
        Backing::Broken(cause) => {
            let unset: BTreeSet<_> = servers.flat_map(|(_, server)| unset_in(server)).collect();
            let hints = unset
                .iter()
                .map(|name| format!("\nIt may need the environment variable `{name}`, which is not set."));
            Err(ImportError::BrokenUpstream(hints.fold(cause.clone(), |text, hint| text + &hint)))
        }
        _ if case.world.tools.is_empty() => Err(ImportError::NoTools),
        _ => Ok(case.world),
    }
}

fn cause(error: &ImportError) -> String {
    match error {
        ImportError::InvalidServer(Problem { help: Some(help), .. }) => format!("{error}; {help}"),
        _ => error.to_string(),
    }
}

/// Many servers list their tools with no key, so a setting whose variable is not set is left out for that.
fn without_unset(server: &Value) -> Value {
    let mut server = server.clone();
    for settings in
        server.as_object_mut().into_iter().flat_map(Map::values_mut).filter_map(Value::as_object_mut)
    {
        settings.retain(|_, value| unset_variables(&plain(value)).next().is_none());
    }
    server
}

fn unset_in(server: &Value) -> Vec<String> {
    unset_variables(&json!([server["env"], server["headers"]]).to_string()).collect()
}

pub(super) fn uses_workdir(server: &Value) -> bool {
    server.to_string().contains(WORKDIR)
}

fn from_command_line(line: &str) -> Result<Value, ImportError> {
    if line.starts_with("http://") || line.starts_with("https://") {
        return Ok(json!({"url": line}));
    }
    let words = shlex::split(line).filter(|words| !words.is_empty());
    let words = words.ok_or(ImportError::BadCommandLine)?;
    if let Some(operator) =
        words.iter().find(|word| ["&&", "||", "|", ";", ">", "<"].contains(&word.as_str()))
    {
        return Err(ImportError::ShellOperator(operator.clone()));
    }
    let is_setting = |word: &&String| {
        word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
    };
    let env: Map<_, _> = words
        .iter()
        .take_while(is_setting)
        .filter_map(|word| word.split_once('='))
        .map(|(name, value)| (name.into(), value.into()))
        .collect();
    Ok(without_blanks(json!({"command": words[env.len()..], "env": env})))
}

pub(super) fn without_blanks(mut server: Value) -> Value {
    let is_blank = |value: &Value| [json!(null), json!([]), json!({})].contains(value);
    server.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !is_blank(value)));
    server
}
