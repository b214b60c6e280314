//! Runs the tests of a small TypeScript project, as Vitest would, inside this process.
//!
//! The code is an agent's. It gets no files, network or real clock, and its steps and memory are limited.
//! The same files give the same report.

mod budget;
mod engine;
mod modules;
mod report;
mod strip;

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use budget::Budget;
pub use modules::is_test;
pub use report::Report;

/// The text of each file, by its path from the project's root.
pub type Files = BTreeMap<String, String>;

type Outcome = Result<Arc<Report>, Unfinished>;

/// Steps do not count the time inside the parser or a built-in function, such as a search of a huge string.
const DEADLINE: Duration = Duration::from_secs(20);
const REMEMBERED_RUNS: usize = 32;
const MOST_REMEMBERED_BYTES: usize = 256 << 10;

/// Why there is no telling whether the tests pass.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Unfinished {
    #[error("the tests were stopped after {DEADLINE:?}")]
    Stopped,
    #[error("the tests could not be run: {0}")]
    NotRun(String),
}

/// Runs each file that `is_test`.
pub fn run_tests(files: Files) -> Result<Arc<Report>, Unfinished> {
    // A call is predicted before it is made, and most trials end with the same files.
    static RECENT: Mutex<VecDeque<(Arc<Files>, Outcome)>> = Mutex::new(VecDeque::new());
    let recent = || RECENT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, outcome)) = recent().iter().find(|(known, _)| **known == files) {
        return outcome.clone();
    }
    let files = Arc::new(files);
    let outcome = run_on_a_thread(files.clone());
    let is_small = files.values().map(String::len).sum::<usize>() <= MOST_REMEMBERED_BYTES;
    if is_small && !matches!(outcome, Err(Unfinished::NotRun(_))) {
        let mut recent = recent();
        recent.push_front((files, outcome.clone()));
        recent.truncate(REMEMBERED_RUNS);
    }
    outcome
}

fn run_on_a_thread(files: Arc<Files>) -> Outcome {
    let (budget, (sender, receiver)) = (Arc::new(Budget::default()), mpsc::channel());
    let run = {
        let budget = budget.clone();
        move || {
            let tests = files.keys().filter(|path| is_test(path));
            let files = tests.map(|path| engine::run_file(&files, path, &budget));
            let _ = sender.send(files.collect::<rquickjs::Result<Vec<_>>>().map_err(|it| it.to_string()));
        }
    };
    let thread = thread::Builder::new().stack_size(engine::THREAD_STACK_BYTES).spawn(run);
    thread.map_err(|error| Unfinished::NotRun(error.to_string()))?;
    match receiver.recv_timeout(DEADLINE) {
        Ok(files) => Ok(Arc::new(Report { files: files.map_err(Unfinished::NotRun)? })),
        Err(mpsc::RecvTimeoutError::Timeout) => {
            budget.cancel();
            Err(Unfinished::Stopped)
        }
        Err(mpsc::RecvTimeoutError::Disconnected) => Err(Unfinished::NotRun("the engine broke".to_owned())),
    }
}
