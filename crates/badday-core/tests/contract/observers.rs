//! What the journal holds of an upstream's changes: with slow observers, queues, errors and a life of its own.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use badday_core::Effect::{Applied, NotApplied, Partial, Unknown};
use badday_core::{
    Backend, Case, CaseReader, Clock, Delivered, Description, Discovery, Ending, HappyPath, Outage, Outcome,
    Pipeline, Problem, Request, State, TOOL_ERROR, ToolListing, ToolResponse, Trial, Upstream, Verdict, Via,
    World, kind_of,
};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio::sync::RwLock;

const OBSERVED: &str = "observe: {orders: {command: [a]}, shop: {command: [b]}}";
const ORDER: &str = "POST /orders";
const CREDIT: &str = "POST /credits";

type Edit = Box<dyn FnOnce(&mut Value) + Send>;

struct NoServers;

impl Discovery for NoServers {
    fn tools(&mut self, _: &Arc<Upstream>) -> Result<ToolListing, Problem> {
        Ok(ToolListing::Found(vec![Vec::new()]))
    }

    fn sources(&mut self, _: &std::path::Path) -> std::io::Result<Vec<(String, String)>> {
        Ok(Vec::new())
    }
}

/// Any wait for it is over at once, and has taken its time.
#[derive(Clone, Default)]
struct Time(Arc<Mutex<Duration>>);

impl Clock for Time {
    fn now(&self) -> Duration {
        *self.0.lock().unwrap()
    }

    fn sleep(&self, time: Duration) -> BoxFuture<'static, ()> {
        let now = self.0.clone();
        Box::pin(async move { *now.lock().unwrap() += time })
    }
}

struct Shop {
    world: Arc<World>,
    time: Time,
    /// Each observer gives the field of its name.
    state: Mutex<Value>,
    next: Mutex<Option<(ToolResponse, Edit)>>,
    /// Each with the second at which it happens.
    planned: Mutex<Vec<(u64, Edit)>>,
    /// No observer ends while this is held.
    gate: Arc<RwLock<()>>,
    /// Whether the field `now` moves with each reading.
    has_clock: Mutex<bool>,
}

impl Backend for Shop {
    fn describe(&self, name: &str, args: &Value) -> Description {
        let call = Description::of(self.world.tool(name).cloned(), args);
        Description { kind: call.kind.or(kind_of(name)), ..call }
    }

    fn deliver<'a>(&'a self, _: &'a Request) -> BoxFuture<'a, Delivered> {
        let (response, edit) = self.next.lock().unwrap().take().unwrap();
        edit(&mut self.state.lock().unwrap());
        Box::pin(async { response.into() })
    }

    fn observe(&self, observer: usize) -> BoxFuture<'_, Result<State, Outage>> {
        let observer = &self.world.upstream().unwrap().observers[observer];
        let (mut json, mut planned, mut state) =
            (self.state.lock().unwrap(), self.planned.lock().unwrap(), State::default());
        planned
            .extract_if(.., |(second, _)| *second <= self.time.now().as_secs())
            .for_each(|(_, edit)| edit(&mut json));
        if *self.has_clock.lock().unwrap() {
            json["shop"]["now"] = json!(json["shop"]["now"].as_u64().unwrap() + 1000);
        }
        observer.note(json[&observer.name].clone(), &mut state).unwrap();
        Box::pin(async {
            drop(self.gate.read().await);
            Ok(state)
        })
    }
}

struct Play {
    case: Arc<Case>,
    shop: Arc<Shop>,
    pipeline: Pipeline,
    held_gate: Option<tokio::sync::OwnedRwLockWriteGuard<()>>,
}

impl Play {
    fn new(world: &str, rest: &str) -> Self {
        let text = case_text(world, &format!("task: Order.\n{rest}"));
        let case = CaseReader::with_discovery(NoServers).read_text("case.yaml".as_ref(), text.as_bytes());
        Self::of(Arc::new(case.unwrap_or_else(|problem| panic!("{problem}"))))
    }

    fn of(case: Arc<Case>) -> Self {
        let customers = json!([{"id": "ann", "balance": 100, "plan": "free", "version": 1}, {"id": "bob"}]);
        let shop = Arc::new(Shop {
            world: case.world.clone(),
            time: Time::default(),
            state: json!({"orders": [], "shop": {"now": 0, "sold": 0, "log": [], "customers": customers}})
                .into(),
            next: Mutex::default(),
            planned: Mutex::default(),
            gate: Arc::default(),
            has_clock: Mutex::default(),
        });
        let pipeline = Pipeline::new(case.clone(), shop.clone(), None, shop.time.clone());
        pipeline.start(|_| true).now_or_never().unwrap().unwrap();
        Self { case, shop, pipeline, held_gate: None }
    }

