//! SHA-256 fingerprints.

use serde_json::Value;
use sha2::{Digest, Sha256};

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
