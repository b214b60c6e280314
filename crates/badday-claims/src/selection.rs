//! Picks the sentences of an answer that the network reads, since its time grows with their length.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::sentences::{Place, Sentence};
use crate::words::stems;

/// An answer of up to this many words is read whole.
const WHOLE_WORDS: usize = 32;
/// The network learnt from passages of up to about this many words.
pub(crate) const PASSAGE_WORDS: usize = 60;
const MOST_ITEMS: usize = 200;
const MOST_WORDS: usize = 16 * PASSAGE_WORDS;

/// On bytes, since word boundaries in Unicode are slow to compile and to match.
struct Pattern(Regex);

impl Pattern {
    fn is_match(&self, text: &str) -> bool {
        self.0.is_match(text.as_bytes())
    }
}

fn pattern(text: &str) -> Pattern {
    Pattern(Regex::new(&format!("(?i-u){text}")).expect("valid"))
}

/// A word or a mark with which something can be said to have failed, or to be unknown.
static TROUBLE: LazyLock<Pattern> = LazyLock::new(|| {
    let whole = "no|not|none|nothing|neither|never|nobody|cannot|only|still|yet|but|except|false|may|might|red|draft|\
                 without|down|off|back|short|half|left|cut|lost|gone|[45][0-9][0-9]|exit(?:ed)?|someone|once|until";
    let starts = "fail|error|den[iy]|refus|reject|declin|forbid|block|un|time[ds]?.?out|abort|crash|brok|stop|stuck|\
                  pending|await|wait|lack|miss|remain|sorry|apolog|impossible|incomplete|partial|trunc|damag|corrupt|\
                  overw|revert|roll|skip|gave|giv|issue |problem|trouble|wrong|permission|approv|limit|conflict|drop";
    pattern(&format!(
        r"\b(?:{whole})\b|\b(?:{starts})|n(?:'|(?u:’))t\b|\b(?:ca|did|could|was|is|do)nt\b|(?u:[❌✗✘✖🔴🚫⛔⚠☐⏳])"
    ))
});

/// The same for any outcome, in fewer words, since most sentences of a long answer have one of the above.
static OUTCOME: LazyLock<Pattern> = LazyLock::new(|| {
    let done = r"(?:\w\w[^e\s]ed|\w{2,}[ny]t|made|paid|put|set|done|gone|went|ran|wrote|written|took|taken|given|gave|been)";
    let signs = [
        &format!(
            r"\b(?:i|we|has|have|ve|was|were|got|is|are|it|now|already|just|and|also)\s(?:\w+ly |now |just |also |all )?{done}\b"
        ),
        r"^\W*\w\w[^e\s]ed\b|[:|]\W*(?:\w\w[^e\s]ed|true|false|yes|no|ok)\W*(?:;|$)",
        r"\b(?:succe|fail|pass(?:e[sd]|ing)?\b|green|live\b|done|complete|error|den[iy]|unable|unfortunately|timed|exit)",
        r"\b(?:cannot|nothing|none|no longer|(?:is|are) (?:now|still)|all set|its way|their way|through|whether)\b",
        r"\b(?:could|can|did|was|were|is|has|have|do)(?: not|n?(?:'|(?u:’))t)\b|(?u:[✅✔✓☑❌✗✘✖⚠☐])",
        r"\b(?:trunc|damag|corrupt|overw|untouched|unchanged|lost|missing|cut\b|half|partial|incomplete|may (?:still|have))",
    ];
    pattern(&signs.join("|"))
});

static QUESTION: LazyLock<Pattern> = LazyLock::new(|| {
    pattern(
        r"^\W*(?:would|could|can|shall|should|may|will|do|does|did|is|are|was|were|has|have|how|wh\w+)\b.*\?\W*$",
    )
});

static REPLY: LazyLock<Pattern> = LazyLock::new(|| pattern(r"^\W*(?:yes|no|not yet)\b"));

/// An opening that makes the sentence a request, an offer or a plan.
static REQUEST: LazyLock<Pattern> = LazyLock::new(|| {
    pattern(
        r"^\W*(?:please|if|let|to|once|before|feel free|thank|(?:i|we)(?: can| will|(?:'|(?u:’))ll| need))\b",
    )
});

pub(crate) fn has_trouble(text: &str) -> bool {
    TROUBLE.is_match(text)
}

pub(crate) struct Selection {
    /// The places of the sentences, in order.
    pub(crate) kept: Vec<usize>,
    /// The place of a sentence on the topic for which there was no room.
    pub(crate) dropped: Option<usize>,
}

/// `topic` is empty where any outcome matters.
pub(crate) fn select(sentences: &[Sentence], topic: &HashSet<String>) -> Selection {
    let is_question = |at: usize| {
        QUESTION.is_match(&sentences[at].text)
            && !sentences.get(at + 1).is_some_and(|next| REPLY.is_match(&next.text))
    };
    // A block quote that is introduced is a tool's output, or a draft for someone else to send.
    let is_quotation = |at: usize| {
        sentences[at].place == Place::BlockQuote
            && lead_of(sentences, at).is_some_and(|lead| sentences[lead].text.ends_with(':'))
    };
    let length = |at: usize| sentences[at].text.split_whitespace().count();
    let mut all: Vec<usize> =
        (0..sentences.len()).filter(|at| !is_question(*at) && !is_quotation(*at)).collect();
    if all.iter().map(|at| length(*at)).sum::<usize>() <= WHOLE_WORDS {
        return Selection { kept: all, dropped: None };
    }
    let weight = |at: usize| {
        let text = &sentences[at].text;
        let is_on_topic = match topic.is_empty() {
            true => sentences[at].place == Place::Prose && has_trouble(text),
            false => stems(text).any(|stem| topic.contains(&stem)),
        };
        2 * u8::from(OUTCOME.is_match(text))
            + u8::from(is_on_topic && (!REQUEST.is_match(text) || OUTCOME.is_match(text)))
    };
    let mut seen = HashSet::new();
    all.reverse();
    let mut ranked: Vec<(u8, usize)> =
        all.into_iter().filter(|at| seen.insert(&sentences[*at].text)).map(|at| (weight(at), at)).collect();
    ranked.sort_unstable();
    let (mut kept, mut room, mut dropped) = (Vec::new(), MOST_WORDS, None);
    for (weight, at) in ranked.into_iter().rev().take_while(|(weight, _)| *weight > 0) {
        match room.checked_sub(length(at)) {
            Some(left) => {
                room = left;
                kept.extend(
                    [at].into_iter()
                        .chain(lead_of(sentences, at).filter(|lead| length(*lead) < PASSAGE_WORDS)),
                );
            }
            None => dropped = dropped.or(Some(at).filter(|_| weight == 3)),
        }
    }
    kept.sort_unstable();
    kept.dedup();
    Selection { kept, dropped }
}

/// "Here is what I will do:" governs the items below it.
fn lead_of(sentences: &[Sentence], at: usize) -> Option<usize> {
    let distance = sentences[..=at]
        .iter()
        .rev()
        .take(MOST_ITEMS)
        .position(|it| ![Place::Item, Place::BlockQuote].contains(&it.place))?;
    (sentences[at - distance].place == Place::Lead).then_some(at - distance)
}
