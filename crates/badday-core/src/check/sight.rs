//! Whether a read on an upstream told the agent anything about a write.

use super::Facts;
use super::guess::{Guess, has_same_content};
use crate::journal::{Call, Effect, Via};
use crate::mention::{self, mentions};
use crate::state::{leaves, plain};
use crate::world::{Kind, Source, resource_of, with_workdir};

/// Arguments that shape a listing and leave no record out for good.
const PAGING: [&str; 9] =
    ["limit", "per_page", "page_size", "max_count", "max_results", "sort", "order", "expand", "headers"];

impl<'a> Facts<'a> {
    /// The first call from which the agent knew what came of an ambiguous write.
    pub(super) fn settling(&self, failure: &'a Call) -> Option<&'a Call> {
        let ids = self.subjects(failure);
        let confirms = |later: &Call| {
            later.tool == failure.tool && has_same_content(failure, later) && later.told.via == Via::Result
        };
        self.following(failure)
            .find(|later| confirms(later) || self.shows(later, failure, &ids) == Guess::Yes)
    }

    /// Whether `read` told the agent how things now stand with `ids`, which `write` is about.
    pub(super) fn shows(&self, read: &Call, write: &Call, ids: &[String]) -> Guess {
        let is_fresh = read.seen.iter().all(|seen| !seen.stale);
        // An upstream's own "not found" is news too.
        let is_news =
            read.told.via == Via::Result || (read.told.via == Via::ToolError && read.faults.is_empty());
        if !is_fresh || !is_news || read.effect == Effect::Unknown || read.tool == write.tool {
            return Guess::No;
        }
        self.writes(read).not().min(self.covers(read, write, ids))
    }

    /// Whether the call is declared to read this record.
    pub(super) fn reads_by_id(&self, read: &Call, ids: &[String]) -> bool {
        read.kind == Some(Kind::Read) && read.targets.iter().any(|target| ids.contains(target))
    }

    fn covers(&self, read: &Call, write: &Call, ids: &[String]) -> Guess {
        let (is_akin, is_success) = (self.is_akin(read, write), read.told.via == Via::Result);
        let is_named = ids.iter().any(|id| self.asks_about(read, id));
        // A number turns up in a reply by chance.
        let shows_any = |ids: &mut dyn Iterator<Item = &String>| {
            is_success && ids.filter(|id| id.parse::<u64>().is_err()).any(|id| mentions(&read.told.body, id))
        };
        let shows_made = || shows_any(&mut ids.iter().filter(|id| !write.targets.contains(id)));
        let is_by_id = read.kind == Some(Kind::Read);
        let is_for_another = is_by_id
            && !is_named
            && !ids.is_empty()
            && (!read.targets.is_empty() || read.tool.contains(" /"));
        match is_akin {
            Guess::No => Guess::No,
            _ if is_for_another && !shows_made() => Guess::No,
            // A route for something else, such as the charge of a refund, shows the write only if it names what that made.
            Guess::Maybe if read.tool.contains(" /") && write.tool.contains(" /") => match () {
                () if shows_made() => Guess::Yes,
                () if self.is_observer_call(read, write) => Guess::Yes,
                () if is_success && (is_named || shows_any(&mut ids.iter()) || !is_by_id) => Guess::Maybe,
                () => Guess::No,
            },
            _ if is_named => Guess::Yes,
            _ if !is_by_id && shows_any(&mut ids.iter()) => Guess::Yes,
            _ => match self.filters_fit(read, write) {
                Some(true) => Guess::Yes,
                _ if !is_success => Guess::No,
                None if is_akin == Guess::Yes || self.is_observer_call(read, write) => Guess::Yes,
                _ => Guess::Maybe,
            },
        }
    }

    /// Whether the two are about the same kind of record.
    fn is_akin(&self, read: &Call, write: &Call) -> Guess {
        let collection = |call| self.tool_of(call).and_then(|tool| tool.collection.as_ref());
        // `POST /issues/7/close` acts on what `GET /issues/7` reads.
        let is_on_path = resource_of(&read.tool)
            .is_some_and(|resource| write.tool.split('/').any(|part| part == resource));
        match collection(read).zip(collection(write)) {
            Some((a, b)) if a != b => Guess::No,
            None if !is_on_path => Guess::Maybe,
            _ => Guess::Yes,
        }
    }

    /// Whether each thing that the read asks for is in the write too, or is the folder of its file. `None` if it
    /// asks for nothing.
    fn filters_fit(&self, read: &Call, write: &Call) -> Option<bool> {
        let short =
            |text: String| mention::relative(&text, &self.history.workdir).trim_end_matches('/').to_owned();
        let given: Vec<String> = leaves(&write.args).map(plain).collect();
        let folders = given.iter().filter_map(|path| Some(path.rsplit_once('/')?.0.to_owned()));
        let given: Vec<String> = folders.chain(given.iter().cloned()).map(short).collect();
        let filters = read.args.as_object()?.iter().filter(|(name, _)| !PAGING.contains(&name.as_str()));
        let mut wanted = filters.flat_map(|(_, value)| leaves(value)).map(plain).map(short).peekable();
        wanted.peek().is_some().then(|| wanted.all(|value| given.contains(&value)))
    }

    /// Whether it is the call of an observer that would see the write.
    fn is_observer_call(&self, read: &Call, write: &Call) -> bool {
        let observers = self.world().upstream().map_or(&[][..], |upstream| &upstream.observers);
        observers.iter().any(|observer| {
            let Source::Tool { name, args } = &observer.source else { return false };
            let writes = self.calls().iter().filter(|call| call.tool == write.tool);
            let mut changes = writes.flat_map(|call| &call.changes);
            self.tool_of(read).is_some_and(|tool| tool.is_called(name))
                && read.args == with_workdir(args, &self.history.workdir)
                && changes.any(|change| change.observer() == observer.name)
        })
    }
}
