//! `badday explore`

use std::sync::Arc;
use std::time::Instant;

use badday_config::{Config, Plan, Selected, read_happy_path};
use badday_core::CaseReader;
use badday_files::terminal::count;
use badday_record::exploration::Exploration;
use badday_record::{Manifest, Record};
use badday_report::terminal::{document, exploration, run_summary};
use badday_report::{Block, Cell};
use badday_runner::explore::{CLEAN_RUNS, ExploreOptions, Halt, Preview, explore, preview};
use badday_runner::{Recordings, Runner};

use super::shared::{BUILD, conclude, discovery, monitor_agent};
use crate::cli::ExploreArgs;
use crate::exit::{Exit, Failure};
use crate::output::progress::ProgressDisplay;
use crate::output::{print_line, problem};
use crate::signals;

/// Those that are easily added at the end of a line.
const OWN_FLAGS: [&str; 5] = ["--fault", "--dry-run", "--reruns", "--budget", "--depth"];

pub async fn run(args: &ExploreArgs) -> Result<Exit, Failure> {
    let (config, interrupt) = (Config::load(args.config.as_deref())?, signals::interrupt()?);
    let (agent, options) = (config.agent(&(&args.agent).into())?, args.explore_options());
    let settings = args.run_options(config.defaults).settings_for(&agent);
    let reader = CaseReader::with_discovery(discovery(args.reach, settings.timeout(), &interrupt));
    let (base, file) = read_happy_path(&args.case, reader)?;
    let plan = Plan::of(vec![Selected { case: base.case.clone(), file }], settings);
    let mut runner = Runner::for_cases(&agent, &plan.cases, settings, Recordings::Explore, &interrupt)?;
    let scope = options.scope(&base.case.world, &runner)?;
    problem::warn_about(&plan.cases);
    if let Some(flag) = agent.command.iter().find(|word| OWN_FLAGS.contains(&word.as_str())) {
        problem::general_warning(
            &format!("`{flag}` goes to the agent"),
            "badday's own flags come before the `--`",
        );
    }
    monitor_agent(&mut runner, &agent).await?;

    let mut manifest = runner.describe(&plan, settings, Some(&args.rerun_words()), BUILD).await;
    manifest.exploration = Some(Exploration::begin(options.depth, options.budget));
    let scratch =
        args.dry_run.then(tempfile::tempdir).transpose().map_err(Failure::harness("no temporary folder"))?;
    let record = Record::create(scratch.as_ref().map(|it| it.path()).or(args.out.as_deref()), manifest)?;

    let (runner, progress, started) = (Arc::new(runner), Box::new(ProgressDisplay::start()), Instant::now());
    if args.dry_run {
        return Ok(match preview(runner, record, base, scope, &options, progress).await? {
            _ if interrupt.is_cancelled() => Exit::Interrupted,
            (Record { manifest: Manifest { stopped: Some(cause), .. }, .. }, _) => {
                problem::run_stopped(&cause, None);
                Exit::Undecided
            }
            (_, Ok(preview)) => {
                show_preview(&preview, &options);
                Exit::Success
            }
            (record, Err(Halt { cause, trial })) => {
                print_line(exploration::halt(&record, &cause, trial)?);
                Exit::Undecided
            }
        });
    }
    let mut record = explore(runner, record, base, scope, &options, progress).await?;
    let exit = conclude(&mut record, interrupt.is_cancelled())?;
    print_line(run_summary::ending(&record, Some(started.elapsed()))?);
    record.manifest.stopped.iter().for_each(|cause| problem::run_stopped(cause, None));
    Ok(exit)
}

fn show_preview(Preview { goal, points, equivalent }: &Preview, options: &ExploreOptions) {
    goal.iter().for_each(|goal| print_line(exploration::goal(goal)));
    let rows = points.iter().zip(1..).map(|(point, number)| {
        let note = if number > options.budget - CLEAN_RUNS { "past the budget" } else { "" };
        vec![Cell::Number(number.to_string()), Cell::Text(point.to_string()), Cell::Text(note.to_owned())]
    });
    let deeper = if options.depth > 1 { " Those at depth 2 follow from how the agent recovers." } else { "" };
    let size = format!(
        "The plan has {}, and leaves out {equivalent} like them.{deeper} With {CLEAN_RUNS} clean runs that is {}, then {} for each finding. The budget is {}.",
        count(points.len(), "point"),
        count(points.len() + CLEAN_RUNS, "trial"),
        count(options.reruns, "rerun"),
        options.budget,
    );
    let table = Block::table(&["", "fault", ""], rows.collect());
    print_line(
        document::render(&table.into_iter().chain([Block::Paragraph(size)]).collect::<Vec<_>>()).trim_end(),
    );
}
