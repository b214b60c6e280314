//! Finds the audit rows that a user may see and a filter asks for, without reading the others.
//!
//! Who may see a row is a rule in CEL, which no database index can answer, and the engines do not agree on letter case.
//! So a few numbers are kept here for each row, with each text and each [audience](crate::config::audience) once.
//! It is built again after an erasure, and when the database is restored from a backup.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;
use std::ops::RangeInclusive;

use indexmap::{IndexMap, IndexSet};

use super::filter::{Filter, fold};
use crate::config::Config;
use crate::config::audience::Audience;
use crate::config::policy::Facts;
use crate::store::audit_rows::Summary;
use crate::store::chain::Head;
use crate::user::User;

pub struct Search<'a> {
    pub user: &'a User,
    /// Otherwise, the rows of their own requests and answers, and of those that they may approve.
    pub sees_all: bool,
    pub filter: &'a Filter,
    pub numbers: RangeInclusive<i64>,
    /// It stops at this many, from the oldest.
    pub limit: usize,
}

/// A row that was found.
#[derive(Clone, Copy)]
pub struct Match {
    pub seq: i64,
    pub bytes: usize,
}

pub(super) struct Index {
    pub(super) last: Head,
    /// The trail had this many rows when it was begun. A later erasure may have changed what it holds.
    pub(super) begun_at: i64,
    rows: Vec<Row>,
    outcomes: IndexSet<String>,
    actions: IndexSet<String>,
    /// These two have the folded text of each.
    resources: IndexMap<String, String>,
    people: IndexMap<Person, String>,
    /// By the action, and a text that stands for the audience.
    audiences: IndexMap<(u32, String), Audience>,
}

/// All but the first three are positions in the tables of `Index`.
struct Row {
    seq: i64,
    at: Option<i64>,
    bytes: u32,
    outcome: u32,
    action: u32,
    resource: u32,
    requester: u32,
    approver: Option<u32>,
    audience: Option<u32>,
}

#[derive(PartialEq, Eq, Hash)]
struct Person {
    id: String,
    name: Option<String>,
    email: Option<String>,
}

impl Default for Index {
    fn default() -> Self {
        Self {
            last: Head::empty(),
            begun_at: 0,
            rows: Vec::new(),
            outcomes: IndexSet::new(),
            actions: IndexSet::new(),
            resources: IndexMap::new(),
            people: IndexMap::new(),
            audiences: IndexMap::new(),
        }
    }
}

impl Index {
    pub(super) fn add(&mut self, config: &Config, summary: Summary) {
        let Summary { head, at, outcome, action, resource, people, records, bytes } = summary;
        let audience = config.action(&action).zip(records).map(|(declared, (state, arguments))| {
            let facts =
                Facts { requester: &people.requester, approver: None, state: &state, arguments: &arguments };
            declared.policy.audience.audience(facts)
        });
        let action = self.actions.insert_full(action).0 as u32;
        let mut person = |User { id, name, email, .. }| {
            position(&mut self.people, Person { id, name, email }, |Person { id, name, email }| {
                fold(&format!("{id} {} {}", name.as_deref().unwrap_or(""), email.as_deref().unwrap_or("")))
            })
        };
        self.rows.push(Row {
            seq: head.seq,
            at,
            bytes: bytes.try_into().unwrap_or(u32::MAX),
            outcome: self.outcomes.insert_full(outcome).0 as u32,
            action,
            resource: position(&mut self.resources, resource, |resource| fold(resource)),
            requester: person(people.requester),
            approver: people.approver.map(person),
            audience: audience.map(|it| position(&mut self.audiences, (action, format!("{it:?}")), |_| it)),
        });
        self.last = head;
    }

    /// Of everyone in any row.
    pub(super) fn ids(&self) -> BTreeSet<String> {
        self.people.keys().map(|person| person.id.clone()).collect()
    }

