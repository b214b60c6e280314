//! What an exploration would try, for `--dry-run`.

use std::sync::Arc;

use badday_core::{HappyPath, Placement, Scope, Search};
use badday_record::Record;

use super::explorer::Explorer;
use super::{CLEAN_RUNS, ExploreOptions, Halt, run_clean};
use crate::error::RunError;
use crate::progress::Progress;
use crate::runner::Runner;

pub struct Preview {
    /// What the clean runs agreed on, where the case has no goal.
    pub goal: Option<String>,
    /// The points of depth 1, in the order in which they would be tried.
    pub points: Vec<Placement>,
    /// How many more are left out, as they are like one of those.
    pub equivalent: usize,
}

/// The plan follows from the agent's calls, so the clean runs are made all the same. They are in the record.
pub async fn preview(
    runner: Arc<Runner>,
    record: Record,
    mut base: HappyPath,
    scope: Scope,
    options: &ExploreOptions,
    progress: Box<dyn Progress>,
) -> Result<(Record, Result<Preview, Halt>), RunError> {
    let runs = if base.has_goal() { 1 } else { CLEAN_RUNS };
    let mut explorer = Explorer::new(runner, record, options, progress);
    let preview = run_clean(&mut explorer, &mut base, runs).await?.map(|clean| {
        let mut search = Search::new(base, clean, scope);
        let points = search.first_points().iter().map(|point| point.faults[0].clone()).collect();
        Preview { goal: search.base.learnt_goal.clone(), points, equivalent: search.equivalent }
    });
    Ok((explorer.finish(), preview))
}
