//! Why trials did not pass, as the page's filters and its tally name it.

use std::collections::{BTreeSet, HashMap};

use badday_core::{Trial, Verdict};
use badday_files::terminal::brief;
use badday_record::short_reason;

const CAUSE_CHARS: usize = 160;

#[derive(Default)]
pub(super) struct Causes {
    /// Each list of causes that some trial has.
    pub lists: Vec<Vec<String>>,
    /// The names of all checks, failed or not.
    pub checks: BTreeSet<String>,
    place_of: HashMap<Vec<String>, usize>,
}

impl Causes {
    /// Gives the index of the trial's list, unless it passed.
    pub(super) fn add(&mut self, trial: &Trial) -> Option<usize> {
        self.checks.extend(trial.checks.iter().map(|check| brief(&check.name, CAUSE_CHARS)));
        let place = self.place_of.entry(causes_of(trial)?).or_insert_with_key(|list| {
            self.lists.push(list.clone());
            self.lists.len() - 1
        });
        Some(*place)
    }
}

/// Each check that decided the verdict is one cause. What an outage left undone is not the agent's failure.
fn causes_of(trial: &Trial) -> Option<Vec<String>> {
    let reason = short_reason(trial)?;
    let checks = trial.checks.iter().filter(|check| check.verdict == trial.verdict);
    let names: Vec<&str> = checks.map(|check| check.name.as_str()).collect();
    let outcome = if trial.verdict == Verdict::Fail { "failed" } else { "could not be decided" };
    let is_of_checks = reason == format!("{} {outcome}", names.join(", "));
    let counted = names.iter().filter(|_| is_of_checks || trial.verdict == Verdict::Fail);
    let mut causes: BTreeSet<_> =
        counted.map(|name| format!("{} {outcome}", brief(name, CAUSE_CHARS))).collect();
    causes.extend((!is_of_checks).then(|| brief(reason, CAUSE_CHARS)));
    Some(causes.into_iter().collect())
}