    /// Oldest first. With `names`, a person is also found by what they are called now.
    pub(super) fn find(
        &self,
        config: &Config,
        search: &Search,
        names: &HashMap<String, String>,
    ) -> Vec<Match> {
        let (is_asked_for, mut is_visible) =
            (self.test(search.filter, names), self.visibility(config, search));
        let start = self.rows.partition_point(|row| row.seq < *search.numbers.start());
        let rows = self.rows[start..].iter().take_while(|row| row.seq <= *search.numbers.end());
        let found = rows.filter(|row| is_asked_for(row) && is_visible(row)).take(search.limit);
        found.map(|row| Match { seq: row.seq, bytes: row.bytes as usize }).collect()
    }

    /// Those that the file no longer has, of the rows that the user may see.
    pub(super) fn former_actions(&self, config: &Config, search: &Search) -> Vec<String> {
        let former = self.actions.iter().enumerate().filter(|(_, name)| config.action(name).is_none());
        let mut is_visible = self.visibility(config, search);
        let seen = former
            .filter(|(at, _)| self.rows.iter().any(|row| row.action as usize == *at && is_visible(row)));
        seen.map(|(_, name)| name.clone()).collect()
    }

    fn test<'a>(
        &'a self,
        filter: &'a Filter,
        names: &HashMap<String, String>,
    ) -> impl Fn(&Row) -> bool + use<'a> {
        let has_words = |text: &str| filter.person.iter().all(|word| text.contains(word));
        let is_named = |(person, text): (&Person, &String)| {
            has_words(text) || names.get(&person.id).is_some_and(|name| has_words(&fold(name)))
        };
        let named: Vec<bool> = self.people.iter().map(is_named).collect();
        move |row| {
            let people = || [row.requester].into_iter().chain(row.approver);
            let (resource, folded) = self.resources.get_index(row.resource as usize).expect("it was added");
            let outcome = self.outcomes[row.outcome as usize].as_str();
            filter.time.as_ref().is_none_or(|time| row.at.is_some_and(|at| time.contains(&at)))
                && (filter.outcomes.is_empty() || filter.outcomes.contains(&outcome))
                && filter.action.as_ref().is_none_or(|action| self.actions[row.action as usize] == *action)
                && filter.record_is.as_ref().is_none_or(|whole| resource == whole)
                && filter.record.as_ref().is_none_or(|part| folded.contains(part))
                && filter.person_is.as_ref().is_none_or(|id| people().any(|person| self.id(person) == id))
                && people().any(|person| named[person as usize])
        }
    }

    /// Each audience is tested once, and only if a row needs it.
    fn visibility<'a>(
        &'a self,
        config: &'a Config,
        search: &Search<'a>,
    ) -> impl FnMut(&Row) -> bool + use<'a> {
        let (user, sees_all) = (search.user, search.sees_all);
        let test = |name: &String| {
            let policy = config.action(name).map(|action| &action.policy).filter(|it| !it.bars(user))?;
            Some(policy.audience.test_for(user))
        };
        let tests: Vec<_> = self.actions.iter().map(test).collect();
        let mut verdicts = vec![None; self.audiences.len()];
        move |row| {
            // Merely to have tried to approve shows nothing.
            let has_answered = |person| {
                self.id(person) == user.id && self.outcomes[row.outcome as usize] != "approval_refused"
            };
            let may_approve = |at: u32| {
                let includes_user = tests[row.action as usize].as_ref();
                *verdicts[at as usize].get_or_insert_with(|| {
                    includes_user.is_some_and(|test| test(&self.audiences[at as usize]))
                })
            };
            sees_all
                || self.id(row.requester) == user.id
                || row.approver.is_some_and(has_answered)
                || row.audience.is_some_and(may_approve)
        }
    }

    fn id(&self, person: u32) -> &str {
        &self.people.get_index(person as usize).expect("it was added").0.id
    }
}

/// Adds it if it is new.
fn position<K: Hash + Eq, V>(table: &mut IndexMap<K, V>, key: K, value: impl FnOnce(&K) -> V) -> u32 {
    let entry = table.entry(key);
    let at = entry.index();
    entry.or_insert_with_key(value);
    at as u32
}
