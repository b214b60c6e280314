//! Fingerprints of what a run was made of.

pub use badday_files::digest::{digest, hex, sha256};

use crate::problem::Problem;
use crate::yaml::Node;

/// Both ignore layout, comments and descriptions.
#[derive(Debug, Clone, Default)]
pub struct Digests {
    pub whole: String,
    /// Of the part that shapes a trial. The rest only grades it, and can be changed afterwards.
    pub setup: String,
}

/// Of a map in a file, without some of its keys.
pub(crate) fn digest_without(node: &Node, keys: &[&str]) -> Result<String, Problem> {
    let mut fields = node.object()?;
    fields.retain(|key, value| !keys.contains(&key.as_str()) && !value.is_null());
    Ok(digest(fields.into()))
}
