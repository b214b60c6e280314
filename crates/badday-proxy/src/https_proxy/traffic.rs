//! What the proxy saw of an agent, beside its calls: other hosts, and connections that came to nothing.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use badday_core::{Host, Outage, UngradedTrial};
use tempfile::TempDir;

const MOST_HOSTS: usize = 100;
const MOST_LOG_BYTES: u64 = 1 << 20;
const TRUST_HELP: &str = "have it trust the file that BADDAY_CA names";

pub struct Traffic {
    pub(super) hosts: Vec<Host>,
    /// Only this user can enter it.
    folder: TempDir,
    seen: Mutex<Seen>,
}

#[derive(Default)]
pub(super) struct Seen {
    others: BTreeSet<String>,
    /// The host, and what TLS said.
    pub(super) refused: Option<(String, String)>,
    /// A host whose client hung up before its first request. Node and `asyncio` refuse a certificate in that way.
    pub(super) abandoned: Option<String>,
    pub(super) lacked_password: bool,
}

impl Traffic {
    pub(super) fn new(hosts: Vec<Host>) -> io::Result<Self> {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir()?;
        Ok(Self { hosts, folder, seen: Mutex::default() })
    }

    pub(super) fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn socket(&self) -> PathBuf {
        self.folder.path().join("proxy")
    }

    /// The hooks add a line `host:port` to it for each host that a client reaches with no proxy.
    pub(super) fn log(&self) -> PathBuf {
        self.folder.path().join("hosts")
    }

    pub(super) fn note_other(&self, host: &str, port: u16) {
        let name = if [80, 443].contains(&port) { host.to_owned() } else { format!("{host}:{port}") };
        let others = &mut self.seen().others;
        if let Some(host) = Host::parse(&name).ok().filter(|_| others.len() < MOST_HOSTS) {
            others.insert(host.to_string());
        }
    }

    /// Those that the agent reached and the world does not name, each with its port unless that is 80 or 443.
    pub fn other_hosts(&self) -> Vec<String> {
        let mut log = String::new();
        let _ = std::fs::File::open(self.log())
            .and_then(|file| file.take(MOST_LOG_BYTES).read_to_string(&mut log));
        let lines = log.lines().filter_map(|line| line.rsplit_once(':'));
        for (host, port) in lines.filter_map(|(host, port)| Some((host, port.parse().ok()?))) {
            self.note_other(host, port);
        }
        self.seen().others.iter().cloned().collect()
    }

    /// At the end of a trial.
    pub(crate) fn add_to(&self, trial: &mut UngradedTrial) {
        trial.note_other_hosts(self.other_remote_hosts());
        self.outage(trial.has_calls()).into_iter().for_each(|outage| trial.broke(outage));
    }

    /// As `other_hosts`, without `localhost`. The tools and the model tap are there, on other ports in each trial.
    fn other_remote_hosts(&self) -> Vec<String> {
        let is_local = |host: &str| Host::parse(host).is_ok_and(|it| super::LOCAL_NAMES.contains(&it.name()));
        self.other_hosts().into_iter().filter(|host| !is_local(host)).collect()
    }

    /// Why the trial tested nothing, if so. `has_calls` says that some call arrived, by whatever way.
    fn outage(&self, has_calls: bool) -> Option<Outage> {
        let (others, seen) = (self.other_remote_hosts(), self.seen());
        let named = self.hosts.iter().map(Host::to_string).collect::<Vec<_>>().join(", ");
        Some(Outage(match (&seen.refused, &seen.abandoned) {
            (Some((host, cause)), _) => {
                format!("the agent's client refused the certificate for {host} ({cause}); {TRUST_HELP}")
            }
            _ if has_calls => return None,
            (_, Some(host)) => format!(
                "the agent's client hung up on {host} before any request, so it probably refused the certificate; {TRUST_HELP}"
            ),
            _ if seen.lacked_password => {
                format!(
                    "no request for {named} arrived: the agent's client left out the password in HTTPS_PROXY"
                )
            }
            _ if others.is_empty() => format!(
                "no request for {named} arrived: the agent made none, or its client ignores HTTPS_PROXY and reached the real host"
            ),
            _ => format!(
                "no request for {named} arrived: the agent called {}. If its API is among those, name it under `host`; if not, its client may ignore HTTPS_PROXY",
                others.join(", ")
            ),
        }))
    }
}
