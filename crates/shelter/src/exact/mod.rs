//! Values whose numbers keep every digit, and CEL that computes with them.

pub mod cel;
mod decimal;
mod json;
mod operations;
mod record;

pub use decimal::{as_json, parse_decimal, plain};
pub use json::{Json, object_text, plain_text};
pub use record::Record;
