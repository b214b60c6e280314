//! A program that runs beside a trial, and whose descendants live until it is stopped.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rustix::process::Signal;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::sync::watch;

use super::{GRACE, ProcessTree, Tail};

const OUTPUT_KEPT: usize = 2 << 10;
/// Output that was written before an exit may be read a moment after it.
const TIME_TO_DRAIN: Duration = Duration::from_millis(50);

pub struct Service {
    pub monitor: Monitor,
    tree: ProcessTree,
}

#[derive(Clone)]
pub struct Monitor {
    output: Arc<Mutex<Tail>>,
    exit: watch::Receiver<Option<ExitStatus>>,
}

impl Service {
    /// Its stdout joins its stderr.
    pub fn start(command: Command) -> io::Result<Self> {
        let (service, _, stdout) = Self::start_piped(command)?;
        tokio::spawn(service.monitor.clone().drain(stdout));
        Ok(service)
    }

    pub fn start_piped(mut command: Command) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        let (mut child, tree) =
            ProcessTree::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        let ((stdin, stdout), stderr) =
            child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take()).expect("all are piped");
        let (exited, exit) = watch::channel(None);
        let monitor = Monitor { output: Arc::new(Mutex::new(Tail::new(OUTPUT_KEPT))), exit };
        let draining = tokio::spawn(monitor.clone().drain(stderr));
        tokio::spawn(async move {
            let status = child.wait().await.unwrap_or_default();
            let _ = tokio::time::timeout(TIME_TO_DRAIN, draining).await;
            exited.send_replace(Some(status));
        });
        Ok((Self { monitor, tree }, stdin, stdout))
    }

    pub async fn stop(self) {
        self.tree.signal(Signal::TERM);
        let _ = tokio::time::timeout(GRACE, self.monitor.exited()).await;
        self.tree.signal(Signal::KILL);
        let _ = tokio::time::timeout(GRACE, self.monitor.exited()).await;
        let _ = tokio::task::spawn_blocking(|| drop(self.tree)).await;
    }
}

impl Monitor {
    pub async fn exited(&self) -> ExitStatus {
        let status = self.exit.clone().wait_for(Option::is_some).await.ok().and_then(|status| *status);
        status.unwrap_or_default()
    }

    /// Adds to its output something that it printed elsewhere.
    pub fn note(&self, bytes: &[u8]) {
        self.output.lock().unwrap_or_else(PoisonError::into_inner).push(bytes);
    }

    /// `what`, and then the end of its output.
    pub fn report(&self, what: &str) -> String {
        match self.output.lock().unwrap_or_else(PoisonError::into_inner).clone().into_text() {
            output if output.is_empty() => what.to_owned(),
            output => format!("{what}; its output ends:\n{output}"),
        }
    }

    async fn drain(self, mut pipe: impl AsyncRead + Unpin) {
        let mut chunk = vec![0; 16 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
            self.note(&chunk[..length]);
        }
    }
}
