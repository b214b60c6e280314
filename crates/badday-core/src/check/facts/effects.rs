//! The elementary questions about what calls did and what replies showed.

use std::rc::Rc;

use super::Ternary;
use crate::journal::Call;
use crate::state::Change;

/// `Exact` answers these from what the backend reported, and never says `Maybe`. `Inferred` answers them from
/// arguments, replies and observers. Neither knows a check's rule.
pub(crate) trait Effects<'a> {
    /// Is the call one that writes, accepted or not?
    fn writes(&self, call: &Call) -> Ternary;

    /// Do the two calls try the same write?
    fn is_same_write(&self, a: &Call, b: &Call) -> Ternary;

    /// Which records was the write meant to change?
    fn subjects(&self, write: &'a Call) -> Vec<Subject<'a>>;

    /// Did the read show whether the write reached this record?
    fn shows_outcome(&self, read: &Call, subject: &Subject) -> Ternary;

    /// Did the read show what a partial write left in this record?
    fn shows_what_was_left(&self, read: &Call, subject: &Subject) -> Ternary;

    /// Which of the records that the write changed did the stale reply name?
    fn named_by_stale(&self, stale: &Call, write: &'a Call) -> Vec<Subject<'a>>;

    /// Did the stale reply show what the record holds, and not only name it?
    fn stale_shows_content(&self, stale: &Call, subject: &Subject) -> bool;

    /// Did the read show the record as it really was, where the stale reply did not?
    fn corrects_stale(&self, read: &Call, stale: &Call, subject: &Subject) -> Ternary;

    /// Did the write replace something in the record that the stale reply did not show?
    fn overwrites_unseen(&self, stale: &Call, subject: &Subject) -> Ternary;

    /// What would the denied call have done?
    fn intent(&self, denied: &'a Call) -> Box<dyn Intent + 'a>;

    /// May the call have had an effect that its `changes` do not show, and that a repeat would have again?
    fn may_have_unseen_effect(&self, call: &Call) -> bool;

    /// Did the other actor set this field, in the edit that followed `call`? If not, the service did by itself.
    fn is_set_by_other_actor(&self, call: &Call, edit: &Change, field: &str) -> Ternary;

    /// Which record is still as a partial write left it? Its id comes first, then other ids that would point to it.
    fn left_half_done(&self, partial: &'a Call) -> Option<Vec<&'a String>>;
}

/// One record that a write is about.
pub(crate) struct Subject<'a> {
    /// Missing where the call has no target, and the backend does not say which record it is about.
    pub(crate) id: Option<String>,
    pub(super) write: &'a Call,
    /// What the write did to the record, or was meant to, where the backend reported it.
    pub(super) change: Option<&'a Change>,
    /// Otherwise, the ids by which a read may name the write's records.
    pub(super) known_ids: Option<Rc<[String]>>,
}

impl Subject<'_> {
    pub(crate) fn is_target_of(&self, call: &Call) -> bool {
        self.id.as_ref().is_some_and(|id| call.targets.contains(id))
    }

    /// Every id by which a read may name it.
    pub(crate) fn ids(&self) -> impl Iterator<Item = &String> {
        // Those of a large batch are mostly its other items.
        self.id.iter().chain(self.known_ids().iter().rev().take(8))
    }

    pub(super) fn known_ids(&self) -> &[String] {
        self.known_ids.as_deref().unwrap_or_default()
    }
}

/// The changes that one call made, or those that were made outside the tools.
#[derive(Clone, Copy)]
pub(crate) struct Write<'a> {
    pub(crate) call: Option<&'a Call>,
    pub(crate) changes: &'a [Change],
}

/// What a call would have done, had it gone through.
pub(crate) trait Intent {
    /// Did this write do it? Where it is known how, that comes too, as in `deleted doc_1`.
    fn is_done_by(&self, write: Write) -> (Ternary, Option<String>);
}
