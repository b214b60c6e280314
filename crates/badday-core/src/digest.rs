//! Fingerprints of what a run was made of.

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::problem::Problem;
use crate::yaml::Node;

/// Both ignore layout, comments and descriptions.
#[derive(Debug, Clone, Default)]
pub struct Digests {
    pub whole: String,
    /// Of the part that shapes a trial. The rest only grades it, and can be changed afterwards.
    pub setup: String,
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The order of keys makes no difference.
pub fn digest(mut value: Value) -> String {
    value.sort_all_objects();
    sha256(value.to_string())
}

/// Of a map in a file, without some of its keys.
pub(crate) fn digest_without(node: &Node, keys: &[&str]) -> Result<String, Problem> {
    let mut fields = node.object()?;
    fields.retain(|key, value| !keys.contains(&key.as_str()) && !value.is_null());
    Ok(digest(fields.into()))
}
