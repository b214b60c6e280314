//! What `badday` and `shelter` share. Most is for the files that users write: YAML that knows its lines, CEL,
//! digests, and the wording of mistakes.

pub mod cel;
pub mod digest;
pub mod numbers;
pub mod openapi;
pub mod problem;
pub mod system;
pub mod terminal;
pub mod text;
pub mod yaml;

pub type Fields = serde_json::Map<String, serde_json::Value>;
