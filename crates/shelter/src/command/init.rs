//! `shelter init`

use std::fs;
use std::path::Path;

use badday_files::terminal::{clean, count};

use crate::cli::InitFlags;
use crate::config::EDITOR_SCHEMA;
use crate::draft::{self, Draft};
use crate::failure::{Failure, say};
use crate::settings::Settings;

const FILE: &str = "shelter.yaml";
const PINS: &str = "shelter.pins.json";
const STARTER: [(&str, &str); 4] = [
    (FILE, include_str!("../../templates/shelter.yaml")),
    ("schema.sql", include_str!("../../templates/schema.sql")),
    ("grants.sql", include_str!("../../templates/grants.sql")),
    ("demo.sql", include_str!("../../templates/demo.sql")),
];
const MAX_LISTED: usize = 20;

pub async fn run(flags: &InitFlags, settings: &Settings) -> Result<(), Failure> {
    let folder = &flags.folder;
    if flags.schema_only {
        return write(folder, &[]);
    }
    if let Some(server) = &flags.mcp {
        refuse_taken(folder, &[FILE, PINS])?;
        fs::create_dir_all(folder)
            .map_err(Failure::system(format!("could not make {}", folder.display())))?;
        let (draft, pins) = draft::mcp::draft(server, flags, settings).await?;
        write_draft(folder, &draft, &[(PINS, &pins.text())])?;
        if draft.count("tools") == 0 {
            say(
                "The server marks no tool as read-only, so each is an action. Name those that only read with --read.",
            )?;
        }
    } else if let Some(document) = &flags.openapi {
        refuse_taken(folder, &[FILE])?;
        write_draft(folder, &draft::openapi::draft(document, &flags.route)?, &[])?;
    } else {
        refuse_taken(folder, &STARTER.map(|(name, _)| name))?;
        write(folder, &STARTER)?;
    }
    say("Next, in that folder: `shelter check`, then `shelter dev`.")
}

fn refuse_taken(folder: &Path, names: &[&str]) -> Result<(), Failure> {
    match names.iter().map(|name| folder.join(name)).find(|path| path.symlink_metadata().is_ok()) {
        Some(taken) => Err(Failure::usage(
            format!("{} exists", taken.display()),
            "nothing was written; name another folder",
        )),
        None => Ok(()),
    }
}

fn write_draft(folder: &Path, draft: &Draft, others: &[(&str, &str)]) -> Result<(), Failure> {
    for (name, reason) in draft.left_out.iter().take(MAX_LISTED) {
        say(clean(&format!("left out {name}: {reason}")))?;
    }
    if let Some(more) = draft.left_out.len().checked_sub(MAX_LISTED).filter(|more| *more > 0) {
        say(format!("left out {more} more"))?;
    }
    let (tools, actions) = (draft.count("tools"), draft.count("actions"));
    if tools + actions == 0 {
        return Err(Failure::usage("there is nothing to draft", "nothing was written"));
    }
    write(folder, &[&[(FILE, &*draft.text())], others].concat())?;
    say(format!(
        "It has {}, and {} with approval. Read it before you use it.",
        count(tools, "read tool"),
        count(actions, "action")
    ))
}

/// With the editor schema.
fn write(folder: &Path, files: &[(&str, &str)]) -> Result<(), Failure> {
    for (name, text) in files.iter().chain([&("shelter.schema.json", EDITOR_SCHEMA)]) {
        let path = folder.join(name);
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, text));
        written.map_err(Failure::system(format!("could not write {}", path.display())))?;
        say(format!("wrote {}", clean(&path.display().to_string())))?;
    }
    Ok(())
}
