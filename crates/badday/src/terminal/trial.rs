//! The account of one trial that did not pass.

use badday_core::{Case, CheckResult, Trial, Verdict};

use super::{BOLD, DIM, badge, brief, calls, clean, count, diff, paint};

const LINE_CHARS: usize = 160;
const EVIDENCE_CHARS: usize = 500;
const MOST_LINES: usize = 12;

const LIKELY_CAUSE: &str =
    " The agent may have used its own tools, or may not be pointed at the URL that it was given.";

pub struct Account<'a> {
    pub case: &'a Case,
    pub trial: &'a Trial,
    /// Which trial it is, where there were several.
    pub label: Option<String>,
    /// Only an agent that is a command has one.
    pub stderr: Option<&'a str>,
    pub rerun: Option<String>,
}

impl Account<'_> {
    pub fn render(&self) -> String {
        let Self { case, trial, .. } = self;
        let label = self.label.as_ref().map(|label| paint(DIM, format!(" ({label})"))).unwrap_or_default();
        let mut text = format!("{} {}{label}\n", badge(trial.verdict, 0), paint(BOLD, clean(&case.name)));
        let sections = [
            ("why", trial.reason.iter().flat_map(|reason| reason_lines(reason)).collect()),
            ("task", case.turns.iter().map(|turn| brief(turn, LINE_CHARS)).collect()),
            ("checks", trial.checks.iter().flat_map(|check| self.check_lines(check)).collect()),
            ("not fired", unfired(trial)),
            (
                "calls",
                if trial.journal.is_empty() {
                    vec![format!("No call arrived.{}", self.stderr.map_or("", |_| LIKELY_CAUSE))]
                } else {
                    calls::lines(trial, case.world.upstream().is_some())
                },
            ),
            (
                "state",
                if case.world.is_observed() {
                    diff::lines(&trial.diff)
                } else {
                    vec!["not observed".to_owned()]
                },
            ),
            ("answer", quoted(&trial.answer)),
            ("stderr", quoted(self.stderr.unwrap_or_default())),
            ("run again", self.rerun.iter().cloned().collect()),
        ];
        // A world that never started leaves nothing to tell of.
        let has_begun = !(trial.checks.is_empty() && trial.turns.is_empty() && trial.journal.is_empty());
        for (heading, lines) in
            sections.into_iter().filter(|(heading, _)| has_begun || ["why", "run again"].contains(heading))
        {
            for (index, line) in lines.iter().enumerate() {
                let heading = if index == 0 { heading } else { "" };
                text += &format!("  {} {line}\n", paint(DIM, format!("{heading:10}")));
            }
        }
        text
    }

    fn check_lines(&self, check: &CheckResult) -> Vec<String> {
        if check.verdict == Verdict::Pass {
            return Vec::new();
        }
        let verb = if check.implied { "implied by" } else { "at" };
        let place = check.line.as_ref().map(|(line, text)| {
            paint(
                DIM,
                format!("  {verb} {}:{line}  {}", clean(&self.case.place.file), brief(text, LINE_CHARS)),
            )
        });
        let evidence =
            last_lines(&check.evidence, EVIDENCE_CHARS).into_iter().map(|line| format!("  {line}"));
        let head = format!("{} {}", badge(check.verdict, 0), paint(BOLD, clean(&check.name)));
        [head].into_iter().chain(evidence).chain(place).collect()
    }
}

/// Any lines after the first are a program's output.
fn reason_lines(reason: &str) -> Vec<String> {
    let (first, output) = reason.split_once('\n').unwrap_or((reason, ""));
    [brief(first, EVIDENCE_CHARS)].into_iter().chain(quoted(output)).collect()
}

/// Each fault that never fired, with what it was waiting for.
pub fn unfired(trial: &Trial) -> Vec<String> {
    let lines = trial.faults.iter().filter(|fault| fault.fired == 0).map(|fault| {
        let target = fault.target.as_ref().map(|target| format!(" for {target}")).unwrap_or_default();
        let why = match trial.journal.iter().any(|call| call.tool == fault.tool) {
            true => "no call had the target, the size or the outcome that it needs",
            false => "the tool was never called",
        };
        brief(&format!("{} on {}{target}: {why}", fault.fault, fault.tool), 2 * LINE_CHARS)
    });
    lines.collect()
}

/// The margin keeps an agent's line from passing for one of ours, or for a command to a CI runner.
pub fn quoted(text: &str) -> Vec<String> {
    last_lines(text, LINE_CHARS * 2).into_iter().map(|line| format!("{} {line}", paint(DIM, "│"))).collect()
}

fn last_lines(text: &str, chars: usize) -> Vec<String> {
    let lines: Vec<&str> = text.lines().collect();
    let left_out = lines.len().saturating_sub(MOST_LINES);
    let notice = (left_out > 0).then(|| paint(DIM, format!("… {}", count(left_out, "earlier line"))));
    notice
        .into_iter()
        .chain(lines[left_out..].iter().map(|line| brief(&line.replace('\t', "    "), chars)))
        .collect()
}
