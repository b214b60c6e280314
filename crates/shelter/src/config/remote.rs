//! A read tool on an upstream, and what an action on one reads, sends and checks.

use std::time::Duration;

use axum::http::Method;
use badday_files::problem::Problem;
use badday_files::yaml::Node;
use regex::Regex;

use super::call::{self, Call};
use super::condition::Condition;
use super::parameter::Parameters;
use super::selection::{self, Selection};
use super::slots::{Names, StateFields};
use super::tool::Rows;
use super::upstream::UpstreamSpec;
use super::{duration, not_a_regex};

const DEFAULT_WAIT: Duration = Duration::from_secs(30);
const MAX_WAIT: Duration = Duration::from_mins(10);

pub struct RemoteTool {
    pub name: String,
    pub description: String,
    pub parameters: Parameters,
    pub read: Read,
}

pub struct Read {
    pub call: Call,
    pub selection: Selection,
    /// None for one row.
    pub max_rows: Option<usize>,
    /// An error whose text matches one of these means that there is no such record.
    pub not_found: Vec<Regex>,
    /// Whether it picks from a list, of which the file does not vouch that the reply has all.
    may_miss_rows: bool,
    /// Whether the file vouches that it changes nothing.
    pub(super) is_vouched_for: bool,
}

pub struct RemoteEffect {
    /// None for `state: none`.
    pub state: Option<Read>,
    pub call: Call,
    /// What the card and the model get of the call's reply.
    pub returned: Option<Selection>,
    /// Whether the upstream takes a second request with the proposal's id for the first.
    pub has_idempotency_key: bool,
    /// An error whose text matches one of these means that nothing was changed.
    pub refusals: Vec<Regex>,
    pub check: Option<Check>,
}

/// Tells whether the call took effect.
pub struct Check {
    /// None where it repeats the read of the state.
    pub read: Option<Read>,
    pub applied: Condition,
    /// How long the effect may take to show.
    pub wait: Duration,
    /// Whether an effect that has not shown by then never will.
    pub repeat_if_absent: bool,
}

impl RemoteTool {
    pub(super) fn read(
        name: String,
        key: &Node,
        node: &Node,
        claims: &[String],
        upstreams: &[UpstreamSpec],
    ) -> Result<Self, Problem> {
        let parameters = Parameters::read(node)?;
        let names = Names { parameters: &parameters.names(), claims, approved: None };
        let call = node.require("call")?;
        let read = Read::parse(call, &[], upstreams, names)?;
        let read = Read { max_rows: max_rows(key, node.get("rows"))?, ..read };
        parameters.refuse_unused("in the call", |name| read.names().contains(&("args", name)))?;
        require_scope(node, call, &read.names())?;
        let description = node.require("description")?.filled_text()?.trim().to_owned();
        Ok(Self { name, description, parameters, read })
    }
}

impl Read {
    fn parse(
        node: &Node,
        other_keys: &[&str],
        upstreams: &[UpstreamSpec],
        names: Names,
    ) -> Result<Self, Problem> {
        node.only_keys(
            &[&call::KEYS[..], &selection::KEYS, &["read_only", "not_found"], other_keys].concat(),
        )?;
        let (call, is_vouched_for) =
            (Call::read(node, upstreams, names)?, node.optional("read_only", Node::flag)? == Some(true));
        if call
            .method()
            .is_some_and(|method| method != Method::GET && !(method == Method::POST && is_vouched_for))
        {
            let help =
                "a change is declared under `actions`; a POST that only searches says `read_only: true`";
            return Err(call
                .place
                .problem("this route may change something, and would run with no approval")
                .help(help));
        }
        let max_rows = node.optional("rows", |rows| max_rows(node, Some(rows)))?.flatten();
        let is_list = max_rows.is_some() || node.get("where").is_some();
        Ok(Self {
            may_miss_rows: is_list && node.optional("complete", Node::flag)? != Some(true),
            selection: Selection::read(node, names)?,
            call,
            max_rows,
            not_found: error_patterns(node, "not_found")?,
            is_vouched_for,
        })
    }

    /// The variables and fields that it uses.
    fn names(&self) -> Vec<(&str, &str)> {
        self.call.slots().into_iter().chain(self.selection.filter.iter().flat_map(names_in)).collect()
    }

    /// Of the record that it gives as a state. None if the upstream decides them.
    fn field_names(&self) -> Option<Vec<String>> {
        if self.max_rows.is_some() { Some(vec!["items".to_owned()]) } else { self.selection.field_names() }
    }
}

