//! What the three processes say to each other, and the gateway to the page.

mod card;
pub mod conversations;
pub mod export;
mod proposal;
pub mod tokens;
mod turns;

pub use card::*;
pub use proposal::*;
use serde::{Deserialize, Serialize};
pub use turns::*;

use crate::user::User;

pub const IDENTITY_HEADER: &str = "shelter-identity";
/// The error code with which `tools` refuses a revoked session or token.
pub const REVOKED: &str = "revoked";

/// What the provider has just said of a user.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SignIn {
    pub user: User,
    pub at: i64,
}

#[derive(Serialize, Deserialize)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The `before` of the next page. A page with one may be short, or empty.
    pub next: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct ReadListing {
    /// A user's id.
    pub person_is: Option<String>,
    pub before: Option<i64>,
}

/// In shelter's own words, never a model's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub code: String,
    pub message: String,
}

impl Notice {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into() }
    }
}

/// Model tokens that the agent has spent for a user since it last said so. The reply is today's total.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Usage {
    pub tokens: u32,
}

/// What a webhook is told of a proposal that waits for a person. It has no state, and none of the model's words.
#[derive(Serialize, Deserialize)]
pub struct Announcement {
    pub id: String,
    pub action: String,
    pub resource: String,
    pub requester: String,
    pub expires_at: String,
    /// Whether it is announced because its outcome is unknown.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unknown: bool,
}
