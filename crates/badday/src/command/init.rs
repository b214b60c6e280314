//! `badday init`

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use badday_core::CaseReader;
use badday_files::terminal::clean;
use badday_import::init::{self, ApiDraft, Servers};
use badday_record::Settings;
use badday_report::terminal::{command_line, quoted};

use super::shared::discovery;
use crate::cli::InitArgs;
use crate::exit::{Exit, Failure};
use crate::output::print_line;
use crate::signals;

const CASES: [(&str, &str); 2] = [
    ("refund.yaml", include_str!("../../templates/refund.yaml")),
    ("refund_times_out.yaml", include_str!("../../templates/refund_times_out.yaml")),
];

pub fn run(args: &InitArgs) -> Result<Exit, Failure> {
    if args.mcp.is_some() && args.folder.is_file() {
        let message = format!("`{}` is a file, and the cases need a folder", args.folder.display());
        return Err(Failure::usage(
            message,
            "put the server's whole command in quotes: --mcp 'python3 server.py'",
        ));
    }
    if (args.mcp.is_some() || args.from.is_some() || args.openapi.is_some())
        && args.folder.join(init::WORLD_FILE).exists()
    {
        return Err(Failure::usage(
            format!("`{}` has a world already", args.folder.display()),
            "name another folder",
        ));
    }
    let mut servers = match (&args.mcp, &args.from) {
        (Some(line), _) => Some(Servers::from_command_line(line)?),
        (_, Some(file)) => Some(Servers::from_file(file)?),
        _ => None,
    };
    let folder = &args.folder;
    let api = args.openapi.as_ref().map(|file| ApiDraft::new(file, &args.route, folder)).transpose()?;
    let files = match (&mut servers, &api) {
        (Some(servers), _) => {
            let interrupt = signals::interrupt()?;
            let reader =
                || CaseReader::with_discovery(discovery(args.reach, Settings::DEFAULT.timeout(), &interrupt));
            let world = servers.discover(reader)?;
            init::files(servers, &world, folder)
        }
        (_, Some(api)) => api.files.clone(),
        _ => CASES.map(|(name, text)| (name.to_owned(), text.to_owned())).into(),
    };
    let refused = |error| {
        Failure::usage(format!("cannot write in `{}`: {error}", folder.display()), "name another folder")
    };
    let report =
        |what: &str, path: &Path| print_line(format!("{what} {}", clean(&path.display().to_string())));
    fs::create_dir_all(folder).map_err(refused)?;
    for (name, text) in files {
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
    print_line("");
    servers.iter().for_each(print_notes);
    if let Some(api) = &api {
        api.notes.iter().for_each(print_line);
        print_line("Each line that is a guess says so. Correct them, and write a real task and its goal.");
    }
    print_line(format!("Check the cases:     {}", line("check", &[])));
    if servers.is_none() && api.is_none() {
        print_line(format!("See a failure:       {}", line("run", &["--reference", "naive"])));
    }
    print_line(format!("Run your own agent:  {}", line("run", &["--", "python3", "agent.py"])));
    Ok(Exit::Success)
}

fn print_notes(servers: &Servers) {
    for (name, cause) in &servers.left_out {
        let (first, output) = cause.split_once('\n').unwrap_or((cause, ""));
        print_line(format!("`{name}` is left out: {}", clean(first)));
        quoted(output).into_iter().for_each(|line| print_line(format!("  {line}")));
    }
    if !servers.all_use_workdir() {
        print_line(
            "Faults really happen to a server's data. See where each one keeps it before you run a case.",
        );
    }
    print_line("Each line that is a guess says so. Correct them, and write a real task and its goal.");
    for name in servers.withheld_variables() {
        print_line(format!("Set {} in your environment: its value was left out of the files.", clean(&name)));
    }
    for name in servers.unset_variables() {
        print_line(format!("Set {} in your environment: a server asks for it.", clean(&name)));
    }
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
