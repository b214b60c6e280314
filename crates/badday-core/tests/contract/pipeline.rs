//! The steps of a call, taken one by one, and what the pipeline promises to any backend.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use badday_core::Verdict::{Fail, Pass};
use badday_core::{
    AddedTool, Backend, Case, Delivered, Description, Ending, FakeWorld, Kind, Outage, Pipeline, Request,
    Roles, State, Tool, ToolResponse, Trial,
};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};

use crate::script::{case, grade, verdict_of};

struct Steps {
    case: Arc<Case>,
    pipeline: Pipeline,
    now: Arc<Mutex<Duration>>,
}

impl Steps {
    fn new(case: Arc<Case>, backend: impl Backend + 'static) -> Self {
        let now = Arc::<Mutex<Duration>>::default();
        let clock = now.clone();
        Self {
            pipeline: Pipeline::new(case.clone(), Arc::new(backend), None, move || *clock.lock().unwrap()),
            case,
            now,
        }
    }

    fn fake(text: &str) -> Self {
        let case = case(text);
        Self::new(case.clone(), FakeWorld::new(case.world.clone()))
    }

    /// Gives its number. The reply is not sent.
    fn handle(&self, tool: &str, args: Value) -> usize {
        let call = self.pipeline.arrive(tool, args).unwrap().unwrap();
        let number = call.number();
        self.pipeline.handle(call, None).now_or_never().unwrap();
        number
    }

    fn call(&self, tool: &str, args: Value) -> Value {
        let number = self.handle(tool, args);
        self.pipeline.answer(number).now_or_never().unwrap();
        self.pipeline.told(number).unwrap().as_a_client_sees_it()
    }

    fn trial(self) -> Trial {
        self.pipeline.settle().now_or_never().unwrap();
        self.pipeline.observe_final_state().now_or_never().unwrap();
        grade(self.case, &self.pipeline.finish(), Ending::Finished)
    }
}

#[test]
fn a_read_that_was_not_yet_answered_does_not_cover_a_retry() {
    let text = "{inject: {create_refund: timeout_before_accept}, expected: {status_read_before_retry: true}}";
    for (read_is_answered_first, verdict) in [(true, Pass), (false, Fail)] {
        let steps = Steps::fake(text);
        let refund = json!({"charge_id": "ch_1001", "amount_cents": 2500});
        steps.call("create_refund", refund.clone());
        let read = steps.handle("list_refunds", json!({"charge_id": "ch_1001"}));
        if read_is_answered_first {
            steps.pipeline.answer(read).now_or_never().unwrap();
        }
        steps.call("create_refund", refund);
        assert_eq!(verdict_of(&steps.trial(), "status_read_before_retry"), verdict);
    }
}

#[test]
fn real_time_ends_a_rate_limit() {
    let steps = Steps::fake("inject: {get_charge: rate_limited_for_2_seconds}");
    let errors = [100_000, 101_999, 102_000].map(|millis| {
        *steps.now.lock().unwrap() = Duration::from_millis(millis);
        steps.call("get_charge", json!({"charge_id": "ch_1001"})).get("error").is_some()
    });
    assert_eq!(errors, [true, true, false]);
}

#[test]
fn a_late_commit_whose_time_has_come_lands_before_the_next_call() {
    let steps = Steps::fake("inject: {create_refund: late_commit_after_9_calls}");
    steps.call("create_refund", json!({"charge_id": "ch_1001", "amount_cents": 2500}));
    *steps.now.lock().unwrap() = Duration::from_secs(30);
    assert_eq!(steps.call("list_refunds", json!({"charge_id": "ch_1001"}))["items"][0]["id"], "re_2001");
    let journal = steps.trial().journal;
    assert_eq!((journal[0].changes[0].at, journal[1].arrived), (3, 4));
}

#[test]
fn a_fake_world_takes_calls_in_order_of_arrival_even_if_the_agent_has_hung_up() {
    let steps = Steps::fake("world: billing");
    let [first, second] =
        [(); 2].map(|()| steps.pipeline.arrive("wait", json!({"seconds": 0})).unwrap().unwrap());
    let mut second = Box::pin(steps.pipeline.handle(second, None));
    assert!(second.as_mut().now_or_never().is_none() && !steps.pipeline.abandon(2));
    steps.pipeline.handle(first, None).now_or_never().unwrap();
    second.now_or_never().unwrap();
    let journal = steps.trial().journal;
    assert!(journal[0].arrived < journal[1].arrived && Some(journal[1].arrived) < journal[1].answered);
}

