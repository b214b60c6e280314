use std::time::{Duration, Instant};

use super::text::{Row, rows};
use super::words::SpanKind;
use super::{DiffLimits, Mark};

const LIMITS: DiffLimits = DiffLimits { records: 1, text_lines: 120, chars: 400, is_for_page: true };

fn diff(old: &str, new: &str, seconds: u64) -> Vec<Row> {
    rows(old, new, LIMITS, Instant::now() + Duration::from_secs(seconds))
}

/// The lines of one side, each with its number.
fn lines_of(rows: &[Row], side: usize) -> Vec<(usize, String)> {
    let of_row = |row: &Row| match row {
        Row::Line { numbers, spans, .. } => {
            let text = spans.iter().filter(|span| span.0 != SpanKind::LineEnd).map(|span| span.1.as_str());
            Vec::from_iter(numbers[side].map(|number| (number, text.collect())))
        }
        Row::Fold { rows, .. } => lines_of(rows, side),
        Row::Omitted { .. } => panic!("there is room for all"),
    };
    rows.iter().flat_map(of_row).collect()
}

#[test]
fn the_rows_give_back_both_texts_even_with_no_time() {
    let pieces = ["a", "bb", " ", "\n", "\n", "\r\n", "é", "語", "😀", "\t", "_", "(", "same\n"];
    let mut seed = 1u64;
    let mut below = |most: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % most
    };
    for round in 0..1000 {
        let old: Vec<&str> = (0..below(60)).map(|_| pieces[below(pieces.len())]).collect();
        let edit = |piece: &&'static str| if below(9) > 0 { *piece } else { pieces[below(pieces.len())] };
        let texts = [old.concat(), old.iter().map(edit).collect()];
        let made = diff(&texts[0], &texts[1], round % 2 * 60);
        for (side, text) in texts.iter().enumerate() {
            assert_eq!(lines_of(&made, side), Vec::from_iter((1..).zip(text.lines().map(str::to_owned))));
        }
        let has_change =
            made.iter().any(|row| matches!(row, Row::Line { mark: Mark::Added | Mark::Removed, .. }));
        assert_eq!(has_change, texts[0] != texts[1]);
    }
}

#[test]
fn a_huge_text_gives_a_small_diff_that_shows_both_sides() {
    let numbered =
        |word: &str, end: &str| (0..30_000).map(|at| format!("{word} {at}{end}")).collect::<String>();
    for end in ["\n", " ", "\nkept\n"] {
        let json = serde_json::to_string(&diff(&numbered("old", end), &numbered("new", end), 0)).unwrap();
        assert!(json.len() < 100_000 && json.contains("old") && json.contains("new"), "{end:?}");
    }
}
