//! `shelter pin`

use std::path::Path;

use badday_files::digest::digest;
use badday_files::terminal::{clean, count};
use serde_json::Value;
use similar::TextDiff;

use crate::config::Config;
use crate::config::pins::Pins;
use crate::failure::{Failure, say};
use crate::settings::Settings;
use crate::upstream::Upstreams;

pub async fn run(config: &Config, file: &Path, accept: bool, settings: &Settings) -> Result<(), Failure> {
    let pins = present(config, settings).await?;
    let (mut new, mut changed) = (0, 0);
    for (upstream, definitions) in &pins.upstreams {
        for (operation, definition) in definitions {
            match config.pins.upstreams.get(upstream).and_then(|pinned| pinned.get(operation)) {
                None => new += 1,
                Some(pinned) if digest(pinned.clone()) == digest(definition.clone()) => {}
                Some(pinned) => {
                    say(format!(
                        "{upstream}: {} has changed\n{}",
                        clean(operation),
                        difference(pinned, definition)
                    ))?;
                    changed += 1;
                }
            }
        }
    }
    if changed > 0 && !accept {
        return Err(Failure::PinsChanged(format!(
            "{} changed, and nothing was written. To accept that, add --accept",
            count(changed, "definition")
        )));
    }
    if pins.upstreams == config.pins.upstreams {
        return say("Nothing has changed.");
    }
    let path = Pins::path_beside(file);
    std::fs::write(&path, pins.text())
        .map_err(Failure::system(format!("could not write {}", path.display())))?;
    say(format!(
        "wrote {}, with {new} new and {changed} changed. Keep it with the file, and start `shelter tools` again.",
        clean(&path.display().to_string())
    ))
}

/// The definitions of all that the file calls, as the upstreams give them now.
async fn present(config: &Config, settings: &Settings) -> Result<Pins, Failure> {
    let (upstreams, mut pins, mut problems) =
        (Upstreams::new(config, settings, true)?, Pins::default(), Vec::new());
    for spec in config.upstreams.iter().filter(|spec| spec.has_definitions()) {
        let calls: Vec<_> = config.calls().filter(|call| call.upstream == spec.name).collect();
        let operations: Vec<&String> = calls.iter().map(|call| &call.operation).collect();
        let listed = upstreams.named(&spec.name).definitions(&operations).await;
        let mut definitions =
            listed.map_err(Failure::system(format!("the upstream `{}` could not be asked", spec.name)))?;
        for call in calls.iter().filter(|call| !definitions.contains_key(&call.operation)) {
            let problem = call.place.problem(format!("`{}` does not have this", spec.name));
            problems.push(if call.method().is_none() {
                problem.suggest(&call.operation, definitions.keys())
            } else {
                problem
            });
        }
        definitions.retain(|operation, _| operations.contains(&operation));
        pins.upstreams.insert(spec.name.clone(), definitions);
    }
    if problems.is_empty() { Ok(pins) } else { Err(Failure::File(problems)) }
}

fn difference(old: &Value, new: &Value) -> String {
    let [old, new] = [old, new].map(|definition| format!("{definition:#}\n"));
    let difference = TextDiff::from_lines(&old, &new).unified_diff().to_string();
    difference.lines().map(|line| format!("  {}\n", clean(line))).collect()
}
