//! A comparison as people read it.

use badday_core::{Count, Move};
use badday_files::terminal::count;
use badday_record::text::listing;

use super::{CaseShift, Comparison, ComparisonVerdict, Overall, Side};
use crate::document::{Block, Cell};
use crate::wording::{duration, interval, percent, points};

const MOST_ROWS: usize = 60;

impl Comparison {
    pub fn details(&self) -> Vec<Block> {
        let moved = self.moved();
        let mut blocks = Vec::new();
        let mut section = |heading: &str, table: Option<Block>, otherwise: &str| {
            blocks.extend([
                Block::Heading(heading.to_owned()),
                table.unwrap_or(Block::Paragraph(otherwise.to_owned())),
            ]);
        };
        section("What differs", self.conditions_table(MOST_ROWS), "Nothing that was recorded.");
        section("Cases that moved", moved_table(&moved), "None.");
        section(
            "All cases together",
            self.overall.as_ref().and_then(overall_table),
            "No case has trials in both runs.",
        );
        let unlisted = [(self.conditions.len(), "more difference"), (moved.len(), "more moved case")];
        let unlisted = unlisted.into_iter().filter(|(rows, _)| *rows > MOST_ROWS);
        blocks.extend(unlisted.map(|(rows, noun)| {
            Block::Note(format!("--format json has {}.", count(rows - MOST_ROWS, noun)))
        }));
        blocks.extend(self.flags.iter().cloned().map(Block::Flag));
        blocks
    }

    pub fn conclusion(&self) -> Vec<Block> {
        vec![Block::Heading(self.headline().to_owned()), Block::Paragraph(self.sentences())]
    }

    /// For the summary of a run whose baseline is the earlier one.
    pub fn conclusion_on_baseline(&self) -> Vec<Block> {
        let heading = format!("Against the baseline: {}", self.headline().to_lowercase());
        vec![Block::Heading(heading), Block::Paragraph(self.sentences())]
    }

    pub(super) fn sentences(&self) -> String {
        self.findings().into_iter().chain(self.limits()).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn headline(&self) -> &'static str {
        match self.verdict {
            ComparisonVerdict::Regression => "Regression",
            ComparisonVerdict::TooFewTrials => "There were too few trials to tell",
            ComparisonVerdict::Improvement => "Improvement",
            ComparisonVerdict::NoChange => "No change beyond chance",
        }
    }

    /// Falls come first, the least likely at the top.
    pub(super) fn moved(&self) -> Vec<&CaseShift> {
        let mut moved: Vec<_> = self.cases.iter().filter(|case| case.has_moved()).collect();
        moved.sort_by(|a, b| {
            b.pair.fell().cmp(&a.pair.fell()).then(a.evidence().p.total_cmp(&b.evidence().p))
        });
        moved
    }

    pub(super) fn conditions_table(&self, most_rows: usize) -> Option<Block> {
        let rows = self.conditions.iter().map(|difference| {
            let values = difference.shown().map(|value| value.map_or(Cell::Text("–".to_owned()), Cell::Name));
            [Cell::Text(difference.condition.clone())].into_iter().chain(values).collect()
        });
        Block::table(&["condition", "before", "after"], rows.take(most_rows).collect())
    }

