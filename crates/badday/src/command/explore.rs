//! `badday explore`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use badday_core::{Backing, CaseReader, FAULTS, HappyPath, Pattern, Scope, World, read_text, suggestion};
use badday_process as process;
use badday_proxy::upstream::LiveDiscovery;

use crate::agent::{Agent, Limits, Meter};
use crate::cli::ExploreArgs;
use crate::config::Config;
use crate::exit::{Exit, Failure};
use crate::explore::{self, CLEAN_RUNS, Exploration};
use crate::plan::Plan;
use crate::provenance::{self, Witness};
use crate::record::{Record, Settings};
use crate::report;
use crate::run::{self, Runner};
use crate::selection::{self, Selected};
use crate::tap::Tapping;
use crate::terminal::{problem, scoreboard};

/// With less, an agent that waits for a slow reply could run out of time.
const TIME_FOR_SLOW_REPLIES: Duration = Duration::from_secs(15);

pub async fn run(args: ExploreArgs) -> Result<Exit, Failure> {
    let (config, interrupt) = (Config::load(args.config.as_deref())?, run::interrupt()?);
    let (agent_args, mut settings) =
        (config.agent(&args.agent)?, Settings::from(args.options(config.defaults)));
    if agent_args.listen.is_some() {
        settings.jobs = NonZeroUsize::MIN;
    }
    let reader = CaseReader::with_discovery(LiveDiscovery::new(
        args.reach.allow_remote,
        settings.timeout(),
        &interrupt,
    ));
    let (base, file) = read_happy_path(&args.case, reader)?;
    let cases = vec![Selected { case: base.case.clone(), file }];
    let agent = Agent::new(&agent_args, settings.timeout())?;
    agent.require_fit(&base.case)?;
    if agent_args.replay_model.is_some() {
        return Err(Failure::usage("a recording has no replies to new faults", "use --tap-model"));
    }
    let tapping = Tapping::new(&agent, &agent_args, &cases)?.recording(None)?;
    let scope = scope(&args, &base.case.world, &tapping, settings)?;
    problem::warn_about(&cases);

    let secrets = agent_args.secrets();
    let witness = Witness::new(&agent, &agent_args, &secrets).await?;
    let mut manifest =
        provenance::describe(&Plan::of(cases, settings), witness.at_start.clone(), settings, &secrets).await;
    manifest.rerun = Some(secrets.scrub_command(&args.rerun_words()));
    manifest.exploration = Some(Exploration::begin(args.depth, args.budget.get()));
    let scratch =
        args.dry_run.then(tempfile::tempdir).transpose().map_err(Failure::harness("no temporary folder"))?;
    let record = Record::create(scratch.as_ref().map(|it| it.path()).or(args.out.as_deref()), manifest)?;

    let meter = Arc::new(Meter::new(0, settings.max_tokens.map(|cap| cap.get() as u64)));
    let limits = Limits { timeout: settings.timeout(), interrupt: interrupt.clone(), meter };
    let (runner, started) =
        (Runner { agent, limits, secrets, witness: Some(witness), tapping }, Instant::now());
    if args.dry_run {
        return explore::show_plan(Arc::new(runner), record, base, scope, &args).await;
    }
    let mut record = explore::carry_out(Arc::new(runner), record, base, scope, &args).await?;
    let exit = report::conclude(&mut record, interrupt.is_cancelled().then_some(Exit::Interrupted))?;
    scoreboard::close(&record, Some(started.elapsed())).map(|()| exit)
}

/// With its file, if it has one that `run` could take.
fn read_happy_path(word: &Path, reader: CaseReader) -> Result<(HappyPath, Option<PathBuf>), Failure> {
    let name = word.to_string_lossy();
    let built_in =
        selection::built_in().into_iter().find(|(case, _)| *case == name).map(|(_, text)| text.to_owned());
    let built_in = built_in.or_else(|| World::built_in(&name).map(|_| format!("world: {name}")));
    let (path, text) = match built_in {
        _ if word.is_file() => (word.to_owned(), read_text(word)?),
        Some(text) => (word.with_extension("yaml"), text),
        None if word.is_dir() => {
            return Err(Failure::usage(
                format!("`{name}` is a folder"),
                "name the one happy path to start from",
            ));
        }
        None => {
            let (message, help) = selection::nothing_called(word);
            return Err(Failure::Usage { message, help });
        }
    };
    let base = HappyPath::read(reader, &path, &text)?;
    if let Backing::Broken(cause) = &base.case.world.backing {
        return Err(Failure::Harness(cause.clone()));
    }
    if let Some((argv, place)) =
        base.case.command().filter(|(argv, _)| process::find(&argv[0], &base.case.folder).is_none())
    {
        return Err(place.problem(format!("there is no program `{}`", argv[0])).into());
    }
    Ok((base, word.is_file().then_some(path)))
}

fn scope(args: &ExploreArgs, world: &World, tapping: &Tapping, settings: Settings) -> Result<Scope, Failure> {
    if args.budget.get() <= CLEAN_RUNS {
        let help = format!("give more than {CLEAN_RUNS}, which the clean runs take");
        return Err(Failure::usage(
            format!("a --budget of {} leaves no trial for a fault", args.budget),
            help,
        ));
    }
    if args.model_faults && !tapping.is_live() {
        return Err(Failure::usage(
            "--model-faults needs a tap on the model",
            "add --tap-model URL, or use --model",
        ));
    }
    let patterns = |flag: &str, globs: &[String], names: Vec<&str>| {
        let read = |glob: &String| match Pattern::new(glob) {
            // A route need not be declared.
            pattern if glob.contains(" /") || names.iter().any(|name| pattern.matches(name)) => Ok(pattern),
            _ => Err(Failure::usage(format!("`{flag} {glob}` matches nothing"), suggestion(glob, &names))),
        };
        globs.iter().map(read).collect::<Result<Vec<_>, _>>()
    };
    Ok(Scope {
        tools: patterns("--tool", &args.tool, world.tools.iter().map(|tool| tool.name.as_str()).collect())?,
        faults: patterns("--fault", &args.fault, FAULTS.iter().map(|fault| fault.name).collect())?,
        at_model: args.model_faults,
        has_time: settings.timeout() >= TIME_FOR_SLOW_REPLIES,
    })
}
