//! `shelter keys`

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use badday_files::terminal::clean;

use crate::failure::{Failure, say};
use crate::keys::new_secret;
use crate::settings::{self, Process};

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
    for setting in settings::ALL.iter().filter(|setting| setting.is_key) {
        let secret = new_secret() + "\n";
        setting
            .holders
            .iter()
            .try_for_each(|holder| fs::write(folder.join(holder.name()).join(setting.name), &secret))?;
    }
    Ok(())
}
