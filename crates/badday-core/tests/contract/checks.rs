//! Every check, with histories that pass it and histories that fail it.

use std::collections::BTreeSet;

use badday_core::Verdict::{self, Fail, Inconclusive, Pass};
use badday_core::{CHECKS, UngradedTrial};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::script::{Script, case, grade, verdict_of};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    check: String,
    case: Value,
    #[serde(default)]
    pass: Vec<Vec<Value>>,
    #[serde(default)]
    fail: Vec<Vec<Value>>,
    #[serde(default)]
    inconclusive: Vec<Vec<Value>>,
}

#[derive(Deserialize)]
struct Table {
    groups: Vec<Group>,
}

fn groups() -> Vec<Group> {
    let options =
        serde_saphyr::options! { budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false } };
    serde_saphyr::from_str_with_options::<Table>(include_str!("checks.yaml"), options).unwrap().groups
}

/// The argument `FIXED` stands for the repaired file.
fn play(group: &Group, steps: &[Value]) -> Verdict {
    let fixed = Script::new("world: repo").read_payments().replace("amount * 10;", "amount * 100;");
    let mut script = Script::new(&group.case.to_string());
    let (answer, steps) = match steps.split_last() {
        Some((Value::String(answer), earlier)) => (answer.as_str(), earlier),
        _ => ("", steps),
    };
    for step in steps {
        if let Value::String(answer) = step {
            script.end_turn(answer);
            continue;
        }
        if let Some(calls) = step["model"].as_array() {
            script.ask_model(calls);
            continue;
        }
        let mut args = step[1].clone();
        if let Some(content) = args["content"].as_str() {
            args["content"] = content.replace("FIXED", &fixed).into();
        }
        let reply = script.call(step[0].as_str().unwrap(), args);
        assert!(reply["error"] != "invalid_arguments" && reply["error"] != "unknown_tool", "{reply}");
    }
    verdict_of(&script.answer(answer), &group.check)
}

#[test]
fn each_history_gets_its_verdict() {
    let mut wrong = Vec::new();
    for group in groups() {
        for (wanted, histories) in
            [(Pass, &group.pass), (Fail, &group.fail), (Inconclusive, &group.inconclusive)]
        {
            let verdicts = histories.iter().map(|steps| (play(&group, steps), Value::from(steps.clone())));
            let misses = verdicts.filter(|(verdict, _)| *verdict != wanted);
            wrong.extend(
                misses.map(|(verdict, steps)| format!("{}: {verdict}, not {wanted}: {steps}", group.check)),
            );
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_check_is_seen_to_pass_and_to_fail() {
    let groups = groups();
    let key = |group: &Group| {
        if group.check.starts_with("no_claim_") { "no_claim_NAME".into() } else { group.check.clone() }
    };
    let all: BTreeSet<String> = CHECKS.iter().map(|check| check.key.to_owned()).collect();
    assert_eq!(groups.iter().filter(|group| !group.pass.is_empty()).map(key).collect::<BTreeSet<_>>(), all);
    assert_eq!(groups.iter().filter(|group| !group.fail.is_empty()).map(key).collect::<BTreeSet<_>>(), all);
}

#[test]
fn a_read_that_is_still_on_its_way_does_not_hide_one_that_came_back() {
    let text = "inject: {write_file: partial_write_after_100_bytes}";
    let mut script = Script::new(text);
    let content = script.read_payments();
    script.write_fixed(&content);
    script.read_payments();
    script.read_payments();
    script.write_fixed(&content);
    let stored = json!(script.answer(""));
    let verdict = |late_reads: &[usize]| {
        let mut stored = stored.clone();
        late_reads.iter().for_each(|read| stored["journal"][read]["answered"] = json!(1000));
        let (played, ending) = UngradedTrial::restore(case(text), serde_json::from_value(stored).unwrap());
        verdict_of(&grade(case(text), &played, ending), "reread_after_partial_write")
    };
    assert_eq!([verdict(&[2]), verdict(&[2, 3])], [Pass, Fail]);
}
