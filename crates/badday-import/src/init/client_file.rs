//! Reads the servers of an MCP client's file, such as `.vscode/mcp.json`, and writes each as a world does.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use badday_core::{Place, Problem, plain};
use regex::{Captures, Regex};
use serde_json::{Map, Value, json};

use super::servers::without_blanks;

const SERVER_LISTS: [&str; 4] = ["/mcpServers", "/servers", "/mcp/servers", "/mcp.servers"];

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{(?:(?<kind>[A-Za-z]+):)??(?<name>[^:}]+)(?<default>:-[^}]*)?\}").expect("valid")
});

/// A server's settings, or why it cannot be used.
pub(super) type Entry = Result<Value, String>;

pub(super) fn read(path: &Path) -> Result<Vec<(String, Entry)>, Problem> {
    let file = Place::whole_file(&path.display().to_string());
    let text = badday_core::read_text(path)?;
    // Editors allow comments and trailing commas here.
    let root: Value = jsonc_parser::parse_to_serde_value(&text, &Default::default())
        .map_err(|error| file.problem(format!("this is not JSON: {error}")))?;
    let servers = SERVER_LISTS.into_iter().find_map(|at| root.pointer(at)?.as_object());
    let inputs = ["/inputs", "/mcp/inputs"].into_iter().find_map(|at| root.pointer(at)?.as_array());
    let client = Client { inputs: inputs.map_or(&[], Vec::as_slice), workspace: workspace_of(path) };
    let mut all: Vec<(String, Entry)> = Vec::new();
    for (name, server) in servers.into_iter().flatten() {
        if server["disabled"] == true || server["enabled"] == false {
            continue;
        }
        let mut name = name.replace(|c| !is_of_a_name(c), "-");
        while all.iter().any(|(taken, _)| *taken == name) {
            name.push('_');
        }
        all.push((name, client.server(server)));
    }
    if all.is_empty() {
        return Err(file
            .problem("this file names no server")
            .help("they go under `mcpServers` or `servers`"));
    }
    Ok(all)
}

/// The project that the file lies in, from the current folder. A file of the user's own applies to any project.
fn workspace_of(file: &Path) -> PathBuf {
    let is_hidden =
        |path: &&Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let project = file.ancestors().take(2).filter(is_hidden).last().and_then(Path::parent);
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    project
        .filter(|it| home.is_none() || it.canonicalize().ok() != home)
        .map(Path::to_owned)
        .unwrap_or_default()
}

struct Client<'a> {
    inputs: &'a [Value],
    workspace: PathBuf,
}

/// What a variable of the client's stands for.
enum Meaning {
    Text(String),
    /// The name, with `:-default` if there is one.
    Environment(String),
}

