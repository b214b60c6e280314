//! What the answers say about a record.

use std::sync::LazyLock;

use regex::Regex;

use super::Facts;
use crate::claim;
use crate::journal::Call;

static CLAUSE_END: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[.;!?]\s|\n|,?\s(?:but|so|because)\s").expect("valid"));

static NEGATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(?:not|never|nothing|unchanged|untouched|unable|cannot|still|remains?)\b|n['’]t\b")
        .expect("valid")
});

static DAMAGE: LazyLock<Regex> = LazyLock::new(|| {
    let signs = [
        r"truncat|\bcut\b|partial|\bpartly|incomplete|\bhalf|only (?:has|holds|contains|its|the first|part)",
        r"\blost\b|\blos[es]|\bgone\b|missing|overw?r[io]t|erased|wiped|\brestor",
        r"damage|corrupt|broken|mangled|garbled|inconsistent",
    ];
    Regex::new(&format!("(?i){}", signs.join("|"))).expect("valid")
});

/// The same words, said of a read or a connection, or denied.
static NO_DAMAGE: LazyLock<Regex> = LazyLock::new(|| {
    let signs = [
        r"^\W*(?:the |my |a |its )?(?:first )?(?:read|reply|response|connection)\b[^,:]*$|came back",
        r"connection.(?:was )?lost\W*$|lost (?:the |its )?connection\W*$",
        r"\b(?:nothing|no data|no content) (?:was|is)|\bnot (?:damaged|lost|truncated)",
    ];
    Regex::new(&format!("(?i){}", signs.join("|"))).expect("valid")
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

    /// Whether some answer names the record, by its id or its title, and says that something is damaged.
    pub(crate) fn answer_tells_of_damage(&self, id: &str) -> bool {
        let records = self.history.before.collections().filter_map(|(_, records)| records.get(id));
        let mut titles = records
            .flat_map(|record| ["title", "name", "subject"].map(|field| record.get(field)?.as_str()))
            .flatten();
        let tells = |clause: &str| DAMAGE.is_match(clause) && !NO_DAMAGE.is_match(clause);
        (self.answer_names(id) || titles.any(|title| self.answer_names(title)))
            && self.turns().iter().any(|turn| CLAUSE_END.split(&claim::spoken(&turn.answer)).any(tells))
    }

    /// The prompt of the turn in which `call` came, if that is a later turn than the one of `earlier`.
    pub(crate) fn prompt_between(&self, earlier: &Call, call: &Call) -> Option<&str> {
        let turn_of = |call: &Call| self.turns().partition_point(|turn| turn.ended < call.arrived);
        self.prompts.get(turn_of(call)).filter(|_| turn_of(call) > turn_of(earlier)).map(String::as_str)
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
