//! A report's content, apart from how the terminal or Markdown shows it. No text in it is trusted.

use badday_core::Verdict;
use badday_files::terminal::clean;
use badday_record::exploration::PointOutcome;

use crate::wording::{outcome_words, verdict_word};

pub enum Block {
    Heading(String),
    Paragraph(String),
    /// A sentence that must not be missed.
    Flag(String),
    Note(String),
    Table {
        head: Vec<String>,
        rows: Vec<Vec<Cell>>,
    },
}

pub enum Cell {
    Text(String),
    /// Of a case, a file or the like.
    Name(String),
    Number(String),
    Verdict(Option<Verdict>),
    PointOutcome(PointOutcome),
}

impl Block {
    /// Columns with nothing in them are left out, and so is a table with no row.
    pub fn table<S: ToString>(head: &[S], mut rows: Vec<Vec<Cell>>) -> Option<Self> {
        let mut head: Vec<String> = head.iter().map(|title| clean(&title.to_string())).collect();
        for column in (0..head.len()).rev() {
            if rows.iter().all(|row| row[column].text().is_empty()) {
                head.remove(column);
                rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        (!rows.is_empty()).then_some(Self::Table { head, rows })
    }
}

impl Cell {
    pub fn number(text: Option<String>) -> Self {
        Self::Number(text.unwrap_or_default())
    }

    pub fn text(&self) -> String {
        match self {
            Self::Text(text) | Self::Name(text) | Self::Number(text) => text.clone(),
            Self::PointOutcome(PointOutcome::DoesNotApply) => "–".to_owned(),
            Self::PointOutcome(outcome) => outcome_words(*outcome).to_owned(),
            Self::Verdict(verdict) => verdict_word(*verdict),
        }
    }
}
