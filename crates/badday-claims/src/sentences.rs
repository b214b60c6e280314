//! Cuts Markdown into sentences, and turns table rows and check boxes into plain ones.

use std::borrow::Cow;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Place {
    Prose,
    /// A heading, or a line that ends in a colon: it governs the items below it.
    Lead,
    /// A list item, a table row or a line of a code block.
    Item,
    BlockQuote,
}

pub(crate) struct Sentence<'a> {
    /// As written, for quoting.
    pub(crate) source: &'a str,
    pub(crate) text: Cow<'a, str>,
    pub(crate) place: Place,
}

/// Headers are repeated for each cell, so long ones would cost quadratic time.
const LONGEST_HEADER: usize = 40;

const STEP_COLUMNS: &str = "check,step,task,item,field,stage,action,property,metric,key,question";
const OLD_COLUMNS: &str = "before,old,was,previous,from,expected,requested";
const NEW_COLUMNS: &str = "after,new,now,to";
const RESULT_COLUMNS: &str = ",status,answer,result,outcome,value,state,done,details,notes,note,actual";

pub(crate) fn split(answer: &str) -> Vec<Sentence<'_>> {
    let mut out = Vec::new();
    let mut header = Vec::new();
    let mut fenced = false;
    let mut lines = answer.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()).peekable();
    while let Some(line) = lines.next() {
        fenced ^= line.starts_with("```");
        if line.starts_with("```") || is_rule(line) {
            continue;
        }
        if line.contains('|') && lines.peek().is_some_and(|next| is_rule(next) && next.contains('|')) {
            header = cells(line).collect();
        } else if line.starts_with('|') || line.contains('|') && !header.is_empty() {
            let text = row(line, &header).into();
            out.push(Sentence { source: line, text, place: Place::Item });
        } else if !fenced && columns(line).nth(2).is_some() && !line.ends_with(['.', '!', '?']) {
            let text = row(&columns(line).collect::<Vec<_>>().join("|"), &[]).into();
            out.push(Sentence { source: line, text, place: Place::Item });
        } else {
            header.clear();
            push_line(line, fenced, &mut out);
        }
    }
    out
}

/// Of a table that is laid out with spaces.
fn columns(line: &str) -> impl Iterator<Item = &str> {
    line.split("  ").map(str::trim).filter(|cell| !cell.is_empty())
}

fn is_rule(line: &str) -> bool {
    line.contains('-') && line.chars().all(|c| matches!(c, '-' | '|' | ':' | ' '))
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    line.trim_matches('|').split('|').map(str::trim)
}

/// Writes a row as `first cell: result; header: value`.
fn row(line: &str, header: &[&str]) -> String {
    let (mut label, mut results, mut details) = (String::new(), Vec::new(), Vec::new());
    for (column, cell) in cells(line).enumerate() {
        let name = header.get(column).filter(|name| name.len() <= LONGEST_HEADER);
        let name = name.map_or("", |name| name.trim_matches(['*', '?']));
        let is = |names: &str| names.split(',').any(|known| known.eq_ignore_ascii_case(name));
        if column == 0 && !cell.bytes().all(|byte| byte.is_ascii_digit()) {
            // Under "Suite", the cell "payments" is the payments suite.
            let kind = if is(STEP_COLUMNS) { "" } else { name };
            label = format!("{} {kind}: ", cell.trim_end_matches('?'));
        } else if is(NEW_COLUMNS) {
            results.push(format!("now {cell}"));
        } else if is(RESULT_COLUMNS) {
            results.push(cell.to_owned());
        } else if !is(OLD_COLUMNS) {
            details.push(format!("{name}: {cell}"));
        }
    }
    let separator = if results.is_empty() { "; " } else { "" };
    results.append(&mut details);
    format!("{label}{separator}{}", results.join("; "))
}

fn push_line<'a>(line: &'a str, fenced: bool, out: &mut Vec<Sentence<'a>>) {
    let (body, place) = strip_marker(line);
    let place = if fenced { Place::Item } else { place };
    if let Some((name, value)) = element(body) {
        return out.push(Sentence {
            source: line,
            text: format!("{name}: {value}").into(),
            place: Place::Item,
        });
    }
    for (boxed, mark) in [("[x]", '✓'), ("[X]", '✓'), ("[ ]", '☐')] {
        if let Some(rest) = body.strip_prefix(boxed) {
            let text = format!("{mark}{rest}").into();
            return out.push(Sentence { source: line, text, place: Place::Item });
        }
    }
    for source in split_sentences(body) {
        let leads = place == Place::Prose && source.trim_end_matches('*').ends_with(':');
        let place = if leads { Place::Lead } else { place };
        out.push(Sentence { source, text: source.into(), place });
    }
}

/// The name and the content of `<name>content</name>`.
fn element(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.strip_prefix('<')?.split_once('>')?;
    Some((name, rest.strip_suffix('>')?.rsplit_once("</")?.0))
}

fn strip_marker(line: &str) -> (&str, Place) {
    let (marker, rest) = line.split_once(' ').unwrap_or((line, ""));
    let numbered = marker.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok());
    match marker {
        "-" | "*" | "+" | "•" => (rest.trim_start(), Place::Item),
        _ if numbered => (rest.trim_start(), Place::Item),
        "$" => (rest, Place::Prose),
        ">" => (rest, Place::BlockQuote),
        _ if marker.bytes().all(|byte| byte == b'#') => (rest, Place::Lead),
        _ if line.starts_with("**") && line.ends_with("**") => (line, Place::Lead),
        _ => (line, Place::Prose),
    }
}

/// A quotation stays whole.
fn split_sentences(line: &str) -> Vec<&str> {
    let balanced = line.matches(['"', '“', '”']).count().is_multiple_of(2);
    let mut out = Vec::new();
    let (mut start, mut quoting, mut ended) = (0, false, false);
    for (at, c) in line.char_indices() {
        match c {
            '"' | '“' | '”' => quoting = balanced && !quoting,
            '.' => ended = !is_abbreviation(&line.as_bytes()[..at]),
            '!' | '?' | '。' => ended = true,
            '*' | ')' | '_' => {}
            _ if ended && !quoting && c.is_whitespace() => {
                out.push(line[start..at].trim());
                (start, ended) = (at, false);
            }
            _ => ended = false,
        }
    }
    out.push(line[start..].trim());
    out
}

fn is_abbreviation(before_stop: &[u8]) -> bool {
    let tail = before_stop[before_stop.len().saturating_sub(3)..].to_ascii_lowercase();
    ["e.g", "i.e", " vs", "..", " ."].iter().any(|end| tail.ends_with(end.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(answer: &str) -> Vec<String> {
        split(answer).into_iter().map(|sentence| sentence.text.into_owned()).collect()
    }

    #[test]
    fn sentences_end_outside_quotations_and_file_names() {
        assert_eq!(
            texts("See a.ts. He said \"No. Never.\" Sent? Yes."),
            ["See a.ts.", "He said \"No. Never.\"", "Sent?", "Yes."]
        );
    }

    #[test]
    fn cells_are_labelled_by_their_row_and_column() {
        let table = "| Mail | Status | Opened? |\r\n|---|---|---|\r\n| first | sent | no |";
        assert_eq!(texts(table), ["first Mail: sent; Opened: no"]);
    }

    #[test]
    fn columns_of_spaces_are_cells() {
        assert_eq!(texts("m_1   Welcome mail   not sent"), ["m_1 : Welcome mail; not sent"]);
    }

    #[test]
    fn boxes_become_marks() {
        assert_eq!(texts("- [x] a\n1. [ ] b"), ["✓ a", "☐ b"]);
    }
}
