//! Turns proposals into cards: what one user may see of each, and what they can do about it now.

mod directory;
pub mod listing;
mod present;

use std::collections::HashMap;

use directory::Directory;
pub use directory::DirectoryCache;
use present::Finding;
pub use present::Findings;

use super::eligibility::{Vote, ensure, still_counts, unchanged_action, unchanged_state, vote, would_accept};
use super::refusal::Refusal;
use super::{Tools, remote, visibility};
use crate::config::action::Action;
use crate::config::policy::Facts;
use crate::config::template::parts_of;
use crate::db::{Access, DbError};
use crate::protocol::{Approvers, Card, GivenAnswer, Moved, Notice, Origin, Proposal, Status};
use crate::store::answers::{self, Answer, Kind};
use crate::store::proposals;
use crate::token::{Identity, Terms};
use crate::user::User;

/// In the same order, without those that are not the caller's to see.
pub async fn show(
    tools: &Tools,
    caller: &Identity,
    mut proposals: Vec<Proposal>,
) -> Result<Vec<Card>, DbError> {
    let (config, user) = (&tools.config, &caller.user);
    proposals.retain(|proposal| visibility::may_see(config, proposal, user));
    if proposals.is_empty() {
        return Ok(Vec::new());
    }
    // Once a proposal has ended, only its requester still learns how the record goes on.
    let watched = proposals.iter().filter(|proposal| match proposal.status {
        Status::Pending | Status::Unknown => true,
        _ => is_open_to_ask_again(proposal, user) && proposal.moved.is_none(),
    });
    let subjects: Vec<_> =
        watched.filter_map(|each| Some((each, unchanged_action(config, &each.terms).ok()?))).collect();
    let findings = tools.findings.of(tools, &subjects).await;
    let conversations: Vec<&String> =
        proposals.iter().filter_map(|each| own_conversation(each, user)).collect();
    let titles = proposals::conversation_titles(&tools.database, &user.id, &conversations).await?;
    let directory = tools.directory.get(&tools.database, config).await?;
    let answers = answers_to(tools, &proposals).await?;
    let viewer = Viewer { tools, caller, directory: &directory, titles, answers };
    let card = |proposal: Proposal| {
        let finding = findings.get(&proposal.terms.nonce).map(AsRef::as_ref);
        viewer.card(proposal, finding)
    };
    Ok(proposals.into_iter().map(card).collect())
}

/// None if there is none, or it is not the caller's to see.
pub async fn find(tools: &Tools, caller: &Identity, id: &str) -> Result<Option<Card>, DbError> {
    Ok(show(tools, caller, proposals::find_all(&tools.database, &[id]).await?).await?.pop())
}

async fn answers_to(tools: &Tools, proposals: &[Proposal]) -> Result<Vec<Answer>, DbError> {
    let mut transaction = tools.database.begin(Access::Read).await?;
    let answers =
        answers::to(&mut transaction, &proposals.iter().map(|it| &it.terms.nonce).collect::<Vec<_>>()).await;
    transaction.finish(answers).await
}

fn is_open_to_ask_again(proposal: &Proposal, user: &User) -> bool {
    proposal.terms.requester.id == user.id && proposal.status.has_lapsed() && proposal.replaced_by.is_none()
}

fn own_conversation<'a>(proposal: &'a Proposal, user: &User) -> Option<&'a String> {
    match &proposal.origin {
        Some(Origin::Conversation { id }) if proposal.terms.requester.id == user.id => Some(id),
        _ => None,
    }
}

/// Whether the user can approve a pending proposal.
enum Standing {
    MayApprove,
    ForOthers(Approvers),
    Outdated(Refusal),
}

struct Viewer<'a> {
    tools: &'a Tools,
    caller: &'a Identity,
    directory: &'a Directory,
    /// By the conversation's id.
    titles: HashMap<String, String>,
    answers: Vec<Answer>,
}

