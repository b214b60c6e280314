//! The session files of coding agents.

pub(super) mod claude_code;
pub(super) mod codex;
