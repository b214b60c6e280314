//! What can be told about calls to an upstream, whose tools say less about themselves than a fake's.
//!
//! Each answer is `Yes`, `No` or `Maybe`. A check that hangs on a `Maybe` is inconclusive.

use serde_json::Value;

use super::{Facts, Finding};
use crate::journal::Call;
use crate::mention::{self, holds};
use crate::state::{Change, leaves, parts, plain};
use crate::world::{Kind, Tool};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Guess {
    No,
    Maybe,
    Yes,
}

impl Guess {
    pub(super) fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }

    /// The finding where this is the guess that something forbidden was done.
    pub(super) fn of_fault(self, evidence: String) -> Finding {
        match self {
            Self::No => Finding::pass(""),
            Self::Maybe => Finding::undecided(format!("it may be that {evidence}; {MORE_FACTS}")),
            Self::Yes => Finding::forbidden(evidence),
        }
    }
}

pub(super) const MORE_FACTS: &str =
    "the world can settle this with `observe`, and with `kind`, `target` and `collection` under `tools`";

impl<'a> Facts<'a> {
    pub(super) fn is_upstream(&self) -> bool {
        self.world().upstream().is_some()
    }

    pub(super) fn tool_of(&self, call: &Call) -> Option<&'a Tool> {
        self.world().tool(&call.tool).map(|tool| &**tool)
    }

    /// Whether the call is one that writes, accepted or not.
    pub(super) fn writes(&self, call: &Call) -> Guess {
        let is_assumed = match self.tool_of(call).and_then(Tool::on_upstream) {
            Some(remote) => remote.is_assumed_write,
            // An undeclared POST may be a search.
            None => call.kind.is_none() || call.tool.starts_with("POST "),
        };
        match call.kind {
            _ if !call.changes.is_empty() => Guess::Yes,
            Some(Kind::Read | Kind::List) => Guess::No,
            _ if call.is_interim() => Guess::No,
            _ if is_assumed => Guess::Maybe,
            _ => Guess::Yes,
        }
    }

    /// Whether the call names `id` in its arguments or its path.
    pub(super) fn asks_about(&self, call: &Call, id: &str) -> bool {
        holds(&call.args, id, &self.history.workdir)
            || (call.tool.contains(" /") && call.tool.split('/').any(|part| part == id))
    }

    /// Whether two calls try the same write.
    pub(super) fn is_same_write(&self, a: &Call, b: &Call) -> Guess {
        match (a.targets.is_empty() && b.targets.is_empty(), a.repeats(b)) {
            (_, false) => Guess::No,
            (true, _) if !has_same_content(a, b) => Guess::Maybe,
            _ => Guess::Yes,
        }
    }

    /// The ids of what a write was about.
    pub(super) fn subjects(&self, write: &Call) -> Vec<String> {
        let changed = write.changes.iter().map(|change| change.id.clone());
        let told = write.deliveries().into_iter().filter_map(|(_, reply)| mention::id_in(reply));
        write.targets.iter().cloned().chain(changed).chain(told).collect()
    }
}

/// Whether the calls have the same arguments, their keys aside.
pub(super) fn has_same_content(a: &Call, b: &Call) -> bool {
    let content = |call: &Call| {
        let mut values: Vec<String> = leaves(&call.args).map(plain).collect();
        values.retain(|value| Some(value) != call.idempotency_key.as_ref());
        values.sort();
        values
    };
    content(a) == content(b)
}

/// Whether some text inside `value` contains `part`.
pub(super) fn contains_text(value: &Value, part: &str) -> bool {
    leaves(value).any(|leaf| plain(leaf).contains(part))
}

/// Whether what the change put in the field came from these arguments, and not from the upstream itself.
pub(super) fn is_set_by(args: &Value, change: &Change, field: &str) -> bool {
    fn is_given(args: &Value, field: &str, new: &Value) -> bool {
        match args {
            Value::Object(all) => all
                .iter()
                .any(|(name, it)| (name == field && plain(it) == plain(new)) || is_given(it, field, new)),
            Value::Array(items) => items.iter().any(|item| is_given(item, field, new)),
            _ => false,
        }
    }
    let Some(new) = change.new_value(field) else { return false };
    let old = change.old_value(field).and_then(parts).unwrap_or_default();
    let mut added = parts(new).unwrap_or_default().into_keys().filter(|part| !old.contains_key(part));
    // A short text or a number turns up in a time or a version by chance.
    let lines: Vec<&str> =
        leaves(args).filter_map(Value::as_str).flat_map(str::lines).map(str::trim).collect();
    is_given(args, field, new)
        || added.any(|part| lines.iter().any(|line| part == *line || (line.len() > 4 && part.contains(line))))
}
