//! A run as it goes: a line for each case, then the failures, then the totals.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use badday_core::Verdict;

use super::progress::Progress;
use super::trial::{Account, unfired};
use super::{BOLD, DIM, badge, brief, clean, command_line, count, paint, say};
use crate::cli::RunArgs;
use crate::run::{Tally, TrialRecord};
use crate::selection::Selected;

const MOST_ACCOUNTS: usize = 10;
const NOTE_CHARS: usize = 100;
const BADGE_WIDTH: usize = "inconclusive".len();

pub struct Scoreboard<'a> {
    cases: &'a [Selected],
    args: &'a RunArgs,
    progress: Progress,
    name_width: usize,
    trials: usize,
    /// For each case that has not met the rate, its first trial with the gravest verdict.
    examples: BTreeMap<usize, Example>,
}

struct Example {
    verdict: Verdict,
    reason: String,
    account: String,
}

impl<'a> Scoreboard<'a> {
    pub fn new(cases: &'a [Selected], args: &'a RunArgs) -> Self {
        let progress = Progress::new(cases.len().saturating_mul(args.settings.trials.get()));
        let name_width = cases.iter().map(|selected| selected.case.name.chars().count()).max().unwrap_or(0);
        Self { cases, args, progress, name_width, trials: 0, examples: BTreeMap::new() }
    }

    /// `tally` includes this trial.
    pub fn add(&mut self, index: usize, record: &TrialRecord, tally: &Tally) {
        self.trials += 1;
        self.progress.advance();
        let (verdict, settings) = (record.trial.verdict, self.args.settings);
        let is_gravest = verdict != Verdict::Pass && verdict == tally.verdict(1.0);
        if is_gravest && self.examples.get(&index).is_none_or(|kept| kept.verdict != verdict) {
            self.examples.insert(index, self.example(index, record));
        }
        if tally.total() < settings.trials.get() {
            return;
        }
        let not_fired =
            Some(unfired(&record.trial)).filter(|faults| !faults.is_empty() && tally.total() == 1);
        let reason = self.examples.get(&index).map(|example| example.reason.clone());
        let note = reason
            .or(not_fired.map(|faults| format!("not fired: {}", faults.join("; "))))
            .unwrap_or_default();
        let rate = if tally.total() > 1 {
            format!("{}/{} passed  ", tally.pass, tally.total())
        } else {
            String::new()
        };
        let (verdict, name) = (tally.verdict(settings.min_pass_rate), clean(&self.cases[index].case.name));
        let columns = format!("{name:0$}  {rate}{1}", self.name_width, brief(&note, NOTE_CHARS));
        self.progress.say(&format!("{} {}", badge(verdict, BADGE_WIDTH), columns.trim_end()));
        if verdict == Verdict::Pass {
            self.examples.remove(&index);
        }
    }

    fn example(&self, index: usize, record: &TrialRecord) -> Example {
        let (selected, trials) = (&self.cases[index], self.args.settings.trials.get());
        let account = Account {
            case: &selected.case,
            trial: &record.trial,
            label: (trials > 1).then(|| format!("trial {} of {trials}", record.number)),
            stderr: (!self.args.agent.command.is_empty() || self.args.agent.agent_url.is_some())
                .then_some(&record.stderr),
            rerun: Some(command_line(&self.args.rerun_words(&selected.argument()))),
        };
        Example {
            verdict: record.trial.verdict,
            reason: record
                .trial
                .reason
                .iter()
                .flat_map(|reason| reason.split("; its output ends:").next())
                .collect(),
            account: account.render(),
        }
    }

    /// `verdicts` counts the cases that finished.
    pub fn close(self, verdicts: &Tally, elapsed: Duration, folder: &Path) {
        drop(self.progress);
        say("");
        self.examples.values().take(MOST_ACCOUNTS).for_each(|example| say(&example.account));
        if let Some(left_out @ 1..) = self.examples.len().checked_sub(MOST_ACCOUNTS) {
            say(format!("{} did not pass. Run one alone to see why.\n", count(left_out, "more case")));
        }
        let counts = [
            (verdicts.pass, "passed"),
            (verdicts.fail, "failed"),
            (verdicts.error, "with errors"),
            (verdicts.inconclusive, "inconclusive"),
            (self.cases.len() - verdicts.total(), "interrupted"),
        ];
        let parts: Vec<String> = counts
            .iter()
            .filter(|(cases, _)| *cases > 0)
            .map(|(cases, how)| format!("{cases} {how}"))
            .collect();
        let totals = paint(BOLD, format!("{}: {}", count(self.cases.len(), "case"), parts.join(", ")));
        say(format!(
            "{totals} {}",
            paint(DIM, format!("({} in {:.1} s)", count(self.trials, "trial"), elapsed.as_secs_f64()))
        ));
        say(format!("The record is in {}", clean(&folder.display().to_string())));
    }
}
