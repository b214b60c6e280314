//! Flags, which put a run's figures in doubt, and notes, which only advise.

use std::collections::BTreeSet;

use badday_files::terminal::{brief, count};
use badday_record::conditions::short;
use badday_record::text::listing;
use badday_record::{AgentEntry, ModelRequests, Record, RepeatedCalls, facts};

use crate::exploration;
use crate::wording::percent;

/// Two trials can agree by chance.
const FEWEST_ALIKE_TRIALS: usize = 3;
const VALUE_CHARS: usize = 80;

pub(super) fn notes(record: &Record) -> Vec<String> {
    let repeated_calls = record.manifest.exploration.is_none().then(|| repeated_calls_note(record)).flatten();
    [repeated_calls, replay_note(record), outside_note(record), hosts_note(record)]
        .into_iter()
        .flatten()
        .collect()
}

fn hosts_note(record: &Record) -> Option<String> {
    let hosts: Vec<String> = record.results.other_hosts.iter().map(|host| brief(host, VALUE_CHARS)).collect();
    (!hosts.is_empty()).then(|| {
        format!("The agent also called {}. Those requests passed unread, with no fault.", hosts.join(", "))
    })
}

fn outside_note(record: &Record) -> Option<String> {
    const MOST_NAMED: usize = 3;
    let cases = record.results.cases.iter().map(|case| &case.outside);
    let trials = Some(cases.clone().map(|(trials, _)| trials).sum()).filter(|trials| *trials > 0)?;
    let names: BTreeSet<&String> = cases.flat_map(|(_, names)| names).collect();
    let more = if names.len() > MOST_NAMED { ", …" } else { "" };
    let names: Vec<String> = names.iter().take(MOST_NAMED).map(|name| brief(name, VALUE_CHARS)).collect();
    Some(format!(
        "In {}, the state had changes that no call is known to have made: {}{more}. They are not blamed on the agent.",
        count(trials, "trial"),
        names.join(", ")
    ))
}

fn replay_note(record: &Record) -> Option<String> {
    let ModelRequests { live, replayed, tokens_saved, .. } =
        record.results.requests.filter(|it| it.replayed > 0)?;
    let requests = live.saturating_add(replayed);
    let sharing = record.results.entries().filter(|entry| entry.uses_replay).count();
    Some(format!(
        "A recording answered {replayed} of {} to the model ({}), which saved {}. {} ran with such replies: no pass rate counts those.",
        count(requests, "request"),
        percent(replayed as f64 / requests as f64),
        count(tokens_saved.total() as usize, "token"),
        count(sharing, "trial"),
    ))
}

fn repeated_calls_note(record: &Record) -> Option<String> {
    let mut groups: Vec<(&String, &Vec<String>, Vec<&String>)> = Vec::new();
    for (case, case_results) in record.manifest.cases.iter().zip(&record.results.cases) {
        let RepeatedCalls::Same { digest, tools, trials: FEWEST_ALIKE_TRIALS.. } =
            &case_results.repeated_calls
        else {
            continue;
        };
        match groups.iter_mut().find(|(known, ..)| *known == digest) {
            Some((.., names)) => names.push(&case.name),
            None if !tools.is_empty() => groups.push((digest, tools, vec![&case.name])),
            None => {}
        }
    }
    let describe = |(_, tools, names): &(_, &Vec<String>, Vec<&String>)| {
        let more = if tools.len() > RepeatedCalls::MOST_TOOLS_NAMED { ", …" } else { "" };
        format!(
            "{} ({}{more})",
            listing(names),
            tools[..tools.len().min(RepeatedCalls::MOST_TOOLS_NAMED)].join(", ")
        )
    };
    let steps = match groups.len() {
        0 => return None,
        1 => "That step",
        _ => "Each of those steps",
    };
    let cases = listing(groups.iter().map(describe));
    Some(format!("The model made the same calls in every trial of {cases}. {steps} could be plain code."))
}

pub(super) fn flags(record: &Record) -> Vec<String> {
    let (run, results) = (&record.manifest, &record.results);
    let mut flags: Vec<String> = prompt_flag(&run.agent).into_iter().collect();
    let at_start = facts(&run.agent);
    for (fact, (value, trials)) in &results.drift {
        let [old, new] = [at_start.get(fact), value.as_ref()]
            .map(|value| brief(value.map_or("nothing", |value| short(value)), VALUE_CHARS));
        flags.push(format!(
            "The agent's {fact} changed in mid-run, from {old} to {new}. {} ended after the change.",
            count(*trials, "trial")
        ));
    }
    if results.requests.is_some_and(|requests| requests.is_none()) {
        flags.push(
            "No request came through the tap. The agent must take its model's URL from OPENAI_BASE_URL, ANTHROPIC_BASE_URL or BADDAY_MODEL_URL."
                .to_owned(),
        );
    }
    if record.is_cut_off {
        flags.push("The last line of trials.jsonl is cut off, so that trial is left out.".to_owned());
    }
    flags.extend(
        run.stopped.iter().map(|cause| format!("The run was stopped, as {}.", cause.trim_end_matches('.'))),
    );
    let capped = run.settings.max_tokens.filter(|cap| record.tokens_spent() >= cap.get() as u64);
    if let Some(explored) = &run.exploration {
        return [flags, exploration::flags(explored, capped.is_some())].concat();
    }
    if let missing @ 1.. = results.missing() {
        let cause =
            capped.map(|cap| format!(" It spent {} tokens, and its cap is {cap}.", record.tokens_spent()));
        flags.push(format!(
            "The run lacks {}.{} --resume goes on with it.",
            count(missing, "trial"),
            cause.unwrap_or_default()
        ));
    }
    if let untried @ 1.. =
        results.cases.iter().filter(|case| case.entries.is_empty() && !case.is_over()).count()
    {
        flags.push(format!("The figures leave out {} with no trial.", count(untried, "case")));
    }
    if let Some(shard) = run.shard {
        flags
            .push(format!("This is shard {shard}. The gates of the whole run are judged once it is merged."));
    }
    let stopped = results.cases.iter().filter(|case| case.has_stopped_early()).count();
    if stopped > 0 {
        flags.push(format!(
            "{} stopped early, so rates and intervals are only rough.",
            count(stopped, "case")
        ));
    }
    flags
}

pub fn prompt_flag(agent: &AgentEntry) -> Option<String> {
    let prompt = agent.prompt.as_ref()?;
    let (file, reported) = (&prompt.file, short(prompt.reported.as_ref()?));
    let own = prompt.version.iter().map(|version| format!("version {version} and ")).collect::<String>();
    match prompt.matches {
        Some(true) => None,
        Some(false) => Some(format!(
            "The agent reports prompt version {reported}, which differs from {file}: that has {own}digest {}.",
            short(&prompt.digest)
        )),
        None => Some(format!(
            "The agent reports prompt version {reported}, which cannot be checked: {file} declares no version."
        )),
    }
}
