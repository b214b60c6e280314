//! An agent that is a command: one process group for each turn.

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::{env, fs, io};

use badday_config::SCRATCH;
use badday_core::{Ending, WORKDIR};
use badday_hooks::Hooks;
use badday_model::Tokens;
use badday_process::{self as process, End};
use badday_proxy::tool_server::{FixedAddress, ToolServer};
use regex::{Captures, Regex};
use rustix::io::Errno;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use super::TrialContext;
use crate::error::RunError;
use crate::tap::Tap;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{(task|mcp_url|mcp_config|workdir)\}").expect("valid"));

pub struct CommandAgent {
    pub(super) name: String,
    program: PathBuf,
    arguments: Vec<String>,
    folder: Folder,
    address: Option<FixedAddress>,
    /// Installed for the first trial that needs them.
    hooks: OnceLock<Hooks>,
}

enum Folder {
    Current,
    Given(PathBuf),
    Scratch,
}

/// The server and the files of one trial. No path here names the case.
struct TrialFiles {
    tool_server: ToolServer,
    mcp_config: PathBuf,
    history: PathBuf,
    usage: PathBuf,
    scratch: PathBuf,
    _root: TempDir,
}

impl CommandAgent {
    pub(super) fn new(
        name: &str,
        arguments: &[String],
        cwd: Option<&Path>,
        address: Option<FixedAddress>,
    ) -> Result<Self, RunError> {
        let folder = match cwd {
            None => Folder::Current,
            Some(word) if word.as_os_str() == SCRATCH => Folder::Scratch,
            Some(folder) if folder.is_dir() => Folder::Given(folder.to_owned()),
            Some(other) => return Err(RunError::NoFolder(other.to_owned())),
        };
        let found = cwd.into_iter().chain([Path::new(".")]).find_map(|folder| process::find(name, folder));
        let program = found.ok_or_else(|| RunError::NoProgram(name.to_owned()))?;
        let (name, arguments) = (name.to_owned(), arguments.to_vec());
        Ok(Self { name, program, arguments, folder, address, hooks: OnceLock::new() })
    }

    pub(super) async fn run(&self, context: &TrialContext<'_>) -> (Ending, String) {
        let mut stderr = String::new();
        let ending = self.converse(context, &mut stderr).await;
        let not_started = |error: io::Error| {
            let is_out_of_files = Errno::from_io_error(&error) == Some(Errno::MFILE);
            let help = if is_out_of_files { "; lower --jobs, or raise `ulimit -n`" } else { "" };
            Ending::Outage(format!("the agent could not be started: {error}{help}"))
        };
        (ending.unwrap_or_else(not_started), stderr)
    }

    async fn converse(&self, context: &TrialContext<'_>, stderr: &mut String) -> io::Result<Ending> {
        if needs_hooks(context) && self.hooks.get().is_none() {
            let _ = self.hooks.set(Hooks::install()?);
        }
        let files = TrialFiles::new(ToolServer::open(context.proxy.clone(), self.address.as_ref()).await?)?;
        let ending = self.take_turns(context, &files, stderr).await;
        read_usage(&files.usage).into_iter().for_each(|tokens| context.spent(tokens));
        ending
    }

    async fn take_turns(
        &self,
        context: &TrialContext<'_>,
        files: &TrialFiles,
        stderr: &mut String,
    ) -> io::Result<Ending> {
        let mut history: Vec<Value> = Vec::new();
        for task in &context.proxy.prompts() {
            fs::write(&files.history, json!(history).to_string())?;
            let output = process::run(self.command(task, context, files), &[], context.stop()).await?;
            let answer_cut = output.stdout.is_cut();
            let answer = output.stdout.into_text();
            *stderr = output.stderr.into_text();
            history.extend([
                json!({"role": "user", "content": task}),
                json!({"role": "assistant", "content": answer}),
            ]);
            context.proxy.end_turn(answer, answer_cut).await;
            let broke = |how: String| Ok(Ending::AgentBroke(format!("the agent {how}")));
            match output.end {
                End::Exited(status) if status.success() => {}
                End::Exited(status) => return broke(process::describe_exit(status)),
                End::Flooded => return broke(process::describe_flood()),
                End::Stopped(ending) => return Ok(ending),
            }
        }
        Ok(Ending::Finished)
    }

