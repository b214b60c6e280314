//! `shelter dev`: the three real processes on loopback, each with only its own fresh secrets.

use std::collections::HashMap;
use std::process::Stdio;
use std::time::Duration;

use badday_files::terminal::{BOLD, YELLOW, clean, headline, help_line, paint};
use futures_util::future::select_all;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, ChildStdin, Command};

use super::check::{prepare, prepare_scratch};
use crate::agent::{self, HOW_TO_CONNECT};
use crate::cli::DevFlags;
use crate::config::Config;
use crate::failure::{Failure, eprint_line, say};

use crate::settings::{self, Process, Setting, Settings};
use crate::web::client;
use crate::web::serve::stop_signal;

const ANY_PORT: &str = "127.0.0.1:0";
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);
/// The starts of the names of the other variables that a child gets. The rest could hold anyone's secrets.
const PASSED_ON: [&str; 7] =
    ["OTEL_", "SSL_CERT_", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "NO_COLOR", "RUST_BACKTRACE"];
const PRODUCTION_ONLY: [Setting; 6] = [
    settings::OIDC_ISSUER,
    settings::OIDC_CLIENT_ID,
    settings::OIDC_CLIENT_SECRET,
    settings::OIDC_SCOPES,
    settings::OIDC_GROUPS_CLAIM,
    settings::SECRETS_DIR,
];

struct Processes<'a> {
    flags: &'a DevFlags,
    values: HashMap<&'static str, String>,
    /// A child stops when its stdin is closed.
    children: Vec<(Process, Child, Option<ChildStdin>)>,
}

pub async fn run(config: &Config, flags: &DevFlags, settings: &Settings) -> Result<(), Failure> {
    if !flags.listen.ip().is_loopback() {
        return Err(Failure::usage(
            "`shelter dev` lets anyone sign in, so it listens on loopback only",
            "use 127.0.0.1",
        ));
    }
    let stop = stop_signal(false)?;
    let (_folder, scratch) = super::scratch_database()?;
    match &flags.database_url {
        Some(url) => prepare(config, url, flags.demo_data).await?,
        None => prepare_scratch(config, &scratch).await?,
    }
    let mut processes = Processes::new(flags, settings);
    processes.set(settings::DATABASE_URL, flags.database_url.clone().unwrap_or(scratch));
    let outcome = async {
        let page = processes.start_all(config).await?;
        warn_about_model(config, settings).await?;
        say(format!("{} is at {}", clean(&config.title), paint(BOLD, page)))?;
        say(format!(
            "Other MCP clients can use {}, with a token from the page.",
            processes.values[settings::TOOLS_URL.name]
        ))?;
        say(if flags.database_url.is_some() {
            "Ctrl-C stops it."
        } else {
            "Ctrl-C stops it, and discards its data."
        })?;
        tokio::select! {
            biased;
            () = stop => Ok(()),
            process = processes.first_to_end() => Err(Failure::System(format!("`shelter {}` stopped", process.name()))),
        }
    };
    let outcome = outcome.await;
    processes.stop().await;
    outcome
}

impl<'a> Processes<'a> {
    fn new(flags: &'a DevFlags, given: &Settings) -> Self {
        let mut values = HashMap::from([(settings::LOG.name, "warn".to_owned())]);
        let kept = settings::ALL.iter().filter(|setting| !PRODUCTION_ONLY.contains(setting));
        values.extend(kept.filter_map(|setting| Some((setting.name, given.get(*setting)?.to_owned()))));
        // Whoever receives the webhook needs to know its key.
        let is_kept = |setting: &Setting| *setting == settings::KEY_WEBHOOK && given.get(*setting).is_some();
        let fresh = super::keys::new_set().into_iter().filter(|(setting, _)| !is_kept(setting));
        values.extend(fresh.map(|(setting, value)| (setting.name, value)));
        Self { flags, values, children: Vec::new() }
    }

