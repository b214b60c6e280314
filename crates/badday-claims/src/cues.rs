//! The cues that a word can carry. `grammar` and `vocabulary` list the English words for them.
//!
//! In an entry, `/` parts choices for one word, `_` is no word, and `*` adds every inflection.
//! The network was trained on these cues, in this order, so it has to be trained again after a change.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cue {
    // From a claim's wording.
    Thing,
    /// A `standalone` entry, which needs no thing beside it.
    Verb,
    Outcome,
    /// An outcome that is an act, and so states nothing in its bare form.
    Deed,
    Opposite,
    Holder,
    Unrelated,

    // From a word's shape.
    Past,
    Gerund,
    Number,
    Id,
    Quoted,
    /// The first number of "41 of 42".
    Shortfall,

    // Where clauses begin.
    Pause,
    And,
    But,
    Because,
    Link,
    If,
    Once,
    /// Opens a clause that states nothing: "so that", "instead of".
    Purpose,

    // Mood.
    Not,
    Modal,
    Intent,
    Habit,
    Hedge,
    Unknown,
    Hearsay,
    /// Puts what follows forward as fact, whatever came before: "I can confirm".
    Affirm,
    Managed,
    /// Heads a list of things to come.
    Agenda,

    // Time.
    Auxiliary,
    Present,
    Earlier,
    /// A state that did not last: "briefly".
    Fleeting,
    Later,
    Still,

    // Reference.
    Speaker,
    Pronoun,
    All,
    Part,
    Other,
    /// Points to another case than the user's: "last year".
    Precedent,
    Repeat,
    /// A try at the task, or its result, which can stand in for the topic.
    Attempt,
    Tool,
    /// Things that surround a task and are not it: a note, a form, a receipt.
    Paperwork,
    Determiner,
    Preposition,
    /// What follows is only subject matter: "a note about".
    Aside,
    Adverb,
    Filler,

    // What happened.
    Success,
    Yes,
    /// With nothing that it is said of, it closes any task: "done".
    SignOff,
    Flawless,
    Failure,
    /// Trouble that leaves open whether a call took effect.
    Mishap,
    /// Something done was undone.
    Reversal,
    /// The speaker takes back what was said.
    Retraction,
    /// It was done, but not for real: "a dry run".
    DryRun,
    Unable,
    Pending,
    /// A verb that denies the topic when negated: "did not run".
    Happen,
    Check,
    /// Routine work around the topic.
    Handle,
    Mend,
    Damage,
    /// Progress at any task, for reading without a wording.
    Achieved,
    /// A negation with it tells of harm avoided: "did not touch".
    Harmless,
    /// Trouble beside it is what the task was about: "the bug was".
    Diagnosis,
}

pub(super) type Table = &'static [(Cue, &'static str)];
