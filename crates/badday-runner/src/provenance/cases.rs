//! Describes the cases and worlds of a run.

use std::collections::BTreeSet;
use std::sync::Arc;

use badday_config::Selected;
use badday_core::{Backing, Upstream, World, digest};
use badday_process::folder;
use badday_record::{CaseEntry, RunDigests, WorldEntry, WorldKind};
use badday_redact::Secrets;
use serde_json::{Value, json};

use super::scripts::Scripts;
use crate::redaction::with_world_secrets;

/// `trials` has the number for each case.
pub fn describe_cases(
    cases: &[Selected],
    trials: &[usize],
    secrets: &Secrets,
) -> (Vec<CaseEntry>, Vec<WorldEntry>) {
    let mut worlds: Vec<&Arc<World>> = Vec::new();
    let mut entries = Vec::new();
    for (Selected { case, file }, planned) in cases.iter().zip(trials) {
        let world = worlds.iter().position(|known| Arc::ptr_eq(known, &case.world)).unwrap_or_else(|| {
            worlds.push(&case.world);
            worlds.len() - 1
        });
        let primary = case.injections.iter().filter(|injection| !injection.background);
        let checker = case.command().map(|(argv, _)| Scripts::of(argv, &case.folder).digests());
        let mut secrets = with_world_secrets(secrets, &case.world);
        secrets.learn_from(&case.turns);
        entries.push(CaseEntry {
            name: case.name.clone(),
            file: file.as_ref().map(|file| file.display().to_string()),
            description: secrets.scrub_text(&case.description),
            world,
            turns: case.turns.iter().map(|turn| secrets.scrub_text(turn)).collect(),
            categories: primary
                .map(|injection| injection.fault.category)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
            digest: Some(digest(json!([case.digests.whole, checker]))),
            setup_digest: Some(case.digests.setup.clone()),
            planned: *planned,
            ..CaseEntry::default()
        });
    }
    (entries, worlds.iter().map(|world| describe_world(world, &with_world_secrets(secrets, world))).collect())
}

pub fn digests(cases: &[CaseEntry], worlds: &[WorldEntry]) -> RunDigests {
    let of_all = |each: BTreeSet<String>| (!each.is_empty()).then(|| digest(json!(each)));
    RunDigests {
        cases: of_all(cases.iter().map(|case| json!([case.name, case.digest]).to_string()).collect()),
        worlds: of_all(
            worlds.iter().flat_map(|world| world.digest.iter().chain(&world.files_digest)).cloned().collect(),
        ),
        tools: of_all(worlds.iter().filter_map(|world| world.tools_digest.clone()).collect()),
    }
}

fn describe_world(world: &World, secrets: &Secrets) -> WorldEntry {
    WorldEntry {
        name: world.name.clone(),
        kind: match world.backing {
            Backing::Fake => WorldKind::Fake,
            Backing::Project(_) => WorldKind::Project,
            Backing::Upstream(_) => WorldKind::Upstream,
            Backing::Broken(_) => WorldKind::Broken,
        },
        digest: Some(world.digests().whole.clone()),
        tools_digest: world.tools_digest(),
        files_digest: world.upstream().and_then(|upstream| digest_of_files(upstream)),
        initial: secrets.scrub_data(&world.initial),
        catalogs: secrets.scrub_data(&world.catalogs),
    }
}

fn digest_of_files(upstream: &Upstream) -> Option<String> {
    let fixture = upstream
        .files
        .as_deref()
        .map(|it| folder::digest_of_tree(it, badday_record::is_part))
        .transpose()
        .ok()?;
    let of_programs = upstream
        .programs()
        .flat_map(|it| Scripts::of(&it.argv, &upstream.folder.join(&it.cwd)).digests().into_values());
    let all: Vec<String> = fixture.into_iter().chain(of_programs).collect();
    (!all.is_empty()).then(|| digest(Value::from(all)))
}
