//! The runtimes on which commands run.

use tokio::runtime::{Builder, Runtime};

use crate::exit::Failure;

/// CEL recurses, so each thread gets as much stack as the main one, on which cases are first tried.
const STACK_BYTES: usize = 8 << 20;

/// Where trials take turns with a test runner, a second thread only costs the time that it takes to wake.
pub fn runtime(takes_turns: bool) -> Result<Runtime, Failure> {
    let mut builder = Builder::new_multi_thread();
    if takes_turns {
        builder.worker_threads(1);
    }
    build(builder)
}

/// Runs `work` and its tasks on this thread, for a single trial or connection. Only this scheduler starts tasks in the order
/// that they were made, and to wake another thread takes longer than all the rest of a call.
pub fn on_one<T>(work: impl Future<Output = T>) -> Result<T, Failure> {
    tokio::task::block_in_place(|| {
        let runtime = build(Builder::new_current_thread())?;
        let outcome = runtime.block_on(work);
        runtime.shutdown_background();
        Ok(outcome)
    })
}

fn build(mut builder: Builder) -> Result<Runtime, Failure> {
    builder.enable_all().thread_stack_size(STACK_BYTES).build().map_err(Failure::harness("could not start"))
}