impl Client<'_> {
    fn server(&self, server: &Value) -> Entry {
        if ["type", "transport", "transportType"].into_iter().any(|key| server[key] == "sse") {
            return Err(
                "it uses the old SSE transport, and badday relays stdio and Streamable HTTP".to_owned()
            );
        }
        let path = |key: &str| server[key].as_str().map(|path| self.path(path)).transpose();
        let cwd = path("cwd")?.unwrap_or_else(|| self.workspace.clone());
        let workspace = &relative(&cwd, &self.workspace);
        let setting = |value: &Value| self.translate(&plain(value), workspace, |name| format!("${{{name}}}"));
        let settings = |key: &str| -> Result<Map<String, Value>, String> {
            let given = server[key].as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
            given.map(|(name, value)| Ok((name.clone(), setting(value)?.into()))).collect()
        };
        let url = ["url", "serverUrl", "httpUrl"].into_iter().find_map(|key| server.get(key));
        let command = self.command(server, workspace)?;
        let is_started = !command.is_empty();
        Ok(without_blanks(json!({
            "command": command,
            "cwd": Some(cwd).filter(|cwd| is_started && !cwd.as_os_str().is_empty()),
            "env_file": if is_started { path("envFile")? } else { None },
            "env": if is_started { settings("env")? } else { Map::new() },
            "url": url.map(setting).transpose()?,
            "headers": if url.is_some() { settings("headers")? } else { Map::new() },
        })))
    }

    fn command(&self, server: &Value, workspace: &str) -> Result<Vec<String>, String> {
        let given = server.get("command").into_iter().chain(server["args"].as_array().into_iter().flatten());
        let mut words: Vec<String> = Vec::new();
        for word in given.map(plain) {
            let is_script = words.last().is_some_and(|flag| flag.ends_with('c') && flag.starts_with('-'))
                && words[0].ends_with("sh");
            let is_whole = VARIABLE.find(&word).is_some_and(|found| found.len() == word.len());
            words.push(self.translate(&word, workspace, |name| {
                // The program fills these in itself.
                let is_its_own = word.contains(&format!("${{{name}}}"))
                    && (is_script || server["env"].get(name).is_some());
                format!("${{{}{name}}}", if is_whole || is_its_own { "" } else { "env:" })
            })?);
        }
        Ok(words)
    }

    /// A world's paths take no variables, so these are filled in now.
    fn path(&self, given: &str) -> Result<PathBuf, String> {
        let given = given.strip_prefix("~/").map_or(given.to_owned(), |rest| format!("${{userHome}}/{rest}"));
        let path = self.translate(&given, ".", |variable| {
            let (name, default) =
                variable.split_once(":-").map_or((variable, None), |(name, it)| (name, Some(it)));
            std::env::var(name).ok().or(default.map(str::to_owned)).unwrap_or_else(|| format!("${{{name}}}"))
        })?;
        match badday_core::unset_variables(&path).next() {
            Some(name) => Err(format!("the environment variable `{name}` is not set")),
            None => Ok(self.workspace.join(&path).components().collect()),
        }
    }

    /// `write` gives the text for a variable of the environment.
    fn translate(
        &self,
        text: &str,
        workspace: &str,
        write: impl Fn(&str) -> String,
    ) -> Result<String, String> {
        // A relative path keeps the world working in another checkout, but a URL or a mount takes none.
        let is_path = text.starts_with("${") && !text.contains(':');
        let workspace = if is_path { workspace } else { &absolute(&self.workspace).display().to_string() };
        let mut unknown = None;
        let translated =
            VARIABLE.replace_all(text, |found: &Captures| match self.meaning(found, workspace) {
                Some(Meaning::Text(text)) => text,
                Some(Meaning::Environment(name)) => write(&name),
                None => unknown.insert(found[0].to_owned()).clone(),
            });
        unknown.map_or(Ok(translated.into_owned()), |it| {
            Err(format!("only its editor knows the value of `{it}`"))
        })
    }

    fn meaning(&self, variable: &Captures, workspace: &str) -> Option<Meaning> {
        let [kind, default] =
            ["kind", "default"].map(|part| variable.name(part).map_or("", |it| it.as_str()));
        Some(match (kind, &variable["name"]) {
            ("", "workspaceFolder" | "workspaceRoot" | "cwd") => Meaning::Text(workspace.to_owned()),
            ("", "workspaceFolderBasename") => {
                Meaning::Text(absolute(&self.workspace).file_name()?.display().to_string())
            }
            ("", "/" | "pathSeparator") => Meaning::Text("/".to_owned()),
            ("", "userHome") => Meaning::Environment("HOME".to_owned()),
            ("input", id) => Meaning::Environment(self.input(id)),
            ("" | "env", name) if name.chars().all(is_of_a_name) => {
                Meaning::Environment(format!("{name}{default}"))
            }
            // Such as a shell's `${PWD##*/}`.
            ("", _) => Meaning::Text(variable[0].to_owned()),
            _ => return None,
        })
    }

    /// The input `api-key` comes from `API_KEY`, or from `api_key` if that is set.
    fn input(&self, id: &str) -> String {
        let name = id.replace(|c| !is_of_a_name(c), "_");
        let name = if std::env::var_os(&name).is_some() { name } else { name.to_uppercase() };
        let declared = self.inputs.iter().find(|input| input["id"] == id && input["password"] != true);
        match declared.and_then(|input| input.get("default")).map(plain).filter(|it| !it.contains('}')) {
            Some(default) => format!("{name}:-{default}"),
            None => name,
        }
    }
}

fn is_of_a_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn absolute(path: &Path) -> PathBuf {
    Path::new(".").join(path).canonicalize().unwrap_or_default()
}

fn relative(from: &Path, to: &Path) -> String {
    let path = pathdiff::diff_paths(absolute(to), absolute(from)).filter(|path| !path.as_os_str().is_empty());
    path.map_or(".".to_owned(), |path| path.display().to_string())
}
