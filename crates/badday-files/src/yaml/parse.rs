//! Turns the bytes of a YAML file into nodes that know their line.

use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};

use regex::Regex;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::{Location, Spanned};

use super::{Node, Shape};
use crate::problem::{Place, Problem};

/// Enough for 100,000 records of 14 fields.
const MAX_NODES: usize = 3_000_000;
const SHOWN_CHARS: usize = 400;

#[derive(Debug)]
pub(super) struct Source {
    name: Arc<str>,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub(super) fn place(&self, location: Location) -> Place {
        let line = location.line() as usize;
        let later_starts = || self.text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = self.line_starts.get_or_init(|| std::iter::once(0).chain(later_starts()).collect());
        let rest = starts.get(line.saturating_sub(1)).map_or("", |start| &self.text[*start..]);
        let text = rest[..rest.floor_char_boundary(4 * SHOWN_CHARS)].lines().next().unwrap_or_default();
        let text = text.chars().take(SHOWN_CHARS).collect();
        Place { file: self.name.clone(), line, column: location.column() as usize, text }
    }

    pub(super) fn before(&self, location: Location) -> &str {
        location.span().byte_offset().and_then(|start| self.text.get(..start as usize)).unwrap_or_default()
    }

    fn written(&self, location: Location) -> Option<&str> {
        let start = location.span().byte_offset()? as usize;
        self.text.get(start..start + location.span().byte_len()? as usize)
    }
}

pub fn parse(name: &str, bytes: &[u8]) -> Result<Node, Problem> {
    let file = Place::whole_file(name);
    let text = crate::text::decode(&file, bytes)?;
    let source = Arc::new(Source { name: name.into(), text, line_starts: OnceLock::new() });
    // What aliases expand to has a limit of its own, so many records may share one anchor.
    let budget = serde_saphyr::budget! {
        max_nodes: MAX_NODES,
        max_events: 2 * MAX_NODES,
        max_aliases: MAX_NODES,
        max_merge_keys: MAX_NODES,
        enforce_alias_anchor_ratio: false,
    };
    // A bare `no` stays a word, and `007` keeps its zeros. A tag would swallow the start of `!has(…)`.
    let options = serde_saphyr::options! { budget: budget, strict_booleans: true, leading_zero_numbers_as_strings: true, reject_unsupported_tags: true };
    match serde_saphyr::from_str_with_options::<Spanned<Raw>>(&source.text, options) {
        Ok(root) => Ok(node(root, &source)),
        Err(error) => {
            let place = error.location().map_or(file, |location| source.place(location));
            let cause = error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter);
            if let Some(limit) = exceeded_limit(&cause) {
                return Err(place.problem(format!("this file is past a limit: {limit}")));
            }
            let help = pasting_mistake(&source.text)
                .or_else(|| has_bare_bang(&place.text).then(|| BARE_BANG.to_owned()));
            Err(Problem { help, ..place.problem(format!("this is not valid YAML: {cause}")) })
        }
    }
}

/// The parser nests a limit's error inside other errors, so only its message shows which limit it was.
fn exceeded_limit(cause: &str) -> Option<&str> {
    const DEPTH: &str = "it may be nested up to 64 deep";
    const ALIASES: &str = "its aliases may stand for up to 1 million keys and values";
    let limits = [
        ("recursion limit", DEPTH),
        ("limits breached: Depth", DEPTH),
        ("limits breached: Nodes", "it may hold up to 3 million keys and values"),
        ("limits breached: ScalarBytes", "it may hold up to 64 MiB of text, aliases expanded"),
        ("limits breached: RecordedAnchor", ALIASES),
        ("total_replayed_events", ALIASES),
        ("limits breached", cause),
    ];
    limits.into_iter().find(|(words, _)| cause.contains(words)).map(|(_, limit)| limit)
}

pub(crate) const BARE_BANG: &str =
    "YAML takes a leading `!` for a tag, so put the whole expression in double quotes";

/// Whether an unquoted value on this line starts with `!`.
fn has_bare_bang(line: &str) -> bool {
    static START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^[^'"]*?(?::\s|-\s|\[|,)\s*![^!]"#).expect("valid"));
    START.is_match(line)
}

/// What text from a web page or a chat brings along, and a bare placeholder. The parser often trips on a later line.
fn pasting_mistake(text: &str) -> Option<String> {
    text.lines().zip(1..).find_map(|(line, number)| {
        if line.starts_with("```") {
            return Some(format!("line {number} is a Markdown code fence; remove it"));
        }
        if line.contains(" {workdir}/")
            && !line.contains(['"', '\''])
            && !line.trim_start().starts_with("task")
        {
            return Some(format!(
                "line {number} has a value that starts with `{{workdir}}`; put it in quotes"
            ));
        }
        let is_misplaced = line.contains(":\u{a0}") || line.trim_start_matches(' ').starts_with('\u{a0}');
        is_misplaced.then(|| format!("line {number} has a no-break space where YAML needs a plain one"))
    })
}

fn node(raw: Spanned<Raw>, source: &Arc<Source>) -> Node {
    let shape = match raw.value {
        Raw::Scalar(Value::String(text)) => Shape::Text(text),
        Raw::Scalar(Value::Null) => Shape::Null,
        Raw::Scalar(value) => {
            let written = source.written(raw.defined).map_or_else(|| value.to_string(), str::to_owned);
            Shape::Literal { value, written }
        }
        Raw::List(items) => Shape::List(items.into_iter().map(|item| node(item, source)).collect()),
        Raw::Map(entries) => Shape::Map(
            entries.into_iter().map(|(key, value)| (node(key, source), node(value, source))).collect(),
        ),
    };
    Node { shape, location: raw.referenced, source: source.clone() }
}

// An untagged enum would lose the spans, so the visitor is written out.
enum Raw {
    Scalar(Value),
    List(Vec<Spanned<Raw>>),
    Map(Vec<(Spanned<Raw>, Spanned<Raw>)>),
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RawVisitor)
    }
}

struct RawVisitor;

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E>(self, value: $type) -> Result<Raw, E> {
            Ok(Raw::Scalar(value.into()))
        })*
    };
}

impl<'de> Visitor<'de> for RawVisitor {
    type Value = Raw;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("text, a number, a list or a map")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Raw, E> {
        Ok(Raw::Scalar(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Raw, E> {
        Ok(Raw::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| access.next_element().transpose()).collect::<Result<_, _>>().map(Raw::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| access.next_entry().transpose()).collect::<Result<_, _>>().map(Raw::Map)
    }
}
