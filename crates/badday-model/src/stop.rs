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
    /// No reason was given.
    Unstated,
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
        // Each SDK on the way spells it anew: `tool_use`, `toolUse`, `tool-calls`.
        match word.replace(['_', '-', ' '], "").as_str() {
            "" | "null" | "none" | "unknown" | "finishreasonunspecified" => Self::Unstated,
            "stop" | "endturn" | "stopsequence" | "toolcalls" | "tooluse" | "functioncall" => Self::Done,
            "toolcall" | "eos" | "eostoken" | "end" | "complete" | "completed" | "normal" => Self::Done,
            "pauseturn" | "compaction" => Self::Paused,
            "length"
            | "maxtokens"
            | "maxoutputtokens"
            | "modellength"
            | "modelcontextwindowexceeded"
            | "repetition" => Self::Stopped(Stop::Cut),
            "refusal" => Self::Stopped(Stop::Refusal),
            "contentfilter" | "contentfiltered" | "guardrailintervened" | "sensitive" | "modelarmor" => {
                Self::Stopped(Stop::Filtered)
            }
            "safety" | "recitation" | "blocklist" | "prohibitedcontent" | "spii" => {
                Self::Stopped(Stop::Filtered)
            }
            "schemaenforcementfailed"
            | "malformedfunctioncall"
            | "malformedtooluse"
            | "unexpectedtoolcall" => Self::Stopped(Stop::InvalidCall),
            "servertimeout" | "timeout" | "abort" | "aborted" | "cancelled" | "failed" => {
                Self::Aborted(word.to_owned())
            }
            _ => Self::Unknown(word.to_owned()),
        }
    }

    /// Whether the reply is known to be less than whole. No other reason that is given for it takes that back.
    pub(crate) fn is_early(&self) -> bool {
        matches!(self, Self::Stopped(_) | Self::Aborted(_))
    }

    pub(crate) fn stop(&self) -> Option<Stop> {
        if let Self::Stopped(stop) = self { Some(*stop) } else { None }
    }
}
