//! Markdown, for a CI job's summary or a pull request.

use std::cmp::Reverse;

use badday_core::Verdict;
use badday_files::terminal::{brief, clean, count};
use badday_record::exploration::PointOutcome;
use badday_record::{HTML, Record, short_reason};

use crate::comparison::Comparison;
use crate::document::{Block, Cell};
use crate::error::ReportError;
use crate::exploration;
use crate::overview::{self, MOST_TRIALS_SHOWN};
use crate::terminal::TrialReport;
use crate::wording::verdict_word;

/// These keep it under the 1 MiB that GitHub takes.
const MOST_CASES: usize = 200;
const CELL_CHARS: usize = 300;
const TRIAL_BYTES: usize = 12_000;

pub(crate) fn summary(record: &Record, comparison: Option<&Comparison>) -> Result<String, ReportError> {
    let (run, trials) = (&record.manifest, record.results.entries().count());
    let mut text = format!("## {} {}\n\n", mark(record.summary().verdict), overview::headline(record));
    let totals = Block::Paragraph(format!("{} ({}).", overview::totals(record), count(trials, "trial")));
    let tables: Vec<Block> = match &run.exploration {
        Some(explored) => {
            exploration::findings(explored).into_iter().chain(exploration::map(explored)).collect()
        }
        None => overview::gates(record).into_iter().chain(overview::categories(record)).collect(),
    };
    text += &render(&[totals].into_iter().chain(overview::remarks(record)).chain(tables).collect::<Vec<_>>());
    if let Some(comparison) = comparison {
        text += &render(&comparison.conclusion_on_baseline());
        text += &folded("The comparison", &render(&comparison.details()));
    }

    for (index, example) in overview::not_passed(record).into_iter().take(MOST_TRIALS_SHOWN) {
        let stored = record.read(example)?;
        let trial_report = shortened(TrialReport::stored(run, index, &stored));
        let title = format!("{}: {}", stored.trial.case, short_reason(&stored.trial).unwrap_or_default());
        let body = format!("<pre>{}</pre>\n\n", html(&trial_report));
        text +=
            &folded(&format!("{} {}", mark(Some(stored.trial.verdict)), brief(&title, CELL_CHARS)), &body);
    }

    let mut worst_first: Vec<usize> = (0..run.cases.len()).collect();
    worst_first.sort_by_key(|index| Reverse(run.cases[*index].verdict.unwrap_or(Verdict::Inconclusive)));
    worst_first.truncate(MOST_CASES);
    let rest = (run.cases.len() > MOST_CASES).then(|| Block::Paragraph(format!("The others are in {HTML}.")));
    let cases: Vec<Block> = overview::cases(record, &worst_first).into_iter().chain(rest).collect();
    text += &folded("Each case", &render(&cases));
    let rows = overview::conditions(record)
        .into_iter()
        .map(|(name, value)| vec![Cell::Text(name), Cell::Name(value)]);
    Ok(text
        + &folded("Conditions", &render(Block::table(&["condition", "value"], rows.collect()).as_slice())))
}

/// Half a command would run something else, so the command to run it again stays whole or is left out.
fn shortened(mut report: TrialReport) -> String {
    let whole = report.without_colour();
    let has_room = report.rerun.take().is_some_and(|command| command.len() <= TRIAL_BYTES);
    let start = report.without_colour();
    let (kept, command) = (&start[..start.floor_char_boundary(TRIAL_BYTES)], &whole[start.len()..]);
    [kept, if kept.len() < start.len() { "…\n" } else { "" }, if has_room { command } else { "" }].concat()
}

pub fn render(blocks: &[Block]) -> String {
    let each = blocks.iter().map(|block| match block {
        Block::Heading(text) => format!("### {}", escape(text)),
        Block::Paragraph(text) => escape(text),
        Block::Flag(text) => format!("> ⚠️ {}", escape(text)),
        Block::Note(text) => format!("> {}", escape(text)),
        Block::Table { head, rows } => {
            let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
            let rule =
                rows[0].iter().map(|cell| if let Cell::Number(_) = cell { "--:" } else { "---" }.to_owned());
            let body = rows.iter().map(|row| line(row.iter().map(cell).collect()));
            [line(head.iter().map(|title| escape(title)).collect()), line(rule.collect())]
                .into_iter()
                .chain(body)
                .collect::<Vec<_>>()
                .join("\n")
        }
    });
    each.map(|block| block + "\n\n").collect()
}

fn cell(cell: &Cell) -> String {
    let text = brief(&cell.text(), CELL_CHARS);
    match cell {
        Cell::Verdict(verdict) => format!("{} {}", mark(*verdict), verdict_word(*verdict)),
        Cell::PointOutcome(PointOutcome::Failed) => format!("{} {text}", mark(Some(Verdict::Fail))),
        Cell::Name(_) if text.contains(['`', '|', '\\', '<']) => format!("<code>{}</code>", escape(&text)),
        Cell::Name(_) if !text.is_empty() => format!("`{text}`"),
        _ => escape(&text),
    }
}

fn mark(verdict: Option<Verdict>) -> &'static str {
    match verdict {
        Some(Verdict::Pass) => "✅",
        Some(Verdict::Fail) => "❌",
        Some(Verdict::Error | Verdict::Inconclusive) => "⚠️",
        None => "⏳",
    }
}

fn folded(title: &str, body: &str) -> String {
    format!("<details><summary>{}</summary>\n\n{body}</details>\n\n", html(title))
}

fn html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// For running text, which must not start a line. Bare addresses would become links too.
fn escape(text: &str) -> String {
    let characters: Vec<char> = clean(text).chars().collect();
    let is_letter =
        |at: Option<usize>| at.and_then(|at| characters.get(at)).is_some_and(|c| c.is_alphanumeric());
    let spelt = characters.iter().enumerate().map(|(at, character)| {
        let is_active = match character {
            '_' => !(is_letter(at.checked_sub(1)) && is_letter(Some(at + 1))),
            ':' => characters.get(at + 1).is_some_and(|next| *next != ' '),
            '.' => characters[..at].ends_with(&['w'; 3]),
            other => "\\`*~[]<>&|#$@!".contains(*other),
        };
        if is_active { format!("&#{};", u32::from(*character)) } else { character.to_string() }
    });
    spelt.collect()
}
