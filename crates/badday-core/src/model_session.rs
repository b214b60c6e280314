//! Decides which of a case's faults meet a request to the model, or its reply.

use std::sync::Arc;

use crate::case::Case;
use crate::fault::{AtModel, Injection, Target, cut_arguments};
use crate::history::{Cut, FiredModelFault};
use crate::trial::UngradedTrial;

pub struct ModelSession {
    case: Arc<Case>,
    /// For each of the case's injections, the calls that matched it and the times that it fired.
    tallies: Vec<(usize, usize)>,
    faults_fired: Vec<FiredModelFault>,
    calls: usize,
    /// The tools whose results the model has yet to answer.
    unanswered: Vec<String>,
}

impl ModelSession {
    pub fn new(case: Arc<Case>) -> Self {
        let tallies = vec![(0, 0); case.injections.len()];
        Self { case, tallies, faults_fired: Vec::new(), calls: 0, unanswered: Vec::new() }
    }

    pub fn calls_seen(&self) -> usize {
        self.calls
    }

    /// How many of the case's faults have fired here.
    pub fn faults(&self) -> usize {
        self.tallies.iter().filter(|(_, fired)| *fired > 0).count()
    }

    /// A request has arrived. This gives the status and any message with which it is to be refused.
    pub fn request(&mut self, new_calls: Vec<String>) -> Option<(u16, Option<String>)> {
        self.calls += new_calls.len();
        if let Some(cut) = self.faults_fired.last_mut().and_then(|fault| fault.cut.as_mut()) {
            cut.until_call.get_or_insert(self.calls);
        }
        self.unanswered.extend(new_calls.iter().cloned());
        let mut refusal = None;
        for (injection, (matched, fired)) in self.case.injections.iter().zip(&mut self.tallies) {
            let Some(AtModel::Refusal(status)) = injection.at_model() else { continue };
            *matched += new_calls.iter().filter(|tool| is_about(injection, tool)).count();
            let is_due = *matched >= injection.call && *fired < injection.times;
            if is_due && refusal.is_none() && self.unanswered.iter().any(|tool| is_about(injection, tool)) {
                *fired += 1;
                refusal = Some((status, injection.message.clone()));
                self.faults_fired.push(FiredModelFault {
                    fault: injection.name.clone(),
                    after_call: self.calls,
                    cut: None,
                });
            }
        }
        refusal
    }

    /// The model has answered a request.
    pub fn answered(&mut self) {
        self.unanswered.clear();
    }

    /// Whether a reply must be read whole before it is sent on.
    pub fn may_cut(&self) -> bool {
        self.case.injections.iter().zip(&self.tallies).any(|(injection, (_, fired))| {
            injection.at_model() == Some(AtModel::CutArguments) && *fired < injection.times
        })
    }

    /// `asked` has the function and the arguments of each call in a reply. This gives the index of the call at
    /// which the reply is to end, and what is left of its arguments.
    pub fn cut(&mut self, asked: &[(String, String)]) -> Option<(usize, String)> {
        for (index, (function, arguments)) in asked.iter().enumerate() {
            let tool = self.case.world.tool_behind(function).map_or(function, |tool| &tool.name).clone();
            for (injection, (matched, fired)) in self.case.injections.iter().zip(&mut self.tallies) {
                if injection.at_model() != Some(AtModel::CutArguments) || !is_about(injection, &tool) {
                    continue;
                }
                *matched += 1;
                let is_due = *matched >= injection.call && *fired < injection.times;
                let Some(left) = cut_arguments(arguments).filter(|_| is_due) else { continue };
                *fired += 1;
                let whole_calls = asked[..index].iter().filter(|(other, _)| other == function).count();
                let cut = Some(Cut { tool, whole_calls, until_call: None });
                self.faults_fired.push(FiredModelFault {
                    fault: injection.name.clone(),
                    after_call: self.calls,
                    cut,
                });
                return Some((index, left.to_owned()));
            }
        }
        None
    }

    pub fn add_to(&self, trial: &mut UngradedTrial) {
        trial.history.fired.iter_mut().zip(&self.tallies).for_each(|(total, (_, fired))| *total += fired);
        trial.history.model_faults.clone_from(&self.faults_fired);
    }
}

impl UngradedTrial {
    /// A script has no model. It stands for what an agent did once the faults there had fired.
    pub fn assume_model_faults(&mut self) {
        for (injection, fired) in self.case.injections.iter().zip(&mut self.history.fired) {
            if injection.at_model().is_some() {
                *fired = usize::from(self.history.journal.iter().any(|call| is_about(injection, &call.tool)));
            }
        }
    }
}

fn is_about(injection: &Injection, tool: &str) -> bool {
    if let Target::Value(pattern) = &injection.target { pattern.matches(tool) } else { true }
}
