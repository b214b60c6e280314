//! A private PostgreSQL cluster, with its default settings.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::process::{Background, output_of, wait_until};

/// The server refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    server: Option<Background>,
    programs: PathBuf,
    folder: TempDir,
    port: u16,
    user: Option<u32>,
}

pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

impl Postgres {
    pub fn start() -> Result<Self> {
        let of_debian = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let initdb = which::which("initdb").ok().or(of_debian.map(|it| it.path().join("bin/initdb")).max());
        let mut cluster = Self {
            server: None,
            programs: initdb.context("put PostgreSQL's `initdb` on PATH")?.canonicalize()?.with_file_name(""),
            folder: TempDir::new()?,
            port: free_port()?,
            user: rustix::process::geteuid().is_root().then_some(NOBODY),
        };
        chown(cluster.folder.path(), cluster.user, None)?;
        let layout = ["--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C"];
        output_of(cluster.command("initdb").args(layout))?;
        let address = ["-p", &cluster.port.to_string(), "-h", "127.0.0.1", "-k", ""];
        cluster.server =
            Some(Background::start(cluster.command("postgres").args(address).stderr(Stdio::null()))?);
        wait_until("PostgreSQL starts", || cluster.execute("SELECT").is_ok())?;
        Ok(cluster)
    }

    pub fn url(&self, user: &str) -> String {
        format!("postgres://{user}@127.0.0.1:{}/postgres", self.port)
    }

    pub fn execute(&self, sql: &str) -> Result<String> {
        output_of(self.command("psql").args(["--no-psqlrc", "-At", "--command", sql, &self.url("postgres")]))
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(self.programs.join(name));
        command.current_dir(self.folder.path()).env("PGDATA", "data").stdin(Stdio::null());
        if let Some(user) = self.user {
            command.uid(user);
        }
        command
    }
}
