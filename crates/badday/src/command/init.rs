//! `badday init`

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use crate::exit::{Exit, Failure};
use crate::terminal::{clean, command_line, say};

const CASES: [(&str, &str); 2] = [
    ("refund.yaml", include_str!("../../templates/refund.yaml")),
    ("refund_times_out.yaml", include_str!("../../templates/refund_times_out.yaml")),
];

pub fn run(folder: &Path) -> Result<Exit, Failure> {
    let refused = |error| {
        Failure::usage(format!("cannot write in `{}`: {error}", folder.display()), "name another folder")
    };
    let report = |what: &str, path: &Path| say(format!("{what} {}", clean(&path.display().to_string())));
    fs::create_dir_all(folder).map_err(refused)?;
    for (name, text) in CASES {
        let path = folder.join(name);
        match File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
            Ok(()) => report("wrote", &path),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => report("kept ", &path),
            Err(error) => return Err(refused(error)),
        }
    }
    write_schema(&folder.join("case.schema.json"), report).map_err(refused)?;
    let line = |command: &str, rest: &[&str]| {
        let folder = folder.display().to_string();
        command_line(&[&[command, &folder], rest].concat().into_iter().map(str::to_owned).collect::<Vec<_>>())
    };
    say(format!("\nCheck the cases:     {}", line("check", &[])));
    say(format!("See a failure:       {}", line("run", &["--reference", "naive"])));
    say(format!("Run your own agent:  {}", line("run", &["--", "python3", "agent.py"])));
    Ok(Exit::Success)
}

/// An earlier release's schema is brought up to date. Any other file of that name is the user's.
fn write_schema(path: &Path, report: impl Fn(&str, &Path)) -> std::io::Result<()> {
    let schema = badday_core::editor_schema();
    let is_ours = |old: Vec<u8>| {
        serde_json::from_slice(&old).is_ok_and(|old: serde_json::Value| old["title"] == schema["title"])
    };
    if fs::read(path).is_ok_and(|old| !is_ours(old)) {
        report("kept ", path);
        return Ok(());
    }
    fs::write(path, format!("{schema:#}\n")).inspect(|()| report("wrote", path))
}
