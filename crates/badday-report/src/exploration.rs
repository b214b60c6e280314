//! What the reports say of an exploration.

use badday_core::Verdict;
use badday_files::terminal::count;
use badday_record::exploration::{Exploration, PointOutcome};
use badday_record::text::listing;

use crate::document::{Block, Cell};
use crate::wording::{faults_in_words, outcome_words, rate_in_words};

/// So that a table of the map fits a terminal.
const TOOLS_IN_A_TABLE: usize = 5;

pub(crate) fn headline(exploration: &Exploration) -> String {
    match exploration.verdict() {
        Verdict::Fail => count(exploration.findings.len(), "finding"),
        Verdict::Error => "The exploration stopped".to_owned(),
        Verdict::Inconclusive => "Nothing was found, but not all is settled".to_owned(),
        Verdict::Pass => "Nothing was found".to_owned(),
    }
}

/// `31 points: 27 survived, 4 failed`
pub(crate) fn totals(exploration: &Exploration) -> String {
    let points = exploration.points;
    let each = [
        (points.survived, PointOutcome::Survived),
        (points.failed, PointOutcome::Failed),
        (points.undecided, PointOutcome::Undecided),
        (points.not_reached, PointOutcome::NotReached),
        (points.not_tried, PointOutcome::NotTried),
    ];
    let parts: Vec<String> = each
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, outcome)| format!("{number} {}", outcome_words(*outcome)))
        .collect();
    match each.iter().map(|(number, _)| number).sum() {
        0 => "No fault was tried".to_owned(),
        all => format!("{}: {}", count(all, "point"), parts.join(", ")),
    }
}

/// `is_capped` says that the tokens ran out.
pub(crate) fn flags(exploration: &Exploration, is_capped: bool) -> Vec<String> {
    let points = exploration.points;
    let limit = if is_capped {
        "--max-tokens".to_owned()
    } else {
        format!("the --budget of {} trials", exploration.budget)
    };
    let flags = [
        (
            points.not_tried,
            format!(
                "{} went untried, as the run ended first or reached {limit}.",
                count(points.not_tried, "point")
            ),
        ),
        (
            points.undecided,
            format!(
                "{} ended in an error or an inconclusive check, and may hide a flaw.",
                count(points.undecided, "point")
            ),
        ),
        (
            points.failed_unprovoked,
            format!(
                "The agent failed {} in which no fault fired, so its happy path is not steady.",
                count(points.failed_unprovoked, "trial")
            ),
        ),
    ];
    let blank = "The task writes nothing, so a wrong answer counts as survived. To catch one, write a `goal` about `answer`.";
    let counted = flags.into_iter().filter(|(number, _)| *number > 0).map(|(_, flag)| flag);
    let inner = exploration.inner_writes.iter().map(|(inner, outer)| {
        format!("No fault reached {inner} inside {outer}. If {outer} retries it, leave {outer} out of `functions`.")
    });
    counted.chain(inner).chain(exploration.is_goal_blank.then(|| blank.to_owned())).collect()
}

pub(crate) fn findings(exploration: &Exploration) -> Option<Block> {
    let rows = exploration.findings.iter().map(|finding| {
        let texts =
            [finding.title.clone(), faults_in_words(finding), rate_in_words(finding), finding.remedy.clone()];
        texts.map(Cell::Text).into_iter().chain([Cell::Name(finding.file.clone())]).collect()
    });
    Block::table(&["finding", "with", "rate", "usual remedy", "case"], rows.collect())
}

/// The tools that the agent called are its columns, and the others are only named. A fault that applies to
/// none of them has no row.
pub(crate) fn map(exploration: &Exploration) -> Vec<Block> {
    let (reached, others): (Vec<_>, Vec<_>) = exploration.map.tools.iter().partition(|tool| tool.reached);
    let tables = reached.chunks(TOOLS_IN_A_TABLE).filter_map(|tools| {
        let applies = |(index, _): &(usize, &String)| {
            tools
                .iter()
                .filter_map(|tool| tool.cells.get(*index))
                .any(|cell| cell.outcome != PointOutcome::DoesNotApply)
        };
        let rows = exploration.map.faults.iter().enumerate().filter(applies).map(|(index, fault)| {
            let outcomes = tools
                .iter()
                .map(|tool| tool.cells.get(index).map_or(PointOutcome::DoesNotApply, |cell| cell.outcome));
            [Cell::Name(fault.clone())].into_iter().chain(outcomes.map(Cell::PointOutcome)).collect()
        });
        let head: Vec<&str> = ["fault"].into_iter().chain(tools.iter().map(|tool| &*tool.name)).collect();
        Block::table(&head, rows.collect())
    });
    let unreached = (!others.is_empty())
        .then(|| format!(" Not reached: {}.", listing(others.iter().map(|tool| &tool.name))));
    let legend = format!("A dash is a fault that does not apply.{}", unreached.unwrap_or_default());
    tables.chain((!reached.is_empty()).then_some(Block::Paragraph(legend))).collect()
}