    fn findings(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        type Direction = (&'static str, fn(&Overall) -> Move, fn(&CaseShift) -> Move);
        let directions: [Direction; 2] =
            [("fell", |all| all.fall, |case| case.fall), ("rose", |all| all.rise, |case| case.rise)];
        for (verb, of_all, of_case) in directions {
            if let Some(all) = self.overall.as_ref().map(of_all).filter(|all| all.is_beyond_chance()) {
                let p = p_value(all, "= ");
                sentences.push(format!("Passes over all cases {verb} by more than chance (p {p})."));
            }
            let cases: Vec<_> = self
                .cases
                .iter()
                .filter(|case| of_case(case).is_beyond_chance())
                .map(|case| &case.name)
                .collect();
            if !cases.is_empty() {
                sentences.push(format!(
                    "{} {verb} by more than chance: {}.",
                    count(cases.len(), "case"),
                    listing(cases)
                ));
            }
        }
        sentences
    }

    /// What these runs could not have shown.
    fn limits(&self) -> Vec<String> {
        let untold = (!self.untold.is_empty())
            .then(|| format!("One run has no trial that counts for {}.", listing(&self.untold)));
        let too_small = self.cases.iter().filter(|case| case.least_visible_drop.is_none()).count();
        let unshared =
            self.has_unshared_cases.then(|| "Cases that only one run has were not judged.".to_owned());
        let outages = self
            .turns_on_outages
            .then(|| "It is a regression if the outages were the agent's doing.".to_owned());
        let has_stopped = self.cases.iter().any(|case| case.pair.has_stopped_early);
        let remedy = if has_stopped { "without --stop-early" } else { "with more --trials" };
        let resolution = match self.cases.iter().filter_map(|case| case.least_visible_drop).reduce(f64::max) {
            _ if self.verdict == ComparisonVerdict::Regression => None,
            _ if too_small > 0 => Some(format!(
                "For {}, there were too few trials to tell even a fall from all to none from chance. Run both {remedy}.",
                count(too_small, "case")
            )),
            least => least.map(|least| {
                format!(
                    "There were too few trials to tell reliably if one case fell by less than {}.",
                    points((least * 100.0).ceil() / 100.0)
                )
            }),
        };
        unshared.into_iter().chain(untold).chain(outages).chain(resolution).collect()
    }
}

impl CaseShift {
    /// For the way that it moved.
    pub(super) fn evidence(&self) -> Move {
        if self.pair.fell() { self.fall } else { self.rise }
    }

    pub(super) fn has_moved(&self) -> bool {
        self.pair.fell() || self.pair.swapped().fell()
    }

    pub(super) fn reading(&self) -> &'static str {
        match (self.evidence().is_beyond_chance(), self.pair.fell()) {
            _ if !self.has_moved() => "the same",
            (true, true) => "worse",
            (true, false) => "better",
            (false, true) if self.least_visible_drop.is_none() => "too few trials",
            (false, _) => "could be chance",
        }
    }
}

pub(super) fn change_in_words(case: &CaseShift) -> String {
    let change = case.pair.after.rate() - case.pair.before.rate();
    format!("{}{}", if change > 0.0 { "+" } else { "" }, points(change))
}

fn moved_table(moved: &[&CaseShift]) -> Option<Block> {
    let passed = |count: Count| Cell::Number(format!("{}/{}", count.passes, count.trials));
    let rows = moved.iter().take(MOST_ROWS).map(|case| {
        let reading = case.reading();
        vec![
            Cell::Name(case.name.clone()),
            passed(case.pair.before),
            passed(case.pair.after),
            Cell::Number(change_in_words(case)),
            Cell::Number(p_value(case.evidence(), "")),
            Cell::Text(format!("{reading}{}", if case.is_edited { "; the case was edited" } else { "" })),
        ]
    });
    Block::table(&["case", "before", "after", "change", "adjusted p", "reading"], rows.collect())
}

pub(super) fn overall_table(overall: &Overall) -> Option<Block> {
    let row = |(name, side): (&str, &Side)| {
        let times =
            [side.p50_ms, side.p95_ms].map(|time| time.filter(|_| side.p95_ms > Some(0)).map(duration));
        let rate = [side.pass_rate.map(|rate| percent(rate.value)), side.pass_rate.map(interval)];
        let figures =
            rate.into_iter().chain(times).chain([side.tokens_per_trial.map(|tokens| tokens.to_string())]);
        [Cell::Text(name.to_owned())].into_iter().chain(figures.map(Cell::number)).collect()
    };
    let rows = [("before", &overall.before), ("after", &overall.after)].map(row);
    Block::table(&["run", "rate", "95% interval", "p50", "p95", "tokens/trial"], rows.into())
}

/// Rounded up, so that 0.0501 does not read as 0.05. `equals` goes before an exact value.
pub(super) fn p_value(evidence: Move, equals: &str) -> String {
    match evidence.adjusted_p {
        ..0.001 => "< 0.001".to_owned(),
        p => format!("{equals}{:.3}", (p * 1000.0 - 1e-6).ceil() / 1000.0),
    }
}
