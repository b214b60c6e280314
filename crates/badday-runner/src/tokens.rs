//! Counts tokens: those of a run against its cap, and those of one trial.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use badday_model::Tokens;

#[derive(Default)]
pub struct TokenBudget {
    spent: AtomicU64,
    cap: Option<u64>,
}

#[derive(Clone, Copy, Default)]
pub struct TokenUsage {
    known: Option<Tokens>,
    has_gap: bool,
    /// Whether the trial was ended because the run's tokens ran out.
    pub was_cut_short: bool,
}

/// Counts one trial's tokens, and adds them to the run's.
pub struct TrialTokens {
    token_budget: Arc<TokenBudget>,
    usage: Mutex<TokenUsage>,
}

impl TokenBudget {
    pub fn new(cap: Option<u64>) -> Self {
        Self { spent: AtomicU64::default(), cap }
    }

    /// A run that is resumed has spent some already.
    pub fn start_from(&self, spent: u64) {
        self.spent.store(spent, Ordering::Relaxed);
    }

    pub fn spent(&self) -> u64 {
        self.spent.load(Ordering::Relaxed)
    }

    pub fn has_cap(&self) -> bool {
        self.cap.is_some()
    }

    pub fn is_used_up(&self) -> bool {
        self.cap.is_some_and(|cap| self.spent() >= cap)
    }
}

impl TokenUsage {
    /// A part of the total would pass for the whole, so it is left out.
    pub fn tokens(self) -> Option<Tokens> {
        self.known.filter(|_| !self.has_gap)
    }
}

impl TrialTokens {
    pub fn new(token_budget: Arc<TokenBudget>) -> Self {
        Self { token_budget, usage: Mutex::default() }
    }

    /// `None` stands for a reply whose cost was not told.
    pub fn add(&self, tokens: Option<Tokens>) {
        let Some(tokens) = tokens else { return self.edit(|usage| usage.has_gap = true) };
        let add = |spent: u64| Some(spent.saturating_add(tokens.total()));
        let _ = self.token_budget.spent.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
        self.edit(|usage| usage.known = Some(usage.known.unwrap_or_default().plus(tokens)));
    }

    /// A refusal ends the trial.
    pub fn may_spend(&self) -> bool {
        let is_used_up = self.token_budget.is_used_up();
        self.edit(|usage| usage.was_cut_short |= is_used_up);
        !is_used_up
    }

    pub fn usage(&self) -> TokenUsage {
        self.edit(|usage| *usage)
    }

    fn edit<T>(&self, change: impl FnOnce(&mut TokenUsage) -> T) -> T {
        change(&mut self.usage.lock().unwrap_or_else(std::sync::PoisonError::into_inner))
    }
}
