//! `badday promote`

use std::fs;
use std::io::Write;
use std::path::Path;

use badday_core::{CaseReader, Place, Verdict, World, suggestion};
use badday_process::folder::way_between;
use badday_proxy::upstream::LiveDiscovery;

use crate::cli::PromoteArgs;
use crate::exit::{Exit, Failure};
use crate::phrase::{brief, clean, count};
use crate::promote::{Promoter, Promotion, Redactor};
use crate::record::{Settings, TRIALS};
use crate::report::{Block, Cell};
use crate::run;
use crate::terminal::problem::general_warning;
use crate::terminal::trial::Account;
use crate::terminal::{command_line, document, say};
use crate::trace::{self, Event, Run, Trace};

/// The search for a run's faults compares each call with those before it.
const MAX_CALLS: usize = 5000;
const MOST_RUNS_LISTED: usize = 50;
const TASK_CHARS: usize = 60;
const ANY_SWITCH: &str = "turn on content capture: OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY for \
    OpenTelemetry's own instrumentations, `include_content=True` for pydantic-ai, or `recordInputs` and `recordOutputs` for `ai`";

pub async fn run(args: &PromoteArgs) -> Result<Exit, Failure> {
    if args.to.exists() && !args.force || args.to.is_dir() {
        return Err(Failure::usage(
            format!("`{}` exists already", args.to.display()),
            "name a new file, or add --force",
        ));
    }
    let path = if args.trace.is_dir() { args.trace.join(TRIALS) } else { args.trace.clone() };
    let Trace { runs, text } = trace::read(&path)?;
    let mut run = choose(runs, args.run.as_deref(), &path)?;
    require_usable_calls(&run)?;
    let world = world(args, &run)?;
    if let Some(task) = &args.task {
        run.events.retain(|event| !matches!(event, Event::User(_)));
        run.events.insert(0, Event::User(task.clone()));
    }
    if run.prompts().is_empty() && world.is_none() {
        let help = "record the model's messages too, with a GenAI instrumentation, or give --task";
        return Err(Failure::usage("the trace does not say what the agent was asked", help));
    }
    let (redactor, interrupt) = (Redactor::apply(&mut run, &text), run::interrupt()?);
    let reader = || {
        CaseReader::with_discovery(LiveDiscovery::new(
            args.reach.allow_remote,
            Settings::DEFAULT.timeout(),
            &interrupt,
        ))
    };
    let name = args.to.file_stem().unwrap_or_default().to_string_lossy();
    let mut promoter = Promoter::new(run, &name, world.as_deref(), reader, &interrupt)?;
    let mut promotion = promoter.promote().await?;
    if interrupt.is_cancelled() {
        return Ok(Exit::Interrupted);
    }
    let mut write = || {
        let folder = Path::new(".").join(args.to.parent().unwrap_or(Path::new("")));
        fs::create_dir_all(&folder)?;
        promoter.base.relocate(&mut promotion.yaml, &way_between(&folder, Path::new("."))?);
        let mut draft = tempfile::Builder::new().make_in(&folder, |path| fs::File::create_new(path))?;
        draft.write_all(promotion.yaml.text().as_bytes())?;
        draft.persist(&args.to).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(Failure::harness(format!("could not write `{}`", args.to.display())))?;
    Ok(tell(&promotion, &redactor, &args.to))
}

fn require_usable_calls(run: &Run) -> Result<(), Failure> {
    if run.calls().count() > MAX_CALLS {
        let message =
            format!("this run has {} tool calls, over the limit of {MAX_CALLS}", run.calls().count());
        return Err(Failure::usage(message, "cut the trace down to the part that went wrong"));
    }
    match run.calls().position(|call| call.tool.is_empty()) {
        Some(at) => Err(Failure::usage(
            format!("tool call {} of this run names no tool", at + 1),
            "give it a name in the trace, or take it out",
        )),
        None => Ok(()),
    }
}

fn world(args: &PromoteArgs, run: &Run) -> Result<Option<String>, Failure> {
    let Some(name) = args.world.clone().or_else(|| run.origin.as_ref()?.world.clone()) else {
        return Ok(None);
    };
    if World::built_in(&name).is_none() && !Path::new(&name).is_file() {
        return Err(Failure::usage(
            format!("there is no world or file `{name}`"),
            suggestion(&name, World::BUILT_IN),
        ));
    }
    Ok(Some(name))
}

/// `wanted` is a run's number among those with calls, or the start of its id.
fn choose(mut runs: Vec<Run>, wanted: Option<&str>, path: &Path) -> Result<Run, Failure> {
    let file = Place::whole_file(&path.display().to_string());
    runs.retain(|run| run.calls().next().is_some());
    let stripped = |run: &Run| {
        let problem = file.problem("this trace has no content: its tool calls lack their arguments");
        Failure::from(problem.help(run.content_switch.unwrap_or(ANY_SWITCH)))
    };
    let has_content = |run: &Run| run.calls().any(|call| call.args.is_some());
    let Some(first) = runs.first() else {
        let help = "if the agent did call tools, turn on its framework's tool spans (`execute_tool`, or MCP's `tools/call`), \
                    or save the messages with their tool calls and results";
        return Err(file.problem("this trace has no tool calls").help(help).into());
    };
    if !runs.iter().any(has_content) {
        return Err(stripped(first));
    }
    let among = |is: &dyn Fn(&Run, usize) -> bool| {
        (0..runs.len()).filter(|at| is(&runs[*at], at + 1)).collect::<Vec<_>>()
    };
    let exact = among(&|run, number| {
        wanted.is_none_or(|it| it == number.to_string() || run.id.as_deref() == Some(it))
    });
    let by_start =
        among(&|run, _| wanted.zip(run.id.as_ref()).is_some_and(|(start, id)| id.starts_with(start)));
    match (&exact[..], &by_start[..]) {
        ([index], _) | ([], [index]) if has_content(&runs[*index]) => Ok(runs.swap_remove(*index)),
        ([index], _) | ([], [index]) => Err(stripped(&runs[*index])),
        _ => {
            let message = match wanted {
                None => format!("this trace has {} with tool calls", count(runs.len(), "run")),
                Some(wanted) => format!("`{wanted}` does not name one run of this trace"),
            };
            list(runs);
            Err(Failure::usage(message, "choose one with --run, by its number or its id"))
        }
    }
}

/// Of many, those that went wrong.
fn list(runs: Vec<Run>) {
    let errors = |run: &Run| run.calls().filter(|call| call.error.is_some()).count();
    let (all, mut shown) = (runs.len(), runs.into_iter().zip(1..).collect::<Vec<(Run, usize)>>());
    shown.sort_by_key(|(run, _)| {
        (run.origin.as_ref().is_some_and(|it| it.verdict == Verdict::Pass), errors(run) == 0)
    });
    shown.truncate(MOST_RUNS_LISTED);
    shown.sort_by_key(|(_, number)| *number);
    let rows = shown.into_iter().map(|(mut run, number)| {
        Redactor::apply(&mut run, "");
        vec![
            Cell::Number(number.to_string()),
            Cell::Name(run.id.clone().unwrap_or_default()),
            run.origin
                .as_ref()
                .map_or(Cell::Text(String::new()), |origin| Cell::Verdict(Some(origin.verdict))),
            Cell::Number(run.calls().count().to_string()),
            Cell::Number(errors(&run).to_string()),
            Cell::Text(brief(run.prompts().first().unwrap_or(&""), TASK_CHARS)),
        ]
    });
    let table = Block::table(&["run", "id", "verdict", "calls", "errors", "task"], rows.collect());
    let rest =
        (all > MOST_RUNS_LISTED).then(|| Block::Paragraph(format!("and {} more", all - MOST_RUNS_LISTED)));
    say(document::render(&table.into_iter().chain(rest).collect::<Vec<_>>()).trim_end());
}

fn tell(promotion: &Promotion, redactor: &Redactor, to: &Path) -> Exit {
    let Promotion { yaml, case, trial, faults, warnings } = promotion;
    let file = to.display().to_string();
    warnings.iter().for_each(|warning| general_warning(warning, "edit the case if that matters"));
    let mut unplaced = trial.clone();
    unplaced.checks.iter_mut().for_each(|check| check.line = None);
    say(Account::new(case, &unplaced).render());
    let with = faults.iter().map(ToString::to_string).collect::<Vec<_>>().join(", then ");
    say(clean(&format!("Wrote {file}, with {}.", if with.is_empty() { "no fault" } else { &with })));
    say(match trial.verdict {
        Verdict::Fail => "The run's calls fail it, as above, and are its `proof.fails`.",
        Verdict::Pass => {
            "The run's calls pass it, so it does not show yet what went wrong. Edit `goal` or `expected` to say so."
        }
        Verdict::Error | Verdict::Inconclusive => {
            "The run's calls neither pass nor fail it, as above, so it has no proof yet."
        }
    });
    let ((secrets, details), guesses) = (redactor.counts(), yaml.text().matches("# guess: ").count());
    say(format!(
        "{} and {} were replaced. Read the file before you share it: names in free text are not found.",
        count(secrets, "secret"),
        count(details, "personal detail")
    ));
    if guesses > 0 {
        say(format!("Check the {} marked `# guess`.", count(guesses, "line")));
    }
    say(format!("Then run it:  {} -- YOUR_AGENT", command_line(&["run".to_owned(), file])));
    if matches!(trial.verdict, Verdict::Fail | Verdict::Pass) { Exit::Success } else { Exit::Undecided }
}
