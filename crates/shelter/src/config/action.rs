//! An action: a change that the model can only propose.

use std::ops::RangeInclusive;
use std::time::Duration;

use badday_files::Fields;
use badday_files::digest::digest;
use badday_files::problem::{Place, Problem};
use badday_files::yaml::Node;

use super::parameter::Parameters;
use super::policy::{Expression, ExpressionError, Facts, KnownNames, Policy};
use super::remote::RemoteEffect;
use super::statement::{Statement, Verb};
use super::template::Template;
use super::tool::{IN_STATEMENT, Scope};
use super::{Config, duration, identifier, names_of, refuse_keys};
use serde_json::json;

const DEFAULT_LIFE: Duration = Duration::from_mins(15);
const MAX_LIFE: Duration = Duration::from_hours(30 * 24);
const SQL_KEYS: [&str; 4] = ["lock", "row_security", "apply", "outbox"];
const REMOTE_KEYS: [&str; 3] = ["call", "state", "check"];
const KEYS: [&str; 10] = [
    "description",
    "parameters",
    "resource",
    "summary",
    "public",
    "policy",
    "approvers",
    "approvals",
    "requester_may_approve",
    "expires_after",
];

pub struct Action {
    pub name: String,
    pub description: String,
    pub parameters: Parameters,
    pub resource: Template,
    pub summary: Template,
    pub policy: Policy,
    pub effect: Effect,
    pub life: Duration,
    /// A digest of everything but its description, with the upstreams and the pins that it relies on.
    pub policy_version: String,
}

pub enum Effect {
    Sql(Box<SqlEffect>),
    Remote(Box<RemoteEffect>),
}

pub struct SqlEffect {
    pub lock: Statement,
    pub scope: Scope,
    pub steps: Vec<Step>,
    pub outbox: Option<Outbox>,
}

pub struct Step {
    pub statement: Statement,
    /// How many rows it must change, or a SELECT must give.
    pub rows: RangeInclusive<u64>,
}

pub struct Outbox {
    pub topic: String,
    payload: Vec<(String, Expression)>,
}

#[derive(Debug, thiserror::Error)]
#[error("`{field}` in the outbox `{topic}` has no value, because {cause}")]
pub struct PayloadError {
    field: String,
    topic: String,
    cause: ExpressionError,
}

impl Action {
    pub(super) fn read(name: String, key: &Node, node: &Node, config: &Config) -> Result<Self, Problem> {
        node.only_keys(&[&KEYS[..], &SQL_KEYS, &REMOTE_KEYS].concat())?;
        let (parameters, claims) = (Parameters::read(node)?, &names_of(&config.user_claims));
        let names = parameters.names();
        let known_names = KnownNames { parameters: &names, claims };
        let mut versioned = node.object()?;
        versioned.shift_remove("description");
        let effect = if REMOTE_KEYS.iter().any(|key| node.get(key).is_some()) {
            refuse_keys(node, &SQL_KEYS, "an action on an upstream")?;
            let effect = RemoteEffect::read(node, &names, claims, &config.upstreams)?;
            let source = |name| config.upstreams.iter().find(|it| it.name == name).map(|it| &it.source);
            let relied_on =
                effect.calls().map(|call| json!([source(call.upstream.as_str()), config.pins.of(call)]));
            versioned.insert("upstreams".to_owned(), relied_on.collect());
            Effect::Remote(Box::new(effect))
        } else {
            Effect::Sql(Box::new(SqlEffect::read(key, node, &parameters, &known_names)?))
        };
        let action = Self {
            description: node.require("description")?.filled_text()?.trim().to_owned(),
            resource: Template::read(node.require("resource")?, &names)?,
            summary: Template::read(node.require("summary")?, &names)?,
            policy: Policy::read(key, node, &known_names)?,
            life: node.optional("expires_after", |life| duration(life, MAX_LIFE))?.unwrap_or(DEFAULT_LIFE),
            policy_version: digest(versioned.into()),
            name,
            parameters,
            effect,
        };
        let place_of_use = if action.remote().is_some() { "in `state` or `call`" } else { IN_STATEMENT };
        action.parameters.refuse_unused(place_of_use, |name| action.uses(name))?;
        if let Some(fields) = action.remote().and_then(RemoteEffect::state_fields)
            && let Some((name, place)) =
                action.state_columns().into_iter().find(|(name, _)| !fields.contains(name))
        {
            return Err(place.problem(format!("`state` has no field `{name}`")).suggest(&name, &fields));
        }
        Ok(action)
    }

    pub fn sql(&self) -> Option<&SqlEffect> {
        if let Effect::Sql(effect) = &self.effect { Some(effect) } else { None }
    }

