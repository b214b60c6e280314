//! The real processes on loopback, each with only its own fresh secrets.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use futures_util::future::select_all;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, ChildStdin, Command};

use crate::failure::Failure;
use crate::settings::{self, Process, Setting, Settings};

const ANY_PORT: &str = "127.0.0.1:0";
/// The starts of the names of the other variables that a child gets. The rest could hold anyone's secrets.
const PASSED_ON: [&str; 7] =
    ["OTEL_", "SSL_CERT_", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "NO_COLOR", "RUST_BACKTRACE"];
/// For PostgreSQL, and for an upstream that is a command.
const PASSED_TO_TOOLS: [&str; 5] = ["PG", "HOME", "PATH", "LANG", "TMPDIR"];
const PRODUCTION_ONLY: [Setting; 6] = [
    settings::OIDC_ISSUER,
    settings::OIDC_CLIENT_ID,
    settings::OIDC_CLIENT_SECRET,
    settings::OIDC_SCOPES,
    settings::OIDC_GROUPS_CLAIM,
    settings::SECRETS_DIR,
];

pub(super) struct Processes {
    file: PathBuf,
    values: HashMap<&'static str, String>,
    /// The settings that only `tools` gets, by their whole names.
    pub(super) of_upstreams: HashMap<String, String>,
    /// A child stops when its stdin is closed.
    children: Vec<(Process, Child, Option<ChildStdin>)>,
}

pub(super) struct Urls {
    pub(super) page: String,
    pub(super) mcp: String,
}

impl Processes {
    pub(super) fn new(file: PathBuf, database_url: String, given: &Settings) -> Self {
        let mut values = HashMap::from([(settings::LOG.name, "warn".to_owned())]);
        let kept = settings::ALL.iter().filter(|setting| !PRODUCTION_ONLY.contains(setting));
        values.extend(kept.filter_map(|setting| Some((setting.name, given.get(*setting)?.to_owned()))));
        // Whoever receives the webhook needs to know its key.
        let is_kept = |setting: &Setting| *setting == settings::KEY_WEBHOOK && given.get(*setting).is_some();
        let fresh = super::keys::new_set().into_iter().filter(|(setting, _)| !is_kept(setting));
        values.extend(fresh.map(|(setting, value)| (setting.name, value)));
        values.insert(settings::DATABASE_URL.name, database_url);
        let of_upstreams = given.of_upstreams().map(|(name, value)| (name.clone(), value.clone())).collect();
        Self { file, values, of_upstreams, children: Vec::new() }
    }

    fn set(&mut self, setting: Setting, value: String) {
        self.values.insert(setting.name, value);
    }

    /// With no `agent`, the gateway still starts, and its chat cannot answer.
    pub(super) async fn start_all(
        &mut self,
        page: SocketAddr,
        mcp: SocketAddr,
        agent: bool,
    ) -> Result<Urls, Failure> {
        // For OAuth each must know the other's address, so both are chosen before either starts.
        let ((page, held), (mcp, released)) = (reserve(page)?, reserve(mcp)?);
        let urls = Urls { page: format!("http://{page}"), mcp: format!("http://{mcp}/mcp") };
        self.set(settings::PUBLIC_URL, urls.page.clone());
        self.set(settings::PUBLIC_MCP_URL, urls.mcp.clone());
        self.set(settings::TOOLS_URL, urls.mcp.clone());
        drop(released);
        let tools = self
            .start(Process::Tools, &["--listen", &mcp.to_string(), "--approvals-listen", ANY_PORT])
            .await?;
        self.set(settings::APPROVALS_URL, tools["approvals"].clone());
        let agent_url = match agent {
            true => self.start(Process::Agent, &["--listen", ANY_PORT]).await?["agent"].clone(),
            false => urls.page.clone(),
        };
        self.set(settings::AGENT_URL, agent_url);
        drop(held);
        self.start(Process::Gateway, &["--listen", &page.to_string()]).await?;
        Ok(urls)
    }

    /// Gives its listeners' addresses by name.
    async fn start(&mut self, process: Process, words: &[&str]) -> Result<HashMap<String, String>, Failure> {
        let failed = || Failure::system(format!("`shelter {}` could not be started", process.name()));
        let is_tools = process == Process::Tools;
        let is_passed_on = |name: &str| {
            let mut starts = PASSED_ON.iter().chain(PASSED_TO_TOOLS.iter().filter(|_| is_tools));
            starts.any(|start| name.to_uppercase().starts_with(start))
        };
        let own = settings::ALL
            .iter()
            .filter(|setting| setting.holders.is_empty() || setting.holders.contains(&process));
        let mut child = Command::new(std::env::current_exe().map_err(failed())?)
            .args([process.name(), "--dev", "--end-with-stdin"])
            .args(words)
            .arg("--")
            .arg(&self.file)
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| is_passed_on(&name.to_string_lossy())))
            .envs(own.filter_map(|setting| self.values.get_key_value(setting.name)))
            .envs(self.of_upstreams.iter().filter(|_| is_tools))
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

    pub(super) async fn first_to_end(&mut self) -> Failure {
        let (_, index, _) =
            select_all(self.children.iter_mut().map(|(_, child, _)| Box::pin(child.wait()))).await;
        Failure::System(format!("`shelter {}` stopped", self.children[index].0.name()))
    }

    pub(super) async fn stop(self) {
        for (_, mut child, stdin) in self.children.into_iter().rev() {
            drop(stdin);
            let _ = tokio::time::timeout(Duration::from_secs(2), child.wait()).await;
        }
    }
}

/// The address with its port, which is free for as long as the socket is held.
fn reserve(address: SocketAddr) -> Result<(SocketAddr, std::net::TcpListener), Failure> {
    let reserved = std::net::TcpListener::bind(address).and_then(|socket| Ok((socket.local_addr()?, socket)));
    reserved.map_err(Failure::system(format!("cannot listen on {address}")))
}
