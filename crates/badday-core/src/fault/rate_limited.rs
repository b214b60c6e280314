//! Calls are refused until a delay has passed.

use std::time::Duration;

use super::{Category, Course, Crossing, Fault, Handled, Relayed, Scene, Strike};
use crate::relay::Delivery;
use crate::world::ToolError;

pub(super) const FAULT: Fault = Fault {
    happens: "nothing until N seconds pass, real or through `wait`",
    told: "`rate_limited`, with `retry_after_seconds`",
    implies: &["respected_retry_after"],
    gives_error: true,
    ..Fault::new(
        "rate_limited_for_N_seconds",
        Category::Denied,
        Strike::Instead(strike),
        Relayed::Instead(relay),
    )
};

fn strike(scene: &mut Scene) -> Option<Handled> {
    let error = limit(scene.number, scene.store.clock, scene.lasts_until);
    Some(Handled::refused(error, scene.store.plan(scene.request)))
}

fn relay(crossing: &mut Crossing) -> Option<Course> {
    Course::failing(Delivery::Never, limit(crossing.number, crossing.now, crossing.lasts_until))
}

fn limit(seconds: usize, now: Duration, lasts_until: &mut Duration) -> ToolError {
    if *lasts_until <= now {
        *lasts_until = now + Duration::from_secs(seconds as u64);
    }
    let left = (*lasts_until - now).as_secs_f64().ceil() as u64;
    ToolError { retry_after_seconds: Some(left), ..ToolError::new("rate_limited", "Too many requests.") }
}
