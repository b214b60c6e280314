//! Drafts cases from what the user has already: [`promote`] from a trace of a bad run, and [`init`] from the tools
//! that MCP servers list. Whatever had to be inferred is marked `# guess` in the files.

mod error;
pub mod init;
mod naming;
pub mod promote;
pub mod survey;
pub mod trace;

pub use error::{ImportError, ListedRun};
