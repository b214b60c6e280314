//! Puts the shards of a run together.

use std::path::{Path, PathBuf};

use super::Record;
use crate::conditions;
use crate::error::{MergeError, RecordError};
use crate::manifest::Manifest;
use crate::shard::Shard;

const MOST_MISSING_NAMED: usize = 1000;

impl Record {
    /// A new record in `out` with the trials of all the shards, as one run would have made it.
    pub fn merge(folders: &[PathBuf], out: Option<&Path>) -> Result<Self, RecordError> {
        let mut shards: Vec<Self> =
            folders.iter().map(|folder| Self::open(folder)?.require_run()).collect::<Result<_, _>>()?;
        shards.iter().try_for_each(|shard| shard.require_apart_from(out))?;
        shards.sort_by_key(|shard| shard.manifest.shard.map(|shard| shard.index));
        require_one_run(&shards)?;

        let mut whole = Self::create(out, joined(&shards))?;
        for case in 0..whole.manifest.cases.len() {
            let of_shards = shards
                .iter()
                .flat_map(|shard| shard.results.cases[case].entries.iter().map(move |entry| (entry, shard)));
            let mut trials: Vec<_> = of_shards.collect();
            trials.sort_by_key(|(entry, _)| entry.number);
            for (entry, shard) in trials {
                whole.append(&shard.read(entry)?)?;
            }
        }
        whole.manifest.finished = shards.iter().filter_map(|shard| shard.manifest.finished.clone()).max();
        Ok(whole)
    }
}

/// `records` are in the order of their shards.
fn require_one_run(records: &[Record]) -> Result<(), MergeError> {
    let shard_of =
        |record: &Record| record.manifest.shard.ok_or_else(|| MergeError::NotAShard(record.folder.clone()));
    let shards: Vec<Shard> = records.iter().map(shard_of).collect::<Result<_, _>>()?;
    let folders = |indexes: [usize; 2]| indexes.map(|at| records[at].folder.clone());
    for at in 1..records.len() {
        if shards[at].count != shards[0].count {
            return Err(MergeError::OtherCount {
                folders: folders([0, at]),
                shards: [shards[0], shards[at]],
            });
        }
        if let Some(differences) = conditions::conflict(&records[0].manifest, &records[at].manifest) {
            return Err(MergeError::Conflict { folders: folders([0, at]), differences });
        }
        if shards[at] == shards[at - 1] {
            return Err(MergeError::Duplicate { folders: folders([at - 1, at]), shard: shards[at] });
        }
    }
    let all = (1..=shards[0].count).map(|index| Shard { index, ..shards[0] });
    let missing: Vec<Shard> = all.filter(|shard| !shards.contains(shard)).take(MOST_MISSING_NAMED).collect();
    match missing[..] {
        [] => {}
        [shard] => return Err(MergeError::MissingShard(shard)),
        _ => return Err(MergeError::MissingShards(missing)),
    }
    for (record, shard) in records.iter().zip(shards) {
        if let trials @ 1.. = record.results.missing() {
            return Err(MergeError::MissingTrials { shard, folder: record.folder.clone(), trials });
        }
    }
    Ok(())
}

fn joined(shards: &[Record]) -> Manifest {
    let runs = || shards.iter().map(|shard| &shard.manifest);
    let mut whole = Manifest { shard: None, finished: None, exit_code: None, ..shards[0].manifest.clone() };
    whole.started = runs().map(|run| run.started.clone()).min().unwrap_or_default();
    whole.unrecorded_tokens = runs().map(|run| run.unrecorded_tokens).fold(0, u64::saturating_add);
    whole.stopped = runs().find_map(|run| run.stopped.clone());
    whole.project.dirty = runs().filter_map(|run| run.project.dirty).max();
    whole.settings.stop_early = runs().any(|run| run.settings.stop_early);
    // A cap holds for one shard.
    whole.settings.max_tokens = None;
    whole
}
