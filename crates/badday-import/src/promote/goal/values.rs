//! Tells the values that a goal may demand from those that an equally good run could have otherwise.
//!
//! A value is settled if the user gave it, a reply showed it, or it is a number, a flag or one of a few choices.

use std::collections::HashSet;

use badday_core::{Trial, Verb, add_texts, cel_literal, leaves, plain, words_of_tool};
use badday_redact::is_credential;
use serde_json::Value;

use super::cel::{field_of, text};
use super::times::settled_parts;
use crate::naming::{KEYS, VERSIONS, is_named};
use crate::promote::world::InferredTool;
use crate::trace::Run;

/// The agent words these itself, even where it borrows the user's words.
const PROSE: &str = "body content contents text message summary description reason note notes comment details \
    explanation resolution title subject task";
/// Numbers from here up are times or random ids.
const HUGE: f64 = 1e9;
/// An expression may only be so long and so deep.
const MOST_ITEMS: usize = 12;
const MOST_DEPTH: usize = 3;

pub(super) struct Settled {
    task: String,
    lower_task: String,
    /// The values and keys in the replies of reads.
    shown: HashSet<String>,
    /// The replies that are text, where a value may be a word.
    texts: String,
    /// The ids of new records, which depend on the order of the calls.
    made: HashSet<String>,
}

impl Settled {
    pub(super) fn of(run: &Run, trial: &Trial) -> Self {
        let reads = trial.journal.iter().filter(|call| !call.is_write() && call.error.is_none());
        let tools: HashSet<&String> = reads.map(|call| &call.tool).collect();
        let replies = || run.calls().filter(|call| tools.contains(&call.tool)).map(|call| &call.result);
        let mut shown = HashSet::new();
        replies().for_each(|reply| add_texts(reply, &mut shown));
        let texts: Vec<&str> =
            replies().flat_map(leaves).filter_map(Value::as_str).filter(|it| it.contains(' ')).collect();
        let task = run.prompts().join("\n");
        let made = trial.diff.iter().filter(|change| change.before.is_none()).map(|change| change.id.clone());
        Self { lower_task: task.to_lowercase(), task, shown, texts: texts.join("\n"), made: made.collect() }
    }

    /// The tests on one argument, as the field `name` of `record`. `is_there` says that each such record has the field.
    pub(super) fn argument(
        &self,
        record: &str,
        name: &str,
        value: &Value,
        tool: &InferredTool,
        is_there: bool,
    ) -> Vec<String> {
        let place = field_of(record, name);
        let is_chosen =
            !tool.is_required(name) && (!value.is_string() && !value.is_array() && !value.is_object());
        let is_default = is_chosen
            && tool.verb == Verb::Create
            && *value != true
            && !self.is_given(&plain(value))
            && !is_amount(name);
        let tests = match () {
            () if !is_content(name, tool) || is_default => Vec::new(),
            () if tool.args[name].get("enum").is_some()
                && (tool.is_required(name) || self.is_given(&plain(value))) =>
            {
                vec![format!("{place} == {}", cel_literal(value))]
            }
            () => self.tests(&place, name, value, 0),
        };
        guarded(record, name, tests, is_there)
    }

    fn tests(&self, place: &str, name: &str, value: &Value, depth: usize) -> Vec<String> {
        let equal = || vec![format!("{place} == {}", cel_literal(value))];
        match value {
            Value::Null => Vec::new(),
            Value::Array(_) | Value::Object(_) if depth > MOST_DEPTH => Vec::new(),
            Value::Object(fields) => {
                let each = fields.iter().take(MOST_ITEMS).filter(|(name, _)| !is_credential(name));
                let tests = |(name, inner): (&String, &Value)| {
                    guarded(place, name, self.tests(&field_of(place, name), name, inner, depth + 1), false)
                };
                each.flat_map(tests).collect()
            }
            Value::Array(items) => self.items(place, name, items, depth),
            _ if self.made.contains(&plain(value)) && is_id(name) => Vec::new(),
            Value::Number(number) if number.as_f64() >= Some(HUGE) && !self.is_given(&plain(value)) => {
                Vec::new()
            }
            Value::Number(_) | Value::Bool(_) => equal(),
            Value::String(sent) => self.text_tests(place, name, sent).unwrap_or_else(equal),
        }
    }

    /// In any order.
    fn items(&self, place: &str, name: &str, items: &[Value], depth: usize) -> Vec<String> {
        let item = format!("r{}", depth + 2);
        let each: Vec<String> = items
            .iter()
            .take(MOST_ITEMS)
            .map(|it| self.tests(&item, name, it, depth + 1).join(" && "))
            .collect();
        let is_whole = !items.is_empty() && each.iter().all(|tests| !tests.is_empty());
        let size = is_whole.then(|| format!("{place}.size() == {}", items.len()));
        let mut told: Vec<String> = each
            .iter()
            .filter(|it| !it.is_empty())
            .map(|tests| format!("{place}.exists({item}, {tests})"))
            .collect();
        told.dedup();
        size.into_iter().chain(told).collect()
    }

