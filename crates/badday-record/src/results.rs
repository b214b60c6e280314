//! An index of a run's trials in memory, with the counts for each case. A whole trial is read back by its offset.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use badday_core::{Change, Ending, Verdict};
use badday_model::Tokens;

use crate::error::LineError;
use crate::manifest::{AgentKind, CaseEntry, Manifest};
use crate::repeated_calls::RepeatedCalls;
use crate::shard::{Shard, ShardTrials};
use crate::summary::Tally;
use crate::trial::{ModelRequests, TrialRecord};

const MOST_HOSTS: usize = 100;

pub struct Results {
    pub cases: Vec<CaseResults>,
    /// For each fact about the agent that changed, its first new value and the trials that ended with a new one.
    pub drift: BTreeMap<String, (Option<String>, usize)>,
    /// Of the trials whose model was tapped.
    pub requests: Option<ModelRequests>,
    /// Hosts that the agent reached, and its world does not name.
    pub other_hosts: BTreeSet<String>,
    index_of: HashMap<String, usize>,
    is_model: bool,
}

#[derive(Default)]
pub struct CaseResults {
    pub tally: Tally,
    /// Of the trials in which no reply of the model was replayed. Rates come from these alone.
    pub independent: Tally,
    /// In the order of their numbers.
    pub entries: Vec<TrialEntry>,
    pub costs: Costs,
    pub share: ShardTrials,
    pub repeated_calls: RepeatedCalls,
    /// How many trials had changes that no call is known to have made, and the first such records by name.
    pub outside: (usize, BTreeSet<String>),
    planned: usize,
    /// The passes that each gate over this case asks for.
    needed: Vec<usize>,
    /// Whether a gate needs all its trials, however they go.
    needs_all: bool,
    pub(crate) stops_early: bool,
}

/// All that grows with the number of trials, so it is kept small.
#[derive(Clone, Copy)]
pub struct TrialEntry {
    pub number: usize,
    pub verdict: Verdict,
    /// Whether the trial tells nothing of the agent, because something else broke.
    pub is_outage: bool,
    pub uses_replay: bool,
    pub(crate) offset: u64,
    pub(crate) length: u32,
}

/// The time and the tokens of a case's trials.
#[derive(Default)]
pub struct Costs {
    pub total_ms: u64,
    /// How many trials took each number of milliseconds, of those whose time tells of the agent.
    pub times: BTreeMap<u64, usize>,
    pub tokens: Tokens,
    pub trials_with_tokens: usize,
}

impl Results {
    pub(crate) fn new(manifest: &Manifest) -> Self {
        let shares =
            manifest.shard.unwrap_or(Shard::WHOLE).shares(manifest.cases.iter().map(|case| case.planned));
        let of_cases = manifest.cases.iter().zip(shares).map(|(case, share)| CaseResults {
            share,
            planned: case.planned,
            stops_early: manifest.settings.stop_early,
            ..CaseResults::default()
        });
        let mut cases: Vec<CaseResults> = of_cases.collect();
        for suite in &manifest.suites {
            for index in &suite.cases {
                let case = &mut cases[*index];
                case.needed
                    .extend(suite.gate.passes_needed(case.planned).filter(|_| suite.gate.judges_each_case()));
                case.needs_all |= suite.gate.judges_the_whole();
            }
        }
        let index_of =
            manifest.cases.iter().enumerate().map(|(index, case)| (case.name.clone(), index)).collect();
        Self {
            cases,
            drift: BTreeMap::new(),
            requests: None,
            other_hosts: BTreeSet::new(),
            index_of,
            is_model: matches!(manifest.agent.kind, AgentKind::Model | AgentKind::Service),
        }
    }

    pub fn index_of(&self, case: &str) -> Option<usize> {
        self.index_of.get(case).copied()
    }

    pub fn entries(&self) -> impl Iterator<Item = &TrialEntry> {
        self.cases.iter().flat_map(|case| &case.entries)
    }

    /// The trials that this run, or this shard, may still need.
    pub fn missing(&self) -> usize {
        let open = self.cases.iter().filter(|case| !case.is_over());
        open.map(CaseResults::unplayed).fold(0, usize::saturating_add)
    }

    /// Takes in a case's new number of trials, which must all pass. A new case has the next index.
    pub(crate) fn extend_case(&mut self, index: usize, case: &CaseEntry) {
        if index == self.cases.len() {
            self.cases.push(CaseResults::default());
            self.index_of.insert(case.name.clone(), index);
        }
        let case_results = &mut self.cases[index];
        (case_results.share, case_results.planned, case_results.needed) =
            (ShardTrials::all(case.planned), case.planned, vec![case.planned]);
    }

