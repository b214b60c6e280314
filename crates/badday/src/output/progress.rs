//! Shows on stderr that a run is alive: a bar on a terminal, and now and then a line elsewhere.

use std::time::Duration;

use badday_files::terminal::clean;
use badday_record::{Record, RecordError};
use badday_report::terminal::run_summary;
use badday_runner::Progress;
use indicatif::{ProgressBar, ProgressStyle};
use tokio_util::task::AbortOnDropHandle;

use super::{eprint_line, print_line};

const FIRST_GAP: Duration = Duration::from_secs(5);
const LONGEST_GAP: Duration = Duration::from_secs(60);

/// Dropping it clears the bar.
pub struct ProgressDisplay {
    bar: ProgressBar,
    _lines: Option<AbortOnDropHandle<()>>,
}

impl ProgressDisplay {
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner} [{bar:30}] {pos}/{len} trials, {elapsed}")
            .expect("valid");
        let bar = ProgressBar::new(0).with_style(style.progress_chars("=> "));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
            return Self { bar, _lines: None };
        }
        let counter = bar.clone();
        let lines = tokio::spawn(async move {
            loop {
                tokio::time::sleep(counter.elapsed().clamp(FIRST_GAP, LONGEST_GAP)).await;
                eprint_line(format!(
                    "{}/{} trials after {} s",
                    counter.position(),
                    counter.length().unwrap_or_default(),
                    counter.elapsed().as_secs()
                ));
            }
        });
        Self { bar, _lines: Some(AbortOnDropHandle::new(lines)) }
    }
}

impl Progress for ProgressDisplay {
    fn expect_trials(&self, trials: usize) {
        self.bar.set_length(self.bar.position().saturating_add(trials as u64));
    }

    fn trial_ended(&self) {
        self.bar.inc(1);
    }

    /// A quick exploration shows its findings soon enough at its end.
    fn flaw_found(&self, title: &str, faults: &str) {
        if self.bar.elapsed() >= FIRST_GAP {
            self.bar.suspend(|| eprint_line(format!("Found so far: {title}, with {}", clean(faults))));
        }
    }

    fn case_ended(&self, record: &Record, case: usize) -> Result<(), RecordError> {
        if let Some(line) = run_summary::case_line(record, case)? {
            self.bar.suspend(|| print_line(line));
        }
        Ok(())
    }
}

impl Drop for ProgressDisplay {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