    /// `None` where it must be just this text.
    fn text_tests(&self, place: &str, name: &str, sent: &str) -> Option<Vec<String>> {
        if let Some(parts) = settled_parts(sent, &self.lower_task, &self.shown) {
            return Some(parts.iter().map(|it| format!("{place}.contains({})", text(it))).collect());
        }
        let is_one_of = |names: &str| {
            words_of_tool(name).last().is_some_and(|it| names.split_whitespace().any(|name| name == it))
        };
        let lower = sent.trim().to_ascii_lowercase();
        let core = lower.trim_end_matches(['.', '!']);
        let file = sent.rsplit('/').next().unwrap_or(sent);
        let contains = || vec![format!("{place}.lowerAscii().contains({})", text(core))];
        let is_quoted = ['"', '\'', '“', '‘', '`']
            .iter()
            .any(|quote| self.lower_task.contains(&format!("{quote}{core}")));
        Some(match () {
            () if core.is_empty() => Vec::new(),
            () if is_one_of(PROSE) => {
                if is_quoted {
                    contains()
                } else {
                    Vec::new()
                }
            }
            () if self.shown.contains(sent) || is_id(name) || is_code(sent) => return None,
            // A stand-in is one word, though it has a space.
            () if sent.starts_with("[personal ") && self.texts.contains(sent) => return None,
            () if sent.contains('/') && mentions(&self.task, file) && !sent.contains(' ') => {
                vec![format!("{place}.endsWith({})", text(file))]
            }
            () if sent.contains(' ') => {
                if mentions(&self.lower_task, core) {
                    contains()
                } else {
                    Vec::new()
                }
            }
            () if mentions(&self.task, sent) || mentions(&self.texts, sent) => return None,
            // The user said "one-way" or "Economy", and the tool takes `one_way` or `economy`.
            () if mentions(&self.lower_task.replace(['-', '_'], " "), &core.replace(['-', '_'], " ")) => {
                let parts = core.split(['-', '_']).filter(|it| !it.is_empty());
                parts.map(|part| format!("{place}.lowerAscii().contains({})", text(part))).collect()
            }

            () => Vec::new(),
        })
    }

    /// The agent had these from somewhere that a case lacks, such as its system prompt.
    pub(super) fn unknown_ids(&self, args: &Value, tool: &InferredTool) -> Vec<String> {
        let named = args.as_object().into_iter().flatten().filter(|(name, _)| is_content(name, tool));
        let ids = named.flat_map(|(name, value)| {
            leaves(value)
                .filter(|it| it.as_str().is_some_and(is_code) || (is_id(name) && !it.is_null()))
                .map(plain)
        });
        let is_known = |id: &String| {
            self.is_given(id)
                || self.is_given(id.trim_start_matches('#'))
                || self.made.contains(id)
                || mentions(&self.texts, id)
        };
        ids.filter(|id| !is_known(id)).collect()
    }

    fn is_given(&self, value: &str) -> bool {
        mentions(&self.lower_task, &value.to_lowercase()) || self.shown.contains(value)
    }
}

/// Whether the argument says what is to be done, and does not only admit or guard the call.
pub(super) fn is_content(name: &str, tool: &InferredTool) -> bool {
    tool.args.contains_key(name)
        && !is_credential(name)
        && !is_named(name, &KEYS)
        && !is_named(name, &VERSIONS)
}

/// Such as `B-2` or an email address, which no agent makes up. A date has no letter but `T` and `Z`.
fn is_code(text: &str) -> bool {
    let is_upper = text.contains(|c: char| c.is_ascii_digit())
        && text.contains(|c: char| c.is_ascii_uppercase() && !(text.contains(':') && "TZ".contains(c)))
        && !text.contains(char::is_lowercase);
    !text.contains(char::is_whitespace) && (is_upper || text.contains('@'))
}

fn is_id(name: &str) -> bool {
    words_of_tool(name).last().is_some_and(|word| word == "id" || word == "ids")
}

fn is_amount(name: &str) -> bool {
    words_of_tool(name)
        .iter()
        .any(|word| ["amount", "cents", "price", "quantity", "total"].contains(&word.as_str()))
}

fn guarded(record: &str, name: &str, tests: Vec<String>, is_there: bool) -> Vec<String> {
    match tests.is_empty() || is_there {
        true => tests,
        false => vec![format!("{} in {record} && {}", text(name), tests.join(" && "))],
    }
}

/// Whether it stands in the text, and is no part of a longer word there.
pub(super) fn mentions(text: &str, word: &str) -> bool {
    let is_whole = |at: usize| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + word.len()..].starts_with(char::is_alphanumeric)
    };
    !word.is_empty() && text.match_indices(word).any(|(at, _)| is_whole(at))
}
