//! `badday regrade`

use badday_config::Config;
use badday_files::terminal::{clean, count};
use badday_record::{Manifest, Record};
use badday_redact::Secrets;
use badday_report::terminal::run_summary;
use badday_runner::regrade::{read_cases, regrade};

use super::shared::{BUILD, conclude_against, print_comparison};
use crate::cli::RegradeArgs;
use crate::exit::{Exit, Failure};
use crate::output::{print_line, problem};
use crate::signals;

pub async fn run(args: &RegradeArgs) -> Result<Exit, Failure> {
    let (interrupt, old) = (signals::interrupt()?, Record::open(&args.run)?.require_run()?);
    old.require_apart_from(args.out.as_deref())?;
    let baseline = args.baseline.open(old.manifest.cases.iter().map(|case| &case.name))?;
    let cases = read_cases(&old.manifest, &args.cases)?;
    problem::warn_about(&cases);
    let config = args.config.as_deref().map(|file| Config::load(Some(file))).transpose()?;
    let reader = args.reader.connect(old.manifest.settings.timeout())?;
    let regraded =
        regrade(&old, &cases, config.as_ref(), reader.as_ref(), args.out.as_deref(), BUILD, &interrupt)
            .await?;
    let Some((mut record, changes)) = regraded else { return Ok(Exit::Interrupted) };
    note_flags(&mut record.manifest, args);
    let (exit, comparison) = conclude_against(baseline.as_ref(), &mut record, false)?;
    print_line(run_summary::whole(&record)?);
    print_line(format!("\nThe verdict changed in {}.", count(changes.values().sum(), "trial")));
    for ((case, was, is), trials) in changes {
        print_line(format!("  {}: {} from {was} to {is}", clean(&case), count(trials, "trial")));
    }
    print_comparison(comparison);
    Ok(exit)
}

/// The command to run a case again must judge it as this did.
fn note_flags(run: &mut Manifest, args: &RegradeArgs) {
    if let Some((regraded, file)) = run.regraded.as_mut().zip(args.config.as_ref()) {
        regraded.config = Some(file.display().to_string());
    }
    let words: Vec<String> = args.reader.words().collect();
    if !words.is_empty() {
        run.set_rerun_reader(Secrets::in_environment().scrub_command(&words));
    }
}
