//! The verbs in tools' names, by what a write does to the records. Whether a tool writes is for `guess_kind` to say.

use badday_core::{is_among, kind_by_name};

use crate::naming::REMOVERS;

pub(super) const MAKERS: [&str; 6] = ["create", "add", "insert", "make", "new", "register"];
/// Each call adds something too, to a thing that is there already.
const ADDERS: &str = "send post issue submit append pay charge refund transfer book buy purchase reserve schedule \
    invite reply place deposit withdraw credit increment extend comment";
pub(super) const SETTERS: &str = "update set edit write save patch put publish close cancel assign mark approve change modify \
    rename move reschedule archive reject enable disable complete resolve upsert start stop turn activate deactivate \
    lock unlock";
pub(super) const GETTERS: &str = "get read show describe fetch lookup retrieve check view";

pub(super) fn adds(verb: &str) -> bool {
    MAKERS.contains(&verb) || is_among(verb, ADDERS)
}

pub(super) fn is_verb(word: &str) -> bool {
    kind_by_name(word).is_some() || adds(word) || is_among(word, SETTERS) || REMOVERS.contains(&word)
}
