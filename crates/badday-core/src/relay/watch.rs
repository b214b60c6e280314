//! Turns the states that an upstream's observers see into changes, and says whose they are.

use super::RelaySession;
use crate::journal::Effect;
use crate::journal::Turn;
use crate::state::State;
use crate::world::WORKDIR;

/// What lies between one observed state and the next.
#[derive(Clone, Copy)]
pub enum Cause {
    /// It is the first.
    Start,
    Call(usize),
    /// Another actor's edit after this call.
    Foreign(usize),
    Unknown,
}

impl RelaySession {
    pub fn observed(&mut self, state: State, cause: Cause) {
        let at = self.tick();
        let changes = || self.played.history.after.changes_to(&state, at);
        match cause {
            Cause::Start => self.played.history.before = state.clone(),
            Cause::Call(number) => {
                let (changes, call) = (changes(), self.log.call(number));
                // An upstream that says no may have done part of the work first.
                if call.effect == Effect::NotApplied && !changes.is_empty() {
                    call.effect = Effect::Partial;
                }
                call.changes.extend(changes);
            }
            Cause::Foreign(number) => self.log.call(number).foreign.extend(changes()),
            Cause::Unknown => self.played.history.outside.extend(changes()),
        }
        self.played.history.after = state;
    }

    pub fn has_turns_after_this(&self) -> bool {
        self.played.history.turns.len() + 1 < self.played.case.turns.len()
    }

    /// `answer_cut` says that the agent's output was too long to keep whole.
    pub fn end_turn(&mut self, answer: String, answer_cut: bool) {
        let (ended, played) = (self.tick(), &mut self.played);
        let prompt = played
            .case
            .turns
            .get(played.history.turns.len())
            .map(|turn| turn.replace(WORKDIR, &played.history.workdir));
        played.history.turns.push(Turn { prompt: prompt.unwrap_or_default(), answer, answer_cut, ended });
        played.history.after_turns.push(played.history.after.clone());
    }
}
