//! Finds a terminal's colour codes, which run into the word after them and part a name from its value.

use std::ops::Range;

/// The escape character, and the ways in which JSON and programs spell it.
const ESCAPES: [&str; 6] = ["\u{1b}", r"\u001b", r"\u001B", r"\x1b", r"\033", r"\e"];

/// A text as a terminal shows it.
pub(super) struct Uncoloured {
    pub(super) text: String,
    /// For each code, where it stood in `text`, and the length of all codes up to its end.
    cuts: Vec<(usize, usize)>,
}

impl Uncoloured {
    /// Text with no code gives none.
    pub(super) fn of(coloured: &str) -> Option<Self> {
        let (mut text, mut cuts, mut done) = (String::new(), Vec::new(), 0);
        for code in coloured.match_indices('[').filter_map(|(at, _)| code_at(coloured, at)) {
            text += &coloured[done..code.start];
            done = code.end;
            cuts.push((text.len(), done - text.len()));
        }
        (done > 0).then(|| Self { text: text + &coloured[done..], cuts })
    }

    /// The stretches of `text` between the codes.
    pub(super) fn stretches(&self) -> impl Iterator<Item = Range<usize>> {
        let cuts = || self.cuts.iter().map(|(at, _)| *at);
        std::iter::once(0).chain(cuts()).zip(cuts().chain([self.text.len()])).map(|(start, end)| start..end)
    }

    /// Where a part of `text` stands in the coloured text, without the codes around it.
    pub(super) fn original(&self, part: &Range<usize>) -> Range<usize> {
        let moved = |at: usize| {
            let earlier = &self.cuts[..self.cuts.partition_point(|(cut, _)| *cut <= at)];
            at + earlier.last().map_or(0, |(_, length)| *length)
        };
        moved(part.start)..moved(part.end - 1) + 1
    }
}

pub(crate) fn ends_with_code(text: &str) -> bool {
    let opening = text.strip_suffix('m').map(|rest| rest.trim_end_matches(is_parameter));
    opening.is_some_and(|it| it.ends_with('[') && code_at(text, it.len() - 1).is_some())
}

/// The code whose `[` is here.
fn code_at(text: &str, bracket: usize) -> Option<Range<usize>> {
    let before = ESCAPES.iter().find_map(|escape| text[..bracket].strip_suffix(escape))?;
    // `K` clears the line, and `grep` puts it after each colour.
    let after = text[bracket + 1..].trim_start_matches(is_parameter).strip_prefix(['m', 'K'])?;
    Some(before.len()..text.len() - after.len())
}

fn is_parameter(c: char) -> bool {
    c.is_ascii_digit() || ";:".contains(c)
}