    fn set(&mut self, setting: Setting, value: String) {
        self.values.insert(setting.name, value);
    }

    /// Gives the page's address.
    async fn start_all(&mut self, config: &Config) -> Result<String, Failure> {
        let tools =
            self.start(Process::Tools, &["--listen", ANY_PORT, "--approvals-listen", ANY_PORT]).await?;
        self.set(settings::TOOLS_URL, format!("{}/mcp", tools["mcp"]));
        self.set(settings::PUBLIC_MCP_URL, format!("{}/mcp", tools["mcp"]));
        self.set(settings::APPROVALS_URL, tools["approvals"].clone());
        if config.agent.is_some() {
            let agent = self.start(Process::Agent, &["--listen", ANY_PORT]).await?;
            self.set(settings::AGENT_URL, agent["agent"].clone());
        }
        Ok(self.start(Process::Gateway, &["--listen", &self.flags.listen.to_string()]).await?["page"].clone())
    }

    /// Gives its listeners' addresses by name.
    async fn start(&mut self, process: Process, words: &[&str]) -> Result<HashMap<String, String>, Failure> {
        let failed = || Failure::system(format!("`shelter {}` could not be started", process.name()));
        let is_passed_on = |name: &str| {
            PASSED_ON.iter().any(|start| name.to_uppercase().starts_with(start))
                || (process == Process::Tools && (name.starts_with("PG") || name == "HOME"))
        };
        let own = settings::ALL
            .iter()
            .filter(|setting| setting.holders.is_empty() || setting.holders.contains(&process));
        let mut child = Command::new(std::env::current_exe().map_err(failed())?)
            .args([process.name(), "--dev", "--end-with-stdin"])
            .args(words)
            .arg("--")
            .arg(self.flags.file.path())
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| is_passed_on(&name.to_string_lossy())))
            .envs(own.filter_map(|setting| self.values.get_key_value(setting.name)))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            // Ctrl-C reaches only this process, which then stops them in order.
            .process_group(0)
            .kill_on_drop(true)
            .spawn()
            .map_err(failed())?;
        let (mut lines, stdin) =
            (BufReader::new(child.stdout.take().expect("piped")).lines(), child.stdin.take());
        self.children.push((process, child, stdin));
        let mut addresses = HashMap::new();
        while let Some(line) = lines.next_line().await.map_err(failed())? {
            match line.split_once(' ') {
                Some((name, address)) => addresses.insert(name.to_owned(), address.to_owned()),
                None => return Ok(addresses),
            };
        }
        Err(Failure::System(format!("`shelter {}` did not start", process.name())))
    }

    async fn first_to_end(&mut self) -> Process {
        let (_, index, _) =
            select_all(self.children.iter_mut().map(|(_, child, _)| Box::pin(child.wait()))).await;
        self.children[index].0
    }

    async fn stop(self) {
        for (_, mut child, stdin) in self.children.into_iter().rev() {
            drop(stdin);
            let _ = tokio::time::timeout(Duration::from_secs(2), child.wait()).await;
        }
    }
}

async fn warn_about_model(config: &Config, settings: &Settings) -> Result<(), Failure> {
    let Some(spec) = &config.agent else { return Ok(()) };
    let problem = match agent::model(spec, settings)? {
        None => "no model is connected".to_owned(),
        // Any reply shows that a server is there, and costs nothing.
        Some((_, model)) => {
            match client::external(model.url())?.head(model.url().clone()).timeout(PROBE_TIMEOUT).send().await
            {
                Ok(_) => return Ok(()),
                Err(_) => {
                    format!("the model at {} does not answer", model.url().origin().ascii_serialization())
                }
            }
        }
    };
    let message =
        format!("{problem}, so the chat cannot answer; the inbox, the audit trail and MCP still work");
    eprint_line(headline(YELLOW, "warning", &message) + &help_line(HOW_TO_CONNECT));
    Ok(())
}