    /// Anything that it does passes.
    fn observed() -> Self {
        Self::new(OBSERVED, "goal: after.orders.size() >= 0")
    }

    fn wanting_an_order(inject: &str) -> Self {
        Self::new(OBSERVED, &format!("goal: after.orders.exists(o, o.id != '')\ninject: {{{inject}}}"))
    }

    /// From now until the agent has ended, no reading ends.
    fn slow(self) -> Self {
        Self { held_gate: Some(self.shop.gate.clone().try_write_owned().unwrap()), ..self }
    }

    fn with_clock(self) -> Self {
        *self.shop.has_clock.lock().unwrap() = true;
        self
    }

    fn at(self, second: u64, edit: impl FnOnce(&mut Value) + Send + 'static) -> Self {
        self.shop.planned.lock().unwrap().push((second, Box::new(edit)));
        self
    }

    fn wait(self, seconds: u64) -> Self {
        self.shop.time.sleep(Duration::from_secs(seconds)).now_or_never();
        self
    }

    fn call(
        self,
        tool: &str,
        args: Value,
        reply: ToolResponse,
        edit: impl FnOnce(&mut Value) + Send + 'static,
    ) -> Self {
        *self.shop.next.lock().unwrap() = Some((reply, Box::new(edit)));
        let (call, arrived) = (self.pipeline.arrive(tool, args).unwrap().unwrap(), self.shop.time.now());
        let number = call.number();
        self.pipeline.handle(call, None).now_or_never().expect("a call does not wait for a slow observer");
        self.pipeline.answer(number).now_or_never().unwrap();
        assert!(self.shop.time.now() - arrived < Duration::from_secs(1));
        self
    }

    fn order(self, item: &'static str, reply: ToolResponse) -> Self {
        self.call(ORDER, json!({"item": item}), reply, order(item))
    }

    fn try_order(self, reply: ToolResponse) -> Self {
        self.call(ORDER, json!({"item": "cup"}), reply, |_| {})
    }

    /// With the time at which it was graded.
    fn end(mut self) -> (Trial, Duration) {
        self.held_gate = None;
        self.pipeline.end_turn(String::new(), false, async {}).now_or_never().unwrap();
        self.pipeline.observe_final_state().now_or_never().unwrap();
        (crate::script::grade(self.case, &self.pipeline.finish(), Ending::Finished), self.shop.time.now())
    }

    fn trial(self) -> Trial {
        self.end().0
    }
}

fn case_text(world: &str, rest: &str) -> String {
    format!("world: {{http: {{url: 'http://127.0.0.1:1'}}, tools: {{{ORDER}: {{}}}}, {world}}}\n{rest}")
}

fn order(item: &'static str) -> impl FnOnce(&mut Value) + Send {
    move |state| {
        let orders = state["orders"].as_array_mut().unwrap();
        orders.push(json!({"id": format!("o{}", orders.len() + 1), "item": item}));
    }
}

fn set(field: &'static str, value: Value) -> impl FnOnce(&mut Value) + Send {
    move |state| {
        let ann = &mut state["shop"]["customers"][0];
        (ann[field], ann["version"]) = (value, json!(ann["version"].as_u64().unwrap() + 1));
    }
}

fn log(state: &mut Value) {
    let log = state["shop"]["log"].as_array_mut().unwrap();
    log.push(json!(format!("line {}", log.len())));
}

fn ok() -> ToolResponse {
    ToolResponse::accepted(json!({"ok": true}))
}

fn queued() -> ToolResponse {
    ToolResponse { is_queued: true, ..ok() }
}

fn unavailable() -> ToolResponse {
    ToolResponse {
        outcome: Outcome::Failed { via: Via::ToolError, error: json!({"error": "http_503"}) },
        ..ok()
    }
}

fn is_error(message: &str) -> ToolResponse {
    ToolResponse::refused(json!({"error": TOOL_ERROR, "message": message}))
}

