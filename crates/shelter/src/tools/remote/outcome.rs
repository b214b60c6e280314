//! What is known of a call to an upstream, once shelter can learn no more.

use crate::protocol::Status;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Outcome {
    /// The check shows the change.
    Confirmed,
    /// The upstream reported success, and there is no check.
    Acknowledged,
    NotSent,
    /// With the upstream's code, if it gave one.
    Refused(Option<String>),
    /// The check shows that it did not happen, after the time in which it could.
    Absent,
    NoAnswer,
    /// The upstream reported success, and the check does not show the change.
    NotConfirmed,
    /// The process that was sending it died.
    Interrupted,
}

impl Outcome {
    /// The proposal's status, a code for the audit trail, and a sentence for people and the model.
    pub(super) fn describe(&self) -> (Status, &'static str, String) {
        let (status, code, sentence) = match self {
            Self::Confirmed => {
                (Status::Applied, "confirmed", "A later read of the upstream shows the change.")
            }
            Self::Acknowledged => (
                Status::Applied,
                "acknowledged",
                "The upstream reported success. No read has confirmed that.",
            ),
            Self::NotSent => (
                Status::Failed,
                "not_sent",
                "The call could not be sent to the upstream. Nothing was changed.",
            ),
            Self::Refused(Some(code)) => {
                return (
                    Status::Failed,
                    "upstream_refused",
                    format!("The upstream refused the call with {code}. Nothing was changed."),
                );
            }
            Self::Refused(None) => {
                (Status::Failed, "upstream_refused", "The upstream refused the call. Nothing was changed.")
            }
            Self::Absent => (
                Status::Failed,
                "absent",
                "The upstream gave no clear answer, and later reads show that nothing was changed.",
            ),
            Self::NoAnswer => (
                Status::Unknown,
                "no_answer",
                "The upstream gave no clear answer, so the change may or may not have been made.",
            ),
            Self::NotConfirmed => (
                Status::Unknown,
                "not_confirmed",
                "The upstream accepted the call, but no later read shows the change. It may or may not have been made.",
            ),
            Self::Interrupted => (
                Status::Unknown,
                "interrupted",
                "This service stopped during the call, so the change may or may not have been made.",
            ),
        };
        (status, code, sentence.to_owned())
    }
}
