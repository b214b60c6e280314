//! The servers that `--mcp` or `--from` names.

use std::path::Path;
use std::sync::Arc;

use badday_core::{Backing, CaseReader, Place, WORKDIR, World, plain};
use badday_redact::{Secrets, credentials_in_url, is_credential};
use serde_json::{Map, Value, json};

use crate::error::ImportError;

pub struct Servers {
    /// As a world writes them, by name.
    given: Map<String, Value>,
    /// The same, with a variable in place of each credential.
    pub(super) shareable: Map<String, Value>,
    /// The names of those variables.
    pub variables: Vec<String>,
    /// Whether the user gave the names.
    pub(super) are_named: bool,
}

impl Servers {
    /// `line` is a command or a URL.
    pub fn from_command_line(line: &str) -> Result<Self, ImportError> {
        Ok(Self::new(Map::from_iter([("tools".to_owned(), from_command_line(line)?)]), false))
    }

    /// The servers of an `mcpServers` file.
    pub fn from_file(path: &Path) -> Result<Self, ImportError> {
        Ok(Self::new(from_file(path)?, true))
    }

    fn new(given: Map<String, Value>, are_named: bool) -> Self {
        let (mut shareable, mut variables) = (given.clone(), Vec::new());
        for (name, server) in &mut shareable {
            withhold_credentials(name, server, &mut variables);
        }
        Self { given, shareable, variables, are_named }
    }

    /// Whether each is given the trial's own folder, and so may keep its data there.
    pub fn all_use_workdir(&self) -> bool {
        self.shareable.values().all(uses_workdir)
    }

    /// Has `reader` start them, and gives a world with their tools.
    pub fn discover(&self, mut reader: CaseReader) -> Result<Arc<World>, ImportError> {
        let case = json!({"world": {"mcp": self.given}, "task": "Wait.", "expected": {"max_calls": 0}});
        let case = reader
            .read_text(Path::new("servers"), case.to_string().as_bytes())
            .map_err(ImportError::InvalidServer)?;
        match &case.world.backing {
            Backing::Broken(cause) => Err(ImportError::BrokenUpstream(cause.clone())),
            _ if case.world.tools.is_empty() => Err(ImportError::NoTools),
            _ => Ok(case.world),
        }
    }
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

fn from_file(path: &Path) -> Result<Map<String, Value>, badday_core::Problem> {
    let file = Place::whole_file(&path.display().to_string());
    let text = badday_core::read_text(path)?;
    // Editors allow comments and trailing commas here.
    let root: Value = jsonc_parser::parse_to_serde_value(&text, &Default::default())
        .map_err(|error| file.problem(format!("this is not JSON: {error}")))?;
    let servers = ["mcpServers", "servers"].into_iter().find_map(|key| root[key].as_object());
    let enabled = servers.into_iter().flatten().filter(|(_, server)| server["disabled"] != true);
    let mut all = Map::new();
    for (name, server) in enabled {
        if server["type"] == "sse" {
            return Err(file
                .problem(format!("`{name}` uses the old SSE transport"))
                .help("badday relays stdio and Streamable HTTP"));
        }
        let words = server.get("command").into_iter().chain(server["args"].as_array().into_iter().flatten());
        let url = ["url", "serverUrl", "httpUrl"].into_iter().find_map(|key| server.get(key));
        let server = json!({"command": words.collect::<Vec<_>>(), "cwd": server["cwd"], "env": server["env"], "url": url, "headers": server["headers"]});
        let text =
            without_blanks(server).to_string().replace("${env:", "${").replace("${workspaceFolder}", ".");
        let name: String =
            name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' }).collect();
        all.insert(name, serde_json::from_str(&text).expect("only the text of strings changed"));
    }
    if all.is_empty() {
        return Err(file
            .problem("this file names no server")
            .help("they go under `mcpServers` or `servers`"));
    }
    Ok(all)
}

fn without_blanks(mut server: Value) -> Value {
    let is_blank = |value: &Value| [json!(null), json!([]), json!({})].contains(value);
    server.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !is_blank(value)));
    server
}

pub(crate) fn withhold_credentials(server_name: &str, server: &mut Value, variables: &mut Vec<String>) {
    let mut withhold = |value: &mut Value, variable: String| {
        if !plain(value).contains("${") {
            let variable = variable.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            *value = format!("${{{variable}}}").into();
            variables.push(variable);
        }
    };
    let has_secret = |text: &str| !Secrets::default().found_in("", text).is_empty();
    let has_login =
        |value: &Value| !credentials_in_url(&plain(value)).is_empty() || has_secret(&plain(value));
    for (key, setting) in server.as_object_mut().into_iter().flatten() {
        if key == "url" && has_login(setting) {
            withhold(setting, format!("{server_name}_url"));
        }
        for (name, value) in setting.as_object_mut().into_iter().flatten() {
            if is_credential(name) || has_login(value) || has_secret(&format!("{name}={}", plain(value))) {
                withhold(value, if key == "env" { name.clone() } else { format!("{server_name}_{name}") });
            }
        }
        let mut flag = String::new();
        for (index, word) in setting.as_array_mut().into_iter().flatten().enumerate() {
            let text = plain(word);
            let is_joined =
                text.split_once('=').is_some_and(|(name, _)| is_credential(name.trim_start_matches('-')));
            if has_login(word)
                || is_joined
                || flag.strip_prefix("--").is_some_and(|name| !name.contains('=') && is_credential(name))
            {
                withhold(word, format!("{server_name}_argument_{index}"));
            }
            flag = text;
        }
    }
}
