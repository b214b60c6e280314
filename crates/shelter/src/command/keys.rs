//! `shelter keys`

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use badday_files::terminal::clean;

use crate::failure::{Failure, say};
use crate::keys::{Keyring, new_secret};
use crate::settings::{self, Process, Setting, Settings};
use crate::signing::PublicKeys;

const PROCESSES: [Process; 4] = [Process::Gateway, Process::Agent, Process::Tools, Process::Outbox];

pub fn run(folder: &Path) -> Result<(), Failure> {
    if let Some(taken) =
        PROCESSES.iter().map(|process| folder.join(process.name())).find(|path| path.exists())
    {
        return Err(Failure::usage(
            format!("{} exists", taken.display()),
            "keys are never replaced; name a new folder",
        ));
    }
    write(folder).map_err(Failure::system(format!("could not write to {}", folder.display())))?;
    let shown = clean(&folder.display().to_string());
    say(format!(
        "Give each process its own folder, as in SHELTER_SECRETS_DIR={shown}/gateway, and keep them out of version control."
    ))
}

/// The folders are private, and the files are not, so that one can be mounted for a container's own user.
fn write(folder: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    for process in PROCESSES {
        DirBuilder::new().mode(0o700).create(folder.join(process.name()))?;
        fs::write(folder.join(process.name()).join(".gitignore"), "*\n")?;
    }
    for (setting, value) in new_set() {
        let holders = if setting.is_key { setting.holders } else { &[Process::Tools] };
        holders.iter().try_for_each(|holder| {
            fs::write(folder.join(holder.name()).join(setting.name), format!("{value}\n"))
        })?;
    }
    Ok(())
}

/// A fresh secret for each purpose, and the public keys of those that sign.
pub(super) fn new_set() -> Vec<(Setting, String)> {
    let mut set = Vec::new();
    for setting in settings::ALL.iter().filter(|setting| setting.is_key) {
        let secret = new_secret();
        if let Some((_, public)) = settings::KEY_PAIRS.iter().find(|(signing, _)| signing == setting) {
            set.push((*public, PublicKeys::of(&Keyring::parse(&secret).expect("it is random")).to_string()));
        }
        set.push((*setting, secret));
    }
    set
}

pub fn print_public(settings: &Settings) -> Result<(), Failure> {
    settings.keys(settings::KEY_IDENTITY).map_err(|_| {
        Failure::usage("SHELTER_KEY_IDENTITY is not set", "run this with the gateway's settings")
    })?;
    for (secret, public) in settings::KEY_PAIRS {
        if let Some(keys) = settings.optional_keys(secret)? {
            say(format!("{}={}", public.name, PublicKeys::of(&keys)))?;
        }
    }
    Ok(())
}
