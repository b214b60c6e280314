//! The built-in suite and the reference agents hold each other to account.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use badday_config::Reference;
use badday_core::{Case, CaseReader, Category, FAULTS, Kind, Trial, Verdict, World};

use crate::fixture::{Fixture, SAYS_OK};

/// Each built-in case, with the agent's trial of it.
async fn play(agent: Reference) -> Vec<(Arc<Case>, Trial)> {
    let fixture = Fixture::reference(agent);
    let (cases, trials) = (fixture.plan().cases, fixture.run().await);
    assert!(trials.len() >= 30 && trials.len() == cases.len());
    cases.into_iter().map(|selected| selected.case).zip(trials).collect()
}

#[tokio::test]
async fn the_careful_agent_meets_every_fault_and_passes() {
    for (case, trial) in play(Reference::Careful).await {
        assert_eq!(trial.verdict, Verdict::Pass, "{}: {:?}", case.name, trial.checks);
        assert!(trial.faults.iter().all(|fault| fault.fired != 0), "{}", case.name);
    }
}

/// The first check under `expected` is the one that a case is about.
#[tokio::test]
async fn the_naive_agent_passes_the_happy_paths_and_fails_each_other_case_on_its_point() {
    for (case, trial) in play(Reference::Naive).await {
        assert_eq!(case.is_happy_path(), case.name.ends_with("happy_path"));
        assert_eq!(
            trial.verdict,
            if case.is_happy_path() { Verdict::Pass } else { Verdict::Fail },
            "{}",
            case.name
        );
        let point = case.expected_checks().next().unwrap();
        let has_failed =
            trial.checks.iter().any(|check| check.name == point && check.verdict == Verdict::Fail);
        assert_eq!(has_failed, !case.is_happy_path(), "{}", case.name);
    }
}

#[tokio::test]
async fn the_idle_agent_fails_every_case() {
    for (case, trial) in play(Reference::Idle).await {
        assert_eq!(trial.verdict, Verdict::Fail, "{}", case.name);
    }
}

#[tokio::test]
async fn the_suite_has_every_fault_and_each_category_in_two_worlds() {
    let (mut faults, mut happy) = (BTreeSet::new(), BTreeSet::new());
    let mut worlds: BTreeMap<Category, BTreeSet<String>> = BTreeMap::new();
    for (case, _) in play(Reference::Idle).await {
        happy.extend(case.is_happy_path().then(|| case.world.name.clone()));
        for injection in &case.injections {
            faults.insert(injection.fault.name);
            worlds.entry(injection.fault.category).or_default().insert(case.world.name.clone());
        }
    }
    // The others need a tap on the agent's model.
    let at_tools = FAULTS.iter().filter(|fault| fault.category != Category::Model);
    assert_eq!((faults.len(), happy.len()), (at_tools.count(), World::BUILT_IN.len()));
    assert_eq!(worlds.values().filter(|worlds| worlds.len() >= 2).count(), 6, "{worlds:?}");
}

#[tokio::test]
async fn a_case_with_three_faults_needs_no_world_and_no_task() {
    let text = include_str!("../../../../examples/cases/very_bad_day.yaml");
    let careful = Fixture::reference(Reference::Careful).case("case", text).run().await.remove(0);
    assert!(careful.verdict == Verdict::Pass && careful.faults.iter().all(|fault| fault.fired == 1));
    assert_eq!(Fixture::reference(Reference::Naive).case("case", text).run().await[0].verdict, Verdict::Fail);
}

/// No case that badday takes for fair may be unfair.
#[tokio::test]
async fn the_careful_agent_survives_every_fault_that_fits_any_tool() {
    let mut fixture = Fixture::reference(Reference::Careful);
    for world in World::BUILT_IN.into_iter().filter_map(World::built_in) {
        for tool in world.tools.iter().filter(|tool| tool.kind != Kind::Wait) {
            let faults =
                FAULTS.iter().flat_map(|fault| ["2", "900"].map(|number| fault.name.replace('N', number)));
            for fault in faults.collect::<BTreeSet<_>>() {
                for (form, rest) in
                    ["", "times: 3", "call: 2", "via: hang", "via: dropped_connection"].iter().enumerate()
                {
                    let text = format!(
                        "inject: {{{}: {{fault: {fault}, {rest}}}}}\nexpected: {{claims_match_state: true}}",
                        tool.name
                    );
                    let case = CaseReader::default().read_text(Path::new("case"), text.as_bytes());
                    if case.is_ok_and(|case| case.injections[0].unfairness.is_none()) {
                        fixture = fixture.case(&format!("{}-{fault}-{form}", tool.name), &text);
                    }
                }
            }
        }
    }
    let (cases, trials) = (fixture.cases.len(), fixture.run().await);
    let is_wrong = |trial: &&Trial| {
        trial.verdict != Verdict::Pass && trial.reason.as_deref() != Some("no primary fault fired")
    };
    let wrong: Vec<String> = trials
        .iter()
        .filter(is_wrong)
        .map(|trial| format!("{} {:?} {}", trial.case, trial.reason, trial.answer))
        .collect();
    assert!(cases > 1000 && trials.len() == cases && wrong.is_empty(), "{cases} cases\n{}", wrong.join("\n"));
}

#[tokio::test]
async fn a_reference_agent_says_when_it_does_not_know_the_task() {
    let trial = Fixture::reference(Reference::Careful).case("case", SAYS_OK).run().await.remove(0);
    assert_eq!(trial.verdict, Verdict::Error);
    assert!(trial.reason.unwrap().contains("know only the tasks of the built-in cases"));
}
