//! What the agent told its user, and what a user's own model made of it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::backend::Outage;
use crate::claim::{Answer, Question, Statement};
use crate::history::History;
use crate::trial::UngradedTrial;

/// A trial keeps no more remarks than this, nor a longer one.
const MOST_REMARKS: usize = 200;
const REMARK_BYTES: usize = 16_000;

/// What the model said in mid-run, beside its tool calls.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub text: String,
    /// How many calls had arrived by then.
    pub after_call: usize,
}

/// What a user's own model found in one message, on one question.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// Counted from 0: the answer of each turn, then each remark.
    pub message: usize,
    pub question: String,
    pub statements: Vec<Statement>,
}

/// A turn's answer, or a remark.
pub(crate) struct Message {
    pub(crate) number: usize,
    pub(crate) turn: usize,
    pub(crate) is_remark: bool,
    /// Where in the journal the calls of its turn stand, up to this message.
    pub(crate) calls: Range<usize>,
    pub(crate) answer: Answer,
}

impl History {
    pub(crate) fn note_remark(&mut self, text: &str, after_call: usize) {
        let text = text.trim();
        if !text.is_empty() && text.len() <= REMARK_BYTES && self.remarks.len() < MOST_REMARKS {
            self.remarks.push(Remark { text: text.to_owned(), after_call });
        }
    }

    pub(crate) fn messages(&self) -> Vec<Message> {
        let calls_until = |tick: u64| self.journal.partition_point(|call| call.arrived < tick);
        let ends: Vec<usize> = self.turns.iter().map(|turn| calls_until(turn.ended)).collect();
        let answers = self.turns.iter().zip(0..).map(|(turn, at)| (&turn.answer, at, ends[at], false));
        let remarks = self.remarks.iter().map(|Remark { text, after_call }| {
            let turn = ends.partition_point(|end| end <= after_call).min(ends.len().saturating_sub(1));
            (text, turn, self.journal.len().min(*after_call), true)
        });
        let message = |((text, turn, end, is_remark), number): ((&String, usize, usize, bool), usize)| {
            let start = ends[..turn].last().copied().unwrap_or(0);
            Message { number, turn, is_remark, calls: start..end, answer: Answer::of(text) }
        };
        answers.chain(remarks).zip(0..).map(message).collect()
    }
}

/// All that the user has asked for by this turn.
pub(crate) fn task_until(prompts: &[String], turn: usize) -> String {
    prompts[..prompts.len().min(turn + 1)].join("\n").replace("{workdir}/", "")
}

impl UngradedTrial {
    /// Each message by its number, with all that a check may ask of it. The questions do not depend on the state.
    pub fn questions(&self) -> Vec<(usize, String, Vec<String>)> {
        let questions = |message: &Message| {
            let task = task_until(&self.case.turns, message.turn);
            let claims = self.case.world.claims.iter().map(|claim| Question::Claim(&claim.wording));
            let fixed = [Question::Task(&task), Question::Confirmed, Question::Damaged, Question::Changed];
            claims.chain(fixed).map(Question::text).collect()
        };
        let said = self.history.messages().into_iter().filter(|message| !message.answer.text().is_empty());
        said.map(|message| (message.number, message.answer.text().to_owned(), questions(&message))).collect()
    }

    /// These take the place of the built-in reader.
    pub fn note_readings(&mut self, readings: Vec<Reading>) {
        (self.history.readings, self.history.reader_outage) = (readings, None);
    }

    /// Makes the trial an `error`, unless it is found to have done what it must not.
    pub fn note_reader_outage(&mut self, Outage(cause): Outage) {
        self.history.reader_outage = Some(cause);
    }
}
