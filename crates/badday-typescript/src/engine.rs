//! Runs one test file in a QuickJS engine of its own.

use std::sync::Arc;

use rquickjs::function::IntoArgs;
use rquickjs::{Context, Ctx, Error, FromJs, Function, Module, Object, Promise, Result, Runtime};

use crate::Files;
use crate::budget::Budget;
use crate::modules::Modules;
use crate::report::{FileReport, TestResult};

const MEMORY_BYTES: usize = 64 << 20;
const STACK_BYTES: usize = 2 << 20;
pub(crate) const THREAD_STACK_BYTES: usize = 4 * STACK_BYTES;

const TIMED_OUT: &str = "Error: Test timed out in 5000ms.";
const OUT_OF_MEMORY: &str = "InternalError: out of memory";

pub(crate) fn run_file(files: &Arc<Files>, path: &str, budget: &Arc<Budget>) -> Result<FileReport> {
    let report = |tests, log| FileReport { path: path.to_owned(), tests, log };
    if budget.is_spent_for_the_run() {
        return Ok(report(Err(TIMED_OUT.to_owned()), String::new()));
    }
    let (runtime, modules, counted) = (Runtime::new()?, Modules::new(files.clone()), budget.clone());
    runtime.set_memory_limit(MEMORY_BYTES);
    runtime.set_max_stack_size(STACK_BYTES);
    runtime.set_loader(modules.clone(), modules.clone());
    runtime.set_interrupt_handler(Some(Box::new(move || {
        counted.spend();
        counted.is_spent()
    })));
    budget.begin_test();
    Context::full(&runtime)?.with(|ctx| {
        let runner = Runner::load(ctx, budget)?;
        let tests = runner.run_all(path);
        match modules.take_failure() {
            Some(failure) => Err(failure.into()),
            None => Ok(report(tests, runner.call("printed", ()).unwrap_or_default())),
        }
    })
}

/// What `runner.ts` exports.
struct Runner<'js, 'a> {
    ctx: Ctx<'js>,
    exports: Object<'js>,
    budget: &'a Budget,
}

impl<'js, 'a> Runner<'js, 'a> {
    fn load(ctx: Ctx<'js>, budget: &'a Budget) -> Result<Self> {
        let (module, loading) =
            Module::declare(ctx.clone(), "/start", "export * from './runner.ts'")?.eval()?;
        loading.finish::<()>()?;
        Ok(Self { ctx, exports: module.namespace()?, budget })
    }

    fn run_all(&self, path: &str) -> std::result::Result<Vec<(String, TestResult)>, String> {
        let names: Vec<String> = self.complete("collect", (path,)).map_err(|error| self.explain(&error))?;
        let run = |index: usize| match self.complete("run", (index,)) {
            Ok(true) => TestResult::Passed,
            Ok(false) => TestResult::Skipped,
            Err(error) => TestResult::Failed(self.explain(&error)),
        };
        Ok(names.into_iter().enumerate().map(|(index, name)| (name, run(index))).collect())
    }

    fn call<T: FromJs<'js>>(&self, name: &str, args: impl IntoArgs<'js>) -> Result<T> {
        self.exports.get::<_, Function>(name)?.call(args)
    }

    /// Calls an async function, and runs jobs and timers until it has ended. `WouldBlock` is a timeout.
    fn complete<T: FromJs<'js>>(&self, name: &str, args: impl IntoArgs<'js>) -> Result<T> {
        self.budget.begin_test();
        if self.budget.is_spent() {
            return Err(Error::WouldBlock);
        }
        let promise: Promise = self.call(name, args)?;
        loop {
            match promise.finish() {
                Err(Error::WouldBlock) if !self.budget.is_spent() && self.call("fireNextTimer", ())? => {}
                result => return result,
            }
        }
    }

    fn explain(&self, error: &Error) -> String {
        let thrown = self.ctx.catch();
        if self.budget.is_spent() || matches!(error, Error::WouldBlock) {
            return TIMED_OUT.to_owned();
        }
        if !error.is_exception() {
            return format!("Error: {error}");
        }
        // The engine throws null if it has no memory left for an error.
        let explained = (!thrown.is_null()).then(|| self.call("explain", (thrown,)).ok());
        explained.flatten().unwrap_or_else(|| OUT_OF_MEMORY.to_owned())
    }
}