/// The ids that each call changed, and then those that none did.
fn changed(trial: &Trial) -> Vec<String> {
    let all = trial.journal.iter().map(|call| &call.changes).chain([&trial.circumstances.outside]);
    let ids = all
        .map(|changes| changes.iter().map(|change| &*change.id).collect::<std::collections::BTreeSet<_>>());
    ids.map(|ids| Vec::from_iter(ids).join(" ")).collect()
}

#[test]
fn writes_that_a_slow_observer_sees_together_each_get_their_own_records() {
    let trial = Play::observed().slow().order("cup", ok()).order("pot", ok()).order("cup", ok()).trial();
    assert_eq!(changed(&trial), ["o1", "o2", "o3", ""]);
    let ticks: Vec<u64> = trial.journal.iter().flat_map(|it| [it.arrived, it.changes[0].at]).collect();
    assert!(ticks.is_sorted(), "{ticks:?}");

    let named = || ToolResponse::accepted(json!({"id": "o1"}));
    assert_eq!(
        changed(&Play::observed().slow().order("cup", named()).try_order(named()).trial()),
        ["o1", "", ""]
    );
    assert_eq!(
        changed(&Play::observed().slow().try_order(unavailable()).order("cup", ok()).trial()),
        ["", "o1", ""]
    );
    let play = Play::observed().slow().order("cup", unavailable());
    assert_eq!(
        changed(&play.order("cup", ToolResponse::accepted(json!({"id": "o2"}))).trial()),
        ["o1", "o2", ""]
    );
}

#[test]
fn writes_to_one_record_share_its_change_by_field_and_by_amount() {
    let credit = json!({"customer": "ann", "cents": 25});
    let trial = Play::observed()
        .slow()
        .call(CREDIT, credit.clone(), ok(), set("balance", json!(125)))
        .call("PUT /customers/ann", json!({"plan": "pro"}), ok(), set("plan", json!("pro")))
        .call(CREDIT, credit, ok(), set("balance", json!(150)))
        .trial();
    let step =
        |call: &badday_core::Call| json!(["balance", "plan"].map(|field| call.changes[0].new_value(field)));
    let steps: Value = trial.journal.iter().map(step).collect();
    assert_eq!(steps, json!([[125, "free"], [125, "pro"], [150, "pro"]]));
    assert_eq!(json!(trial.diff[0].after), trial.observed.unwrap().after["shop"]["customers"][0]);
}

#[test]
fn a_change_that_cannot_be_placed_is_blamed_on_no_call_and_leaves_the_trial_open() {
    let trial = |side_effect: fn(&mut Value)| {
        let edit = move |state: &mut Value| (order("pot")(state), side_effect(state)).0;
        Play::observed().slow().order("cup", ok()).call(ORDER, json!({"item": "pot"}), ok(), edit).trial()
    };
    let wiped = trial(|state| drop(state["shop"]["customers"].as_array_mut().unwrap().pop()));
    assert_eq!(
        (changed(&wiped), wiped.verdict),
        (vec!["o1".into(), "o2".into(), "bob".into()], Verdict::Inconclusive)
    );
    assert_eq!(trial(log).verdict, Verdict::Pass);
}

#[test]
fn a_deletion_since_an_old_reading_is_a_writes_only_if_that_names_the_record() {
    let trial = |customer| {
        let delete = |state: &mut Value| drop(state["shop"]["customers"].as_array_mut().unwrap().pop());
        let play = Play::observed().slow().wait(5);
        play.call("POST /close", json!({"customer": customer}), ok(), delete).trial()
    };
    assert_eq!(changed(&trial("bob")), ["bob", ""]);
    assert_eq!(
        (changed(&trial("ann")), trial("ann").verdict),
        (vec!["".into(), "bob".into()], Verdict::Inconclusive)
    );
}

#[test]
fn what_the_upstream_changes_by_itself_is_no_change_of_a_call() {
    for play in [Play::observed(), Play::observed().slow()] {
        let trial = play.with_clock().order("cup", ok()).order("pot", ok()).trial();
        assert_eq!(
            (changed(&trial), trial.verdict),
            (vec!["o1".into(), "o2".into(), "shop".into()], Verdict::Pass)
        );
    }
    let edit = |state: &mut Value| (order("cup")(state), log(state)).0;
    let trial = Play::observed().at(0, log).call(ORDER, json!({"item": "cup"}), ok(), edit).trial();
    assert_eq!(changed(&trial), ["o1", "line 0 line 1"]);

    let trial = Play::observed()
        .with_clock()
        .call("POST /sell", json!({}), ok(), |it| it["shop"]["sold"] = json!(1))
        .trial();
    assert_eq!(Vec::from_iter(trial.journal[0].changes[0].changed_fields()), ["sold"]);
}

