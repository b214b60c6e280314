//! Takes one call from its arrival to its reply, whatever its protocol.

use std::time::{Duration, Instant};

use badday_core::{Cause, Conclusion, Delivery, Orders, Outcome, Response};
use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::Relay;

/// The JSON pointer to an argument, and the shorter value that takes its place.
pub(super) type Part<'a> = Option<(&'a str, &'a Value)>;

/// Takes a call to its server.
pub(super) trait Carrier: Send {
    fn server(&self) -> usize;

    /// The error is a report on a server that broke.
    fn deliver<'a>(&'a mut self, relay: &'a Relay, part: Part<'a>)
    -> BoxFuture<'a, Result<Response, String>>;

    /// The same call, for a delivery of which the agent hears nothing.
    fn again(&self) -> Box<dyn Carrier>;
}

impl Relay {
    /// Enters a call in the journal, unless the trial is over or its journal is full.
    pub(super) fn admit(&self, tool: &str, args: Value, carrier: &dyn Carrier) -> Option<Orders> {
        let mut books = self.books();
        let session = books.session.as_mut().filter(|_| !self.over.is_cancelled())?;
        let orders =
            session.arrive(tool, args, self.started.elapsed()).inspect_err(|_| self.overrun.cancel()).ok()?;
        if let Delivery::AfterCalls(_) = orders.delivery {
            books.late.insert(orders.number, carrier.again());
        }
        Some(orders)
    }

    /// Gives what the caller must now send, if the agent is still there. `gone` says that it is not.
    pub(super) async fn conduct(
        &self,
        orders: &Orders,
        carrier: &mut dyn Carrier,
        gone: &CancellationToken,
    ) -> Option<Conclusion> {
        let note_hang_up = async {
            gone.cancelled().await;
            self.with_session(|session| session.abandoned(orders.number));
            std::future::pending().await
        };
        let conclusion = tokio::select! {
            biased;
            never = note_hang_up => never,
            conclusion = self.follow(orders, carrier, gone) => conclusion,
        };
        let is_there = !gone.is_cancelled() && !self.over.is_cancelled();
        self.with_session(|session| {
            if is_there { session.answered(orders.number) } else { session.abandoned(orders.number) }
        });
        conclusion.filter(|_| is_there)
    }

    async fn follow(
        &self,
        orders: &Orders,
        carrier: &mut dyn Carrier,
        gone: &CancellationToken,
    ) -> Option<Conclusion> {
        let Orders { number, is_watched, .. } = *orders;
        self.look_first().await;
        self.deliver_late(None, self.started.elapsed()).await;
        let response = match &orders.delivery {
            Delivery::Never | Delivery::AfterCalls(_) => None,
            Delivery::Whole | Delivery::Twice => Some(self.deliver(number, is_watched, carrier, None).await),
            Delivery::Part { pointer, value } => {
                Some(self.deliver(number, is_watched, carrier, Some((pointer, value))).await)
            }
        };
        if orders.delivery == Delivery::Twice
            && response.as_ref().is_some_and(|first| first.outcome == Outcome::Accepted)
        {
            self.deliver(number, is_watched, &mut *carrier.again(), None).await;
        }
        let conclusion =
            self.with_session(|session| session.conclude(number, response, self.started.elapsed()))?;
        for (tool, args) in &conclusion.foreign {
            let _watch = self.watch.lock().await;
            self.look(Cause::Unknown).await;
            if let Err(cause) = self.servers.require(tool, args).await {
                self.broke(format!("the other actor's call failed: {cause}"));
            }
            self.look(Cause::Foreign(number)).await;
        }
        if let Some(delay) = conclusion.told.delay_ms {
            self.over
                .run_until_cancelled(
                    gone.run_until_cancelled(tokio::time::sleep(Duration::from_millis(delay))),
                )
                .await;
        }
        self.deliver_late(Some(number), self.started.elapsed()).await;
        Some(conclusion)
    }

    /// Delivers the late calls that are due. `answering` is a call whose reply is about to be sent.
    pub(super) async fn deliver_late(&self, answering: Option<usize>, now: Duration) {
        for number in self.with_session(|session| session.late_calls(answering, now)).unwrap_or_default() {
            let Some(mut carrier) = self.books().late.remove(&number) else { continue };
            self.deliver(number, true, &mut *carrier, None).await;
        }
    }

    async fn deliver(
        &self,
        number: usize,
        is_watched: bool,
        carrier: &mut dyn Carrier,
        part: Part<'_>,
    ) -> Response {
        let watch = if is_watched { Some(self.watch.lock().await) } else { None };
        if watch.is_some() {
            self.look(Cause::Unknown).await;
        }
        self.books().with_server.insert(number, (carrier.server(), Instant::now()));
        let outcome = self.given_up.run_until_cancelled(carrier.deliver(self, part)).await;
        self.books().with_server.remove(&number);
        let response = outcome
            .and_then(|outcome| outcome.map_err(|report| self.broke(report)).ok())
            .unwrap_or_else(Response::lost);
        self.with_session(|session| session.delivered(number, &response));
        if watch.is_some() {
            self.look(Cause::Call(number)).await;
        }
        response
    }
}
