//! Decides from a trial's requests whether the provider failed the agent.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use badday_model::{Api, Failure, FailureKind};

/// An agent that hangs up on a shorter silence has cancelled its request, and not given up on it.
const LONG_SILENCE: Duration = Duration::from_secs(1);
/// An agent that runs out of time is excused if failed requests took this share of it, or one reply the second.
const SHARE_LOST: f64 = 0.1;
const SHARE_WAITED: f64 = 0.5;

/// The requests that have ended, by the order in which they arrived.
#[derive(Default)]
pub(super) struct Requests(BTreeMap<usize, EndedRequest>);

pub(super) struct EndedRequest {
    pub(super) subject: Subject,
    pub(super) began: Instant,
    pub(super) ended: Instant,
    pub(super) outcome: Outcome,
}

/// What a request is about, so that its retry is known even if that goes to another model or is not streamed.
#[derive(Clone)]
pub(super) struct Subject {
    /// A digest of its messages.
    pub(super) conversation: String,
    /// Its path and its model.
    pub(super) route: String,
}

pub(super) enum Outcome {
    /// The provider did its part, if only by refusing a bad request.
    Answered,
    Failed(Failure),
    /// No connection, or half a reply. The text continues "the model endpoint".
    Broke(String),
    /// The agent hung up, after this long without a byte.
    Abandoned(Duration),
    /// It says nothing of the provider: we stopped the agent, or the request was a side matter.
    Ignored,
}

/// How much an agent depends on a request.
#[derive(Clone, Copy)]
pub(super) enum Role {
    /// It asks a model for a reply, or for embeddings.
    Inference,
    /// Any other `POST`, such as one that counts tokens. A key or a gateway may rightly refuse it.
    Aid,
    /// Such as a listing of models.
    Lookup,
}

impl Role {
    pub(super) fn of(method: &str, path: &str) -> Self {
        let others = ["/completions", "/embeddings", ":generateContent", ":streamGenerateContent"];
        match method {
            "POST" if Api::at(path).is_some() || others.iter().any(|end| path.ends_with(end)) => {
                Self::Inference
            }
            "POST" => Self::Aid,
            _ => Self::Lookup,
        }
    }

    /// The outcome, as far as it counts for such a request.
    pub(super) fn limit(self, outcome: Outcome) -> Outcome {
        match (self, &outcome) {
            (Self::Lookup, _) => Outcome::Ignored,
            (Self::Aid, Outcome::Failed(failure)) if !failure.kind.is_worth_retrying() => Outcome::Ignored,
            _ => outcome,
        }
    }
}

impl Requests {
    pub(super) fn add(&mut self, number: usize, request: EndedRequest) {
        self.0.insert(number, request);
    }

    /// `spent` is the time limit, if the agent has used it up.
    pub(super) fn outage(&self, spent: Option<Duration>) -> Option<String> {
        let all: Vec<&EndedRequest> = self.0.values().collect();
        let (mut lost, mut counted_until) = (Duration::ZERO, None);
        for (at, request) in all.iter().enumerate() {
            let Some(cause) = request.failure(&all) else { continue };
            let Some(retry) = all[at + 1..].iter().find(|later| later.makes_up_for(request)) else {
                return Some(format!("the model endpoint {cause}"));
            };
            lost += retry.began.duration_since(request.began.max(counted_until.unwrap_or(request.began)));
            counted_until = counted_until.max(Some(retry.began));
        }
        let (limit, longest) = (spent?, all.iter().map(|it| it.ended - it.began).max()?);
        if longest > limit.mul_f64(SHARE_WAITED) {
            return Some(format!("the model endpoint gave no reply in {longest:.0?}"));
        }
        excuse_for_time_lost(lost, limit)
    }

    /// Whether the request failed, and a later one made up for it.
    pub(super) fn was_made_up_for(&self, number: usize) -> bool {
        let is_made_up_for = |failed| self.0.range(number + 1..).any(|(_, later)| later.makes_up_for(failed));
        self.0.get(&number).is_some_and(is_made_up_for)
    }
}

