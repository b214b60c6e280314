//! A child and all its descendants.
//!
//! The process group holds most of them. On Linux, one that leaves the group is adopted by this
//! process when its parent dies. Whose it was is then unknown, so it is ended once no tree is left.

use std::io;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rustix::process::{
    Pid, Signal, WaitOptions, getpgid, getpgrp, getpid, kill_process, kill_process_group, waitpgid, waitpid,
};
use tokio::process::{Child, Command};

static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(|| {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(getpid()));
    Mutex::new(Registry { trees: 0, inherited: children() })
});

struct Registry {
    trees: usize,
    /// Children of a shell that replaced itself with this process. They are not ours to end.
    inherited: Vec<Pid>,
}

/// Dropping it ends every member, and blocks until they are gone.
pub(super) struct ProcessTree {
    group: Pid,
}

impl ProcessTree {
    pub(super) fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let mut registry = registry();
        let child = command.process_group(0).spawn()?;
        let group =
            child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)).expect("it has just started");
        registry.trees += 1;
        Ok((child, Self { group }))
    }

    /// Says whether any member was there to get the signal.
    pub(super) fn signal(&self, signal: Signal) -> bool {
        kill_process_group(self.group, signal).is_ok()
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        while self.signal(Signal::KILL) && waitpgid(self.group, WaitOptions::empty()).is_ok() {}
        let mut registry = registry();
        registry.trees -= 1;
        if registry.trees == 0 {
            registry.end_orphans();
        }
    }
}

impl Registry {
    fn end_orphans(&self) {
        let is_orphan = |pid: &Pid| !self.inherited.contains(pid) && getpgid(Some(*pid)) != Ok(getpgrp());
        let end = |pid: &Pid| {
            kill_process(*pid, Signal::KILL).and_then(|()| waitpid(Some(*pid), WaitOptions::empty())).is_ok()
        };
        // Ending one hands its own children to this process.
        while children().into_iter().filter(is_orphan).filter(end).count() > 0 {}
    }
}

fn registry() -> MutexGuard<'static, Registry> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Empty where there is no `/proc`.
fn children() -> Vec<Pid> {
    let own = getpid().as_raw_nonzero().to_string();
    let as_child = |entry: std::fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // The fields are: id, (name), state, parent. The name can hold any byte.
        let after_name = stat.rsplit(|byte| *byte == b')').next()?;
        (after_name.split(|byte| *byte == b' ').nth(2)? == own.as_bytes()).then_some(pid)
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(as_child).collect()
}