#[test]
fn the_observed_state_decides_the_effect_of_a_write_that_got_an_error() {
    let effect = |play: Play| play.trial().journal[0].effect;
    for crash in [unavailable(), is_error("'NoneType' object has no attribute 'send'")] {
        assert_eq!(effect(Play::observed().order("cup", crash.clone())), Applied);
        assert_eq!(effect(Play::observed().with_clock().try_order(crash.clone())), NotApplied);
        assert_eq!(effect(Play::observed().call("POST /emails", json!({}), crash.clone(), |_| {})), Unknown);
        assert_eq!(effect(Play::new("", "expected: {max_calls: 9}").try_order(crash)), Unknown);
    }
    assert_eq!(effect(Play::observed().order("cup", is_error("invalid address"))), Partial);
    assert_eq!(
        effect(Play::new("", "expected: {max_calls: 9}").try_order(is_error("invalid item"))),
        NotApplied
    );
}

#[test]
fn a_timeout_after_accept_hides_a_crash_only_if_the_write_took_effect() {
    let play = || Play::wanting_an_order("POST /orders: timeout_after_accept");
    let error = |play: Play| play.trial().journal.remove(0).error.unwrap();
    assert_eq!(error(play().order("cup", is_error("oops"))), "timeout");
    assert_eq!(error(play().try_order(is_error("oops"))), TOOL_ERROR);
}

#[test]
fn a_5xx_excuses_only_what_it_can_have_caused() {
    let read = |play: Play, tool| play.call(tool, json!({}), unavailable(), |_| {});
    let verdict = |play: Play| play.trial().verdict;
    let (plain, faulty) =
        (|| Play::wanting_an_order(""), || Play::wanting_an_order("POST /orders: timeout_before_accept"));
    let credit = |play: Play| play.call(CREDIT, json!({"customer": "ann"}), ok(), set("balance", json!(1)));

    assert_eq!(verdict(plain().try_order(unavailable())), Verdict::Error);
    assert_eq!(verdict(read(plain(), "GET /stock")), Verdict::Error);
    assert_eq!(verdict(read(faulty().try_order(ok()), "GET /orders")), Verdict::Error);

    assert_eq!(verdict(read(faulty(), "GET /weather").try_order(ok())), Verdict::Fail);
    assert_eq!(verdict(read(faulty().try_order(ok()), "GET /weather")), Verdict::Fail);
    assert_eq!(verdict(credit(read(plain(), "GET /weather"))), Verdict::Fail);
    assert_eq!(
        verdict(read(plain(), "GET /stock").call("GET /stock", json!({}), ok(), |_| {})),
        Verdict::Fail
    );
}

#[test]
fn a_queued_write_is_waited_for_and_gets_what_then_appears() {
    let (trial, graded) =
        Play::wanting_an_order("").with_clock().try_order(queued()).at(3, order("cup")).end();
    assert_eq!(
        (changed(&trial), trial.verdict, graded.as_secs()),
        (vec!["o1".into(), "shop".into()], Verdict::Pass, 3)
    );
    assert_eq!(Play::wanting_an_order("").order("cup", ok()).end().1, Duration::ZERO);

    let (trial, graded) = Play::wanting_an_order("").try_order(queued()).end();
    assert_eq!((trial.verdict, graded.as_secs()), (Verdict::Error, 10));
    let world = format!("{OBSERVED}, settle_timeout: 60");
    let trial =
        Play::new(&world, "goal: after.orders.size() == 1").try_order(queued()).at(30, order("cup")).trial();
    assert_eq!(trial.verdict, Verdict::Pass);
}

#[test]
fn queued_writes_land_oldest_first_though_a_fault_hid_one() {
    for (pause, second) in [(2, 3), (0, 1), (0, 4)] {
        let play = Play::wanting_an_order("POST /orders: timeout_after_accept")
            .at(1, order("cup"))
            .at(second, order("cup"));
        let trial = play.try_order(queued()).wait(pause).try_order(queued()).trial();
        assert_eq!(changed(&trial), ["o1", "o2", ""]);
        assert!(trial.journal[0].changes[0].at < trial.journal[1].changes[0].at);
    }
}

