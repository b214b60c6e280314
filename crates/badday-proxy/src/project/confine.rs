//! Confines a test command with Landlock. `badday` starts itself for this, restricts itself, and becomes the command.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use clap::Args;

pub const SUBCOMMAND: &str = "confine";
/// How the output begins if the command never ran.
pub(super) const NOT_STARTED: &str = "the test command could not be started";

#[derive(Args)]
pub struct Confinement {
    #[arg(long)]
    write: PathBuf,
    #[arg(long)]
    read: Vec<PathBuf>,
    #[arg(long)]
    network: bool,
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

impl Confinement {
    /// Returns only if it fails.
    pub fn become_command(self) -> ExitCode {
        let failure = match kernel::restrict(&self) {
            Ok(()) => Command::new(&self.command[0]).args(&self.command[1..]).exec().to_string(),
            Err(cause) => cause.to_string(),
        };
        eprintln!("{NOT_STARTED}: `{}`: {failure}", self.command[0]);
        ExitCode::FAILURE
    }
}

/// What this system cannot keep the tests from doing, if anything.
pub fn shortfall() -> Option<&'static str> {
    match kernel::support() {
        (false, _) => {
            Some("this system has no Landlock, so code that the agent writes runs with your rights")
        }
        (true, false) => {
            Some("this kernel's Landlock cannot block TCP, so code that the agent writes can use the network")
        }
        (true, true) => None,
    }
}

#[cfg(target_os = "linux")]
mod kernel {
    use landlock::{
        ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
        RulesetError, Scope, path_beneath_rules,
    };
    use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};

    const NEWEST: ABI = ABI::V6;
    const SYSTEM: [&str; 10] =
        ["/bin", "/etc", "/lib", "/lib32", "/lib64", "/nix/store", "/opt", "/sbin", "/sys", "/usr"];
    /// The rest of `/proc` shows the command lines of other processes.
    const PROC: [&str; 5] = ["/proc/cpuinfo", "/proc/meminfo", "/proc/self", "/proc/stat", "/proc/sys"];
    const DEVICES: [&str; 6] =
        ["/dev/full", "/dev/null", "/dev/random", "/dev/shm", "/dev/urandom", "/dev/zero"];

    /// Whether files, and whether TCP, can be restricted.
    pub(super) fn support() -> (bool, bool) {
        let strict = || Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        let files = strict().handle_access(AccessFs::from_all(ABI::V1)).and_then(Ruleset::create);
        (files.is_ok(), strict().handle_access(AccessNet::ConnectTcp).and_then(Ruleset::create).is_ok())
    }

    pub(super) fn restrict(confinement: &super::Confinement) -> std::io::Result<()> {
        let apply = || -> Result<_, RulesetError> {
            let (read, all) = (AccessFs::from_read(NEWEST), AccessFs::from_all(NEWEST));
            let mut ruleset = Ruleset::default().handle_access(all)?.scope(Scope::from_all(NEWEST))?;
            if !confinement.network {
                ruleset = ruleset.handle_access(AccessNet::from_all(NEWEST))?;
            }
            let rules = path_beneath_rules(SYSTEM.iter().chain(&PROC), read)
                .chain(path_beneath_rules(&confinement.read, read))
                .chain(path_beneath_rules(DEVICES, all))
                .chain(path_beneath_rules([&confinement.write], all));
            ruleset.create()?.add_rules(rules)?.restrict_self()
        };
        apply().map_err(std::io::Error::other)?;
        // With root's capabilities a process can read the variables of any other, Landlock or not.
        let none = CapabilitySet::empty();
        let dropped = set_no_new_privs(true).and_then(|()| {
            set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })
        });
        Ok(dropped?)
    }
}

#[cfg(not(target_os = "linux"))]
mod kernel {
    pub(super) fn support() -> (bool, bool) {
        (false, false)
    }

    pub(super) fn restrict(_: &super::Confinement) -> std::io::Result<()> {
        Ok(())
    }
}
