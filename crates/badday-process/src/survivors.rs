//! Finds and ends the processes that a dead one left behind.
//!
//! A process is one of them if it is in one of the groups, has the mark in its environment, or descends from one
//! that is. No one sign is enough: a daemon leaves its group and its parent, and an MCP client gives its server a new
//! session and a bare environment.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
// That of `rustix` panics on a process of group 0, such as a kernel thread.
use nix::unistd::{Pid, getpgid};
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::GRACE;

const PAUSE: Duration = Duration::from_millis(20);

/// An id can be used again, so the time of the start goes with it.
type Identity = (sysinfo::Pid, u64);

pub(super) struct Survivors {
    system: System,
    groups: HashSet<i32>,
    variable: String,
    /// They are remembered, since a child loses its parent when that is ended first.
    found: HashSet<Identity>,
}

impl Survivors {
    pub(super) fn new(groups: HashSet<i32>, mark: &str) -> Self {
        Self { system: System::new(), groups, variable: format!("{mark}=1"), found: HashSet::new() }
    }

    pub(super) fn end(mut self) {
        // Parents first, or a wrapper could see its child end, and exit without running its own handler.
        let mut living = Vec::from_iter(self.living());
        living.sort_by_cached_key(|(id, _)| self.depth(*id));
        living.iter().for_each(|process| signal(process, Signal::SIGTERM));
        self.await_end();
        self.kill();
    }

    fn depth(&self, id: sysinfo::Pid) -> usize {
        let ancestors = std::iter::successors(Some(id), |id| self.system.process(*id)?.parent());
        // An id that was used again could make a cycle.
        ancestors.take(self.system.processes().len()).count()
    }

    fn await_end(&mut self) {
        let deadline = Instant::now() + GRACE;
        while !self.living().is_empty() && Instant::now() < deadline {
            std::thread::sleep(PAUSE);
        }
    }

    /// Waits until they are gone, and so hold no lock.
    pub(super) fn kill(mut self) {
        // One may start another just before it is killed.
        let mut killed = HashSet::new();
        loop {
            let fresh = &self.living() - &killed;
            if fresh.is_empty() {
                return self.await_end();
            }
            fresh.iter().for_each(|process| signal(process, Signal::SIGKILL));
            killed.extend(fresh);
        }
    }

    fn living(&mut self) -> HashSet<Identity> {
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::OnlyIfNotSet);
        self.system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
        let all = || self.system.processes().values();
        loop {
            let more: Vec<_> = all().filter(|process| self.is_new_survivor(process)).map(identity).collect();
            if more.is_empty() {
                break;
            }
            self.found.extend(more);
        }
        let living = all().filter(|process| process.status() != ProcessStatus::Zombie).map(identity);
        living.filter(|process| self.found.contains(process)).collect()
    }

    fn is_new_survivor(&self, process: &Process) -> bool {
        let is_found = |process: &Process| self.found.contains(&identity(process));
        let group = || getpgid(Some(raw(process.pid())?)).ok();
        !is_found(process)
            && (process.environ().iter().any(|variable| *variable == *self.variable)
                || process.parent().and_then(|parent| self.system.process(parent)).is_some_and(is_found)
                || group().is_some_and(|group| self.groups.contains(&group.as_raw())))
    }
}

fn identity(process: &Process) -> Identity {
    (process.pid(), process.start_time())
}

fn raw(id: sysinfo::Pid) -> Option<Pid> {
    id.as_u32().try_into().ok().filter(|id| *id > 0).map(Pid::from_raw)
}

fn signal((id, _): &Identity, signal: Signal) {
    if let Some(id) = raw(*id) {
        let _ = kill(id, signal);
    }
}
