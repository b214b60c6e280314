//! A proposal, as it is stored.

use badday_files::digest::digest;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::exact::Record;
use crate::token::Terms;
use crate::user::User;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pending,
    /// It was approved, and its call may be on its way to an upstream.
    Applying,
    Applied,
    /// Its upstream is known to have changed nothing.
    Failed,
    /// Its call may or may not have had its effect, until a person settles it.
    Unknown,
    Rejected,
    /// By its requester.
    Withdrawn,
    Expired,
    /// The state or the policy moved on.
    Superseded,
    /// It was approved, and can never be applied.
    Refused,
}

impl Status {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Applying => "applying",
            Self::Applied => "applied",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
            Self::Rejected => "rejected",
            Self::Withdrawn => "withdrawn",
            Self::Expired => "expired",
            Self::Superseded => "superseded",
            Self::Refused => "refused",
        }
    }

    /// Whether its call has left for an upstream, and it is not known yet what came of it.
    pub fn is_undetermined(self) -> bool {
        matches!(self, Self::Applying | Self::Unknown)
    }

    /// Whether it ended because time or the facts moved on, and not by anyone's decision.
    pub fn has_lapsed(self) -> bool {
        matches!(self, Self::Expired | Self::Superseded)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proposal {
    #[serde(flatten)]
    pub terms: Terms,
    pub summary: String,
    /// The model's own words.
    pub rationale: Option<String>,
    pub origin: Option<Origin>,
    pub status: Status,
    pub approvals_needed: i64,
    pub created_at: i64,
    pub expires_at: i64,
    pub decided_at: Option<i64>,
    pub decided_by: Option<String>,
    /// As they were then. Their groups and claims are not for the page.
    #[serde(skip)]
    pub decider: Option<User>,
    /// What the decider wrote.
    pub note: Option<String>,
    pub state_after: Option<Record>,
    /// What became of its record, if that is not as it was proposed.
    pub moved: Option<Moved>,
    /// The rows that its steps gave back.
    #[serde(default)]
    pub returned: Vec<Record>,
    /// Why it was superseded or refused, or what is known of its call to an upstream.
    pub detail: Option<String>,
    /// The message with which a trigger, a function or an upstream refused it. It may quote any data, so only approvers get it.
    pub raised: Option<String>,
    /// None if it has no outbox row.
    pub delivery: Option<Delivery>,
    /// When the same change was last applied, if that was within a day before it was proposed, or since.
    pub repeats_at: Option<i64>,
    /// The proposal that its requester asked for again, which made this one.
    pub replaces: Option<String>,
    /// The next proposal of the same change, once this one had lapsed.
    pub replaced_by: Option<String>,
}

/// Where the model was when it made a proposal. It never holds a conversation's title, which is private.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Origin {
    Conversation {
        id: String,
    },
    /// One that `shelter token` made has no label.
    Token {
        id: String,
        label: Option<String>,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Moved {
    Changed {
        state: Record,
    },
    /// Or out of the requester's scope.
    Gone,
    /// It changed to a state that is not this user's to see.
    Hidden,
}

impl Moved {
    /// From what the action's `lock` gave.
    pub fn to(found: Option<Record>) -> Self {
        found.map_or(Self::Gone, |state| Self::Changed { state })
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Delivery {
    pub delivered_at: Option<i64>,
    pub attempts: i64,
}

impl Proposal {
    /// Of all that a card shows of the change.
    pub fn digest(&self) -> String {
        digest(json!([self.terms, self.summary, self.rationale]))
    }
}
