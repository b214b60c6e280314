//! Shows a report's blocks in a terminal.

use badday_files::terminal::{BOLD, DIM, GREEN, RED, YELLOW, brief, clean, paint};
use badday_record::exploration::PointOutcome;

use super::badge;
use crate::document::{Block, Cell};

const CELL_CHARS: usize = 100;

/// Each block is followed by a blank line.
pub fn render(blocks: &[Block]) -> String {
    let each = blocks.iter().map(|block| match block {
        Block::Heading(text) => paint(BOLD, clean(text)) + "\n",
        Block::Paragraph(text) => clean(text) + "\n\n",
        Block::Flag(text) => format!("{} {}\n\n", paint(YELLOW.bold(), "flag:"), clean(text)),
        Block::Note(text) => format!("{} {}\n\n", paint(BOLD, "note:"), clean(text)),
        Block::Table { head, rows } => table(head, rows) + "\n",
    });
    each.collect()
}

fn table(head: &[String], rows: &[Vec<Cell>]) -> String {
    let text = |cell: &Cell| brief(&cell.text(), CELL_CHARS);
    let width_of = |column: usize| {
        rows.iter()
            .map(|row| text(&row[column]))
            .chain([head[column].clone()])
            .map(|text| text.chars().count())
            .max()
    };
    let widths: Vec<usize> = (0..head.len()).filter_map(width_of).collect();
    let pad = |text: &str, column: usize| match (&rows[0][column], widths[column]) {
        (Cell::Number(_), width) => format!("{text:>width$}"),
        (_, width) => format!("{text:width$}"),
    };
    let line = |cells: Vec<String>| cells.join("  ").trim_end().to_owned();
    let titles = line(head.iter().enumerate().map(|(column, title)| pad(title, column)).collect());
    let body = rows.iter().map(|row| {
        let cells = row.iter().enumerate().map(|(column, cell)| match cell {
            Cell::Verdict(verdict) => badge(*verdict, widths[column]),
            Cell::PointOutcome(PointOutcome::Failed) => paint(RED.bold(), pad(&text(cell), column)),
            Cell::PointOutcome(PointOutcome::Survived) => paint(GREEN, pad(&text(cell), column)),
            _ => pad(&text(cell), column),
        });
        line(cells.collect()) + "\n"
    });
    [paint(DIM, titles) + "\n"].into_iter().chain(body).collect()
}
