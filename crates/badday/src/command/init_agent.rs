//! `badday init -- COMMAND`

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use badday_files::terminal::{clean, eprint_line};
use badday_import::init::WORLD_FILE;
use badday_import::survey::{Draft, FILES_FOLDER, Survey};
use badday_report::terminal::command_line;

use crate::exit::{Exit, Failure};
use crate::output::print_line;

pub async fn run(folder: &Path, command: &[String]) -> Result<Exit, Failure> {
    let refused = |error| {
        Failure::usage(format!("cannot write in `{}`: {error}", folder.display()), "name another folder")
    };
    // The run has real effects, so whatever would waste it is found first.
    let mut targets = [WORLD_FILE, FILES_FOLDER].map(|name| folder.join(name)).into_iter();
    if let Some(taken) = targets.find(|path| path.symlink_metadata().is_ok()) {
        let help = "name another folder, as in `badday init more-cases -- COMMAND`";
        return Err(Failure::usage(format!("`{}` exists already", taken.display()), help));
    }
    let nearest = folder.ancestors().find(|it| it.exists()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(nearest).map_err(refused)?;

    eprint_line(
        "This run is real: your agent runs once with no fault, calls its real model, and makes its real writes.\n",
    );
    let survey = Survey::run(command).await?;
    let draft = survey.draft(folder)?;
    print_line("");
    write(folder, &draft).map_err(refused)?;
    draft.summary.iter().for_each(|(what, text)| print_line(format!("{what:<7}{}", clean(text))));
    print_line("");
    draft.notes.iter().for_each(|note| print_line(clean(note)));
    let world = folder.join(WORLD_FILE).display().to_string();
    let line = command_line(&[&["explore".to_owned(), world, "--".to_owned()], &draft.command[..]].concat());
    let lead = if draft.is_ready { "Look for flaws" } else { "Once that is done" };
    print_line(format!("Each line of the world that is a guess says so. {lead}:\n\n  {}", clean(&line)));
    Ok(Exit::Success)
}

fn write(folder: &Path, draft: &Draft) -> io::Result<()> {
    let report = |path: &Path| print_line(format!("wrote  {}", clean(&path.display().to_string())));
    let (world, files) = (folder.join(WORLD_FILE), folder.join(FILES_FOLDER));
    fs::create_dir_all(folder)?;
    File::create_new(&world)?.write_all(draft.world.as_bytes())?;
    report(&world);
    for (name, original) in &draft.files {
        fs::create_dir_all(files.join(name.parent().unwrap_or(name)))?;
        let mut file = File::create_new(files.join(name))?;
        if let Some(original) = original {
            file.set_permissions(fs::metadata(original)?.permissions())?;
            io::copy(&mut File::open(original)?, &mut file)?;
        }
        report(&files.join(name));
    }
    Ok(())
}
