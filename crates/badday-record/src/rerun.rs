//! The "run again" command. It is judged as the run was, so it fails when the run did.

use badday_core::{Gate, Verdict};

use crate::manifest::{Manifest, SuiteEntry};
use crate::summary::GateCondition;
use crate::text::flag;

impl Manifest {
    /// The words of a command that runs a case again: alone, or with its suite where only that can give its verdict.
    pub fn rerun_words(&self, index: usize) -> Option<Vec<String>> {
        // Of an exploration's cases, only the findings are written, and its happy path may have nothing to check.
        if self.exploration.is_some() && (index == 0 || self.cases[index].file.is_none()) {
            return None;
        }
        let (mut end, suites) = (self.rerun.clone()?, self.suites_to_rerun(index));
        let start = if suites.is_empty() { self.case_words(index) } else { self.suite_words(suites.clone()) };
        let regraded_by = self.regraded.as_ref().and_then(|regraded| regraded.config.clone());
        if let Some(config) = regraded_by.filter(|_| !suites.is_empty()) {
            end = [flag("--config", config), without(&end, &["--config"])].concat();
        }
        let cap = self.settings.max_tokens.map(|tokens| flag("--max-tokens", tokens)).unwrap_or_default();
        Some([vec!["run".to_owned()], start, cap, end].concat())
    }

    /// Puts the flags of another reader, given as `words`, in the place of the run's own.
    pub fn set_rerun_reader(&mut self, words: Vec<String>) {
        self.rerun =
            self.rerun.take().map(|end| [words, without(&end, &["--reader", "--reader-url"])].concat());
    }

    fn suites_of(&self, index: usize) -> impl Iterator<Item = &SuiteEntry> {
        self.suites.iter().filter(move |suite| suite.cases.contains(&index))
    }

    /// Empty if the case alone will do.
    fn suites_to_rerun(&self, index: usize) -> Vec<&SuiteEntry> {
        let has_own_gate = self.suites_of(index).any(|suite| suite.gate.judges_each_case());
        if has_own_gate && self.cases[index].verdict.is_some_and(|verdict| verdict != Verdict::Pass) {
            return Vec::new();
        }
        let is_unmet_as_a_whole = |suite: &SuiteEntry| {
            let mut whole = suite.gate_results.iter().filter(|it| it.condition != GateCondition::EachCase);
            whole.any(|result| result.verdict != Some(Verdict::Pass))
        };
        let named = self.suites_of(index).filter(|suite| suite.name.is_some());
        named.filter(|suite| !has_own_gate || is_unmet_as_a_whole(suite)).collect()
    }

    /// Both numbers are always given, since a project file may have other defaults.
    fn case_words(&self, index: usize) -> Vec<String> {
        let case = &self.cases[index];
        let word = case.file.as_ref().unwrap_or(&case.name);
        let word = if word.starts_with('-') { format!("./{word}") } else { word.clone() };
        let rates = self.suites_of(index).filter_map(|suite| equivalent_rate(suite.gate, case.planned));
        let rate = rates.reduce(f64::max).unwrap_or(1.0);
        [vec![word], flag("--trials", case.planned), flag("--min-pass-rate", rate)].concat()
    }

    /// A flag of the run left all suites alike. Where they are not, the project file gave the setting, and does again.
    fn suite_words<'a>(&'a self, mut suites: Vec<&'a SuiteEntry>) -> Vec<String> {
        let cases: Vec<usize> = suites.iter().flat_map(|suite| &suite.cases).copied().collect();
        let trials = common(cases.iter().map(|index| self.cases[*index].planned));
        if trials.is_none() {
            // A case has the trials of the suite that asks for most.
            suites =
                self.suites.iter().filter(|suite| suite.cases.iter().any(|it| cases.contains(it))).collect();
        }
        let rates =
            suites.iter().map(|it| it.gate.min_pass_rate.filter(|_| it.gate.min_lower_bound.is_none()));
        let names = suites.iter().flat_map(|suite| flag("--suite", suite.title()));
        let numbers = [
            trials.map(|trials| flag("--trials", trials)),
            common(rates).flatten().map(|rate| flag("--min-pass-rate", rate)),
        ];
        names.chain(numbers.into_iter().flatten().flatten()).collect()
    }
}

/// The shortest `--min-pass-rate` that asks for as many passes of a case as the gate does.
fn equivalent_rate(gate: Gate, trials: usize) -> Option<f64> {
    let needed = gate.passes_needed(trials).filter(|_| gate.judges_each_case())?;
    let exact = needed as f64 / trials as f64;
    let rounded = (1..10).map(|digits| (exact * 10f64.powi(digits)).floor() / 10f64.powi(digits));
    let asks_as_many = |rate: &f64| {
        Gate { min_pass_rate: Some(*rate), ..Gate::default() }.passes_needed(trials) == Some(needed)
    };
    Some(gate.min_pass_rate.into_iter().chain(rounded).find(asks_as_many).unwrap_or(exact))
}

fn common<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}

/// Without these flags and their values. The agent's command stays as it is.
fn without(words: &[String], flags: &[&str]) -> Vec<String> {
    let (own, command) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    let is_dropped = |at: usize| {
        own[at].split('=').next().is_some_and(|name| flags.contains(&name))
            || (at > 0 && flags.contains(&own[at - 1].as_str()))
    };
    (0..own.len()).filter(|at| !is_dropped(*at)).map(|at| &own[at]).chain(command).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::{Gate, equivalent_rate};

    #[test]
    fn the_equivalent_rate_asks_for_the_same_passes() {
        for trials in [17, 20, 36, 97, 1000] {
            for (rate, bound) in [(None, 0.3), (Some(0.7), 0.8), (Some(0.99), 0.5), (None, 0.77)] {
                let gate = Gate { min_pass_rate: rate, min_lower_bound: Some(bound), ..Gate::default() };
                let typed = equivalent_rate(gate, trials).unwrap().to_string();
                let plain = Gate { min_pass_rate: typed.parse().ok(), ..Gate::default() };
                assert_eq!(plain.passes_needed(trials), gate.passes_needed(trials), "{typed}");
            }
        }
    }
}
