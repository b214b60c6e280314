//! Errors and warnings, with the line of the file that they are about.

use badday_config::Selected;
use badday_core::{Backing, Problem};
use badday_files::terminal::{RED, YELLOW, clean, count, headline, help_line, render};
use badday_proxy::project::confine;
use badday_record::split_output;
use badday_report::terminal::quoted;

use super::eprint_line;
use crate::exit::Failure;

const MOST_PROBLEMS: usize = 20;

pub fn report(failure: &Failure) {
    match failure {
        Failure::Files(problems) => {
            problems.iter().take(MOST_PROBLEMS).for_each(error);
            if problems.len() > MOST_PROBLEMS {
                eprint_line(format!("and {}", count(problems.len() - MOST_PROBLEMS, "more error")));
            }
        }
        Failure::Usage { message, help } => eprint_line(headline(RED, "error", message) + &help_line(help)),
        Failure::Harness(message) => {
            let (first, output) = split_output(message);
            eprint_line(headline(RED, "error", first));
            quoted(output).iter().for_each(|line| eprint_line(format!("  {line}")));
        }
    }
}

pub fn error(problem: &Problem) {
    eprint_line(render(RED, "error", problem));
}

pub fn warning(problem: &Problem) {
    eprint_line(render(YELLOW, "warning", problem));
}

/// The warnings about these cases, and about running them on this system.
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

/// The model will answer no more requests. `resume` is the command that goes on once it does.
pub fn run_stopped(cause: &str, resume: Option<String>) {
    let next = if resume.is_some() { "go on with:" } else { "run this again" };
    let help = help_line(&format!("add credit or correct the key, then {next}"));
    eprint_line(headline(RED, "error", &format!("the run was stopped, as {cause}")) + &help);
    resume.iter().for_each(|command| eprint_line(format!("  {}", clean(command))));
}

pub fn general_warning(message: &str, help: &str) {
    eprint_line(headline(YELLOW, "warning", message) + &help_line(help) + "\n");
}
