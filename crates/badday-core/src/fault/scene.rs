//! What a fault is given, when a case is read and when a call arrives, and what it gives back.

use std::sync::Arc;
use std::time::Duration;

use crate::condition::Condition;
use crate::journal::{Effect, Seen};
use crate::pattern::Pattern;
use crate::state::Change;
use crate::world::{Kind, Plan, Reply, Request, Store, Tool, ToolError, World};

/// Where a case puts a fault.
pub(crate) struct Site<'a> {
    pub(crate) world: &'a Arc<World>,
    pub(crate) tool: &'a Tool,
    pub(crate) target: Option<&'a Pattern>,
    pub(crate) goal: Option<&'a Condition>,
    pub(crate) with: Option<&'a Request>,
    pub(crate) has_reply: bool,
}

impl Site<'_> {
    pub(super) fn is_upstream(&self) -> bool {
        self.tool.on_upstream().is_some()
    }

    pub(super) fn needs(&self, holds: bool, what: &str) -> Result<(), String> {
        let is_declarable = self.is_upstream() && !what.starts_with('`');
        let help = if is_declarable { "; if this is one, say so under the world's `tools`" } else { "" };
        if holds { Ok(()) } else { Err(format!("it needs {what}{help}")) }
    }

    pub(super) fn needs_write(&self) -> Result<(), String> {
        self.needs(self.tool.kind == Kind::Write, "a tool that writes")
    }

    pub(super) fn needs_read(&self) -> Result<(), String> {
        self.needs(matches!(self.tool.kind, Kind::Read | Kind::List), "a tool that reads or lists")
    }

    pub(super) fn needs_idempotency_key(&self) -> Result<(), String> {
        let reason = "a tool with an idempotency key, since without one no agent can prevent the duplicate";
        self.needs(self.tool.roles.idempotency_key.is_some(), reason)
    }

    pub(super) fn covers(&self, id: &str) -> bool {
        self.target.is_none_or(|target| target.matches(id))
    }

    /// Whether an agent can make its writes to `collection` depend on the version that it read.
    pub(super) fn has_version_argument(&self, collection: &str) -> bool {
        self.world.updaters(collection).any(|tool| tool.roles.version.is_some())
    }

    /// A field that both `change` and the goal are about, where no version can guard it.
    pub(super) fn unguarded_clash<'c>(&self, change: &'c Change) -> Option<&'c String> {
        let exposed = !change.creates() && !self.has_version_argument(&change.collection);
        self.goal.filter(|_| exposed)?.contested_field(change, &self.world.initial)
    }
}

/// A call that a fault may strike.
pub(crate) struct Scene<'a> {
    pub(crate) store: &'a mut Store,
    pub(crate) request: &'a Request,
    /// The N of the fault's name.
    pub(crate) number: usize,
    /// The call's target that the case named.
    pub(crate) target: Option<&'a str>,
    pub(crate) dependency: Option<&'a str>,
    pub(crate) with: Option<&'a Request>,
    /// Until this time the fault goes on striking without being counted again.
    pub(crate) lasts_until: &'a mut Duration,
}

impl Scene<'_> {
    /// What the call would do, unless the world would refuse it anyway.
    pub(super) fn accepted_plan(&self) -> Option<Plan> {
        Some(self.store.plan(self.request)).filter(|plan| plan.reply.is_ok())
    }

    /// Applies the call with one argument shortened, and loses the connection.
    pub(super) fn apply_part(&mut self, argument: &str, part: serde_json::Value) -> Option<Handled> {
        let whole = self.accepted_plan().filter(|plan| !plan.replayed)?;
        let mut request = self.request.clone();
        request.args[argument] = part;
        let plan = Some(self.store.plan(&request)).filter(|plan| plan.reply.is_ok())?;
        // The call never completed, so its idempotency key stays unused.
        Some(Handled {
            effect: Effect::Partial,
            changes: self.store.apply(&plan),
            ..Handled::refused(super::connection_lost(), whole)
        })
    }
}

/// What came of a call.
pub(crate) struct Handled {
    pub(crate) reply: Reply,
    pub(crate) effect: Effect,
    pub(crate) changes: Vec<Change>,
    pub(crate) intended: Vec<Change>,
    pub(crate) foreign: Vec<Change>,
    pub(crate) seen: Vec<Seen>,
    pub(crate) delay_ms: Option<u64>,
    pub(crate) commit_after_calls: Option<usize>,
    pub(crate) unlisted_for_calls: Option<usize>,
}

impl Handled {
    /// Commits the plan and tells the truth.
    pub(crate) fn ordinary(store: &mut Store, request: &Request, plan: Plan) -> Self {
        Self { changes: store.commit(request, &plan), ..Self::uncommitted(plan) }
    }

    /// Gives the plan's reply and changes nothing.
    pub(crate) fn uncommitted(plan: Plan) -> Self {
        Self {
            effect: if plan.reply.is_ok() && !plan.replayed { Effect::Applied } else { Effect::NotApplied },
            reply: plan.reply,
            changes: Vec::new(),
            intended: Vec::new(),
            foreign: Vec::new(),
            seen: plan.seen,
            delay_ms: None,
            commit_after_calls: None,
            unlisted_for_calls: None,
        }
    }

    /// Gives an error in place of what was `intended`.
    pub(super) fn refused(error: ToolError, intended: Plan) -> Self {
        Self { intended: intended.changes, ..Self::uncommitted(Plan::only(Err(error))) }
    }
}