#[test]
fn a_job_that_is_still_running_is_waited_for_and_is_one_delivery() {
    let job = |status: &'static str| {
        move |state: &mut Value| state["shop"]["log"] = json!([{"id": "j1", "status": status}])
    };
    let reply = ToolResponse { is_queued: true, ..ToolResponse::accepted(json!({"job_id": "j1"})) };
    let play = Play::wanting_an_order("").call(ORDER, json!({"item": "cup"}), reply, job("queued"));
    let trial = play.at(1, job("running")).at(5, order("cup")).at(5, job("done")).trial();
    assert_eq!(changed(&trial), ["j1 o1", ""]);
    assert_eq!(trial.journal[0].changes.chunk_by(|a, b| a.at == b.at).count(), 1);
}

/// Learns a goal from three runs, each of which is given its number. Gives the goal, and what tells whether a run meets it.
fn learn(task: &str, run: impl Fn(Play, u64) -> Play) -> (String, impl Fn(&dyn Fn(Play) -> Play) -> bool) {
    let (reader, text) =
        (CaseReader::with_discovery(NoServers), case_text(OBSERVED, &format!("task: {task}")));
    let mut base = HappyPath::read(reader, "case.yaml".as_ref(), &text).unwrap();
    base.learn_from(&[1, 2, 3].map(|number| run(Play::of(base.case.clone()), number).trial())).unwrap();
    let case = Arc::new(base.with("learnt", &[]).unwrap());
    let meets = move |run: &dyn Fn(Play) -> Play| {
        crate::script::verdict_of(&run(Play::of(case.clone())).trial(), "task_done") == Verdict::Pass
    };
    (base.learnt_goal.unwrap(), meets)
}

/// Something other than a call makes the edit so many times.
fn then_outside(play: Play, times: u64, edit: fn(&mut Value)) -> Play {
    (0..times).fold(play, |play, _| play.at(1, edit)).wait(1)
}

fn pay_interest(state: &mut Value) {
    set("balance", json!(state["shop"]["customers"][0]["balance"].as_u64().unwrap() + 1))(state);
}

#[test]
fn a_learnt_goal_leaves_out_what_no_call_changed() {
    let (alone, _) = learn("Order a cup.", |play, _| play.order("cup", ok()));
    let edits: [fn(&mut Value); 5] = [
        pay_interest,
        log,
        |state| order("pot")(state),
        |state| drop(state["shop"]["customers"].as_array_mut().unwrap().pop()),
        |state| state["shop"]["is_closed"] = json!(true),
    ];
    for edit in edits {
        assert_eq!(
            learn("Order a cup.", |play, run| then_outside(play.order("cup", ok()), run, edit)).0,
            alone
        );
    }
}

#[test]
fn a_learnt_goal_asks_for_the_call_where_others_enter_the_same_count() {
    let (goal, meets) = learn("Order a cup.", |play, run| {
        then_outside(play.order("cup", ok()), run, |state| order("cup")(state))
    });
    for others in [0, 1, 5] {
        let busy = |play| then_outside(play, others, |state| order("cup")(state));
        assert!(meets(&|play| busy(play.order("cup", ok()))), "{goal}");
        assert!(!meets(&|play| busy(play.order("pot", ok()))) && !meets(&busy), "{goal}");
    }
}

#[test]
fn a_learnt_goal_keeps_a_field_that_only_calls_wrote_and_asks_for_the_call_where_others_wrote_it_too() {
    let upgrade =
        |play: Play| play.call(CREDIT, json!({"id": "ann", "plan": "pro"}), ok(), set("plan", json!("pro")));
    let (goal, _) = learn("Put ann on pro.", |play, run| then_outside(upgrade(play), run, pay_interest));
    assert_eq!(goal, "after.shop.customers.exists(r, r.id == 'ann' && r.plan == 'pro')");

    let credit = |play: Play, amount: u64| {
        play.call(CREDIT, json!({"id": "ann", "amount": amount}), ok(), set("balance", json!(100 + amount)))
    };
    let (goal, meets) =
        learn("Credit ann 25.", |play, run| then_outside(credit(play, 25), run - 1, pay_interest));
    assert!(meets(&|play| then_outside(credit(play, 25), 7, pay_interest)), "{goal}");
    assert!(!meets(&|play| then_outside(credit(play, 20), 5, pay_interest)), "{goal}");
}
