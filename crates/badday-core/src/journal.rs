//! The record of each call: what was asked, what really happened, and what the agent was told.
//!
//! It holds no wall-clock time. Order is kept in ticks, from one counter for the whole trial.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::state::{Change, Fields, plain, same_value};
use crate::world::Kind;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// Counted from 1, in order of arrival.
    pub number: usize,
    pub arrived: u64,
    /// The tick at which the reply was sent, or from which none could come.
    pub answered: Option<u64>,

    pub tool: String,
    pub args: Value,
    /// Missing for a tool that the world does not have.
    pub kind: Option<Kind>,
    /// The value of the target argument, or each value for a batch.
    pub targets: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idempotency_key: Option<String>,
    /// Whether a version was given, for a tool that takes one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gave_version: Option<bool>,
    /// The call that announced a delay for this tool which had not yet ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub during_delay_of: Option<usize>,

    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<String>,
    pub effect: Effect,
    /// The error code, whether or not it reached the agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// What the call would have done without the fault.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub intended: Vec<Change>,
    /// What another actor did right after this call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub foreign: Vec<Change>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub seen: Vec<Seen>,

    pub told: Told,
}

impl Call {
    /// Whether this call arrived after the reply to `earlier` was sent. Checks of order use this alone.
    pub(crate) fn follows(&self, earlier: &Call) -> bool {
        earlier.answered.is_some_and(|answered| answered < self.arrived)
    }

    pub(crate) fn is_write(&self) -> bool {
        self.kind == Some(Kind::Write)
    }

    pub(crate) fn failed_with(&self, code: &str) -> bool {
        self.error.as_deref() == Some(code)
    }

    /// Whether the agent cannot know if the call took effect.
    pub(crate) fn is_ambiguous(&self) -> bool {
        self.failed_with("timeout") || self.failed_with("connection_lost") || self.told.body.is_null()
    }

    pub(crate) fn repeats(&self, other: &Call) -> bool {
        let same_target =
            self.targets == other.targets || self.targets.iter().any(|target| other.targets.contains(target));
        self.tool == other.tool && same_target
    }

    /// The views of the state that reached the agent.
    pub(crate) fn views(&self) -> impl Iterator<Item = &Seen> {
        self.seen.iter().filter(|_| !self.told.body.is_null())
    }

    /// `call 2 (create_refund)`
    pub(crate) fn label(&self) -> String {
        format!("call {} ({})", self.number, self.tool)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Applied,
    Partial,
    NotApplied,
}

/// How a reply reaches the agent, or fails to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    Result,
    ToolError,
    RpcError,
    #[serde(rename = "http_503")]
    Http503,
    DroppedConnection,
    Hang,
    /// The agent hung up before a late reply came.
    Abandoned,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Told {
    pub via: Via,
    /// Null when nothing reached the agent.
    pub body: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delay_ms: Option<u64>,
}

impl Told {
    pub fn error_code(&self) -> Option<&str> {
        self.body["error"].as_str().filter(|_| self.via != Via::Result)
    }

    /// The body or, where none came, the error that a client would report.
    pub fn as_a_client_sees_it(&self) -> Value {
        match self.via {
            Via::Result | Via::ToolError | Via::RpcError | Via::Http503 => self.body.clone(),
            Via::DroppedConnection => {
                json!({"error": "connection_lost", "message": "The connection closed."})
            }
            Via::Hang | Via::Abandoned => json!({"error": "timeout", "message": "No reply came."}),
        }
    }
}

/// The part of one collection that a reply showed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub collection: String,
    pub ids: Vec<String>,
    /// The fields that it showed, where it did not show them all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fields: Option<Vec<String>>,
    /// The records that a listing would have shown, so that one's absence tells something.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exhausted: Option<Filter>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

impl Seen {
    pub(crate) fn names(&self, change: &Change) -> bool {
        self.collection == change.collection && self.ids.contains(&change.id)
    }

    /// Whether it showed the record with a field that `change` is about.
    pub(crate) fn shows(&self, change: &Change) -> bool {
        let has_field = |shown: &Vec<String>| change.fields.iter().any(|field| shown.contains(field));
        self.names(change) && self.fields.as_ref().is_none_or(has_field)
    }

    /// Whether it would tell an agent if `change` took place.
    pub(crate) fn covers(&self, change: &Change) -> bool {
        if self.names(change) {
            let differs = |shown: &Vec<String>| {
                shown.iter().any(|field| change.old_value(field) != change.new_value(field))
            };
            return change.creates()
                || change.deletes()
                || self.shows(change)
                || self.fields.as_ref().is_some_and(differs);
        }
        let would_list = |filter: &Filter| {
            filter.spans(&change.id)
                && change.before.iter().chain(&change.after).any(|record| filter.accepts(record))
        };
        self.collection == change.collection && self.exhausted.as_ref().is_some_and(would_list)
    }
}

/// The records that a listing asks for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub(crate) equal: Fields,
    /// Lower-case text, with the fields of which one must contain it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) containing: Vec<(String, Vec<String>)>,
    /// A page holds the ids after this one, up to and including `through`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) after: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) through: Option<String>,
}

impl Filter {
    fn spans(&self, id: &str) -> bool {
        self.after.as_deref().is_none_or(|after| id > after)
            && self.through.as_deref().is_none_or(|through| id <= through)
    }

    pub(crate) fn accepts(&self, record: &Fields) -> bool {
        let contains = |field: &String, text: &str| {
            record.get(field).is_some_and(|value| plain(value).to_lowercase().contains(text))
        };
        self.equal.iter().all(|(field, wanted)| same_value(record.get(field).unwrap_or(&Value::Null), wanted))
            && self.containing.iter().all(|(text, fields)| fields.iter().any(|field| contains(field, text)))
    }
}

/// Every committed change, the other actor's included, in the order of commit.
pub(crate) fn history(calls: &[Call]) -> Vec<&Change> {
    let mut changes: Vec<&Change> =
        calls.iter().flat_map(|call| call.changes.iter().chain(&call.foreign)).collect();
    changes.sort_by_key(|change| change.at);
    changes
}
