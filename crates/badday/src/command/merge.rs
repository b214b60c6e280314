//! `badday merge`

use crate::cli::MergeArgs;
use crate::exit::{Exit, Failure};
use crate::phrase::{count, listing};
use crate::record::{Manifest, Record, Shard, conditions};
use crate::report;
use crate::terminal::scoreboard;

pub fn run(args: &MergeArgs) -> Result<Exit, Failure> {
    let mut shards: Vec<Record> =
        args.shards.iter().map(|folder| Record::open(folder)?.require_run()).collect::<Result<_, _>>()?;
    shards.iter().try_for_each(|shard| shard.require_apart_from(args.out.as_deref()))?;
    shards.sort_by_key(|shard| shard.manifest.shard.map(|shard| shard.index));
    require_one_run(&shards)?;

    let mut whole = Record::create(args.out.as_deref(), joined(&shards))?;
    for case in 0..whole.manifest.cases.len() {
        let of_shards = shards
            .iter()
            .flat_map(|shard| shard.ledger.cases[case].entries.iter().map(move |entry| (entry, shard)));
        let mut trials: Vec<_> = of_shards.collect();
        trials.sort_by_key(|(entry, _)| entry.number);
        for (entry, shard) in trials {
            whole.append(&shard.read(entry)?)?;
        }
    }
    whole.manifest.finished = shards.iter().filter_map(|shard| shard.manifest.finished.clone()).max();
    let exit = report::conclude(&mut whole, None)?;
    scoreboard::show(&whole).map(|()| exit)
}

/// `shards` are in order.
fn require_one_run(shards: &[Record]) -> Result<(), Failure> {
    let name = |shard: &Record| format!("`{}`", shard.folder.display());
    let part = |record: &Record| {
        let refusal = || {
            Failure::usage(format!("{} is no shard", name(record)), "make each part with `run --shard I/N`")
        };
        record.manifest.shard.ok_or_else(refusal)
    };
    let (parts, first): (Vec<Shard>, _) = (shards.iter().map(part).collect::<Result<_, _>>()?, &shards[0]);
    for (at, shard) in shards.iter().enumerate().skip(1) {
        if parts[at].count != parts[0].count {
            let message =
                format!("{} is shard {}, and {} is shard {}", name(first), parts[0], name(shard), parts[at]);
            return Err(Failure::usage(message, "the shards of one run have the same N"));
        }
        if let Some(causes) = conditions::conflict(&first.manifest, &shard.manifest) {
            let message = format!("{} and {} were run under different conditions", name(first), name(shard));
            return Err(Failure::usage(message, format!("they differ in {causes}")));
        }
        if parts[at] == parts[at - 1] {
            let message =
                format!("{} and {} are both shard {}", name(&shards[at - 1]), name(shard), parts[at]);
            return Err(Failure::usage(message, "name each shard once"));
        }
    }
    if let lacking @ 1.. = parts[0].count - parts.len() {
        let missing = (1..=parts[0].count)
            .map(|index| Shard { index, ..parts[0] })
            .filter(|shard| !parts.contains(shard));
        let names = listing(missing.take(1000).map(|shard| shard.to_string()));
        let message = if lacking == 1 {
            format!("shard {names} is missing")
        } else {
            format!("shards {names} are missing")
        };
        return Err(Failure::usage(message, "name the folder of every shard"));
    }
    if let Some((shard, part)) = shards.iter().zip(parts).find(|(shard, _)| shard.ledger.missing() > 0) {
        let message =
            format!("shard {part} in {} is missing {}", name(shard), count(shard.ledger.missing(), "trial"));
        return Err(Failure::usage(message, "run that shard again with --resume"));
    }
    Ok(())
}

fn joined(shards: &[Record]) -> Manifest {
    let runs = || shards.iter().map(|shard| &shard.manifest);
    let mut whole = Manifest { shard: None, finished: None, exit_code: None, ..shards[0].manifest.clone() };
    whole.started = runs().map(|run| run.started.clone()).min().unwrap_or_default();
    whole.unrecorded_tokens = runs().map(|run| run.unrecorded_tokens).fold(0, u64::saturating_add);
    whole.project.dirty = runs().filter_map(|run| run.project.dirty).max();
    whole.settings.stop_early = runs().any(|run| run.settings.stop_early);
    // A cap holds for one shard.
    whole.settings.max_tokens = None;
    whole
}
