//! The wording that every report shares. Text from an agent, a model or a file goes through `clean` or `brief`.

pub mod calls;
pub mod diff;

use badday_core::{Estimate, Verdict};
pub use badday_files::terminal::{brief, clean, count};

const MOST_LISTED: usize = 5;

/// As `clean`, but its lines and tabs stay.
pub fn clean_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(clean).collect::<Vec<_>>().join("\t");
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// `a, b, c, d, e and 3 more`
pub fn listing<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let names: Vec<S> = names.into_iter().collect();
    let shown: Vec<&str> = names.iter().take(MOST_LISTED).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Quoted for a shell. A script of several lines stays one that can be pasted.
pub fn shell_words(words: &[String]) -> String {
    let quote = |word: &String| clean_lines(&shlex::try_quote(word).unwrap_or(word.into()));
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

pub fn verdict_word(verdict: Option<Verdict>) -> String {
    verdict.map_or("undecided".to_owned(), |verdict| verdict.to_string())
}

/// Only all is `100%`, and only none is `0%`.
pub fn percent(share: f64) -> String {
    format!("{}%", hundredths(share))
}

/// `57–94%`
pub fn interval(rate: Estimate) -> String {
    format!("{:.0}–{:.0}%", (rate.low * 100.0).floor(), (rate.high * 100.0).ceil())
}

/// A difference of two rates.
pub fn points(difference: f64) -> String {
    let number = hundredths(difference);
    format!("{number} point{}", if number == "1" { "" } else { "s" })
}

fn hundredths(share: f64) -> String {
    let tenths = (share * 1000.0).round();
    let tenths = if share.abs() > 1e-9 && share.abs() < 1.0 - 1e-9 {
        tenths.abs().clamp(1.0, 999.0).copysign(share)
    } else {
        tenths
    };
    // Adding zero turns `-0` into `0`.
    (tenths / 10.0 + 0.0).to_string()
}

pub fn duration(milliseconds: u64) -> String {
    if milliseconds < 1000 {
        format!("{milliseconds} ms")
    } else {
        format!("{:.1} s", milliseconds as f64 / 1000.0)
    }
}

#[cfg(test)]
mod tests {
    use super::percent;

    #[test]
    fn rounding_never_gives_all_or_none() {
        let shown = [1.0, 0.99999, 2.0 / 3.0, 0.5, 0.00001, 0.0, -0.0, -0.25].map(percent);
        assert_eq!(shown, ["100%", "99.9%", "66.7%", "50%", "0.1%", "0%", "0%", "-25%"]);
    }
}
