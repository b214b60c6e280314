//! Shows on stderr that a run is alive: a bar on a terminal, and now and then a line elsewhere.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use tokio_util::task::AbortOnDropHandle;

use super::{say, say_aside};

const FIRST_GAP: Duration = Duration::from_secs(5);
const LONGEST_GAP: Duration = Duration::from_secs(60);

pub struct Progress {
    bar: ProgressBar,
    _lines: Option<AbortOnDropHandle<()>>,
}

impl Progress {
    pub fn new(trials: usize) -> Self {
        let style = ProgressStyle::with_template("{spinner} [{bar:30}] {pos}/{len} trials, {elapsed}")
            .expect("valid");
        let bar = ProgressBar::new(trials as u64).with_style(style.progress_chars("=> "));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
            return Self { bar, _lines: None };
        }
        let counter = bar.clone();
        let lines = tokio::spawn(async move {
            loop {
                tokio::time::sleep(counter.elapsed().clamp(FIRST_GAP, LONGEST_GAP)).await;
                say_aside(format!(
                    "{}/{} trials after {} s",
                    counter.position(),
                    counter.length().unwrap_or_default(),
                    counter.elapsed().as_secs()
                ));
            }
        });
        Self { bar, _lines: Some(AbortOnDropHandle::new(lines)) }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
    }

    /// A case that stops early leaves fewer trials to come.
    pub fn expect(&self, trials: usize) {
        self.bar.set_length(self.bar.position().saturating_add(trials as u64));
    }

    /// Prints to stdout, above the bar.
    pub fn say(&self, text: &str) {
        self.bar.suspend(|| say(text));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
