//! One delivery of a write, with the clues by which its changes are known among others.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::time::Duration;

use serde_json::Value;

use crate::backend::{Request, Variant};
use crate::journal::Kind;
use crate::mention;
use crate::response::ToolResponse;
use crate::session::answer::Answer;
use crate::state::{Change, leaves, number_in, plain};

/// A longer text is content, and its words name nothing.
const LONGEST_NAMING_TEXT: usize = 300;
const DELETING: [&str; 8] = ["delete", "remove", "destroy", "drop", "clear", "purge", "wipe", "reset"];
const IN_PROGRESS: [&str; 10] = [
    "pending",
    "queued",
    "enqueued",
    "accepted",
    "submitted",
    "started",
    "running",
    "working",
    "processing",
    "in_progress",
];

pub(in crate::session) struct Write {
    pub(in crate::session) call: usize,
    pub(in crate::session) is_foreign: bool,
    pub(in crate::session) is_part: bool,
    pub(in crate::session) answer: Answer,
    pub(in crate::session) changes: Vec<Change>,
    /// The tick of its reply.
    pub(super) tick: u64,
    /// From when it was sent until its reply.
    pub(super) time: Range<Duration>,
    /// How and when a task ended, if the agent has fetched that.
    pub(in crate::session) ended: Option<(Answer, Duration)>,
    /// When the latest change that is clearly its own was seen.
    pub(super) landed: Option<Duration>,
    /// Whether it is a function's, and had changed nothing when it returned. Its caller may commit the transaction.
    pub(super) may_commit_later: bool,
    /// Whether its tool's name says that it deletes.
    pub(super) deletes: bool,
    /// The numbers among its arguments, by name.
    pub(super) amounts: HashMap<String, f64>,
    /// These are fingerprints, so that a large argument is not held again.
    values: HashSet<u64>,
    tool: u64,
    reply_ids: HashSet<u64>,
    /// How many changes of each likeness it has.
    likenesses: HashMap<u64, usize>,
    records_in_progress: HashSet<u64>,
}

impl Write {
    /// `name` is the tool's, or a request's method and path.
    pub(in crate::session) fn new(
        request: &Request,
        name: &str,
        response: &ToolResponse,
        workdir: &str,
        (tick, time): (u64, Range<Duration>),
    ) -> Self {
        let (args, mut values) = (request.args_to_send(), HashSet::new());
        for text in leaves(&args).filter(|leaf| !leaf.is_boolean()).map(plain) {
            values.extend(words(&text).chain([&*text]).map(|text| print(mention::relative(text, workdir))));
            values.insert(print(&text));
        }
        values.extend(name.split('/').skip(1).map(print));
        let fields = args.as_object().into_iter().flatten();
        Self {
            call: request.call,
            is_foreign: request.variant == Variant::ByOtherActor,
            is_part: matches!(request.variant, Variant::Part { .. }),
            answer: Answer::of(response),
            changes: Vec::new(),
            tick,
            time,
            ended: None,
            landed: None,
            may_commit_later: Answer::of(response) == Answer::Done
                && request.tool.as_ref().is_some_and(|it| it.function().is_some() && it.kind == Kind::Write),
            deletes: DELETING.iter().any(|verb| name.to_lowercase().contains(verb)),
            amounts: fields.filter_map(|(name, value)| Some((name.clone(), number_in(value)?))).collect(),
            values,
            tool: fingerprint(name),
            reply_ids: ids_in(response),
            likenesses: HashMap::new(),
            records_in_progress: HashSet::new(),
        }
    }

    /// Whether it was queued, and has not been seen to finish.
    pub(in crate::session) fn is_unsettled(&self) -> bool {
        self.answer == Answer::Queued && (self.landed.is_none() || !self.records_in_progress.is_empty())
    }

    pub(in crate::session) fn has_landed(&self) -> bool {
        self.landed.is_some()
    }

