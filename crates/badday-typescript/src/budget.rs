//! Counts steps in place of time, so that a slow machine gives the same result.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// The engine reports once in 10,000 steps. A step is a call or a branch.
const REPORTS_IN_A_TEST: u32 = 200;
const REPORTS_IN_A_RUN: u32 = 1000;

#[derive(Default)]
pub(crate) struct Budget {
    test: AtomicU32,
    run: AtomicU32,
}

impl Budget {
    pub(crate) fn begin_test(&self) {
        self.test.store(0, Relaxed);
    }

    pub(crate) fn spend(&self) {
        self.test.fetch_add(1, Relaxed);
        self.run.fetch_add(1, Relaxed);
    }

    pub(crate) fn cancel(&self) {
        self.run.store(REPORTS_IN_A_RUN, Relaxed);
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.test.load(Relaxed) >= REPORTS_IN_A_TEST || self.is_spent_for_the_run()
    }

    pub(crate) fn is_spent_for_the_run(&self) -> bool {
        self.run.load(Relaxed) >= REPORTS_IN_A_RUN
    }
}
