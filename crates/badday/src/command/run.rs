//! `badday run`

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use badday_proxy::upstream::LiveDiscovery;

use crate::agent::{Agent, Limits, Meter};
use crate::cli::RunArgs;
use crate::config::Config;
use crate::exit::{Exit, Failure};
use crate::phrase::{clean, count};
use crate::plan::Plan;
use crate::provenance::{self, Witness};
use crate::record::{self, Manifest, Record, Settings, conditions};
use crate::report;
use crate::run::{self, Runner};
use crate::summary::prompt_flag;
use crate::tap::Tapping;
use crate::terminal::{problem, say_aside, scoreboard};

pub async fn run(args: RunArgs) -> Result<Exit, Failure> {
    let (config, interrupt) = (Config::load(args.config.as_deref())?, run::interrupt()?);
    let (agent_args, mut settings) =
        (config.agent(&args.agent)?, Settings::from(args.options.or(config.defaults)));
    if agent_args.listen.is_some() {
        // At one address, nothing tells one trial's calls from another's.
        settings.jobs = NonZeroUsize::MIN;
    }
    let explorer = LiveDiscovery::new(args.reach.allow_remote, settings.timeout(), &interrupt);
    let plan = Plan::make(&config, &args.cases, &args.suite, args.options, explorer)?;
    let agent = Agent::new(&agent_args, settings.timeout())?;
    plan.cases.iter().try_for_each(|selected| agent.require_fit(&selected.case))?;
    let mut tapping = Tapping::new(&agent, &agent_args, &plan.cases)?;
    if args.record_model.is_some() {
        tapping = tapping.recording(args.record_model.clone())?;
    }
    problem::warn_about(&plan.cases);

    let secrets = agent_args.secrets();
    let witness = Witness::new(&agent, &agent_args, &secrets).await?;
    if let Some(flag) = prompt_flag(&witness.at_start) {
        problem::general_warning(&flag, "the run goes on, and its reports carry this flag");
    }
    let mut manifest = provenance::describe(&plan, witness.at_start.clone(), settings, &secrets).await;
    (manifest.shard, manifest.rerun) = (args.shard, Some(secrets.scrub_command(&args.rerun_words())));
    let earlier = args.resume.then(|| args.out.clone().or_else(record::newest)).flatten();
    let mut record = match earlier.filter(|folder| record::is_in(folder)) {
        Some(folder) => resume(&folder, &manifest)?,
        None => Record::create(args.out.as_deref(), manifest)?,
    };

    let meter = Meter::new(record.tokens_spent(), settings.max_tokens.map(|cap| cap.get() as u64));
    let limits = Limits { timeout: settings.timeout(), interrupt: interrupt.clone(), meter: Arc::new(meter) };
    let (runner, started) =
        (Arc::new(Runner { agent, limits, secrets, witness: Some(witness), tapping }), Instant::now());
    run::complete(&runner, &plan.cases, &mut record).await?;
    let (elapsed, is_interrupted) =
        (started.elapsed(), interrupt.is_cancelled() && record.ledger.missing() > 0);
    let exit = report::conclude(&mut record, is_interrupted.then_some(Exit::Interrupted))?;
    scoreboard::close(&record, Some(elapsed)).map(|()| exit)
}

/// `wanted` is the run that the command line describes.
fn resume(folder: &Path, wanted: &Manifest) -> Result<Record, Failure> {
    let mut record = Record::take(folder)?.require_run()?;
    let part =
        |run: &Manifest| run.shard.map_or("the whole run".to_owned(), |shard| format!("shard {shard}"));
    let other_part = (record.manifest.shard != wanted.shard)
        .then(|| format!("{} and {}", part(&record.manifest), part(wanted)));
    if let Some(causes) = other_part.or_else(|| conditions::conflict(&record.manifest, wanted)) {
        let message =
            format!("the run in `{}` cannot be resumed, as it had other conditions", folder.display());
        return Err(Failure::usage(message, format!("then and now differ in {causes}")));
    }
    record.reopen(wanted.settings)?;
    let kept = count(record.ledger.entries().count(), "trial");
    say_aside(format!("Resuming the run in {}, which has {kept}.", clean(&folder.display().to_string())));
    if record.ledger.missing() == 0 {
        let message = format!(
            "no trial is run now: these are the results of the run that started at {}",
            record.manifest.started
        );
        problem::general_warning(
            &message,
            "to test the agent as it is now, leave out --resume or name another folder",
        );
    }
    Ok(record)
}