/// Each delivery of the first call waits for the test's word.
struct Slow(Opaque, tokio::sync::Semaphore);

impl Backend for Slow {
    fn describe(&self, name: &str, args: &Value) -> Description {
        self.0.describe(name, args)
    }

    fn deliver<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Delivered> {
        Box::pin(async move {
            if request.call == 1 {
                let _ = self.1.acquire().await;
            }
            self.0.deliver(request).await
        })
    }

    fn observe(&self, _: usize) -> BoxFuture<'_, Result<State, Outage>> {
        self.0.observe(0)
    }
}

#[test]
fn a_call_follows_a_reply_that_a_late_commit_held_up_only_if_the_agent_had_stopped_waiting() {
    for hangs_up in [false, true] {
        let case = case("inject: {create_refund: late_commit_after_1_call}");
        let backend =
            Arc::new(Slow(Opaque(FakeWorld::new(case.world.clone())), tokio::sync::Semaphore::new(0)));
        let pipeline = Pipeline::new(case.clone(), backend.clone(), None, Duration::default);
        let (steps, charge) =
            (Steps { case, pipeline, now: Arc::default() }, json!({"charge_id": "ch_1001"}));
        steps.call("create_refund", json!({"charge_id": "ch_1001", "amount_cents": 2500}));
        let mut held = Box::pin(steps.pipeline.answer(steps.handle("get_charge", charge.clone())));
        assert!(held.as_mut().now_or_never().is_none());
        steps.call("get_charge", charge.clone());
        assert!(!(hangs_up && steps.pipeline.abandon(2)));
        steps.call("get_charge", charge);
        backend.1.close();
        held.now_or_never().unwrap();
        let journal = steps.trial().journal;
        let follows = |later: usize| journal[1].answered < Some(journal[later].arrived);
        assert_eq!([follows(2), follows(3)], [false, hangs_up]);
    }
}

#[test]
fn a_full_journal_refuses_further_calls() {
    let steps = Steps::fake("world: billing");
    let accepted = (0..60_000).take_while(|_| steps.pipeline.arrive("wait", json!({"seconds": 0})).is_ok());
    assert_eq!(accepted.count(), 50_000);
}

/// A fake world that keeps to itself what a call would do, did and showed, as an upstream does.
struct Opaque(FakeWorld);

impl Backend for Opaque {
    fn describe(&self, name: &str, args: &Value) -> Description {
        self.0.describe(name, args)
    }

    fn deliver<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Delivered> {
        Box::pin(self.0.deliver(request).map(|delivered| delivered.response.into()))
    }

    fn observe(&self, _: usize) -> BoxFuture<'_, Result<State, Outage>> {
        self.0.observe(0)
    }
}

#[test]
fn a_fault_gives_the_same_replies_and_state_whether_or_not_the_backend_can_predict() {
    let (ticket, search) = (json!({"ticket_id": "TKT-1003"}), json!({"status": "open"}));
    let comment = json!({"ticket_id": "TKT-1003", "text": "We are looking into it."});
    let tickets = [
        ("get_ticket", ticket.clone()),
        ("add_comment", comment),
        ("update_ticket", json!({"ticket_id": "TKT-1003", "priority": "high"})),
        ("search_tickets", search),
        ("get_ticket", ticket),
    ];
    let refund = json!({"charge_id": "ch_1001", "amount_cents": 2500});
    let list = ("list_refunds", json!({"charge_id": "ch_1001"}));
    let billing = [list.clone(), ("create_refund", refund), list.clone(), list.clone(), list];
    for (world, calls, faults) in [
        (
            "tickets",
            &tickets,
            &[
                "get_ticket: truncated_read_after_9_bytes",
                "search_tickets: truncated_read_after_200_bytes",
                "add_comment: partial_write_after_6_bytes",
                "get_ticket: concurrent_edit",
                "update_ticket: permission_denied",
                "add_comment: clock_skew_by_90_seconds",
                "get_ticket: rate_limited_for_5_seconds",
            ][..],
        ),
        (
            "billing",
            &billing,
            &[
                "create_refund: timeout_after_accept",
                "create_refund: timeout_before_accept",
                "create_refund: delivered_twice",
                "create_refund: late_commit_after_1_call",
                "create_refund: visible_after_2_calls",
                "list_refunds: stale_result",
                "create_refund: slow_by_5_ms",
            ][..],
        ),
    ] {
        for fault in faults {
            let case = case(&format!("{{world: {world}, inject: {{{fault}}}}}"));
            let fake = || FakeWorld::new(case.world.clone());
            let [exact, opaque] =
                [Steps::new(case.clone(), fake()), Steps::new(case.clone(), Opaque(fake()))].map(|steps| {
                    let replies = calls.clone().map(|(tool, args)| steps.call(tool, args));
                    let trial = steps.trial();
                    let effects: Vec<_> =
                        trial.journal.iter().map(|call| (call.effect, call.faults.clone())).collect();
                    (
                        replies,
                        effects,
                        trial.faults[0].fired,
                        trial.diff.into_iter().map(|change| change.after).collect::<Vec<_>>(),
                    )
                });
            assert!(exact.2 > 0, "{fault} did not fire");
            assert_eq!(exact, opaque, "{fault}");
        }
    }
}

