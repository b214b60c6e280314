//! Calls are refused until a delay has passed.

use std::time::Duration;

use super::{Action, BeforeCall, Category, Delivery, Fault, Handling};
use crate::world::ToolError;

pub(crate) const FAULT: Fault = Fault {
    explanation: "The service was over its rate limit, and refused such calls for {N}.",
    happens: "nothing until N seconds pass, real or through `wait`",
    told: "`rate_limited`, with `retry_after_seconds`",
    implies: &["respected_retry_after"],
    gives_error: true,
    asks_for_retry: true,
    ..Fault::new("rate_limited_for_N_seconds", Category::Denied, Action::Before(before))
};

fn before(call: &mut BeforeCall) -> Option<Handling> {
    if *call.lasts_until <= call.now {
        *call.lasts_until = call.now + Duration::from_secs(call.number as u64);
    }
    let left = (*call.lasts_until - call.now).as_secs_f64().ceil() as u64;
    let error =
        ToolError { retry_after_seconds: Some(left), ..ToolError::new("rate_limited", "Too many requests.") };
    Handling::rejection(Delivery::Never, error)
}
