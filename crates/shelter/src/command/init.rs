//! `shelter init`

use std::fs;
use std::path::Path;

use badday_files::terminal::clean;

use crate::config::EDITOR_SCHEMA;
use crate::failure::{Failure, say};

const STARTER: [(&str, &str); 4] = [
    ("shelter.yaml", include_str!("../../templates/shelter.yaml")),
    ("schema.sql", include_str!("../../templates/schema.sql")),
    ("grants.sql", include_str!("../../templates/grants.sql")),
    ("demo.sql", include_str!("../../templates/demo.sql")),
];

pub fn run(folder: &Path, schema_only: bool) -> Result<(), Failure> {
    let starter = if schema_only { &[][..] } else { &STARTER };
    if let Some(taken) =
        starter.iter().map(|(name, _)| folder.join(name)).find(|path| path.symlink_metadata().is_ok())
    {
        return Err(Failure::usage(
            format!("{} exists", taken.display()),
            "nothing was written; name another folder",
        ));
    }
    for (name, text) in starter.iter().chain([&("shelter.schema.json", EDITOR_SCHEMA)]) {
        let path = folder.join(name);
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, text));
        written.map_err(Failure::system(format!("could not write {}", path.display())))?;
        say(format!("wrote {}", clean(&path.display().to_string())))?;
    }
    if schema_only { Ok(()) } else { say("Next, in that folder: `shelter check`, then `shelter dev`.") }
}
