//! Scheduling, interrupts, broken worlds, and what reaches the record.

use std::cell::RefCell;
use std::fs;
use std::num::NonZeroUsize;
use std::time::Duration;

use badday_config::Reference;
use badday_core::{Ending, Verdict};
use badday_record::{Record, RecordError, TRIALS, short_reason};
use badday_runner::regrade::{read_cases, regrade};
use badday_runner::validate::{Finding, validate};
use badday_runner::{Progress, RunError};

use crate::fixture::{BUILD, Fixture, SAYS_OK};

#[derive(Default)]
struct Log(RefCell<Vec<String>>);

impl Progress for Log {
    fn trial_ended(&self) {
        self.0.borrow_mut().push("trial".to_owned());
    }

    fn case_ended(&self, record: &Record, case: usize) -> Result<(), RecordError> {
        self.0.borrow_mut().push(record.manifest.cases[case].name.clone());
        Ok(())
    }
}

#[tokio::test]
async fn each_trial_is_recorded_and_reported_as_it_ends() {
    let [happy, faulty] = ["billing_happy_path", "billing_timeout_after_accept"];
    let (fixture, log) =
        (Fixture::reference(Reference::Naive).built_in(happy).built_in(faulty).trials(2), Log::default());
    let stored = Record::open(&fixture.try_run(&log).await.unwrap().folder).unwrap();
    let entries: Vec<_> = stored.results.entries().map(|entry| (entry.number, entry.verdict)).collect();
    assert_eq!(entries, [(1, Verdict::Pass), (2, Verdict::Pass), (1, Verdict::Fail), (2, Verdict::Fail)]);
    assert_eq!(log.0.take(), ["trial", "trial", happy, "trial", "trial", faulty]);
}

#[tokio::test]
async fn a_case_stops_early_once_its_gate_is_missed() {
    let mut fixture =
        Fixture::reference(Reference::Naive).built_in("billing_timeout_after_accept").trials(50);
    fixture.options.stop_early = Some(true);
    assert_eq!(fixture.run().await.len(), 1);
}

