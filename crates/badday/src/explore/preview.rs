//! `--dry-run`

use std::sync::Arc;

use badday_core::{HappyPath, Scope};

use super::bench::Bench;
use super::{CLEAN_RUNS, Halt, run_clean};
use crate::cli::ExploreArgs;
use crate::exit::{Exit, Failure};
use crate::phrase::count;
use crate::record::Record;
use crate::report::{Block, Cell};
use crate::run::Runner;
use crate::terminal::{self, document, say};

/// The plan follows from the agent's calls, so the clean runs are made all the same.
pub async fn show_plan(
    runner: Arc<Runner>,
    record: Record,
    base: HappyPath,
    scope: Scope,
    args: &ExploreArgs,
) -> Result<Exit, Failure> {
    let (interrupt, runs) = (runner.limits.interrupt.clone(), if base.has_goal() { 1 } else { CLEAN_RUNS });
    let mut bench = Bench::new(runner, record, args);
    let (clean, record) = (run_clean(&mut bench, base, scope, runs).await?, bench.finish());
    let mut search = match clean {
        _ if interrupt.is_cancelled() => return Ok(Exit::Interrupted),
        Ok(search) => search,
        Err(Halt(cause, trial)) => {
            return terminal::exploration::halt(&record, &cause, trial).map(|()| Exit::Undecided);
        }
    };
    let points = search.first_points();
    search.base.learnt_goal.iter().for_each(|goal| terminal::exploration::goal(goal));
    let room = args.budget.get() - CLEAN_RUNS;
    let rows = points.iter().zip(1..).map(|(point, number)| {
        let note = if number > room { "past the budget" } else { "" };
        vec![
            Cell::Number(number.to_string()),
            Cell::Text(point.faults[0].to_string()),
            Cell::Text(note.to_owned()),
        ]
    });
    let deeper = if args.depth > 1 { " Those at depth 2 follow from how the agent recovers." } else { "" };
    let size = format!(
        "The plan has {}, and leaves out {} like them.{deeper} With {CLEAN_RUNS} clean runs that is {}, then {} for each finding. The budget is {}.",
        count(points.len(), "point"),
        search.equivalent,
        count(points.len() + CLEAN_RUNS, "trial"),
        count(args.reruns, "rerun"),
        args.budget,
    );
    let blocks: Vec<Block> = Block::table(&["", "fault", ""], rows.collect())
        .into_iter()
        .chain([Block::Paragraph(size)])
        .collect();
    say(document::render(&blocks).trim_end());
    Ok(Exit::Success)
}
