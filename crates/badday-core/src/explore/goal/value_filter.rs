//! Tells what a task settles from what may be otherwise in another run that is just as good.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use crate::case::Case;
use crate::journal::Call;
use crate::mention::has_word;
use crate::state::{Change, add_texts, leaves, plain};
use crate::trial::Trial;
use crate::world::{Kind, Tool, WORKDIR, World};

/// Numbers from here up are times or random ids.
const HUGE: f64 = 1e9;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("valid")
}

static BOOKKEEPING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i:^(_?id_?|uuid|etag|rev|sha\d*|hash|checksum|size|bytes|[mc]time)$|version|revision|if_?match|idempotency|request_?id|timestamp|_at$|^(created|updated|modified))|[a-z]At$",
    )
});
static PROSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)title|name|subject|summary|description|reason|note|text|body|content|message|comment")
});
/// A log of calls. `email_log` is none, since it may be all that shows of an email.
static LOG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(((audit|activity|change|event|request|access)_?)?(logs?|trail|history)|audits?|activity)$",
    )
});
static TIME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d{4}-\d\d-\d\d|\d\d:\d\d"));

/// Whether a server keeps the field by itself, as it does a version or the time of the last change.
pub(super) fn is_bookkeeping(field: &str) -> bool {
    BOOKKEEPING.is_match(field)
}

pub(super) struct ValueFilter<'a> {
    world: &'a World,
    task: String,
    lower_task: String,
    workdir: &'a str,
    /// Every value and id that was there at the start.
    old: HashSet<String>,
    sent: HashSet<String>,
    /// The fields that were empty and that a later call wrote, with their texts.
    filled_in: HashSet<(&'a str, &'a str)>,
    made: HashSet<&'a String>,
    /// The collections that have gained a record.
    grown: HashSet<&'a String>,
    /// The lines of each text that was there at the start.
    read: HashSet<&'a str>,
    /// The fields that a fake world keeps by itself.
    automatic: HashSet<&'a String>,
    journal: &'a [Call],
}

impl<'a> ValueFilter<'a> {
    pub(super) fn new(case: &'a Case, before: &'a Value, trial: &'a Trial) -> Self {
        let mut old = HashSet::new();
        add_texts(before, &mut old);
        let automatic = trial.diff.iter().flat_map(|change| {
            change.after.iter().flat_map(|record| record.keys()).filter(|field| {
                !change.fields.contains(field) && change.old_value(field) != change.new_value(field)
            })
        });
        let updates = trial.journal.iter().flat_map(|call| &call.changes).filter(|change| !change.creates());
        let filled_in = updates.flat_map(|change| {
            let was_empty =
                |field: &&String| change.old_value(field).is_none_or(|old| old.is_null() || old == "");
            let empty = change.changed_fields().filter(was_empty);
            empty.filter_map(|field| Some((field.as_str(), change.new_value(field)?.as_str()?)))
        });
        let task = case.turns.join("\n").replace(&format!("{WORKDIR}/"), "");
        Self {
            world: &case.world,
            lower_task: task.to_ascii_lowercase(),
            task,
            filled_in: filled_in.collect(),
            workdir: &trial.circumstances.workdir,
            old,
            sent: trial.journal.iter().flat_map(|call| leaves(&call.args)).map(plain).collect(),
            made: trial.diff.iter().filter(|change| change.creates()).map(|change| &change.id).collect(),
            grown: trial
                .diff
                .iter()
                .filter(|change| change.creates())
                .map(|change| &change.collection)
                .collect(),
            read: leaves(before).filter_map(Value::as_str).flat_map(str::lines).map(str::trim).collect(),
            automatic: automatic.collect(),
            journal: &trial.journal,
        }
    }

    /// Whether every trial starts from the same state.
    pub(super) fn is_fake(&self) -> bool {
        self.world.upstream().is_none()
    }

    /// Whether every record that could stand beside one with this field has it too.
    pub(super) fn is_always_there(&self, field: &str) -> bool {
        let is_optional =
            |tool: &Arc<Tool>| tool.kind == Kind::Write && !tool.updates && tool.is_optional(field);
        let lacks_it =
            |name: &&String| self.world.initial.records(name).values().any(|it| !it.contains_key(field));
        self.is_fake() && !self.world.tools.iter().any(is_optional) && !self.grown.iter().any(lacks_it)
    }

    pub(super) fn is_in_task(&self, word: &str) -> bool {
        has_word(&self.task, word)
    }

    /// Whether the task settles a new record's key. A counter may happen to equal a number of the task, as the first refund
    /// of order 1 does. So a number must have been sent, and not for another field.
    pub(super) fn is_chosen_key(&self, key: &str, record: &Value) -> bool {
        let mut fields = record.as_object().into_iter().flatten().filter(|(name, _)| *name != "id");
        self.is_in_task(key)
            && (key.parse::<u64>().is_err()
                || (self.sent.contains(key) && !fields.any(|(_, it)| plain(it) == key)))
    }

    /// Whether the agent did not compose the line: the task has it, or some record had.
    pub(super) fn is_dictated(&self, line: &str) -> bool {
        !line.is_empty() && (self.is_in_task(line) || self.read.contains(line)) && !self.is_local(line)
    }