    pub fn remote(&self) -> Option<&RemoteEffect> {
        if let Effect::Remote(effect) = &self.effect { Some(effect) } else { None }
    }

    pub fn outbox(&self) -> Option<&Outbox> {
        self.sql()?.outbox.as_ref()
    }

    fn uses(&self, parameter: &str) -> bool {
        let is_in_effect = match &self.effect {
            Effect::Sql(sql) => {
                sql.steps.iter().map(|step| &step.statement).chain([&sql.lock]).any(|it| it.uses(parameter))
            }
            Effect::Remote(remote) => remote.uses(parameter),
        };
        is_in_effect
            || self.expressions().any(|each| each.fields_of("args").iter().any(|name| name == parameter))
    }

    fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let payload = self.outbox().into_iter().flat_map(|outbox| &outbox.payload).map(|(_, value)| value);
        let rules = self.policy.rules.iter().map(|rule| &rule.condition);
        rules.chain([&self.policy.approvers]).chain(&self.policy.approvals).chain(payload)
    }

    /// The columns that it expects of its state, and where it names them.
    pub fn state_columns(&self) -> Vec<(String, &Place)> {
        let in_rules = self.expressions().map(|each| (each.fields_of("state"), &each.place));
        let in_texts = [&self.resource, &self.summary].map(|each| (each.fields_of("state"), &each.place));
        let named = in_rules.chain(in_texts);
        named.flat_map(|(columns, place)| columns.into_iter().map(move |column| (column, place))).collect()
    }
}

impl SqlEffect {
    fn read(
        key: &Node,
        node: &Node,
        parameters: &Parameters,
        known_names: &KnownNames,
    ) -> Result<Self, Problem> {
        let steps =
            node.items_of("apply").iter().map(|step| Step::read(step, parameters, known_names.claims));
        let lock = Statement::parse(node.require("lock")?, Verb::Read, parameters, known_names.claims)?;
        let effect = Self {
            scope: Scope::read(node, node.require("lock")?, &lock)?,
            lock,
            steps: steps.collect::<Result<_, _>>()?,
            outbox: node.optional("outbox", |outbox| Outbox::read(outbox, known_names))?,
        };
        if effect.steps.is_empty() && effect.outbox.is_none() {
            return Err(key.problem("this action does nothing").help("add `apply` or `outbox`"));
        }
        Ok(effect)
    }
}

impl Step {
    fn read(node: &Node, parameters: &Parameters, claims: &[String]) -> Result<Self, Problem> {
        node.only_keys(&["sql", "rows"])?;
        let statement = Statement::parse(node.require("sql")?, Verb::Write, parameters, claims)?;
        let calls = statement.each().filter(|sql| sql.is_call()).count();
        if calls == statement.each().count() {
            let help = "remove `rows`, and have the procedure raise an error where it should not go on";
            return match node.get("rows") {
                Some(rows) => Err(rows.problem("a CALL does not say how many rows it changed").help(help)),
                None => Ok(Self { statement, rows: 0..=0 }),
            };
        }
        let help = "say how many rows the step must change, as `rows: 1` or `rows: {min: 0, max: 20}`";
        let rows = node.require("rows").map_err(|problem| problem.help(help))?;
        if !rows.is_map() {
            let count = rows.whole_number(1)? as u64;
            return Ok(Self { statement, rows: count..=count });
        }
        rows.only_keys(&["min", "max"])?;
        let least = rows.optional("min", |node| node.whole_number(0))?.unwrap_or(1);
        Ok(Self { statement, rows: least as u64..=rows.require("max")?.whole_number(least.max(1))? as u64 })
    }
}

impl Outbox {
    /// With no approver, the fields that are about one are left out.
    pub fn fill(&self, facts: Facts) -> Result<Fields, PayloadError> {
        let due = self.payload.iter().filter(|(_, expression)| expression.can_evaluate(facts));
        due.map(|(name, expression)| match expression.value(facts) {
            Ok(value) => Ok((name.clone(), value)),
            Err(cause) => Err(PayloadError { field: name.clone(), topic: self.topic.clone(), cause }),
        })
        .collect()
    }

    fn read(node: &Node, known_names: &KnownNames) -> Result<Self, Problem> {
        node.only_keys(&["topic", "payload"])?;
        let field =
            |(key, value): &(Node, Node)| Ok((key.text()?.to_owned(), Expression::read(value, known_names)?));
        Ok(Self {
            topic: identifier(node.require("topic")?)?,
            payload: node.require("payload")?.entries()?.iter().map(field).collect::<Result<_, Problem>>()?,
        })
    }
}
