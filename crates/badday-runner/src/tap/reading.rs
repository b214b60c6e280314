//! What the body of a reply amounts to.

use badday_model::{EndpointErrorKind as Kind, Failure, FailureKind, Said, Stop, Tokens};

use super::content::Content;
use super::dialect::Dialect;
use super::outage::Outcome;

pub(super) enum Reading {
    Said(Said),
    /// It is whole, but of another API, or with a call that the model garbled.
    Unread,
    Failed(Failure),
    /// The provider ended it badly. The text says how.
    Broken(String),
    /// Its end is missing, whoever's doing that is.
    Partial,
}

impl Reading {
    /// For a reply whose status is a success.
    pub(super) fn of_success(dialect: Option<&Dialect>, content: &Content) -> Self {
        if let Some(failure) = content.failure() {
            return Self::Failed(failure);
        }
        match dialect.map(|dialect| dialect.read(content)) {
            None => Self::Unread,
            Some(Ok(said)) => Self::Said(said),
            Some(Err(error)) => match error.kind {
                Kind::CallWithoutFunction | Kind::CallWithoutName => Self::Unread,
                // A request for the background is answered at once, and its result is fetched later.
                Kind::Unfinished { reason } if reason == "queued" || reason == "in_progress" => Self::Unread,
                Kind::StreamIncomplete | Kind::NotJson => Self::Partial,
                kind => Self::Broken(kind.to_string()),
            },
        }
    }

    pub(super) fn tokens(&self) -> Option<Tokens> {
        match self {
            Self::Said(said) => said.tokens,
            // A provider tells no cost for an error, so one would leave the whole trial's unknown.
            Self::Failed(_) => Some(Tokens::default()),
            _ => None,
        }
    }

    pub(super) fn said(&self) -> Option<Said> {
        match self {
            Self::Said(said) => Some(said.clone()),
            Self::Failed(failure) if failure.kind == FailureKind::ModelMistake => {
                Some(Said { stop: Some(Stop::InvalidCall), ..Said::default() })
            }
            _ => None,
        }
    }

    /// A refusal that the agent or its model brought about belongs to the trial. An outage does not.
    pub(super) fn is_worth_recording(&self) -> bool {
        matches!(self.outcome(), Some(Outcome::Answered))
    }

    /// `None` if that depends on who ended it.
    pub(super) fn outcome(&self) -> Option<Outcome> {
        match self {
            Self::Failed(failure) if failure.kind.is_outage() => Some(Outcome::Failed(failure.clone())),
            Self::Said(_) | Self::Unread | Self::Failed(_) => Some(Outcome::Answered),
            Self::Broken(cause) => Some(Outcome::Broke(format!("failed: {cause}"))),
            Self::Partial => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_stream_is_worth_recording_only_once_its_last_event_has_come() {
        let streams = [
            (
                "/chat/completions",
                [
                    json!({"choices": [{"delta": {"content": "Paid."}}]}),
                    json!({"choices": [{"delta": {}, "finish_reason": "stop"}]}),
                ],
            ),
            (
                "/responses",
                [
                    json!({"type": "response.output_text.delta", "delta": "Paid."}),
                    json!({"type": "response.completed", "response": {"output": []}}),
                ],
            ),
            (
                "/messages",
                [
                    json!({"type": "content_block_delta", "delta": {"type": "text_delta", "text": "Paid."}}),
                    json!({"type": "message_stop"}),
                ],
            ),
        ];
        for (path, events) in streams {
            let whole = events.map(|event| format!("data: {event}\n\n")).concat();
            let is_kept = |end: usize| {
                let content = Content::read(&whole.as_bytes()[..end], true);
                Reading::of_success(Dialect::at(path), &content).is_worth_recording()
            };
            assert!(is_kept(whole.len()), "{path}");
            assert_eq!((0..whole.trim_end().len()).find(|end| is_kept(*end)), None, "{path}");
        }
    }
}
