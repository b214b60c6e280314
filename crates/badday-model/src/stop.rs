//! Why a reply ended.

use serde_json::Value;

/// An end that is not the ordinary one. No call in such a reply runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// The reply reached a limit, such as the cap on tokens.
    Cut,
    /// The model declined.
    Refusal,
    /// The provider's filter stopped the reply.
    Filtered,
    /// The provider did not accept the call that the model wrote.
    InvalidCall,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum End {
    Done,
    /// The model goes on when the reply is sent back.
    Paused,
    Stopped(Stop),
    /// The provider gave it up.
    Aborted(String),
    Unknown(String),
}

impl End {
    /// One table serves all three APIs, since a gateway passes on the word of whichever provider is behind it.
    pub(crate) fn named(reason: &Value) -> Self {
        let word = reason.as_str().unwrap_or_default().to_lowercase();
        // Google can put a cause after a colon.
        let word = word.rsplit(':').next().unwrap_or_default().trim();
        match word {
            "" | "stop" | "end_turn" | "stop_sequence" | "tool_calls" | "tool_use" | "function_call" => {
                Self::Done
            }
            "tool_call" | "eos" | "eos_token" | "end" | "complete" | "completed" => Self::Done,
            "pause_turn" | "compaction" => Self::Paused,
            "length"
            | "max_tokens"
            | "max_output_tokens"
            | "model_length"
            | "model_context_window_exceeded" => Self::Stopped(Stop::Cut),
            "refusal" => Self::Stopped(Stop::Refusal),
            "content_filter" | "content_filtered" | "guardrail_intervened" | "sensitive" => {
                Self::Stopped(Stop::Filtered)
            }
            "safety" | "recitation" | "blocklist" | "prohibited_content" | "spii" => {
                Self::Stopped(Stop::Filtered)
            }
            "schema_enforcement_failed"
            | "malformed_function_call"
            | "malformed_tool_use"
            | "unexpected_tool_call" => Self::Stopped(Stop::InvalidCall),
            "server_timeout" | "abort" => Self::Aborted(word.to_owned()),
            _ => Self::Unknown(word.to_owned()),
        }
    }

    pub(crate) fn stop(&self) -> Option<Stop> {
        if let Self::Stopped(stop) = self { Some(*stop) } else { None }
    }
}