/// For an agent that ran out of time, of which `lost` went on failed requests.
pub(crate) fn excuse_for_time_lost(lost: Duration, limit: Duration) -> Option<String> {
    (lost > limit.mul_f64(SHARE_LOST))
        .then(|| format!("the model endpoint failed for {lost:.0?} of the agent's {limit:.0?}"))
}

impl EndedRequest {
    fn failure(&self, all: &[&Self]) -> Option<String> {
        // An agent that got another reply meanwhile was not waiting for this one.
        let is_beside =
            |other: &&Self| other.is_answered() && (self.began..self.ended).contains(&other.ended);
        match &self.outcome {
            Outcome::Failed(failure) => Some(failure.to_string()),
            Outcome::Broke(cause) => Some(cause.clone()),
            Outcome::Abandoned(silence) if *silence >= LONG_SILENCE && !all.iter().any(is_beside) => {
                Some(format!("was silent for {silence:.0?}, and the agent gave up on it"))
            }
            _ => None,
        }
    }

    fn makes_up_for(&self, failed: &Self) -> bool {
        // Clients try a model or an API, and go on with another if it is not there.
        let was_probe = matches!(&failed.outcome, Outcome::Failed(it) if it.kind == FailureKind::Unavailable)
            && self.subject.route != failed.subject.route;
        self.is_answered() && (was_probe || self.subject.conversation == failed.subject.conversation)
    }

    fn is_answered(&self) -> bool {
        matches!(self.outcome, Outcome::Answered)
    }
}

#[cfg(test)]
mod tests {
    use super::Outcome::{Abandoned, Answered, Ignored};
    use super::*;

    /// Each request is its first and last second, its conversation and route as two letters, and its outcome.
    fn outage(requests: Vec<(u64, u64, &str, Outcome)>, limit: Option<u64>) -> Option<String> {
        let (start, mut all) = (Instant::now(), Requests::default());
        for (number, (began, ended, subject, outcome)) in requests.into_iter().enumerate().rev() {
            let subject = Subject { conversation: subject[..1].to_owned(), route: subject[1..].to_owned() };
            let [began, ended] = [began, ended].map(|second| start + Duration::from_secs(second));
            all.add(number, EndedRequest { subject, began, ended, outcome });
        }
        all.outage(limit.map(Duration::from_secs)).map(|cause| cause.replace("the model endpoint ", ""))
    }

    fn status(code: u16) -> Outcome {
        Outcome::Failed(Failure::of_status(code.try_into().unwrap(), &Default::default(), b""))
    }

    #[test]
    fn only_an_answer_to_the_same_messages_makes_up_for_a_failure() {
        let after = |code, next| outage(vec![(0, 1, "ax", status(code)), (1, 2, next, Answered)], None);
        assert_eq!([after(529, "ax"), after(529, "ay"), after(404, "by")], [None, None, None]);
        assert_eq!(after(529, "bx").unwrap(), "answered HTTP 529");
        assert_eq!(after(403, "bx").unwrap(), "answered HTTP 403");
        assert!(outage(vec![(0, 1, "ax", Answered), (1, 2, "ax", status(500))], None).is_some());
    }

    #[test]
    fn a_request_that_the_agent_drops_is_an_outage_only_if_it_was_left_waiting() {
        let dropped = |seconds| (0, 9, "ax", Abandoned(Duration::from_secs(seconds)));
        assert_eq!(outage(vec![dropped(9)], None).unwrap(), "was silent for 9s, and the agent gave up on it");
        assert_eq!(outage(vec![dropped(0)], None), None);
        assert_eq!(outage(vec![dropped(9), (1, 2, "bx", Answered)], None), None);
        assert!(outage(vec![dropped(9), (10, 11, "bx", Answered)], None).is_some());
    }

    #[test]
    fn time_that_went_on_retries_excuses_running_out_of_it() {
        let retried = || vec![(0, 1, "ax", status(429)), (5, 6, "ax", status(429)), (20, 21, "ax", Answered)];
        assert_eq!(outage(retried(), Some(100)).unwrap(), "failed for 20s of the agent's 100s");
        assert_eq!([outage(retried(), Some(300)), outage(retried(), None)], [None, None]);
        assert_eq!(outage(vec![(0, 60, "ax", Ignored)], Some(100)).unwrap(), "gave no reply in 60s");
    }
}