    fn command(&self, task: &str, context: &TrialContext<'_>, files: &TrialFiles) -> Command {
        let workdir = context.proxy.workdir();
        let mcp_url = files.tool_server.mcp.first().map_or("", |(_, url)| url);
        let mcp_config = files.mcp_config.display().to_string();
        // In one pass, so that a placeholder in the task stays text.
        let fill = |found: &Captures| match &found[1] {
            "task" => task,
            "mcp_url" => mcp_url,
            "workdir" => workdir.unwrap_or(WORKDIR),
            _ => &mcp_config,
        };
        let filled = |text: &String| PLACEHOLDER.replace_all(text, fill).into_owned();
        let start = context.proxy.case.world.upstream().map(|upstream| &upstream.agent);
        let copy = workdir.filter(|_| start.is_some_and(|start| start.copy.is_some())).map(Path::new);
        let folder = match &self.folder {
            Folder::Current => copy.map(Path::to_owned),
            Folder::Given(folder) => Some(copy.unwrap_or(Path::new("")).join(folder)),
            Folder::Scratch => Some(files.scratch.clone()),
        };
        // A script finds its files beside itself.
        let copied = copy.and(folder.as_ref()).and_then(|folder| process::find(&self.name, folder));
        let mut command = Command::new(copied.as_ref().unwrap_or(&self.program));
        command
            .args(self.arguments.iter().map(filled))
            .envs(start.into_iter().flat_map(|start| &start.env).map(|(name, value)| (name, filled(value))))
            .env("BADDAY_TASK", task)
            .env("BADDAY_MCP_CONFIG", &mcp_config)
            .envs(loopback_without_proxy())
            .envs(files.tool_server.variables())
            .envs(workdir.map(|workdir| ("BADDAY_WORKDIR", workdir)))
            .env("BADDAY_HISTORY", &files.history)
            .env("BADDAY_USAGE", &files.usage)
            .envs(context.tap.iter().flat_map(Tap::variables))
            .envs(self.hooks.get().filter(|_| needs_hooks(context)).into_iter().flat_map(Hooks::variables));
        if let Some(folder) = folder {
            command.current_dir(folder);
        }
        command
    }
}

impl TrialFiles {
    fn new(tool_server: ToolServer) -> io::Result<Self> {
        let root = TempDir::new()?;
        let [mcp_config, history, usage, scratch] =
            ["mcp.json", "history.json", "usage.jsonl", "work"].map(|name| root.path().join(name));
        let servers: Value = tool_server
            .mcp
            .iter()
            .map(|(name, url)| (name.clone(), json!({"type": "http", "url": url})))
            .collect();
        fs::write(&mcp_config, json!({"mcpServers": servers}).to_string())?;
        fs::create_dir(&scratch)?;
        Ok(Self { tool_server, mcp_config, history, usage, scratch, _root: root })
    }
}

fn needs_hooks(context: &TrialContext) -> bool {
    context.proxy.case.world.upstream().is_some_and(|upstream| upstream.needs_hooks())
}

/// What the agent says that each reply cost.
fn read_usage(path: &Path) -> Vec<Option<Tokens>> {
    let text = path.is_file().then(|| badday_core::read_text(path).ok()).flatten().unwrap_or_default();
    let entries = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
    entries.map(|usage| Tokens::from_usage(&usage.ok()?)).collect()
}

/// Many HTTP clients would send calls to the tool server through the user's proxy.
fn loopback_without_proxy() -> Vec<(&'static str, String)> {
    let has_proxy =
        ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"].iter().any(|name| env::var_os(name).is_some());
    let exempt = env::var("no_proxy").or_else(|_| env::var("NO_PROXY")).unwrap_or_default();
    if !has_proxy || exempt == "*" {
        return Vec::new();
    }
    let hosts = format!("{exempt},127.0.0.1").trim_start_matches(',').to_owned();
    vec![("no_proxy", hosts.clone()), ("NO_PROXY", hosts)]
}