#[tokio::test]
async fn an_interrupt_ends_the_agent_and_keeps_the_finished_trials_for_a_resume() {
    let script =
        "if [ -e first ] && [ ! -e pid ]; then echo $$ > pid; exec sleep 600; fi; touch first; echo ok";
    let mut fixture = Fixture::shell(script).case("case", SAYS_OK).trials(3);
    let interrupt_the_second = async {
        loop {
            match fs::read_to_string(fixture.path("pid")) {
                Ok(pid) if pid.ends_with('\n') => {
                    fixture.interrupt.cancel();
                    return rustix::process::Pid::from_raw(pid.trim().parse().unwrap()).unwrap();
                }
                _ => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    };
    let both = async { tokio::join!(fixture.run(), interrupt_the_second) };
    let (trials, pid) = tokio::time::timeout(Duration::from_secs(60), both).await.unwrap();
    assert_eq!(trials.len(), 1);
    assert!(rustix::process::test_kill_process(pid).is_err());

    fixture.interrupt = Default::default();
    let verdicts: Vec<_> = fixture.run().await.iter().map(|trial| trial.verdict).collect();
    assert_eq!(verdicts, [Verdict::Pass; 3]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_upstream_that_will_not_start_gives_errors_and_starts_no_agent() {
    let case = "world: {mcp: {command: [sh, -c, 'echo no database >&2; exit 7']}}\ntask: Say ok.\nexpected: {max_calls: 0}";
    let fixture = Fixture::shell("touch started").case("case", case).trials(2);
    let trials = fixture.run().await;
    assert_eq!(trials.len(), 2);
    for trial in &trials {
        assert_eq!(trial.verdict, Verdict::Error);
        assert!(
            matches!(&trial.ending, Ending::Outage(cause) if cause.ends_with("\nno database")),
            "{trial:?}"
        );
        assert!(short_reason(trial).unwrap().ends_with("exited with code 7"), "{trial:?}");
    }
    assert!(!fixture.path("started").exists());
}

#[tokio::test]
async fn a_secret_that_the_agent_prints_stays_out_of_the_record() {
    let mut fixture = Fixture::shell("echo $1; echo $1 >&2").case("case", SAYS_OK);
    fixture.agent.command.extend(["--api-key", "tiger-lily-42x"].map(str::to_owned));
    let trials = fixture.run().await;
    assert!(trials[0].answer == "[redacted]" && trials[0].circumstances.redacted);
    assert!(!fs::read_to_string(fixture.path("out").join(TRIALS)).unwrap().contains("tiger-lily"));
}

#[tokio::test]
async fn a_cap_on_tokens_ends_a_run_whose_agent_does_not_tell_them() {
    let mut fixture = Fixture::shell("echo ok").case("case", SAYS_OK).trials(5);
    fixture.options.max_tokens = NonZeroUsize::new(1000);
    assert!(matches!(fixture.try_run(&()).await, Err(RunError::TokensUnknown { .. })));
    assert_eq!(Record::open(&fixture.path("out")).unwrap().results.entries().count(), 1);
}

#[tokio::test]
async fn a_missing_program_is_refused_before_a_record_is_made() {
    let mut fixture = Fixture::shell("").case("case", SAYS_OK);
    fixture.agent.command = vec!["python3 agent.py".to_owned()];
    let Err(error @ RunError::NoProgram(_)) = fixture.try_run(&()).await else {
        panic!("it was not refused")
    };
    assert!(error.help().unwrap().starts_with("no shell reads the command"));
    assert!(!fixture.path("out").exists());
}

#[tokio::test]
async fn a_changed_check_regrades_the_stored_trials() {
    let fixture = Fixture::shell("echo ok").case("case", SAYS_OK).trials(2);
    let old = fixture.try_run(&()).await.unwrap();
    fs::write(&fixture.cases[0], SAYS_OK.replace("'ok'", "'fine'")).unwrap();
    let (cases, out) = (read_cases(&old.manifest, &[]).unwrap(), fixture.path("new"));
    let (_, changes) =
        regrade(&old, &cases, None, None, Some(&out), BUILD, &fixture.interrupt).await.unwrap().unwrap();
    assert_eq!(changes, [(("case".to_owned(), Verdict::Pass, Verdict::Fail), 2)].into());
}

#[tokio::test]
async fn validation_finds_a_case_that_tests_nothing_and_a_proof_that_is_wrong() {
    let fixture = Fixture::reference(Reference::Idle)
        .case("empty", "world: billing\ntask: Wait.\nexpected: {max_calls: 3}")
        .case("wrong", &format!("{SAYS_OK}\nproof: {{passes: [{{answer: fine}}]}}"));
    let cases = fixture.plan().cases;
    assert!(matches!(validate(&cases[0].case, &fixture.interrupt).await[..], [Finding::IdleAgentPasses]));
    assert!(matches!(
        validate(&cases[1].case, &fixture.interrupt).await[..],
        [Finding::WrongProof { proof: 0, .. }]
    ));
}

#[tokio::test(flavor = "multi_thread")]
async fn validation_tells_a_broken_condition_from_a_field_that_is_absent_so_far() {
    let case = |goal: &str| {
        let world =
            "{mcp: {command: [sh, server.sh]}, observe: {shop: {command: [echo, '{\"orders\": []}']}}}";
        format!("world: {world}\ntask: Order.\ngoal: {goal}\nexpected: {{task_done: true}}")
    };
    let fixture = Fixture::reference(Reference::Idle)
        .case("broken", &case("after.shop.orders > 1"))
        .case("absent", &case("after.shop.total > 1"));
    fs::write(fixture.path("server.sh"), include_str!("server.sh")).unwrap();
    let cases = fixture.plan().cases;
    assert!(matches!(
        validate(&cases[0].case, &fixture.interrupt).await[..],
        [Finding::BrokenCondition { .. }]
    ));
    assert!(validate(&cases[1].case, &fixture.interrupt).await.is_empty());
}
