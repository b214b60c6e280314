//! Describes the cases and worlds of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use badday_core::{Backing, Upstream, World, digest};
use serde_json::{Value, json};

use crate::folder;
use crate::record::{CaseEntry, RunDigests, WorldEntry, WorldKind};
use crate::secrets::Secrets;
use crate::selection::Selected;

const SCRIPT_ENDINGS: [&str; 11] = ["py", "js", "mjs", "cjs", "ts", "mts", "cts", "sh", "rb", "php", "jar"];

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
        let checker = case.command().map(|(argv, _)| scripts(argv, &case.folder));
        let secrets = secrets.with_those_of(&case.world);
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
    (entries, worlds.iter().map(|world| describe_world(world, &secrets.with_those_of(world))).collect())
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

/// The digest of each script that a command names. Any other file among its words may be one that it writes.
pub(super) fn scripts(argv: &[String], folder: &Path) -> BTreeMap<String, String> {
    let is_script = |(index, word): &(usize, &String)| {
        let ending = Path::new(word).extension().unwrap_or_default();
        SCRIPT_ENDINGS.iter().any(|known| ending == *known) || (*index == 0 && word.starts_with("./"))
    };
    let named = argv.iter().enumerate().filter(is_script);
    named
        .filter_map(|(_, word)| Some((word.clone(), folder::digest_of_file(&folder.join(word)).ok()?)))
        .collect()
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
    let fixture = upstream.files.as_deref().map(folder::digest_of_tree).transpose().ok()?;
    let of_programs =
        upstream.programs().flat_map(|it| scripts(&it.argv, &upstream.folder.join(&it.cwd)).into_values());
    let all: Vec<String> = fixture.into_iter().chain(of_programs).collect();
    (!all.is_empty()).then(|| digest(Value::from(all)))
}
