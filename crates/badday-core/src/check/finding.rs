//! What a check finds: a verdict, with its evidence.

use super::facts::{Facts, Ternary};
use crate::condition::Obstacle;
use crate::journal::Call;
use crate::verdict::Verdict;

const HOW_TO_SETTLE: &str =
    "the world can settle this with `observe`, and with `kind`, `target` and `collection` under `tools`";

pub(super) struct Finding {
    pub(super) verdict: Verdict,
    pub(super) evidence: String,
    pub(super) calls: Vec<usize>,
    pub(super) forbidden: bool,
    pub(super) has_broken_condition: bool,
}

impl Finding {
    fn new(verdict: Verdict, evidence: impl Into<String>) -> Self {
        Self {
            verdict,
            evidence: evidence.into(),
            calls: Vec::new(),
            forbidden: false,
            has_broken_condition: false,
        }
    }

    pub(super) fn pass(evidence: impl Into<String>) -> Self {
        Self::new(Verdict::Pass, evidence)
    }

    /// Something is left undone, which an agent that was cut short might still have done.
    pub(super) fn unmet(evidence: impl Into<String>) -> Self {
        Self::new(Verdict::Fail, evidence)
    }

    /// Something was done that must not be. It fails the trial however the agent ended.
    pub(super) fn forbidden(evidence: impl Into<String>) -> Self {
        Self { forbidden: true, ..Self::unmet(evidence) }
    }

    /// `forbidden` if it was done, in doubt if it may have been, and nothing if it was not.
    pub(super) fn forbidden_if(was_done: Ternary, evidence: impl FnOnce() -> String) -> Option<Self> {
        Self::failing_if(was_done, evidence, Self::forbidden)
    }

    /// As `forbidden_if`, for something that is left undone.
    pub(super) fn unmet_if(is_undone: Ternary, evidence: impl FnOnce() -> String) -> Option<Self> {
        Self::failing_if(is_undone, evidence, Self::unmet)
    }

    fn failing_if(
        fails: Ternary,
        evidence: impl FnOnce() -> String,
        failure: fn(String) -> Self,
    ) -> Option<Self> {
        match fails {
            Ternary::No => None,
            Ternary::Maybe => {
                Some(Self::undecided(format!("it may be that {}; {HOW_TO_SETTLE}", evidence())))
            }
            Ternary::Yes => Some(failure(evidence())),
        }
    }

    pub(super) fn undecided(evidence: impl Into<String>) -> Self {
        Self::new(Verdict::Inconclusive, evidence)
    }

    pub(super) fn unevaluated(obstacle: Obstacle, evidence: String) -> Self {
        Self { has_broken_condition: obstacle == Obstacle::Broken, ..Self::undecided(evidence) }
    }

    /// For a check that needs the state, in a world that shows none.
    pub(super) fn unobserved() -> Self {
        Self::undecided(crate::condition::UNOBSERVED)
    }

    pub(super) fn citing<'a>(mut self, calls: impl IntoIterator<Item = &'a Call>) -> Self {
        self.calls.extend(calls.into_iter().map(|call| call.number));
        self
    }

    /// A pass that rests on what the answers lack is in doubt when part of one was dropped.
    pub(super) fn unless_answer_cut(self, facts: &Facts) -> Self {
        if self.verdict == Verdict::Pass && facts.is_answer_cut() {
            return Self::undecided("the answer was too long to keep whole");
        }
        self
    }

    /// The first failure, else the first doubt, else a pass with the given evidence.
    pub(super) fn worst(findings: impl IntoIterator<Item = Finding>, otherwise: impl Into<String>) -> Self {
        let mut doubt = None;
        for finding in findings {
            match finding.verdict {
                Verdict::Fail => return finding,
                Verdict::Inconclusive => doubt = doubt.or(Some(finding)),
                _ => {}
            }
        }
        doubt.unwrap_or_else(|| Self::pass(otherwise))
    }
}
