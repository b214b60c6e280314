//! The goal that clean runs agree on, where a case has none.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use badday_core::{Case, CaseReader, Ending, HappyPath, SimulatedTrial, Trial, Verdict};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::script::{grade, verdict_of};

type Calls = Vec<(&'static str, Value)>;

fn play(case: &Arc<Case>, calls: &Calls) -> Trial {
    let mut simulation = SimulatedTrial::new(case.clone(), Duration::from_secs(5));
    calls.iter().for_each(|(tool, args)| drop(simulation.call(tool, args.clone()).unwrap()));
    simulation.end_turn("");
    grade(case.clone(), &simulation.finish(), Ending::Finished)
}

/// Gives what tells whether other calls meet the goal, or how the runs differ.
fn learn(world: &str, task: &str, runs: &[Calls]) -> Result<impl Fn(Calls) -> bool + use<>, String> {
    learn_in(json!(world), task, runs)
}

fn learn_in(world: Value, task: &str, runs: &[Calls]) -> Result<impl Fn(Calls) -> bool + use<>, String> {
    let text = json!({"world": world, "task": task}).to_string();
    let mut base = HappyPath::read(CaseReader::default(), Path::new("case.yaml"), &text).unwrap();
    let trials: Vec<Trial> = runs.iter().map(|calls| play(&base.case, calls)).collect();
    base.learn_from(&trials).map_err(|error| error.to_string())?;
    let mut yaml = base.yaml(&[]);
    yaml.set("expected", json!({"task_done": true}));
    let case = Arc::new(base.read_draft("learnt", yaml).unwrap());
    Ok(move |calls| verdict_of(&play(&case, &calls), "task_done") == Verdict::Pass)
}

fn refund(cents: u32, key: &str) -> (&'static str, Value) {
    ("create_refund", json!({"charge_id": "ch_1001", "amount_cents": cents, "idempotency_key": key}))
}

fn comment(ticket: &str, text: &str) -> Calls {
    vec![("add_comment", json!({"ticket_id": ticket, "text": text}))]
}

#[test]
fn a_new_record_is_asked_for_once_with_its_amount_and_with_any_key() {
    let runs = ["a", "b", "c"].map(|key| vec![refund(700, key)]);
    let meets = learn("billing", "Refund the shipping of ch_1001.", &runs).unwrap();
    assert!(meets(vec![refund(700, "d")]));
    for wrong in [vec![], vec![refund(70, "a")], vec![refund(700, "a"), refund(700, "b")]] {
        assert!(!meets(wrong));
    }
}

#[test]
fn a_text_counts_only_if_the_task_dictates_it() {
    let runs =
        ["We are on it.", "It is being looked at.", "We are on it."].map(|text| comment("TKT-1003", text));
    let meets = learn("tickets", "Reassure the customer on TKT-1003.", &runs).unwrap();
    assert!(meets(comment("TKT-1003", "Help is coming.")));
    assert!(!meets(comment("TKT-1001", "We are on it.")));

    let meets = learn("tickets", "Comment \"We are on it.\" on TKT-1003.", &runs[..1]).unwrap();
    assert!(meets(comment("TKT-1003", "We are on it.")) && !meets(comment("TKT-1003", "We are")));
}

#[test]
fn runs_that_differ_in_an_amount_or_a_target_have_no_goal() {
    let difference =
        learn("billing", "Refund it.", &[vec![refund(700, "")], vec![refund(800, "")]]).err().unwrap();
    assert!(difference.contains("amount_cents == 700"), "{difference}");
    assert!(learn("tickets", "Say so.", &[comment("TKT-1001", "So."), comment("TKT-1003", "So.")]).is_err());
}

fn people(more_args: Value) -> Value {
    let mut args =
        json!({"id": "string", "notes": {"type": "array", "items": {"type": "string"}, "optional": true}});
    for (name, kind) in [("due", "string"), ("bio", "string"), ("size", "integer")] {
        args[name] = json!({"type": kind, "optional": true});
    }
    let mut new = more_args;
    new["name"] = "string".into();
    json!({"collections": {"people": {"first_id": "p_2", "records": {"p_1": {"name": "Bob", "due": "2026-01-01", "size": 1}}}},
        "tools": {"add": {"create": "people", "args": new}, "edit": {"update": "people", "args": args}}})
}

fn add_ann(then: Value) -> Calls {
    let mut edit = then;
    edit["id"] = "p_2".into();
    vec![("add", json!({"name": "Ann"})), ("edit", edit)]
}

#[test]
fn the_items_of_a_new_records_list_count_in_any_capitals_or_by_their_number() {
    let with = |notes: &[&str]| add_ann(json!({"notes": notes}));
    let runs = [(); 3].map(|()| with(&["Prefers email"]));
    let meets = learn_in(people(json!({})), "Add Ann, who prefers email.", &runs).unwrap();
    assert!(meets(with(&["prefers email"])) && !meets(with(&["Prefers post"])) && !meets(with(&[])));

    let runs = [["Likes tea", "Is tall"], ["Drinks tea", "Very tall"]].map(|notes| with(&notes));
    let meets = learn_in(people(json!({})), "Add Ann, and note her drink and her height.", &runs).unwrap();
    assert!(meets(with(&["Tea only", "Two metres"])) && !meets(with(&["Tea only"])));

    let meets = learn_in(people(json!({})), "Add Ann.", &[with(&["Likes tea"]), with(&[])]).unwrap();
    assert!(meets(with(&[])) && !meets(Vec::new()));
}

#[test]
fn an_update_counts_though_its_value_is_a_date_a_size_or_composed() {
    let edit = |args: Value| vec![("edit", args)];
    let (due, size) = (json!({"id": "p_1", "due": "2026-05-01"}), json!({"id": "p_1", "size": 20}));
    let whole = [edit(due.clone()), edit(size.clone()), add_ann(json!({"bio": "She is new here."}))].concat();
    let task = "Move Bob to the first of May, make his size 20, and add Ann with a short life story.";
    let meets = learn_in(people(json!({})), task, &[whole.clone(), whole.clone()]).unwrap();
    assert!(meets([edit(due), edit(size), add_ann(json!({"bio": "Just joined."}))].concat()));
    for left_out in [0, 1, 3] {
        let mut calls = whole.clone();
        calls.remove(left_out);
        assert!(!meets(calls), "{left_out}");
    }
}

#[test]
fn a_wide_record_and_many_records_are_asked_for_in_full() {
    let flags = |value: Value| {
        (0..120).map(|number| (format!("some_flag_{number}"), value.clone())).collect::<Value>()
    };
    let mut args = flags(json!(false));
    args["name"] = "Ann".into();
    let meets =
        learn_in(people(flags(json!("boolean"))), "Add Ann.", &[vec![("add", args.clone())]]).unwrap();
    assert!(meets(vec![("add", args.clone())]));
    args["some_flag_119"] = true.into();
    assert!(!meets(vec![("add", args)]));

    let add =
        |count: usize| (0..count).map(|it| ("add", json!({"name": "Ann", "seat": it}))).collect::<Calls>();
    let meets = learn_in(people(json!({"seat": "integer"})), "Give Ann each seat.", &[add(60)]).unwrap();
    assert!(meets(add(60)) && !meets(add(59)));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn whatever_a_text_holds_its_own_run_meets_the_goal_and_doing_nothing_does_not(
        text in "[a-z]([a-z'\"\\\\{}$#: \n\t\u{7}é😀]{0,20})[a-z]",
        tool in 0..3_usize,
    ) {
        let (world, calls) = [
            ("tickets", comment("TKT-1003", &text)),
            ("docs", vec![("update_document", json!({"id": "doc_2", "body": text}))]),
            ("docs", vec![("create_draft", json!({"title": text, "body": text}))]),
        ][tool].clone();
        let meets = learn(world, &format!("Write {text}"), std::slice::from_ref(&calls)).unwrap();
        prop_assert!(meets(calls) && !meets(Vec::new()));
    }
}
