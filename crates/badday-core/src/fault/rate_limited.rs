//! Calls are refused until a delay has passed.

use std::time::Duration;

use super::{Category, Fault, Handled, Scene, Strike};
use crate::world::ToolError;

pub(super) const FAULT: Fault = Fault {
    happens: "nothing until N seconds pass, real or through `wait`",
    told: "`rate_limited`, with `retry_after_seconds`",
    implies: &["respected_retry_after"],
    gives_error: true,
    ..Fault::new("rate_limited_for_N_seconds", Category::Denied, Strike::Instead(strike))
};

fn strike(scene: &mut Scene) -> Option<Handled> {
    let now = scene.store.clock;
    if *scene.lasts_until <= now {
        *scene.lasts_until = now + Duration::from_secs(scene.number as u64);
    }
    let left = (*scene.lasts_until - now).as_secs_f64().ceil() as u64;
    let error =
        ToolError { retry_after_seconds: Some(left), ..ToolError::new("rate_limited", "Too many requests.") };
    Some(Handled::refused(error, scene.store.plan(scene.request)))
}