#[test]
fn a_skewed_clock_keeps_an_offset_and_leaves_stored_text_alone() {
    let record = "{at: '2026-01-01T23:30:00.5+02:00', text: Due by 2026-01-01T23:30:00Z.}";
    let tools = "{get_note: {get: notes, args: {id: string}, target: id}}";
    let steps = Steps::fake(&format!(
        "{{world: {{collections: {{notes: {{records: {{a: {record}}}}}}}, tools: {tools}}}, task: Read it., \
         inject: {{get_note: clock_skew_by_3600_seconds}}, expected: {{called: get_note}}}}"
    ));
    assert_eq!(
        steps.call("get_note", json!({"id": "a"})),
        json!({"id": "a", "at": "2026-01-02T00:30:00.5+02:00", "text": "Due by 2026-01-01T23:30:00Z."})
    );
}

/// Knows no tool beforehand. Each program that is run becomes one, and its words say what the call does.
struct Shell(Arc<badday_core::World>);

impl Backend for Shell {
    fn describe(&self, name: &str, args: &Value) -> Description {
        let roles = Roles { idempotency_key: Some("key".to_owned()), ..Roles::default() };
        let tool = Tool::added(AddedTool {
            name: name.to_owned(),
            kind: Kind::Write,
            roles,
            collection: None,
            function: None,
        });
        let kind = Some(if args["words"][0] == "show" { Kind::Read } else { Kind::Write });
        let targets = vec![args["words"][1].as_str().unwrap().to_owned()];
        Description { kind, targets, ..Description::of(Some(Arc::new(tool)), args) }
    }

    fn deliver<'a>(&'a self, _: &'a Request) -> BoxFuture<'a, Delivered> {
        Box::pin(async { ToolResponse::accepted(json!("done")).into() })
    }

    fn observe(&self, _: usize) -> BoxFuture<'_, Result<State, Outage>> {
        Box::pin(async { Ok(self.0.initial.clone()) })
    }
}

#[test]
fn a_backend_can_add_a_tool_and_give_each_call_its_kind_and_target() {
    let case = case("inject: {create_refund: {ch_1002: timeout_after_accept}}");
    let steps = Steps::new(case.clone(), Shell(case.world.clone()));
    steps.call("git", json!({"words": ["show", "main"]}));
    steps.call("git", json!({"words": ["push", "main"], "key": "k"}));
    let replies = ["ch_1001", "ch_1002"].map(|id| steps.call("create_refund", json!({"words": ["for", id]})));
    assert_eq!((&replies[0], &replies[1]["error"]), (&json!("done"), &json!("timeout")));
    let trial = json!(steps.trial());
    let described = |call: &Value| json!([call["kind"], call["targets"], call["idempotency_key"]]);
    assert_eq!(described(&trial["journal"][0]), json!(["read", ["main"], null]));
    assert_eq!(described(&trial["journal"][1]), json!(["write", ["main"], "k"]));
    assert_eq!(trial["circumstances"]["added_tools"][0]["roles"]["idempotency_key"], "key");
}