    /// Gives the index of its case, or why it does not belong here.
    pub(crate) fn add(
        &mut self,
        record: &TrialRecord,
        offset: u64,
        length: usize,
    ) -> Result<usize, LineError> {
        let (trial, number) = (&record.trial, record.number);
        let name = || trial.case.clone();
        let index = self.index_of(&trial.case).filter(|index| self.cases[*index].share.holds(number));
        let index = index.ok_or_else(|| LineError::NotInRun { case: name(), number })?;
        let is_outage = trial.verdict == Verdict::Error && matches!(trial.ending, Ending::Outage(_));
        let (tokens, length) =
            (record.tokens, length.try_into().map_err(|_| LineError::TooLarge { case: name(), number })?);
        let case = &mut self.cases[index];
        let (verdict, uses_replay) = (trial.verdict, record.uses_replay());
        let Err(place) = case.place_of(number) else {
            return Err(LineError::Duplicate { case: name(), number });
        };
        case.entries.insert(place, TrialEntry { number, verdict, is_outage, uses_replay, offset, length });
        // An outage ends at a time that says nothing of the agent's speed. Its own hang does.
        case.costs.add(record, !is_outage && !uses_replay);
        case.tally.add(trial.verdict);
        case.note_outside(&trial.circumstances.outside);
        self.other_hosts.extend(trial.circumstances.other_hosts.iter().cloned());
        while self.other_hosts.len() > MOST_HOSTS {
            self.other_hosts.pop_last();
        }
        if let Some(requests) = record.model_requests {
            self.requests = Some(self.requests.unwrap_or_default().plus(requests));
        }
        if !uses_replay {
            case.independent.add(verdict);
        }
        if verdict != Verdict::Error
            && !uses_replay
            && (self.is_model || tokens.is_some_and(|tokens| tokens.total() > 0))
        {
            case.repeated_calls.observe(trial);
        }
        for (fact, value) in &record.drift {
            self.drift.entry(fact.clone()).or_insert_with(|| (value.clone(), 0)).1 += 1;
        }
        Ok(index)
    }
}

impl Costs {
    fn add(&mut self, record: &TrialRecord, counts_time: bool) {
        self.total_ms = self.total_ms.saturating_add(record.duration_ms);
        if counts_time {
            *self.times.entry(record.duration_ms).or_default() += 1;
        }
        if let Some(tokens) = record.tokens {
            (self.tokens, self.trials_with_tokens) = (self.tokens.plus(tokens), self.trials_with_tokens + 1);
        }
    }
}

impl CaseResults {
    pub fn entry(&self, number: usize) -> Option<&TrialEntry> {
        self.place_of(number).ok().map(|place| &self.entries[place])
    }

    fn note_outside(&mut self, changes: &[Change]) {
        const MOST_NAMES: usize = 4;
        let (trials, names) = &mut self.outside;
        *trials += usize::from(!changes.is_empty());
        for Change { collection, id, .. } in changes {
            names.insert(if id == collection { id.clone() } else { format!("{collection}/{id}") });
            if names.len() > MOST_NAMES {
                names.pop_last();
            }
        }
    }

    fn place_of(&self, number: usize) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&number, |entry| entry.number)
    }

    /// Whether this run, or this shard, has no trial of it left to start.
    pub fn is_over(&self) -> bool {
        self.unplayed() == 0 || (self.stops_early && !self.entries.is_empty() && self.is_decided())
    }

    pub fn has_stopped_early(&self) -> bool {
        self.is_over() && self.unplayed() > 0
    }

    pub fn unplayed(&self) -> usize {
        self.share.size() - self.entries.len()
    }

    pub fn has_all(&self) -> bool {
        self.entries.len() == self.planned
    }

    /// By the strictest gate over it. With no gate for single cases, any trial that did not pass shows.
    pub fn verdict(&self) -> Option<Verdict> {
        self.verdict_at(self.needed.iter().copied().max().unwrap_or(self.planned))
    }

    /// The least pass rate that meets its gates, if any judges single cases.
    pub fn least_rate(&self) -> Option<f64> {
        self.needed.iter().max().map(|needed| *needed as f64 / self.planned as f64)
    }

    /// For a gate that needs this many passes.
    pub fn verdict_at(&self, needed: usize) -> Option<Verdict> {
        self.certain_verdict(needed).filter(|_| self.is_over())
    }

    /// The first of its trials with the worst verdict.
    pub fn example(&self) -> Option<&TrialEntry> {
        self.entries.iter().find(|entry| entry.verdict == self.tally.worst())
    }

    /// Its example, unless every trial passed.
    pub fn worst_not_passed(&self) -> Option<&TrialEntry> {
        self.example().filter(|entry| entry.verdict != Verdict::Pass)
    }

    /// Only where the trials yet to come cannot change it, so stopping then never changes whether a gate is met.
    fn certain_verdict(&self, needed: usize) -> Option<Verdict> {
        if self.tally.pass >= needed {
            return Some(Verdict::Pass);
        }
        (self.tally.total() - self.tally.pass > self.planned - needed).then(|| self.tally.worst())
    }

    fn is_decided(&self) -> bool {
        let verdicts: Option<Vec<Verdict>> =
            self.needed.iter().map(|needed| self.certain_verdict(*needed)).collect();
        verdicts.is_some_and(|all| !self.needs_all || all.iter().any(|verdict| *verdict != Verdict::Pass))
    }
}
