//! Time, as the pipeline is given it.

use std::time::Duration;

use futures_util::future::BoxFuture;

/// A plain function is a clock on which nothing runs out, and nothing goes on in the background.
pub trait Clock: Send + Sync {
    /// The time since any fixed moment.
    fn now(&self) -> Duration;

    fn sleep(&self, _: Duration) -> BoxFuture<'static, ()> {
        Box::pin(std::future::pending())
    }

    /// Keeps `work` going while nobody waits for it.
    fn spawn(&self, _work: BoxFuture<'static, ()>) {}
}

impl<F: Fn() -> Duration + Send + Sync> Clock for F {
    fn now(&self) -> Duration {
        self()
    }
}
