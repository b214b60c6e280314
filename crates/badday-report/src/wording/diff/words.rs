//! The words that changed within lines.

use std::ops::Range;
use std::time::Instant;

use badday_files::terminal::{clean, count};
use serde::Serialize;
use similar::{DiffTag, TextDiff};

/// A longer stretch between the first and the last difference is marked as a whole.
const MOST_COMPARED_BYTES: usize = 1 << 20;
const MOST_MARKS_IN_A_LINE: usize = 20;
/// Texts with less in common are different ones, and marks would only clutter them.
const LEAST_SHARE_KEPT: f64 = 0.3;
/// After so long a common start the marks say where to look, however little else is kept.
const LONG_START_BYTES: usize = 40;

#[derive(Serialize)]
pub(crate) struct Span(pub SpanKind, pub String);

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SpanKind {
    Same,
    Changed,
    /// Says how much is left out.
    Gap,
    /// Names the line's end.
    LineEnd,
}

/// The bytes of each text that the other lacks.
pub(super) fn changed_ranges(old: &str, new: &str, deadline: Instant) -> [Vec<Range<usize>>; 2] {
    if old.is_empty() || new.is_empty() {
        return Default::default();
    }
    let start = alike_bytes(words(old), words(new));
    let end = alike_bytes(words_from_end(&old[start..]), words_from_end(&new[start..]));
    let middles = [old, new].map(|text| &text[start..text.len() - end]);
    let ranges = if middles.iter().any(|middle| middle.len() > MOST_COMPARED_BYTES) {
        middles.map(|middle| Vec::from_iter(Some(start..start + middle.len())))
    } else {
        compare(middles.map(|middle| words(middle).collect()), start, deadline)
    };
    let kept = old.len() - ranges[0].iter().map(Range::len).sum::<usize>();
    let is_rewritten = kept as f64 <= LEAST_SHARE_KEPT * old.len().min(new.len()) as f64;
    if is_rewritten && start < LONG_START_BYTES { Default::default() } else { ranges }
}

fn compare(sides: [Vec<&str>; 2], start: usize, deadline: Instant) -> [Vec<Range<usize>>; 2] {
    let diff = TextDiff::configure().deadline(deadline).diff_slices(&sides[0], &sides[1]);
    let (mut ranges, mut offsets): ([Vec<Range<usize>>; 2], _) = (Default::default(), [start; 2]);
    for (at, op) in diff.ops().iter().enumerate() {
        let (tag, old, new) = op.as_tag_tuple();
        // A space between two changes joins them.
        let is_joint = sides[0][old.clone()] == [" "] && at > 0 && at + 1 < diff.ops().len();
        for (side, taken) in [old, new].into_iter().enumerate() {
            let from = offsets[side];
            offsets[side] += sides[side][taken].iter().map(|word| word.len()).sum::<usize>();
            match ranges[side].last_mut() {
                _ if tag == DiffTag::Equal && !is_joint => {}
                Some(last) if last.end == from => last.end = offsets[side],
                _ => ranges[side].push(from..offsets[side]),
            }
        }
    }
    ranges
}

/// Scripts that have no spaces start at U+2E80, and there each character counts as a word.
fn is_in_word(character: char) -> bool {
    character == '_' || (character.is_alphanumeric() && character < '\u{2e80}')
}

/// Words, and each other character by itself, so that code and JSON are split too.
fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let word = text.len() - text.trim_start_matches(is_in_word).len();
        let (first, rest) = text.split_at(word.max(text.chars().next()?.len_utf8()));
        text = rest;
        Some(first)
    })
}

fn words_from_end(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let word = text.len() - text.trim_end_matches(is_in_word).len();
        let (rest, last) = text.split_at(text.len() - word.max(text.chars().next_back()?.len_utf8()));
        text = rest;
        Some(last)
    })
}

fn alike_bytes<'a>(old: impl Iterator<Item = &'a str>, new: impl Iterator<Item = &'a str>) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).map(|(word, _)| word.len()).sum()
}

/// One line with these bytes marked. If it is longer than `chars`, only the marks and what is near them stay.
pub(super) fn spans(line: &str, marked: &[Range<usize>], chars: usize) -> Vec<Span> {
    let is_long = line.chars().nth(chars).is_some();
    let near = if is_long { chars / 5 } else { chars };
    let (mut spans, mut done) = (Vec::new(), 0);
    for range in marked.iter().take(MOST_MARKS_IN_A_LINE) {
        spans.extend(shortened(
            SpanKind::Same,
            &line[done..range.start],
            if done > 0 { near } else { 0 },
            near,
        ));
        spans.extend(shortened(SpanKind::Changed, &line[range.clone()], chars / 2, chars / 2));
        done = range.end;
    }
    match marked.len().saturating_sub(MOST_MARKS_IN_A_LINE) {
        0 => spans.extend(shortened(SpanKind::Same, &line[done..], if done > 0 { near } else { chars }, 0)),
        more if is_long => spans.push(Span(SpanKind::Gap, format!("… {}", count(more, "more change")))),
        _ => spans.extend(shortened(SpanKind::Changed, &line[done..], chars, 0)),
    }
    spans
}

/// Keeps this many characters at the start and at the end.
fn shortened(kind: SpanKind, text: &str, head: usize, tail: usize) -> Vec<Span> {
    const GAP_CHARS: usize = 20;
    let span = |text: &str| Span(kind, text.split('\t').map(clean).collect::<Vec<_>>().join("\t"));
    let length = text.chars().count();
    let mut spans = if length <= head + tail + GAP_CHARS {
        vec![span(text)]
    } else {
        let byte_of = |at: usize| text.char_indices().nth(at).map_or(text.len(), |(byte, _)| byte);
        let gap = Span(SpanKind::Gap, format!("… {} …", count(length - head - tail, "character")));
        vec![span(&text[..byte_of(head)]), gap, span(&text[byte_of(length - tail)..])]
    };
    spans.retain(|span| !span.1.is_empty());
    spans
}
