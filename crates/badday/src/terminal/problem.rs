//! Errors and warnings, with the line of the file that they are about.

use anstyle::Style;
use badday_core::{Backing, Problem};

use super::{BOLD, DIM, RED, YELLOW, paint, say_aside};
use crate::exit::Failure;
use crate::phrase::{brief, clean, count};
use crate::project::confine;
use crate::selection::Selected;

const MOST_PROBLEMS: usize = 20;
const MESSAGE_CHARS: usize = 600;

pub fn report(failure: &Failure) {
    match failure {
        Failure::Files(problems) => {
            problems.iter().take(MOST_PROBLEMS).for_each(error);
            if problems.len() > MOST_PROBLEMS {
                say_aside(format!("and {}", count(problems.len() - MOST_PROBLEMS, "more error")));
            }
        }
        Failure::Usage { message, help } => say_aside(headline(RED, "error", message) + &help_line(help)),
        Failure::Harness(message) => {
            let (first, output) = message.split_once('\n').unwrap_or((message, ""));
            say_aside(headline(RED, "error", first));
            super::trial::quoted(output).iter().for_each(|line| say_aside(format!("  {line}")));
        }
    }
}

pub fn error(problem: &Problem) {
    say_aside(render(RED, "error", problem));
}

pub fn warning(problem: &Problem) {
    say_aside(render(YELLOW, "warning", problem));
}

/// The doubts about these cases, and about running them on this system.
pub fn warn_about(cases: &[Selected]) {
    cases.iter().flat_map(|selected| &selected.case.warnings).for_each(warning);
    let runs_code = cases.iter().any(|selected| matches!(selected.case.world.backing, Backing::Project(_)));
    if runs_code && let Some(shortfall) = confine::shortfall() {
        general_warning(
            shortfall,
            "the tests still get a copy of the folder, a time limit and none of your variables",
        );
    }
}

pub fn general_warning(message: &str, help: &str) {
    say_aside(headline(YELLOW, "warning", message) + &help_line(help) + "\n");
}

fn headline(style: Style, label: &str, message: &str) -> String {
    format!("{} {}", paint(style.bold(), format!("{label}:")), paint(BOLD, brief(message, MESSAGE_CHARS)))
}

fn help_line(help: &str) -> String {
    format!("\n  help: {}", brief(help, MESSAGE_CHARS))
}

fn render(style: Style, label: &str, problem: &Problem) -> String {
    let place = &problem.place;
    let mut text =
        format!("{}\n  --> {}", headline(style, label, &problem.message), clean(&place.to_string()));
    if place.line > 0 {
        let before: String = place.text.chars().take(place.column.saturating_sub(1)).collect();
        let indent = " ".repeat(clean(&before).chars().count());
        let (gutter, blank) =
            (format!("{:>4} |", place.line), " ".repeat(place.line.to_string().len().max(4)));
        text += &format!(":{}\n{} {}", place.column, paint(DIM, gutter), clean(&place.text));
        text += &format!("\n{blank} {} {indent}{}", paint(DIM, "|"), paint(style.bold(), "^"));
    }
    text + &problem.help.as_deref().map(help_line).unwrap_or_default() + "\n"
}
