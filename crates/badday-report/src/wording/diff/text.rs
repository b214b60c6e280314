//! The diff of two texts, as rows: the lines that changed, a few around them, and folds for the rest.

use std::ops::Range;
use std::time::Instant;

use serde::Serialize;
use similar::{DiffTag, TextDiff};

use super::words::{Span, SpanKind, changed_ranges, spans};
use super::{DiffLimits, Mark};

const CONTEXT_LINES: usize = 3;
/// For all rows of one text, and again for all that its folds hold.
const MOST_BYTES: usize = 20_000;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Row {
    /// The numbers are those of the line in the old and in the new text.
    Line { mark: Mark, numbers: [Option<usize>; 2], spans: Vec<Span> },
    /// Unchanged lines. There are no rows if they are too many.
    Fold { lines: usize, rows: Vec<Row> },
    /// Changed lines that there is no room for.
    Omitted { lines: usize },
}

struct Rows<'a> {
    limits: DiffLimits,
    deadline: Instant,
    /// Of the old and the new text, each line with its end.
    sides: [Vec<&'a str>; 2],
    rows: Vec<Row>,
    lines_left: usize,
    bytes_left: usize,
    folded_bytes_left: usize,
}

/// Past the deadline the diff is still true, but it marks more than changed.
pub(super) fn rows(old: &str, new: &str, limits: DiffLimits, deadline: Instant) -> Vec<Row> {
    let sides = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let ops = TextDiff::configure().deadline(deadline).diff_slices(&sides[0], &sides[1]).ops().to_vec();
    let (lines_left, bytes_left, folded_bytes_left) = (limits.text_lines, MOST_BYTES, MOST_BYTES);
    let mut made =
        Rows { limits, deadline, sides, rows: Vec::new(), lines_left, bytes_left, folded_bytes_left };
    for (at, op) in ops.iter().enumerate() {
        match op.as_tag_tuple() {
            (DiffTag::Equal, old, new) => made.add_unchanged(old, new.start, [at > 0, at + 1 < ops.len()]),
            (_, old, new) => made.add_changed([old, new]),
        }
    }
    made.rows
}

impl Rows<'_> {
    fn is_full(&self) -> bool {
        self.lines_left == 0 || self.bytes_left == 0
    }

    /// `is_beside_change` is for the start and for the end of these lines.
    fn add_unchanged(&mut self, old: Range<usize>, new_start: usize, is_beside_change: [bool; 2]) {
        if self.is_full() || !self.limits.is_for_page {
            return;
        }
        let [head, tail] = is_beside_change.map(|is_beside| if is_beside { CONTEXT_LINES } else { 0 });
        // A fold takes a row itself.
        let folded = if old.len() > head + tail + 1 { head..old.len() - tail } else { 0..0 };
        let lines = &self.sides[0][old.clone()];
        let row = |at: usize| Row::Line {
            mark: Mark::Plain,
            numbers: [Some(old.start + at + 1), Some(new_start + at + 1)],
            spans: spans(split_end(lines[at]).0, &[], self.limits.chars),
        };
        // An empty line has its numbers to store too.
        let bytes: usize = lines[folded.clone()].iter().map(|line| line.len() + 40).sum();
        let room = self.folded_bytes_left.checked_sub(bytes);
        let rows = folded.clone().take_while(|_| room.is_some()).map(row).collect();
        let fold = (!folded.is_empty()).then_some(Row::Fold { lines: folded.len(), rows });
        let all: Vec<Row> =
            (0..folded.start).map(row).chain(fold).chain((folded.end..lines.len()).map(row)).collect();
        self.folded_bytes_left = room.unwrap_or(self.folded_bytes_left);
        all.into_iter().for_each(|row| self.push(row));
    }

    fn add_changed(&mut self, ranges: [Range<usize>; 2]) {
        if self.is_full() {
            return self.omit(ranges[0].len() + ranges[1].len());
        }
        let blocks = [0, 1].map(|side| self.sides[side][ranges[side].clone()].to_vec());
        let marked = changed_ranges(&blocks[0].concat(), &blocks[1].concat(), self.deadline);
        let mut pairs = blocks[0].iter().zip(&blocks[1]).chain(blocks[0].last().zip(blocks[1].last()));
        let ends_differ = pairs.any(|(old, new)| split_end(old).1 != split_end(new).1);
        for (side, mark) in [Mark::Removed, Mark::Added].into_iter().enumerate() {
            // The removed lines leave room for those that took their place.
            let owed = if side == 0 { blocks[1].len().min(self.lines_left / 2) } else { 0 };
            let owed_bytes = if owed > 0 { self.bytes_left / 2 } else { 0 };
            let mut offset = 0;
            for (at, line) in blocks[side].iter().enumerate() {
                if at > 0 && (self.lines_left <= owed || self.bytes_left <= owed_bytes) {
                    self.omit(blocks[side].len() - at);
                    break;
                }
                let (text, end) = split_end(line);
                let mut spans = spans(text, &within(&marked[side], offset, text.len()), self.limits.chars);
                spans.extend(ends_differ.then(|| Span(SpanKind::LineEnd, end.to_owned())));
                let numbers = [0, 1].map(|of| (of == side).then_some(ranges[side].start + at + 1));
                self.lines_left = self.lines_left.saturating_sub(1);
                self.push(Row::Line { mark, numbers, spans });
                offset += line.len();
            }
        }
    }

    fn push(&mut self, row: Row) {
        if let Row::Line { spans, .. } = &row {
            self.bytes_left = self.bytes_left.saturating_sub(spans.iter().map(|span| span.1.len()).sum());
        }
        self.rows.push(row);
    }

    fn omit(&mut self, more: usize) {
        match self.rows.last_mut() {
            Some(Row::Omitted { lines }) => *lines += more,
            _ => self.rows.push(Row::Omitted { lines: more }),
        }
    }
}

/// A line's text, and the name of its end.
fn split_end(line: &str) -> (&str, &'static str) {
    let crlf = line.strip_suffix("\r\n").map(|text| (text, "CRLF"));
    crlf.or(line.strip_suffix('\n').map(|text| (text, "LF"))).unwrap_or((line, "no line end"))
}

/// The parts of `ranges` in a line that starts at `offset`, counted from there.
fn within(ranges: &[Range<usize>], offset: usize, length: usize) -> Vec<Range<usize>> {
    let clip = |at: usize| at.clamp(offset, offset + length) - offset;
    ranges.iter().map(|range| clip(range.start)..clip(range.end)).filter(|range| !range.is_empty()).collect()
}