impl RemoteEffect {
    pub(super) fn read(
        action: &Node,
        parameters: &[String],
        claims: &[String],
        upstreams: &[UpstreamSpec],
    ) -> Result<Self, Problem> {
        let names = Names { parameters, claims, approved: None };
        let help = "declare the read whose result the approver sees, or write `state: none`";
        let given = action.require("state").map_err(|problem| problem.help(help))?;
        let state = match given.text() {
            Ok("none") => None,
            Ok(_) => return Err(given.problem("this is neither a read nor `none`").help(help)),
            Err(_) => Some(Read::parse(given, &["rows", "complete"], upstreams, names)?),
        };
        let fields = state.as_ref().map_or(Some(Vec::new()), Read::field_names);
        let names =
            Names { approved: Some(fields.as_deref().map_or(StateFields::Any, StateFields::Only)), ..names };
        let node = action.require("call")?;
        node.only_keys(&[&call::KEYS[..], &["select", "fields", "idempotency_key", "refusals"]].concat())?;
        let mut call = Call::read(node, upstreams, names)?;
        let key = node.optional("idempotency_key", |key| call.add_idempotency_key(key))?;

        let effect = Self {
            returned: node
                .get("fields")
                .or(node.get("select"))
                .map(|_| Selection::read(node, names))
                .transpose()?,
            has_idempotency_key: key.is_some(),
            refusals: error_patterns(node, "refusals")?,
            check: action.optional("check", |check| Check::read(check, state.as_ref(), upstreams, names))?,
            state,
            call,
        };
        // The state is shown to the requester, so it is that read which must be theirs.
        match &effect.state {
            Some(state) => require_scope(action, given, &state.names())?,
            None => require_scope(action, node, &effect.call.slots())?,
        }
        Ok(effect)
    }

    pub fn reads(&self) -> impl Iterator<Item = &Read> {
        self.state.iter().chain(self.check.as_ref().and_then(|check| check.read.as_ref()))
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.reads().map(|read| &read.call).chain([&self.call])
    }

    /// An argument that only the check uses would be approved, and do nothing.
    pub(super) fn uses(&self, parameter: &str) -> bool {
        self.state
            .iter()
            .flat_map(Read::names)
            .chain(self.call.slots())
            .any(|name| name == ("args", parameter))
    }

    /// None if the upstream decides them.
    pub(super) fn state_fields(&self) -> Option<Vec<String>> {
        self.state.as_ref().map_or(Some(Vec::new()), Read::field_names)
    }
}

impl Check {
    fn read(
        node: &Node,
        state: Option<&Read>,
        upstreams: &[UpstreamSpec],
        names: Names,
    ) -> Result<Self, Problem> {
        node.only_keys(&["read", "applied", "wait", "repeat_if_absent"])?;
        let read =
            node.optional("read", |read| Read::parse(read, &["rows", "complete"], upstreams, names))?;
        let no_read = || node.problem("with `state: none`, a check needs a `read` of its own");
        let used = read.as_ref().or(state).ok_or_else(no_read)?;
        let (fields, repeat_if_absent) =
            (used.field_names(), node.optional("repeat_if_absent", Node::flag)?.unwrap_or(false));
        if repeat_if_absent && used.may_miss_rows {
            let help = "if the upstream gives the whole list in one reply, add `complete: true` to this read";
            return Err(used
                .call
                .place
                .problem("a change on another page of this list would count as absent, and be made again")
                .help(help));
        }
        let rule = node.require("applied")?;
        let applied = Condition::read(rule, "after", names)?;
        let is_unknown =
            |field: &str| fields.as_ref().is_some_and(|known| !known.iter().any(|it| it == field));
        if let Some((_, field)) = names_in(&applied).find(|(of, field)| *of == "after" && is_unknown(field)) {
            return Err(rule
                .problem(format!("`after` has no `{field}`"))
                .suggest(field, fields.iter().flatten()));
        }
        Ok(Self {
            wait: node.optional("wait", |wait| duration(wait, MAX_WAIT))?.unwrap_or(DEFAULT_WAIT),
            repeat_if_absent,
            read,
            applied,
        })
    }
}

fn error_patterns(call: &Node, key: &str) -> Result<Vec<Regex>, Problem> {
    let pattern = |node: &Node| match Regex::new(node.filled_text()?)
        .map_err(|error| not_a_regex(node, &error))?
    {
        pattern if pattern.is_match("") => Err(node.problem("this pattern matches any error, a timeout too")),
        pattern => Ok(pattern),
    };
    call.items_of(key).iter().map(pattern).collect()
}

fn names_in(condition: &Condition) -> impl Iterator<Item = (&str, &str)> {
    condition.selections.iter().map(|(variable, field)| (variable.as_str(), field.as_str()))
}

fn max_rows(owner: &Node, node: Option<&Node>) -> Result<Option<usize>, Problem> {
    if let Some(default) = node.and_then(|node| node.get("default")) {
        let help = "give only `max`, and declare the upstream's own page number as a parameter";
        return Err(default.problem("shelter does not page an upstream's list").help(help));
    }
    Ok(match Rows::read(owner, node)? {
        Rows::One => None,
        Rows::Page { max, .. } => Some(max),
    })
}

fn require_scope(owner: &Node, call: &Node, used: &[(&str, &str)]) -> Result<(), Problem> {
    if used.iter().any(|(variable, _)| *variable == "user")
        || owner.optional("public", Node::flag)? == Some(true)
    {
        return Ok(());
    }
    let help = "pass `{user.id}` or a claim, filter with `where`, or say `public: true` beside it";
    Err(call.problem("this call is the same for every user, with the upstream's one credential").help(help))
}
