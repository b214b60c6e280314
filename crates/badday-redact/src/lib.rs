//! Finds secrets and personal data, and takes them out of text, commands and JSON, for `badday` and `shelter`.
//!
//! A secret is known by its value ([`Secrets`]), by the name of its field ([`is_credential`]), or by a pattern
//! ([`Filter`], [`find_in_trace`] and [`Secrets::scrub_command`]). All three of the last share one table of key formats.

mod command;
mod field_names;
mod filter;
mod json;
mod key_formats;
mod patterns;
pub mod samples;
mod search;
mod secrets;

pub use field_names::{is_credential, may_be_credential};
pub use filter::{Filter, PatternError, SECRET_LABEL, StreamFilter, redact};
pub use json::replace_in_json;
pub use patterns::{Kind, find_in_trace};
pub use secrets::{Secrets, credentials_in_url};

/// What badday writes in place of a secret.
pub const REDACTED: &str = "[redacted]";
