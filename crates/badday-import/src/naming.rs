//! What the names of tools and arguments usually mean.

pub const PAYLOADS: [&str; 6] = ["content", "contents", "body", "text", "message", "data"];
pub const VERSIONS: [&str; 6] = ["version", "ifversion", "expectedversion", "etag", "ifmatch", "revision"];
pub const KEYS: [&str; 3] = ["idempotencykey", "requestid", "clienttoken"];
pub const TARGETS: [&str; 6] = ["path", "filepath", "id", "key", "name", "title"];
pub const COMMANDS: [&str; 3] = ["command", "cmd", "script"];
pub const REMOVERS: [&str; 4] = ["delete", "remove", "reset", "drop"];

/// However the argument's words are joined.
pub fn is_named(argument: &str, names: &[&str]) -> bool {
    names.contains(&argument.to_lowercase().replace(['_', '-'], "").as_str())
}

/// Whether it names the id of some other thing, as `charge_id` does.
pub fn is_reference(argument: &str) -> bool {
    (argument.ends_with("_id") || argument.ends_with("Id")) && !is_named(argument, &KEYS)
}
