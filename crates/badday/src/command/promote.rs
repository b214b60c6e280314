//! `badday promote`

use std::path::Path;

use badday_core::{CaseReader, Verdict};
use badday_files::terminal::{brief, clean, count};
use badday_import::promote::{Promotion, Source, SourceOptions, promote};
use badday_import::{ImportError, ListedRun};
use badday_record::Settings;
use badday_report::terminal::{TrialReport, command_line, document};
use badday_report::{Block, Cell};

use super::shared::discovery;
use crate::cli::PromoteArgs;
use crate::exit::{Exit, Failure};
use crate::output::{print_line, problem};
use crate::signals;

const TASK_CHARS: usize = 60;

pub async fn run(args: &PromoteArgs) -> Result<Exit, Failure> {
    if args.to.exists() && !args.force || args.to.is_dir() {
        let message = format!("`{}` exists already", args.to.display());
        return Err(Failure::usage(message, "name a new file, or add --force"));
    }
    let options =
        SourceOptions { run: args.run.as_deref(), world: args.world.as_deref(), task: args.task.as_deref() };
    let source = Source::read(&args.trace, &options).inspect_err(|error| {
        if let ImportError::AmbiguousRun { runs, listed, .. } = error {
            list(listed, *runs);
        }
    })?;
    let (replaced, interrupt) = ((source.secrets_replaced, source.details_replaced), signals::interrupt()?);
    let reader =
        || CaseReader::with_discovery(discovery(args.reach, Settings::DEFAULT.timeout(), &interrupt));
    let promotion = promote(source, &args.to, reader, &interrupt).await?;
    Ok(promotion.map_or(Exit::Interrupted, |promotion| show(&promotion, replaced, &args.to)))
}

fn list(listed: &[ListedRun], all: usize) {
    let rows = listed.iter().map(|run| {
        vec![
            Cell::Number(run.number.to_string()),
            Cell::Name(run.id.clone().unwrap_or_default()),
            run.verdict.map_or(Cell::Text(String::new()), |verdict| Cell::Verdict(Some(verdict))),
            Cell::Number(run.calls.to_string()),
            Cell::Number(run.errors.to_string()),
            Cell::Text(brief(&run.task, TASK_CHARS)),
        ]
    });
    let table = Block::table(&["run", "id", "verdict", "calls", "errors", "task"], rows.collect());
    let rest = (all > listed.len()).then(|| Block::Paragraph(format!("and {} more", all - listed.len())));
    print_line(document::render(&table.into_iter().chain(rest).collect::<Vec<_>>()).trim_end());
}

fn show(promotion: &Promotion, (secrets, details): (usize, usize), to: &Path) -> Exit {
    let Promotion { case, trial, faults, unproven, warnings, .. } = promotion;
    let file = to.display().to_string();
    warnings.iter().for_each(|warning| problem::general_warning(warning, "edit the case if that matters"));
    let mut unplaced = trial.clone();
    unplaced.checks.iter_mut().for_each(|check| check.line = None);
    print_line(TrialReport::new(case, &unplaced).render());
    let with = faults.iter().map(ToString::to_string).collect::<Vec<_>>().join(", then ");
    print_line(clean(&format!("Wrote {file}, with {}.", if with.is_empty() { "no fault" } else { &with })));
    print_line(match trial.verdict {
        Verdict::Fail => "The run's calls fail it, as above, and are its `proof.fails`.",
        Verdict::Pass => {
            "The run's calls pass it, and are its `proof.passes`. It has no `proof.fails`: if the run was bad, edit \
             `goal` or `expected` to say how."
        }
        Verdict::Error | Verdict::Inconclusive => {
            "The run's calls neither pass nor fail it, as above, so it has no `proof.fails`."
        }
    });
    match unproven {
        Some(cause) => print_line(clean(&format!(
            "It has no `proof.passes`, and no agent may be able to pass it: {cause}"
        ))),
        None if trial.verdict != Verdict::Pass => {
            print_line("A more careful script passes it, and is its `proof.passes`.")
        }
        None => {}
    }
    print_line(format!(
        "{} and {} were replaced. Read the file before you share it: a name that is only in free text may be left.",
        count(secrets, "secret"),
        count(details, "personal detail")
    ));
    if let guesses @ 1.. = promotion.guesses() {
        print_line(format!("Check the {} marked `# guess`.", count(guesses, "line")));
    }
    print_line(format!("Then run it:  {} -- YOUR_AGENT", command_line(&["run".to_owned(), file])));
    if matches!(trial.verdict, Verdict::Fail | Verdict::Pass) { Exit::Success } else { Exit::Undecided }
}
