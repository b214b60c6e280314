//! Runs the agent on the user's own terminal, and listens to its hooks.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, PoisonError};
use std::{io, mem};

use badday_hooks::Hooks;
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::process::{Child, Command};
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::SurveyError;
use super::seen::Seen;

const MOST_MESSAGE_BYTES: u64 = 16 << 20;

/// One real run of an agent.
pub struct Survey {
    pub(super) command: Vec<String>,
    pub(super) seen: Seen,
    /// It holds the socket, and each file as it was before the run. Only this user can enter it.
    _folder: TempDir,
}

impl Survey {
    pub async fn run(command: &[String]) -> Result<Self, SurveyError> {
        let folder = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir()?;
        let (hooks, socket) = (Hooks::install()?, folder.path().join("s"));
        let seen = Arc::new(Mutex::new(Seen::new(std::env::current_dir()?, folder.path().to_owned())));
        let (listener, signals) = (UnixListener::bind(&socket)?, Signals::new()?);
        let mut child = Command::new(&command[0])
            .args(&command[1..])
            .envs(hooks.variables())
            .env("BADDAY_HOOK", &socket)
            .env("BADDAY_SURVEY", "1")
            .env_remove("BADDAY_FUNCTIONS")
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| SurveyError::NotStarted(command[0].clone(), error))?;
        let ended = tokio::select! {
            ended = signals.wait_for(&mut child) => ended?,
            error = listen(listener, &seen) => return Err(error.into()),
        };
        let seen = mem::take(&mut *seen.lock().unwrap_or_else(PoisonError::into_inner));
        match (ended.filter(|status| !status.success()), &seen.problem) {
            (_, Some(problem)) => Err(SurveyError::Hook(problem.clone())),
            (Some(status), _) => Err(SurveyError::Crashed(badday_process::describe_exit(status))),
            _ if !seen.has_started => Err(SurveyError::NoHook(command[0].clone())),
            _ => Ok(Self { command: command.to_vec(), seen, _folder: folder }),
        }
    }
}

struct Signals {
    interrupt: Signal,
    terminate: Signal,
}

impl Signals {
    fn new() -> io::Result<Self> {
        Ok(Self { interrupt: signal(SignalKind::interrupt())?, terminate: signal(SignalKind::terminate())? })
    }

    /// There is no status if the user stopped the agent. The terminal sends Ctrl-C to the agent too, which may want to
    /// go on, so only a second one ends it.
    async fn wait_for(mut self, child: &mut Child) -> io::Result<Option<ExitStatus>> {
        let is_interrupt = |status: &ExitStatus| status.signal() == Some(2) || status.code() == Some(130);
        for is_first in [true, false] {
            tokio::select! {
                biased;
                _ = self.interrupt.recv() => {}
                _ = self.terminate.recv() => break,
                status = child.wait() => return Ok(Some(status?).filter(|it| is_first && !is_interrupt(it))),
            }
        }
        child.kill().await.map(|()| None)
    }
}

async fn listen(listener: UnixListener, seen: &Arc<Mutex<Seen>>) -> io::Error {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(tokio::spawn(converse(stream, seen.clone()))),
            Err(error) => return error,
        }
    }
}

/// The hook waits until the connection is closed.
async fn converse(mut stream: UnixStream, seen: Arc<Mutex<Seen>>) -> io::Result<()> {
    let mut line = Vec::new();
    BufReader::new((&mut stream).take(MOST_MESSAGE_BYTES)).read_until(b'\n', &mut line).await?;
    let message: Value = serde_json::from_slice(&line)?;
    let reply = seen.lock().unwrap_or_else(PoisonError::into_inner).take(message);
    stream.write_all(reply.map(|reply| format!("{reply}\n")).unwrap_or_default().as_bytes()).await
}
