//! The helpdesk example's processes on PostgreSQL, with their default log.

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::postgres::Postgres;
use crate::process::{Background, output_of};
use crate::setup::{Setup, source};

pub struct Helpdesk<'a> {
    pub processes: Vec<Background>,
    /// By the name of the listener.
    pub urls: HashMap<String, String>,
    pub database: Postgres,
    setup: &'a Setup,
    keys: TempDir,
    file: PathBuf,
}

fn file() -> PathBuf {
    source("examples/helpdesk/shelter.yaml")
}

impl<'a> Helpdesk<'a> {
    /// With `shelter tools` running.
    pub fn new(setup: &'a Setup) -> Result<Self> {
        let (database, keys) = (Postgres::start()?, TempDir::new()?);
        let mut migrate = setup.program("shelter");
        migrate.arg("migrate").arg(file()).args(["--demo-data", "--database-url", &database.url("postgres")]);
        output_of(&mut migrate)?;
        database.execute("CREATE ROLE tools LOGIN IN ROLE helpdesk_tools")?;
        output_of(setup.program("shelter").arg("keys").arg(keys.path().join("keys")))?;
        let mut helpdesk =
            Self { processes: Vec::new(), urls: HashMap::new(), database, setup, keys, file: file() };
        helpdesk.start_tools()?;
        Ok(helpdesk)
    }

    fn start_tools(&mut self) -> Result<()> {
        let url = self.database.url("tools");
        // One user makes all the calls. The limit is still checked.
        let settings = [("DATABASE_URL", &*url), ("CALLS_PER_MINUTE", "100000000")];
        self.start("tools", &["--approvals-listen", "127.0.0.1:0"], &settings)
    }

    /// A second `shelter tools`, with `audit_reads: false`. `urls` then has its addresses.
    pub fn start_unaudited_tools(&mut self) -> Result<()> {
        let text = std::fs::read_to_string(file())?;
        let (without_agent, _) = text.split_once("\nagent:").context("the file has no agent")?;
        self.file = self.keys.path().join("shelter.yaml");
        std::fs::write(&self.file, format!("{without_agent}\naudit_reads: false\n"))?;
        self.start_tools()
    }

    pub fn start(&mut self, name: &str, flags: &[&str], settings: &[(&str, &str)]) -> Result<()> {
        let mut command = self.with_keys_of(name);
        command.arg(name).arg(&self.file).args(["--listen", "127.0.0.1:0"]).args(flags);
        command.envs(settings.iter().map(|(name, value)| (format!("SHELTER_{name}"), value)));
        let log = File::create(self.setup.scratch(&format!("{name}.log")))?;
        let mut process = Background::start(command.stderr(log))?;
        while let Some((listener, url)) = process.line()?.split_once(' ') {
            self.urls.insert(listener.to_owned(), url.to_owned());
        }
        self.processes.push(process);
        Ok(())
    }

    pub fn client_token(&self) -> Result<String> {
        output_of(self.with_keys_of("gateway").args([
            "token",
            "--user",
            "billing-agent",
            "--group",
            "billing",
        ]))
    }

    fn with_keys_of(&self, process: &str) -> Command {
        let mut command = self.setup.program("shelter");
        command.env("SHELTER_SECRETS_DIR", self.keys.path().join("keys").join(process));
        command
    }
}

/// Someone who has used the demo sign-in.
pub struct Visitor {
    client: Client,
    url: String,
    cookie: String,
    csrf: String,
}

impl Visitor {
    pub async fn sign_in(url: &str, user: &str) -> Result<Self> {
        let client = Client::builder().no_proxy().tls_certs_only([]).build()?;
        let sign_in = client.post(format!("{url}/api/demo-sign-in")).json(&json!({"id": user}));
        let reply = sign_in.send().await?.error_for_status()?;
        let cookie = reply.headers()["set-cookie"].to_str()?.split(';').next().unwrap_or_default().to_owned();
        let visitor = Self { client, url: url.to_owned(), cookie, csrf: String::new() };
        let session: Value = visitor.request(Method::GET, "session").send().await?.json().await?;
        Ok(Self { csrf: session["csrf"].as_str().context("no session")?.to_owned(), ..visitor })
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}/api/{path}", self.url));
        request.header("cookie", &self.cookie).header("x-csrf-token", &self.csrf)
    }
}
