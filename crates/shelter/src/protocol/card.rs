//! A proposal as one user may see it, and the answers that people give to it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Notice, Proposal};
use crate::token::Terms;
use crate::user::User;

const MAX_NOTE_CHARS: usize = 1000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Card {
    #[serde(flatten)]
    pub proposal: Proposal,
    pub digest: String,
    pub summary_parts: Vec<TextPart>,
    pub resource_parts: Vec<TextPart>,
    /// The topic of its effect outside the database.
    pub outbox: Option<String>,
    /// The upstream and the route or tool that it calls.
    pub call: Option<String>,
    pub requested_by: Person,
    /// Those before the last one needed.
    pub approvals: Vec<GivenAnswer>,
    pub settlement: Option<GivenAnswer>,
    pub answered_by: Option<Person>,
    /// Of the conversation that it came from, for its owner, unless it was deleted.
    pub conversation_title: Option<String>,
    /// Whether it is pending, and its record could not be read to see if it has changed.
    pub is_unchecked: bool,
    pub is_own: bool,
    /// Whether the action's `approvers` names this user, whatever the status and the other rules.
    pub is_approver: bool,
    /// Whether this user's approval would be accepted now.
    pub may_approve: bool,
    pub may_ask_again: bool,
    pub may_settle: bool,
    /// Why no approval can succeed, though it is still pending.
    pub outdated: Option<Notice>,
    /// Who could approve it, if it waits and this user cannot.
    pub approvers: Option<Approvers>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GivenAnswer {
    pub person: Person,
    pub note: Option<String>,
    pub at: i64,
    /// False for an approval by someone who could no longer give it.
    pub counts: bool,
}

/// A person's word on a call whose outcome is unknown.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SettleRequest {
    pub happened: bool,
    /// How they know.
    pub note: Option<String>,
}

/// A piece of a filled template.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TextPart {
    pub text: String,
    pub source: Source,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    File,
    State,
    Model,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Person {
    pub id: String,
    pub name: String,
    /// An email address or the id, where the name alone could mean someone else.
    pub handle: Option<String>,
}

impl fmt::Display for Person {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.handle {
            Some(handle) => write!(out, "{} ({handle})", self.name),
            None => out.write_str(&self.name),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Approvers {
    pub people: Vec<Person>,
    /// Whether the list may leave someone out who has signed in.
    pub is_partial: bool,
    /// The message of the rule that stops this user or, if no one can approve, the others.
    pub obstacle: Option<String>,
    /// Whether a process lacks the key that approvals need.
    pub is_switched_off: bool,
}

/// What the gateway needs to sign an approval. Unlike a card, it never waits for a read of the record.
#[derive(Serialize, Deserialize)]
pub struct ToSign {
    pub terms: Terms,
    pub digest: String,
    /// The caller, as their newest sign-in describes them, if the action's `approvers` names them.
    pub approver: Option<User>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ApplyRequest {
    /// None where the gateway would not sign, so that the attempt is still audited.
    pub token: Option<String>,
}

/// The body of a rejection or a withdrawal.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CloseRequest {
    pub reason: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct ProposalListing {
    /// Those that have ended, in place of those that are pending.
    pub ended: Option<bool>,
    pub before: Option<String>,
    /// Just these, with commas between them.
    pub ids: Option<String>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum NoteError {
    #[error("A note or a reason may have {MAX_NOTE_CHARS} characters at most. Nothing was changed.")]
    TooLong,
    #[error("A note or a reason may not hold control characters. Nothing was changed.")]
    Control,
}

/// A note or a reason as it is stored. None if it shows nothing.
pub fn accept_note(typed: Option<&str>) -> Result<Option<String>, NoteError> {
    let note = typed.unwrap_or_default().trim().replace("\r\n", "\n");
    if note.chars().count() > MAX_NOTE_CHARS {
        Err(NoteError::TooLong)
    } else if note.contains(|c: char| c.is_control() && c != '\n' && c != '\t') {
        Err(NoteError::Control)
    } else {
        let is_blank = badday_redact::as_shown(&note).trim().is_empty();
        Ok((!is_blank).then_some(note))
    }
}