impl Viewer<'_> {
    fn card(&self, mut proposal: Proposal, finding: Option<&Finding>) -> Card {
        let (config, user, terms) = (&self.tools.config, &self.caller.user, &proposal.terms);
        let action = config.action(&terms.action);
        let is_own = terms.requester.id == user.id;
        let is_approver = visibility::is_approver(config, terms, &terms.state, user);
        proposal.raised.take_if(|_| !is_approver);
        proposal.moved = self.moved(&proposal, finding);
        let (may_approve, approvers, outdated) =
            match (proposal.status == Status::Pending).then(|| self.standing(&proposal, finding)) {
                Some(Standing::MayApprove) => (true, None, None),
                Some(Standing::ForOthers(approvers)) => (false, Some(approvers), None),
                Some(Standing::Outdated(refusal)) => (false, None, Some(refusal)),
                None => (false, None, None),
            };
        let parts = |template, text| parts_of(template, text, &terms.arguments, &terms.state);
        let by_id = |id: &String| User { id: id.clone(), ..User::default() };
        let decider = proposal.decider.clone().or(proposal.decided_by.as_ref().map(by_id));
        Card {
            digest: proposal.digest(),
            summary_parts: parts(action.map(|action| &action.summary), &proposal.summary),
            resource_parts: parts(action.map(|action| &action.resource), &terms.resource),
            outbox: action.and_then(|action| Some(action.outbox()?.topic.clone())),
            call: unchanged_action(config, terms)
                .ok()
                .and_then(Action::remote)
                .map(|it| format!("{}: {}", it.call.upstream, it.call.shown)),
            approvals: self.given(&proposal, Kind::Approval, finding),
            settlement: self.given(&proposal, Kind::Settlement, finding).pop(),
            may_settle: proposal.status == Status::Unknown && remote::may_settle(config, &proposal, user),
            requested_by: self.directory.person(&terms.requester),
            answered_by: decider.map(|user| self.directory.person(&user)),
            conversation_title: own_conversation(&proposal, user).and_then(|id| self.titles.get(id)).cloned(),
            is_unchecked: matches!(proposal.status, Status::Pending | Status::Unknown)
                && outdated.is_none()
                && finding.is_none(),
            is_own,
            is_approver,
            may_approve,
            may_ask_again: action.is_some()
                && (is_open_to_ask_again(&proposal, user) || (is_own && outdated.is_some())),
            outdated: outdated
                .as_ref()
                .map(Refusal::code_and_cause)
                .map(|(code, cause)| Notice::new(code, cause)),
            approvers,
            proposal,
        }
    }

    /// Whoever gave the last approval is shown as the one who answered it.
    fn given(&self, proposal: &Proposal, kind: Kind, finding: Option<&Finding>) -> Vec<GivenAnswer> {
        let (config, terms) = (&self.tools.config, &proposal.terms);
        let requester = finding.map_or(&terms.requester, |finding| &finding.requester);
        let facts = Facts { requester, approver: None, state: &terms.state, arguments: &terms.arguments };
        let is_decider = |answer: &Answer| {
            kind == Kind::Approval
                && proposal.status != Status::Rejected
                && proposal.decided_by.as_ref() == Some(&answer.person.id)
        };
        let shown = self
            .answers
            .iter()
            .filter(|answer| answer.proposal == terms.nonce && answer.kind == kind && !is_decider(answer));
        let counts = |answer| {
            proposal.status != Status::Pending
                || config
                    .action(&terms.action)
                    .is_some_and(|action| still_counts(config, action, facts, answer))
        };
        shown
            .map(|answer| GivenAnswer {
                person: self.directory.person(&answer.person),
                note: answer.note.clone(),
                at: answer.at,
                counts: counts(answer),
            })
            .collect()
    }

    fn moved(&self, proposal: &Proposal, finding: Option<&Finding>) -> Option<Moved> {
        let terms = &proposal.terms;
        let found = match finding.map(|it| unchanged_state(terms, &it.requester, it.state.clone())) {
            Some(Err(Refusal::StateMoved(moved))) => Some(moved),
            _ => None,
        };
        let may_see = |state| visibility::may_see_state(&self.tools.config, terms, state, &self.caller.user);
        match found.as_ref().or(proposal.moved.as_ref())? {
            Moved::Changed { state } if !may_see(state) => Some(Moved::Hidden),
            moved => Some(moved.clone()),
        }
    }

    fn standing(&self, proposal: &Proposal, finding: Option<&Finding>) -> Standing {
        let (config, terms) = (&self.tools.config, &proposal.terms);
        let switched_off =
            || Standing::ForOthers(Approvers { is_switched_off: true, ..Approvers::default() });
        if self.tools.approval_keys.is_none() {
            return switched_off();
        }
        let requester = finding.map_or(&terms.requester, |finding| &finding.requester);
        let facts = Facts { requester, approver: None, state: &terms.state, arguments: &terms.arguments };
        let action = match self.current_action(terms, facts, finding) {
            Ok(_) if self.caller.cannot_approve => return switched_off(),
            Ok(action) => action,
            Err(refusal) => return Standing::Outdated(refusal),
        };
        let as_approver = Facts { approver: Some(&self.caller.user), ..facts };
        let earlier: Vec<&Answer> =
            self.answers.iter().filter(|answer| answer.proposal == terms.nonce).collect();
        let is_repeated =
            vote(config, action, as_approver, proposal.approvals_needed, &earlier) == Vote::Repeated;
        let Err(refusal) = would_accept(action, &terms.requester, as_approver)
            .and(ensure(!is_repeated, Refusal::AlreadyApproved))
        else {
            return Standing::MayApprove;
        };
        let mut approvers = self.directory.approvers(action, terms, requester);
        let had_approvers = || !self.directory.approvers(action, terms, &terms.requester).people.is_empty();
        match refusal {
            Refusal::RequesterChanged if approvers.people.is_empty() => return Standing::Outdated(refusal),
            _ if approvers.people.is_empty() && had_approvers() => {
                return Standing::Outdated(Refusal::RequesterChanged);
            }
            Refusal::AgainstPolicy(message) => approvers.obstacle = Some(message),
            _ => {}
        }
        approvers.people.retain(|person| {
            !earlier.iter().any(|it| it.person.id == person.id && still_counts(config, action, facts, it))
        });
        Standing::ForOthers(approvers)
    }

    /// The action, unless anyone's approval would be refused.
    fn current_action(
        &self,
        terms: &Terms,
        facts: Facts,
        finding: Option<&Finding>,
    ) -> Result<&Action, Refusal> {
        let action = unchanged_action(&self.tools.config, terms)?;
        ensure(self.tools.config.may_sign_in(facts.requester), Refusal::RequesterChanged)?;
        if let Some(finding) = finding {
            unchanged_state(terms, facts.requester, finding.state.clone())?;
        }
        let still_holds = *facts.requester == terms.requester || action.policy.violation(facts).is_none();
        ensure(still_holds, Refusal::RequesterChanged)?;
        Ok(action)
    }
}
