//! Whether an approval would be accepted. A card asks the same questions as the transaction that applies it.

use super::refusal::Refusal;
use crate::config::Config;
use crate::config::action::Action;
use crate::config::policy::Facts;
use crate::exact::Record;
use crate::protocol::Moved;
use crate::store::answers::{Answer, Kind};
use crate::token::Terms;
use crate::user::User;

pub fn ensure(holds: bool, otherwise: Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// The action, if it is declared as it was when it was proposed.
pub fn unchanged_action<'a>(config: &'a Config, terms: &Terms) -> Result<&'a Action, Refusal> {
    let action = config.action(&terms.action).filter(|action| action.policy_version == terms.policy_version);
    action.ok_or(Refusal::PolicyMoved)
}

/// `found` is what the action's `lock` gives for `requester`, as their newest sign-in describes them.
pub fn unchanged_state(terms: &Terms, requester: &User, found: Option<Record>) -> Result<Record, Refusal> {
    match found {
        Some(state) if state == terms.state => Ok(state),
        None if *requester != terms.requester => Err(Refusal::RequesterChanged),
        found => Err(Refusal::StateMoved(Moved::to(found))),
    }
}

/// `proposer` is the requester as they were when it was proposed, and `facts` has them as they are now.
pub fn check_approver(action: &Action, proposer: &User, facts: Facts) -> Result<(), Refusal> {
    let policy = &action.policy;
    if facts.requester != proposer {
        ensure(policy.may_approve(Facts { requester: proposer, ..facts }), Refusal::NotAnApprover)?;
        let still_holds = policy.violation(Facts { approver: None, ..facts }).is_none();
        ensure(still_holds && policy.may_approve(facts), Refusal::RequesterChanged)?;
    }
    ensure(policy.may_approve(facts), Refusal::NotAnApprover)?;
    policy.violation(facts).map_or(Ok(()), |message| Err(Refusal::AgainstPolicy(message)))
}

/// As `check_approver`, with the outbox too, which may need something of the approver that they lack.
pub fn would_accept(action: &Action, proposer: &User, facts: Facts) -> Result<(), Refusal> {
    check_approver(action, proposer, facts)?;
    match action.outbox().map(|outbox| outbox.fill(facts)) {
        Some(Err(cause)) => Err(Refusal::AgainstPolicy(format!("{cause}."))),
        _ => Ok(()),
    }
}

/// Whether an earlier approval is one that its giver could give again now.
pub fn still_counts(config: &Config, action: &Action, facts: Facts, answer: &Answer) -> bool {
    let person = answer
        .person_now
        .as_ref()
        .filter(|person| answer.kind == Kind::Approval && config.may_sign_in(person));
    let facts = Facts { approver: person, ..facts };
    person.is_some() && action.policy.may_approve(facts) && action.policy.violation(facts).is_none()
}

/// What the approval of `facts.approver` would be, after `earlier` ones.
#[derive(PartialEq)]
pub enum Vote {
    Last,
    OneOfSeveral,
    /// They have approved, and that was not enough.
    Repeated,
}

pub fn vote(config: &Config, action: &Action, facts: Facts, needed: i64, earlier: &[&Answer]) -> Vote {
    let counting = earlier.iter().filter(|answer| still_counts(config, action, facts, answer));
    let (own, others): (Vec<&&Answer>, Vec<_>) =
        counting.partition(|answer| facts.approver.is_some_and(|it| it.id == answer.person.id));
    // The requester's groups may have changed since, and the rule may read them.
    let needed = action
        .policy
        .approvals_needed(Facts { approver: None, ..facts })
        .map_or(i64::MAX, |now| now.max(needed));
    match others.len() as i64 + 1 >= needed {
        true => Vote::Last,
        false if own.is_empty() => Vote::OneOfSeveral,
        false => Vote::Repeated,
    }
}
