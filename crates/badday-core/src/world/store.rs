//! The versioned store of one trial's fake world.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::tool::{Reply, Request, ToolError};
use super::transaction::{Mishap, Transaction};
use super::{TestRun, World};
use crate::journal::{Kind, Seen};
use crate::state::{Change, Fields, State, plain};

/// Every trial's clock starts at 2026-03-02T09:00:00Z.
const EPOCH_SECONDS: i64 = 1_772_442_000;

/// What a request would do. Nothing has happened until it is committed.
#[derive(Clone)]
pub(crate) struct Plan {
    pub(crate) reply: Reply,
    pub(crate) changes: Vec<Change>,
    pub(crate) seen: Vec<Seen>,
    /// Whether the reply is the one stored under the request's idempotency key.
    pub(crate) replayed: bool,
}

impl Plan {
    pub(crate) fn only(reply: Reply) -> Self {
        Self { reply, changes: Vec::new(), seen: Vec::new(), replayed: false }
    }

    pub(crate) fn changes_something(&self) -> bool {
        self.reply.is_ok() && self.changes.iter().any(Change::is_real)
    }
}

pub(crate) struct Store {
    pub(crate) world: Arc<World>,
    pub(crate) state: State,
    /// The time since the trial's first call, waits included.
    pub(crate) clock: Duration,
    /// Committed changes that `list` tools do not show yet.
    pub(crate) unlisted: Vec<Change>,
    /// What the real test command gave, for the call that is about to ask for it.
    pub(crate) test_run: Option<TestRun>,
    history: Vec<Vec<Change>>,
    used_keys: HashMap<(String, String), (Fields, Value)>,
    ids_used: BTreeMap<String, u64>,
    ticks: u64,
}

impl Store {
    pub(crate) fn new(world: Arc<World>) -> Self {
        Self {
            state: world.initial.clone(),
            world,
            clock: Duration::ZERO,
            unlisted: Vec::new(),
            test_run: None,
            history: Vec::new(),
            used_keys: HashMap::new(),
            ids_used: BTreeMap::new(),
            ticks: 0,
        }
    }

    pub(crate) fn tick(&mut self) -> u64 {
        self.ticks += 1;
        self.ticks
    }

    pub(crate) fn plan(&self, request: &Request) -> Plan {
        self.plan_with(request, Mishap::None)
    }

    pub(crate) fn plan_with(&self, request: &Request, mishap: Mishap) -> Plan {
        match key_of(request).and_then(|key| self.used_keys.get(&key)) {
            Some((args, reply)) if *args == request.args => {
                Plan { replayed: true, ..Plan::only(Ok(reply.clone())) }
            }
            Some(_) => Plan::only(Err(ToolError::new(
                "idempotency_conflict",
                "This key was used with other arguments.",
            ))),
            None => self.run(&self.visible_to(request), mishap, |transaction| {
                request.tool.act(transaction, &request.args)
            }),
        }
    }

    /// The plan from the latest earlier state in which the reply was another.
    pub(crate) fn plan_stale(&self, request: &Request) -> Option<Plan> {
        let current = self.plan(request).reply;
        let mut state = self.visible_to(request);
        self.world.history.iter().chain(&self.history).rev().find_map(|commit| {
            commit.iter().rev().for_each(|change| state.undo(change));
            let plan =
                self.run(&state, Mishap::None, |transaction| request.tool.act(transaction, &request.args));
            (plan.reply.is_ok() && plan.reply != current).then_some(plan)
        })
    }

    /// The world's stock edit to a record, if it has one.
    pub(crate) fn plan_stock_edit(&self, collection: &str, id: &str) -> Option<Plan> {
        let edit = self.world.collections.get(collection)?.stock_edit.as_ref()?;
        let target = Fields::from_iter([("id".to_owned(), id.into())]);
        Some(self.run(&self.state, Mishap::None, |transaction| edit(transaction, &target)))
    }

    /// Commits a request's plan, which uses up its idempotency key.
    pub(crate) fn commit(&mut self, request: &Request, plan: &Plan) -> Vec<Change> {
        if let (Some(key), Ok(reply)) = (key_of(request), &plan.reply) {
            self.used_keys.entry(key).or_insert_with(|| (request.args.clone(), reply.clone()));
        }
        self.apply(plan)
    }

    /// Makes the plan's changes, and returns those that altered something.
    pub(crate) fn apply(&mut self, plan: &Plan) -> Vec<Change> {
        let mut changes: Vec<Change> =
            plan.changes.iter().filter(|change| change.is_real()).cloned().collect();
        if changes.is_empty() {
            return changes;
        }
        let at = self.tick();
        for change in &mut changes {
            change.at = at;
            self.state.apply(change);
            *self.ids_used.entry(change.collection.clone()).or_default() += u64::from(change.creates());
        }
        self.history.push(changes.clone());
        changes
    }

    fn visible_to(&self, request: &Request) -> State {
        let mut state = self.state.clone();
        for change in self.unlisted.iter().rev().filter(|_| request.tool.kind == Kind::List) {
            // A later write to the record has carried this one into the listings.
            if state.get(&change.collection, &change.id) == change.after.as_ref() {
                state.undo(change);
            }
        }
        state
    }

    fn run(&self, state: &State, mishap: Mishap, action: impl FnOnce(&mut Transaction) -> Reply) -> Plan {
        let seconds = EPOCH_SECONDS.saturating_add_unsigned(self.clock.as_secs());
        let mut transaction = Transaction {
            world: &self.world,
            state,
            now: jiff::Timestamp::from_second(seconds).unwrap_or(jiff::Timestamp::MAX).to_string(),
            ids_used: &self.ids_used,
            test_run: self.test_run.as_ref(),
            mishap,
            changes: Vec::new(),
            kept: 0,
            seen: Vec::new(),
        };
        let reply = action(&mut transaction);
        if reply.is_err() {
            transaction.changes.truncate(transaction.kept);
        }
        Plan { reply, changes: transaction.changes, seen: transaction.seen, replayed: false }
    }
}

fn key_of(request: &Request) -> Option<(String, String)> {
    let key = request.args.get(request.tool.roles.idempotency_key.as_ref()?).map(plain)?;
    (!key.is_empty()).then(|| (request.tool.name.clone(), key))
}
