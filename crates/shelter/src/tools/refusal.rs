//! Why an approval is not applied.

use crate::protocol::{Moved, Status};

#[derive(Debug)]
pub enum Refusal {
    ForgedToken,
    ExpiredToken,
    /// The token is for another proposal, action, resource, arguments, state, policy or requester.
    OtherTerms,
    OtherApprover,
    NotAnApprover,
    AlreadyDecided,
    /// By this person, and others still must.
    AlreadyApproved,
    /// Another change to the same resource of an upstream has no known outcome yet.
    ResourceBusy,
    ToolWithdrawn,
    /// The upstream did not give the state.
    StateUnread,
    ProposalExpired,
    PolicyMoved,
    StateMoved(Moved),
    RequesterRevoked,
    /// A newer sign-in gave the requester other groups or claims, which decide who may propose or approve it.
    RequesterChanged,
    /// With the rule's message.
    AgainstPolicy(String),
    RowCount,
    Constraint,
    /// With the message of a trigger or a function.
    Raised(String),
}

impl Refusal {
    /// A code for the audit trail, and a sentence for the approver.
    pub fn code_and_message(&self) -> (&'static str, String) {
        match (self, self.code_and_cause()) {
            (Self::AlreadyDecided, (code, cause)) => (code, cause.to_owned()),
            (_, (code, cause)) => (code, format!("{cause} Nothing was changed.")),
        }
    }

    pub fn code_and_cause(&self) -> (&'static str, &str) {
        match self {
            Self::ForgedToken => ("forged_token", "The approval is not validly signed."),
            Self::ExpiredToken => ("expired_token", "The approval took too long to arrive."),
            Self::OtherTerms => ("other_terms", "The approval is for something other than this proposal."),
            Self::OtherApprover => ("other_approver", "The approval was signed for someone else."),
            Self::NotAnApprover => ("not_an_approver", "You may not approve this proposal."),
            Self::AlreadyDecided => ("already_decided", "This proposal was already answered."),
            Self::AlreadyApproved => {
                ("already_approved", "You have approved this already, and someone else must too.")
            }
            Self::ResourceBusy => (
                "resource_busy",
                "Another change to this record is under way, or has an unknown outcome that must be settled first.",
            ),
            Self::ToolWithdrawn => (
                "tool_withdrawn",
                "The upstream has changed the definition of a tool that this needs, and no one has accepted that yet.",
            ),
            Self::StateUnread => (
                "state_unread",
                "The upstream did not give the record's present state. It is safe to approve again.",
            ),
            Self::ProposalExpired => ("proposal_expired", "The proposal has expired."),
            Self::PolicyMoved => ("policy_moved", "The rules for this action changed after it was proposed."),
            Self::StateMoved(_) => ("state_moved", "The record changed after this was proposed."),
            Self::RequesterRevoked => ("requester_revoked", "The requester's access was revoked."),
            Self::RequesterChanged => {
                ("requester_changed", "The requester's access changed after this was proposed.")
            }
            Self::AgainstPolicy(message) => ("against_policy", message.as_str()),
            Self::RowCount => ("row_count", "The change would not touch the declared number of rows."),
            Self::Constraint => ("constraint", "The database does not take these values."),
            Self::Raised(_) => ("constraint", "A rule in the database refused it."),
        }
    }

    /// What the proposal becomes, if no approval of it can succeed any more.
    pub fn ends_as(&self) -> Option<Status> {
        match self {
            Self::ProposalExpired => Some(Status::Expired),
            Self::PolicyMoved | Self::StateMoved(_) | Self::RequesterChanged => Some(Status::Superseded),
            Self::RequesterRevoked | Self::RowCount | Self::Constraint | Self::Raised(_) => {
                Some(Status::Refused)
            }
            _ => None,
        }
    }
}
