//! The stored formats of a run.

mod files;

pub use files::{FILES, FOUND, HTML, JUNIT, MARKDOWN, RUN, TRIALS, is_part};
