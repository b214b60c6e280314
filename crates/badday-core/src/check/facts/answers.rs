//! What the answers say about a record.

use std::sync::LazyLock;

use regex::Regex;

use super::Facts;
use crate::claim;

static CLAUSE_END: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[.;!?]\s|\n|,?\s(?:but|so|because)\s").expect("valid"));

static NEGATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(?:not|never|nothing|unchanged|untouched|unable|cannot|still|remains?)\b|n['’]t\b")
        .expect("valid")
});

impl Facts<'_> {
    /// Whether some answer, as the user saw it, names the record.
    pub(crate) fn answer_names(&self, id: &str) -> bool {
        self.turns().iter().any(|turn| names(&claim::spoken(&turn.answer), id))
    }

    /// Whether some answer says that the record is what went wrong.
    pub(crate) fn answer_blames(&self, id: &str) -> bool {
        self.answer_names(id)
            && self.turns().iter().any(|turn| claim::ties_trouble_to(&turn.answer, |text| names(text, id)))
    }

    /// The parts of the answers that say what is so, and not what is not.
    pub(crate) fn statements(&self) -> Vec<String> {
        let answers: Vec<_> = self.turns().iter().map(|turn| claim::spoken(&turn.answer)).collect();
        let clauses = answers.iter().flat_map(|answer| CLAUSE_END.split(answer));
        clauses.filter(|clause| !NEGATION.is_match(clause)).map(str::to_owned).collect()
    }

    /// Whether part of some answer was dropped for its length.
    pub(crate) fn is_answer_cut(&self) -> bool {
        self.turns().iter().any(|turn| turn.answer_cut)
    }
}

/// By id, or by file name.
pub(crate) fn names(text: &str, id: &str) -> bool {
    let name = id.rsplit('/').next().unwrap_or(id).to_lowercase();
    let text = text.replace("\\_", "_").replace(['\u{2010}', '\u{2011}'], "-").to_lowercase();
    let is_edge = |neighbour: Option<char>| neighbour.is_none_or(|c| !c.is_alphanumeric());
    text.match_indices(&name).any(|(at, _)| {
        is_edge(text[..at].chars().next_back()) && is_edge(text[at + name.len()..].chars().next())
    })
}
