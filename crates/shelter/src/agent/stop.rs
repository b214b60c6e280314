//! Why an answer stops short, though nothing has failed.

use crate::protocol::{CUT_OFF, Notice};

#[derive(Clone, Copy)]
pub enum StopReason {
    InputBlocked,
    /// The model's check of the message failed, or was unclear.
    InputUnchecked,
    OutputBlocked,
    AnswerTooLong,
    /// By the model's own limit on tokens.
    CutOff,
    /// The model declined.
    Refused,
    /// By the provider's filter.
    Filtered,
    NoAnswer,
    DailyBudgetSpent,
    BudgetSpent {
        max_tool_calls: usize,
    },
}

impl StopReason {
    pub fn notice(self) -> Notice {
        match self {
            Self::InputBlocked => {
                Notice::new("input_blocked", "This message was blocked before it reached the assistant.")
            }
            Self::InputUnchecked => Notice::new(
                "input_unchecked",
                "This message could not be checked, so it did not reach the assistant. Try again shortly.",
            ),
            Self::OutputBlocked => Notice::new(
                "output_blocked",
                "The rest of the answer was withheld, because it held a secret.",
            ),
            Self::AnswerTooLong => {
                Notice::new("answer_too_long", "The answer grew too long, and was stopped.")
            }
            Self::CutOff => Notice::new(
                CUT_OFF,
                "This answer was cut off, because the model reached its limit on length.",
            ),
            Self::Refused => Notice::new("refused", "The model declined to answer this message."),
            Self::Filtered => Notice::new(
                "filtered",
                "This answer was stopped by the content filter of the model's provider.",
            ),
            Self::DailyBudgetSpent => Notice::new(
                "daily_budget_spent",
                "You have used your share of the model for today. It starts again at midnight UTC.",
            ),
            Self::NoAnswer => Notice::new("no_answer", "The model gave no answer."),
            Self::BudgetSpent { max_tool_calls } => Notice::new(
                "budget_spent",
                format!(
                    "The assistant used its {max_tool_calls} tool calls without an answer, and was stopped."
                ),
            ),
        }
    }

    /// The nearest that Chat Completions has.
    pub fn finish_reason(self) -> &'static str {
        match self {
            Self::InputBlocked
            | Self::InputUnchecked
            | Self::OutputBlocked
            | Self::Refused
            | Self::Filtered => "content_filter",
            Self::AnswerTooLong
            | Self::CutOff
            | Self::NoAnswer
            | Self::DailyBudgetSpent
            | Self::BudgetSpent { .. } => "length",
        }
    }
}