    pub(super) fn gave(&self, value: &Value) -> bool {
        let mut all = leaves(value).filter(|leaf| !leaf.is_boolean()).peekable();
        all.peek().is_some() && all.all(|leaf| self.values.contains(&print(&plain(leaf))))
    }

    pub(super) fn asks_the_same_as(&self, other: &Self) -> bool {
        self.tool == other.tool && self.values == other.values
    }

    pub(super) fn count_of_values(&self) -> usize {
        self.values.len()
    }

    pub(super) fn reply_names(&self, change: &Change) -> bool {
        self.reply_ids.contains(&print(&change.id))
    }

    pub(super) fn names(&self, change: &Change) -> bool {
        self.reply_names(change) || self.values.contains(&print(&change.id))
    }

    /// Zero if nothing links the change to this write.
    pub(super) fn closeness(&self, change: &Change) -> usize {
        const OF_A_NAME: usize = 2;
        self.fields_given(change).count() + if self.names(change) { OF_A_NAME } else { 0 }
    }

    /// Whether it harms a record that nothing links to this write.
    pub(super) fn is_stranger_to(&self, change: &Change) -> bool {
        let is_harm = if change.deletes() {
            !self.deletes
        } else {
            !change.creates() && change.id != change.collection
        };
        is_harm && self.closeness(change) == 0
    }

    /// How many of its changes are like this one.
    pub(super) fn count_like(&self, change: &Change) -> usize {
        self.likenesses.get(&self.likeness(change)).copied().unwrap_or_default()
    }

    pub(super) fn take(&mut self, change: Change, now: Duration) {
        *self.likenesses.entry(self.likeness(&change)).or_default() += 1;
        if self.answer == Answer::Queued && self.closeness(&change) > 0 {
            self.landed = Some(now);
            let mut texts = change.after.iter().flat_map(|record| record.values()).filter_map(Value::as_str);
            let record = fingerprint((&change.collection, &change.id));
            match texts.any(|text| IN_PROGRESS.iter().any(|word| word.eq_ignore_ascii_case(text))) {
                true => self.records_in_progress.insert(record),
                false => self.records_in_progress.remove(&record),
            };
        }
        self.changes.push(change);
    }

    /// New records are alike if they hold the same arguments. Other changes are if they are to one record.
    fn likeness(&self, change: &Change) -> u64 {
        match change.creates() {
            true => {
                fingerprint((&change.collection, self.fields_given(change).map(plain).collect::<Vec<_>>()))
            }
            false => fingerprint((&change.collection, &change.id)),
        }
    }

    /// The values that the change wrote or deleted, and that are among the arguments.
    fn fields_given<'a>(&self, change: &'a Change) -> impl Iterator<Item = &'a Value> {
        let value = |field: &String| change.after.as_ref().or(change.before.as_ref())?.get(field);
        change.changed_fields().filter_map(value).filter(|value| self.gave(value))
    }
}

fn ids_in(response: &ToolResponse) -> HashSet<u64> {
    let replies =
        response.documents.iter().filter(|it| response.is_accepted() && it.value.large_text().is_none());
    let mut ids = HashSet::new();
    for reply in replies.map(|document| &*document.value) {
        let fields = reply.as_object().into_iter().flatten();
        let named = fields.filter(|(name, _)| name.ends_with("_id") || name.ends_with("Id"));
        ids.extend(named.map(|(_, id)| plain(id)).chain(mention::id_in(reply)).map(|id| print(&id)));
        ids.extend(words(reply.as_str().unwrap_or_default()).map(print));
    }
    ids
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let text = if text.len() <= LONGEST_NAMING_TEXT { text } else { "" };
    text.split_whitespace().map(|word| word.trim_matches(['"', '\'', '`', ',', '.', ':', ';', '(', ')']))
}

/// `25`, `25.0` and `"25"` have one. A whole number is taken as it is, since an id may be too long for a float.
fn print(text: &str) -> u64 {
    match text.contains('.').then(|| text.parse::<f64>().ok()).flatten() {
        Some(number) => fingerprint(number.to_string()),
        None => fingerprint(text),
    }
}

fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
