//! The wording that every report shares. Text from an agent, a model or a file goes through `clean` or `brief`.

pub(crate) mod calls;
pub(crate) mod diff;

use std::fmt::{self, Display, Write};

use badday_core::{Estimate, Verdict};
use badday_files::terminal::brief;
use badday_files::terminal::count;
use badday_record::exploration::{Finding, PointOutcome};

/// As `brief`, but only the start of a long value is ever put into text.
pub(crate) fn brief_value(value: impl Display, chars: usize) -> String {
    struct Start {
        text: String,
        chars_left: usize,
    }
    impl Write for Start {
        fn write_str(&mut self, piece: &str) -> fmt::Result {
            self.text.extend(piece.chars().take(self.chars_left).inspect(|_| self.chars_left -= 1));
            if self.chars_left == 0 { Err(fmt::Error) } else { Ok(()) }
        }
    }
    // One more than is shown, so that `brief` can tell that it cuts. The error only says that there is enough.
    let mut start = Start { text: String::new(), chars_left: chars + 1 };
    let _ = write!(start, "{value}");
    brief(&start.text, chars)
}

pub(crate) fn verdict_word(verdict: Option<Verdict>) -> String {
    verdict.map_or("undecided".to_owned(), |verdict| verdict.to_string())
}

/// Only all is `100%`, and only none is `0%`.
pub(crate) fn percent(share: f64) -> String {
    format!("{}%", hundredths(share))
}

/// `57–94%`
pub(crate) fn interval(rate: Estimate) -> String {
    format!("{:.0}–{:.0}%", (rate.low * 100.0).floor(), (rate.high * 100.0).ceil())
}

/// A difference of two rates.
pub(crate) fn points(difference: f64) -> String {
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

pub(crate) fn duration(milliseconds: u64) -> String {
    if milliseconds < 1000 {
        format!("{milliseconds} ms")
    } else {
        format!("{:.1} s", milliseconds as f64 / 1000.0)
    }
}

pub(crate) fn outcome_words(outcome: PointOutcome) -> &'static str {
    match outcome {
        PointOutcome::DoesNotApply => "does not apply",
        PointOutcome::NotTried => "not tried",
        PointOutcome::NotReached => "not reached",
        PointOutcome::Survived => "survived",
        PointOutcome::Undecided => "undecided",
        PointOutcome::Failed => "failed",
    }
}

pub(crate) fn rate_in_words(finding: &Finding) -> String {
    let Some(rate) = finding.rate else { return "seen once, and not run again".to_owned() };
    let start = if finding.uses_replay { ", each from the same recorded start" } else { "" };
    format!(
        "failed {} of {} (95% interval {}){start}",
        finding.failed,
        count(finding.reruns, "rerun"),
        interval(rate)
    )
}

pub(crate) fn faults_in_words(finding: &Finding) -> String {
    if finding.faults.is_empty() { "no fault".to_owned() } else { finding.faults.join(", then ") }
}

#[cfg(test)]
mod tests {
    use super::{brief, brief_value, percent};

    #[test]
    fn the_start_of_a_value_is_that_of_its_whole_text() {
        let value = serde_json::json!({"é": ["a\nb", 12.5], "text": "é".repeat(30)});
        for chars in 0..70 {
            assert_eq!(brief_value(&value, chars), brief(&value.to_string(), chars));
        }
    }

    #[test]
    fn rounding_never_gives_all_or_none() {
        let shown = [1.0, 0.99999, 2.0 / 3.0, 0.5, 0.00001, 0.0, -0.0, -0.25].map(percent);
        assert_eq!(shown, ["100%", "99.9%", "66.7%", "50%", "0.1%", "0%", "0%", "-25%"]);
    }
}