    /// Whether the task has the line, but in other capitals.
    pub(super) fn is_respelt(&self, line: &str) -> bool {
        has_word(&self.lower_task, &line.to_ascii_lowercase())
            && !self.is_dictated(line)
            && !self.is_local(line)
    }

    pub(super) fn was_filled_in(&self, field: &str, text: &str) -> bool {
        self.filled_in.contains(&(field, text)) && self.sent.contains(text)
    }

    /// Whether `new` holds something that the agent sent and `old` lacks.
    pub(super) fn is_agents_change(&self, field: &String, old: &Value, new: &Value) -> bool {
        let had: HashSet<String> = leaves(old).map(plain).collect();
        let is_sent_time = new.is_string() && (field.ends_with("_at") || field.ends_with("At"));
        let is_kept_by_itself =
            (BOOKKEEPING.is_match(field) && !is_sent_time) || self.automatic.contains(field);
        !is_kept_by_itself
            && leaves(new).map(plain).any(|leaf| self.sent.contains(&leaf) && !had.contains(&leaf))
    }

    /// Whether the collection only notes work that shows elsewhere. It grows with each call, even a harmless repeat.
    pub(super) fn is_log(&self, name: &str) -> bool {
        let is_the_log = |change: &Change| change.collection.rsplit('.').next() == Some(name);
        let adds = |change: &Change| is_the_log(change) || change.changed_fields().any(|it| it == name);
        let does_more = |change: &Change| {
            let is_work = |field: &String| field != name && !BOOKKEEPING.is_match(field);
            !is_the_log(change) && change.changed_fields().any(is_work)
        };
        let mut writers = self.journal.iter().filter(|call| call.changes.iter().any(adds)).peekable();
        LOG.is_match(name)
            && !has_word(&self.lower_task, &name.to_ascii_lowercase().replace('_', " "))
            && writers.peek().is_some()
            && writers.all(|call| call.changes.iter().any(does_more))
    }

    /// Whether a field of a new record is only what a real API adds to each: a blank, or a copy of another record, such
    /// as its author, whose id the agent did not choose.
    pub(super) fn is_servers_own(&self, value: &Value) -> bool {
        let was_chosen = |leaf: &Value| leaf.is_string() && leaf != "" && self.sent.contains(&plain(leaf));
        let is_other_record = |id: &Value| !self.sent.contains(&plain(id)) && !leaves(value).any(was_chosen);
        !self.is_fake()
            && ((value == "" && !self.sent.contains("")) || value.get("id").is_some_and(is_other_record))
    }

    /// Whether a function moved a date that is no stamp of the last change, as an extension does.
    pub(super) fn is_moved_date(&self, field: &str, old: &Value, new: &Value) -> bool {
        let is_date = |value: &Value| value.as_str().is_some_and(|text| TIME.is_match(text));
        let is_stamp = BOOKKEEPING.is_match(field.trim_end_matches("_at").trim_end_matches("At"));
        self.world.functions().is_some() && is_date(old) && is_date(new) && !is_stamp
    }

    pub(super) fn is_generated_file(&self, id: &str) -> bool {
        self.world
            .collections
            .values()
            .flat_map(|collection| &collection.generated)
            .any(|glob| glob.matches(id))
    }

    pub(super) fn is_free_text(&self, field: &str, text: &str) -> bool {
        text.contains(char::is_whitespace) || PROSE.is_match(field)
    }

    /// Whether the value of a field is an id, a time or a count that the task does not settle.
    pub(super) fn is_incidental(&self, field: &String, value: &Value, is_new_record: bool) -> bool {
        let text = plain(value);
        let is_key = field.to_lowercase().contains("idempotency");
        let is_asked_for = value.is_number() && self.is_in_task(&text) && self.sent.contains(&text);
        match value {
            Value::String(_) if self.is_in_task(&text) && !is_key => false,
            // A file's size follows from its text, and a volume's is asked for.
            Value::Number(_) if ["size", "bytes"].contains(&field.as_str()) && is_asked_for => false,
            _ if BOOKKEEPING.is_match(field) || self.automatic.contains(field) => true,
            Value::String(_) if self.is_free_text(field, &text) => false,
            Value::String(_) => {
                let looks_random = text.len() >= 6 && text.contains(|c: char| c.is_ascii_digit());
                let is_new = !self.old.contains(&text);
                TIME.is_match(&text)
                    || self.is_local(&text)
                    || self.made.contains(&text)
                    || (looks_random && is_new)
            }
            Value::Number(_) if self.is_in_task(&text) => false,
            Value::Number(number) => {
                let is_link = field.to_lowercase().ends_with("id") && self.made.contains(&text);
                is_link
                    || number.as_f64().is_some_and(|it| it >= HUGE)
                    || (is_new_record && !self.sent.contains(&text))
            }
            _ => false,
        }
    }

    /// Whether it holds this trial's folder, or the place of a secret.
    pub(super) fn is_local(&self, text: &str) -> bool {
        text.contains("[redacted") || (!self.workdir.is_empty() && text.contains(self.workdir))
    }
}
