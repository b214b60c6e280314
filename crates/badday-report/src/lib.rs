//! Turns a record into what people read: figures and gate verdicts, a comparison of two runs, the HTML, Markdown
//! and JUnit reports, and text for a terminal. It reads nothing but the record, and prints nothing.

mod comparison;
mod document;
mod error;
mod exploration;
mod html;
mod junit;
pub mod markdown;
mod overview;
mod publish;
mod summary;
pub mod terminal;
mod wording;

pub use comparison::{Baseline, Comparison, ComparisonVerdict};
pub use document::{Block, Cell};
pub use error::ReportError;
pub use publish::{finish_run, write_reports};
pub use summary::{is_whole_shard, prompt_flag, summarize};
