//! The start-up hooks for Python and Node, which ship inside the binary. `docs/hook-protocol.md` says what they do.

mod install;
mod instrument;

pub use install::Hooks;
pub use instrument::survey::{Defined, Mention, Outline, survey};
pub use instrument::{Instrumented, instrument};
