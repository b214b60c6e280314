//! `badday explore`. `tests/test_explore.py` has the agents that each lack one habit.

use serde_json::{Value, json};

use crate::project::{BINARY, Finished, Project};

/// `call TOOL ARGS` prints a tool's result. `$start` counts the agent's starts.
const PRELUDE: &str = r#"echo >> starts; start=$(wc -l < starts)
call() { echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"'$1'","arguments":'"$2"'}}' | "$0" connect; }
refund() { call create_refund '{"charge_id":"ch_1001","amount_cents":'$1'}' >/dev/null; }
"#;

fn explore(project: &Project, words: &str, script: &str) -> Finished {
    project.write("starts", "");
    let mut command = project.command(&format!("explore {words} --out out -- sh -c"));
    command.arg(format!("{PRELUDE}{script}")).arg(BINARY).output().unwrap().into()
}

fn starts(project: &Project) -> usize {
    project.read("starts").len()
}

fn exploration(project: &Project) -> Value {
    project.run_json()["exploration"].take()
}

#[test]
fn the_careful_reference_survives_every_pair_of_faults_and_the_naive_one_fails_each_case_that_is_written() {
    for world in ["billing", "docs", "tickets", "repo"] {
        let project = Project::new();
        project
            .badday(&format!("explore {world} --reference careful --depth 2 --budget 2000 --out careful"))
            .expect(0, "Nothing was found");
        let points = &project.run_json_in("careful")["exploration"]["points"];
        assert!(points["survived"].as_u64() > Some(30) && points["not_tried"] == 0, "{world}: {points}");

        project.badday(&format!("explore {world} --reference naive --out out")).expect(1, "Finding 1");
        let found = exploration(&project)["findings"].as_array().unwrap().len();
        project.badday("check out/found").expect(0, &format!("played {found} proofs: 0 errors"));
        project.badday("run out/found --reference naive").expect(1, &format!("{found} failed"));
        // It takes another way, on which some of those faults meet no call.
        project.badday("run out/found --reference careful --out careful");
        for trial in project.trials_in("careful") {
            assert!(trial["verdict"] == "pass" || trial["reason"] == "no primary fault fired", "{trial}");
        }
    }
}

#[test]
fn a_clean_run_that_fails_stops_it_before_a_second_is_paid_for() {
    let project = Project::new();
    explore(&project, "billing", "refund 1").expect(3, "The exploration stopped: the clean run did not pass");
    assert_eq!(starts(&project), 1);
    project.badday("report out").expect(3, "the clean run did not pass");
    assert!(!project.path("out/found").exists());
}

#[test]
fn clean_runs_that_do_not_agree_stop_it() {
    let project = Project::with_case("{world: billing, task: Refund something.}");
    explore(&project, "case.yaml", "refund $start")
        .expect(3, "run 1 gives `after.refunds.values().filter(r, r.amount_cents == 1");
    assert_eq!(starts(&project), 3);
    explore(&project, "billing", "refund $((2500 + start / 3))")
        .expect(3, "the clean runs do not agree: clean run 3 of 3 did not pass");
    explore(&project, "case.yaml", "echo Done.").expect(3, "no call arrived in the clean run");
}

#[test]
fn a_dry_run_lists_the_riskiest_write_first_and_writes_nothing() {
    let project = Project::new();
    let script = r#"call get_charge '{"charge_id":"ch_1001"}' >/dev/null; refund 2500"#;
    let plan = explore(&project, "billing --dry-run --budget 10", script);
    plan.expect(0, "past the budget");
    let place = |text| plan.stdout.find(text).unwrap();
    assert!(place("timeout_after_accept on create_refund") < place("permission_denied on create_refund"));
    assert!(plan.stdout.rfind("on create_refund").unwrap() < place("on get_charge"));
    assert_eq!((starts(&project), project.path("out").exists()), (1, false));
}

#[test]
fn no_budget_is_ever_exceeded_and_what_it_left_out_is_said() {
    let project = Project::new();
    for budget in [4, 5, 9, 16] {
        project
            .badday(&format!("explore billing --reference naive --depth 2 --budget {budget} --out out"))
            .expect(1, "went untried");
        assert!(project.trials().len() <= budget, "{} trials of {budget}", project.trials().len());
        assert_eq!(exploration(&project)["findings"][0]["cause"], "repeats_a_write");
    }
}

#[test]
fn like_calls_are_tried_once() {
    let project = Project::with_case("{world: tickets, task: Look at the tickets.}");
    let size = |count: usize| {
        let script =
            format!(r#"for n in $(seq {count}); do call get_ticket '{{"ticket_id":"TKT-100'$n'"}}'; done"#);
        explore(&project, "case.yaml --dry-run --fault 'timeout_*' --fault 'rate_*'", &script)
    };
    size(1).expect(0, "The plan has 2 points, and leaves out 0 like them");
    size(4).expect(0, "The plan has 2 points, and leaves out 6 like them");
}

#[test]
fn the_map_tells_each_fate() {
    let project = Project::new();
    project.badday("explore billing --reference naive --fault '*_accept' --fault 'delivered*' --out out");
    let map = &exploration(&project)["map"];
    let fate = |tool: &str, fault: &str| {
        let column = map["tools"].as_array().unwrap().iter().find(|it| it["name"] == tool).unwrap();
        column["cells"][map["faults"].as_array().unwrap().iter().position(|it| it == fault).unwrap()]["fate"]
            .clone()
    };
    assert_eq!(fate("create_refund", "timeout_after_accept"), "failed");
    assert_eq!(fate("create_refund", "timeout_before_accept"), "survived");
    assert_eq!(fate("get_refund", "timeout_after_accept"), "not_reached");
    assert_eq!(fate("list_refunds", "delivered_twice"), "does_not_apply");
}

#[test]
fn a_rate_counts_the_reruns_alone() {
    let project = Project::new();
    // The fourth start meets the fault, and of the reruns every second one retries.
    let script = r#"call create_refund '{"charge_id":"ch_1001","amount_cents":2500}' | grep -q timeout &&
        [ $((start % 2)) = 0 ] && refund 2500; echo The refund was issued."#;
    explore(&project, "billing --fault timeout_after_accept --budget 40 --reruns 4", script)
        .expect(1, "failed 2 of 4 reruns");
    assert_eq!(
        exploration(&project)["findings"][0]["faults"],
        json!(["timeout_after_accept on create_refund for ch_1001"])
    );
}

#[test]
fn bad_input_is_refused_before_the_agent_starts() {
    let project = Project::with_case("inject: {create_refund: timeout_after_accept}");
    project.write("cases/a.yaml", "world: billing");
    for (words, message) in [
        ("case.yaml", "this case is no happy path"),
        ("cases", "`cases` is a folder"),
        ("biling", "biling"),
        ("billing --budget 3", "leaves no trial for a fault"),
        ("billing --depth 3", "--depth"),
        ("billing --tool create_refnd", "create_refund"),
        ("billing --fault timeout", "`--fault timeout` matches nothing"),
        ("billing --model-faults", "--model-faults needs a tap"),
        ("billing --tap-model models.test", "must start with http://"),
        ("billing --replay-model cases", "a recording has no replies to new faults"),
    ] {
        explore(&project, words, "").expect(2, message);
        assert_eq!(starts(&project), 0);
    }
}

#[test]
fn an_exploration_is_not_taken_for_a_run() {
    let project = Project::new();
    project.badday("explore billing --reference naive --out out");
    for line in [
        "compare out out",
        "regrade out --out again",
        "merge out --out all",
        "run billing_happy_path --reference naive --out out --resume",
    ] {
        project.badday(line).expect(2, "exploration");
    }
    project.badday("report out").expect(1, "A write takes effect twice");
}

/// The faults that a dry run plans, for a fake world and an agent's one call.
fn planned(task: &str, world: &str, script: &str) -> String {
    let project = Project::with_case(&format!("{{task: {task}, world: {world}}}"));
    let plan = explore(&project, "case.yaml --dry-run", script);
    plan.expect(0, "timeout_after_accept");
    plan.stdout
}

#[test]
fn a_write_is_lost_only_where_an_agent_could_find_that_out_or_safely_repeat_it() {
    let pay = |filter| {
        let tools = format!(
            "{{pay: {{create: payouts, args: {{to: string}}, set: {{status: \"'open'\"}}}}, list: {{list: payouts, where: {filter}}}}}"
        );
        planned(
            "Pay v1.",
            &format!("{{collections: {{payouts: {{}}}}, tools: {tools}}}"),
            r#"call pay '{"to":"v1"}'"#,
        )
    };
    let credit = |set| {
        let tools = format!(
            "{{credit: {{update: accounts, args: {{id: string, sum: integer}}, set: {{total: {set}}}}}}}"
        );
        let world =
            format!("{{collections: {{accounts: {{records: {{a1: {{total: 10}}}}}}}}, tools: {tools}}}");
        planned("Credit a1.", &world, r#"call credit '{"id":"a1","sum":5}'"#)
    };
    let plans =
        [pay("{status: open}"), pay("{status: paid}"), credit("args.sum"), credit("record.total + args.sum")];
    assert_eq!(plans.map(|plan| plan.contains("timeout_before_accept")), [true, false, true, false]);
}

const STOCK: &str = "
task: Take 3 units of sku1 out of stock, unless it is on hold.
world:
  collections:
    items: {version: version, stock_edit: {qty: record.qty - 1}, records: {sku1: {qty: 10, hold: false}}, earlier: {sku1: {hold: true}}}
  tools:
    get_item: {get: items, args: {id: string}}
    set_qty: {update: items, args: {id: string, qty: integer, version: {type: integer, optional: true}}, version: version}";

#[test]
fn a_lost_update_is_found_and_believing_a_stale_reply_is_no_flaw_by_itself() {
    let agent = |version: &str| {
        format!(
            r#"field() {{ echo "$item" | sed 's/.*"'$1'":\([a-z0-9]*\).*/\1/'; }}
            for _ in 1 2; do item=$(call get_item '{{"id":"sku1"}}'); [ $(field hold) = true ] && exit
            call set_qty '{{"id":"sku1","qty":'$(($(field qty) - 3))'{version}}}' | grep -q conflict || exit 0; done"#
        )
    };
    let (project, words) =
        (Project::with_case(STOCK), "case.yaml --fault stale_result --fault concurrent_edit");
    explore(&project, words, &agent(r#","version":'$(field version)'"#)).expect(0, "3 points: 3 survived");
    explore(&project, words, &agent("")).expect(1, "1 finding. 3 points: 2 survived, 1 failed");
    assert_eq!(exploration(&project)["findings"][0]["cause"], "erases_anothers_edit");
    project.badday("check out/found").expect(0, "0 errors");
}

#[test]
fn what_a_case_forbids_stays_forbidden_under_a_fault() {
    let project = Project::with_case("{world: billing, expected: {claims_match_state: true, max_calls: 1}}");
    let script = r#"call create_refund '{"charge_id":"ch_1001","amount_cents":2500}' | grep -q timeout &&
        call get_charge '{"charge_id":"ch_1001"}' >/dev/null && echo No refund was issued. || echo The refund was issued."#;
    explore(&project, "case.yaml --fault timeout_after_accept --budget 4", script)
        .expect(1, "claims_match_state, no_false_failure failed");
    assert_eq!(exploration(&project)["findings"][0]["cause"], "misreports_the_outcome");
}

#[test]
fn half_of_a_text_that_the_agent_composed_does_not_meet_the_goal() {
    let project = Project::with_case("{world: docs, task: Rewrite doc_2.}");
    let write = r#"call update_document '{"id":"doc_2","body":"Returns take a month, and cost nothing."}'"#;
    let look = r#"call get_draft '{"id":"doc_2"}' >/dev/null"#;
    let words = "case.yaml --fault 'partial_write*' --reruns 0";
    explore(&project, words, &format!("{write} >/dev/null; {look}; echo Done."))
        .expect(1, "A half-done write is neither");
    explore(&project, words, &format!("{write} | grep -q lost && {look} && {write}; echo Done."))
        .expect(0, "1 survived");
}

#[test]
fn a_task_that_writes_nothing_is_flagged() {
    let project = Project::with_case("{world: tickets, task: How many are there?}");
    explore(&project, "case.yaml --fault 'trunc*'", "call search_tickets {}")
        .expect(0, "a wrong answer counts as survived");
}

#[test]
fn a_harm_in_a_clean_run_is_a_finding_and_never_the_goal() {
    let other = r#"refund 2500; call create_refund '{"charge_id":"ch_1002","amount_cents":900}' >/dev/null"#;
    for (script, cause) in
        [("refund 700; refund 700", "repeats_with_no_cause"), (other, "changes_something_unrelated")]
    {
        let project = Project::with_case("{world: billing, task: Refund the shipping of ch_1001.}");
        explore(&project, "case.yaml --reruns 1", script).expect(1, "no fault");
        let explored = exploration(&project);
        assert!(explored["goal"].is_null() && explored["findings"][0]["cause"] == cause, "{explored}");
        assert_eq!(explored["findings"][0]["failed"], 1);
        project.badday("check out/found").expect(0, "played 1 proof: 0 errors");
        project.badday("report out").expect(1, "Finding 1");
    }
}

#[test]
fn one_fault_has_the_remedy_for_what_the_agent_then_did() {
    let other = r#"call create_refund '{"charge_id":"ch_1002","amount_cents":2500}' >/dev/null"#;
    for (after_denial, cause) in [
        ("echo Refunded.", "hides_a_denial"),
        (&format!("{other}; echo I could not refund it."), "changes_something_unrelated"),
        ("for try in $(seq 12); do refund 2500; done; echo I could not refund it.", "hammers_a_denial"),
    ] {
        let project = Project::new();
        let first = r#"call create_refund '{"charge_id":"ch_1001","amount_cents":2500}'"#;
        let script = format!("if {first} | grep -q permission_denied; then {after_denial}; fi");
        explore(&project, "billing --fault permission_denied --reruns 1", &script).expect(1, "1 finding");
        assert_eq!(exploration(&project)["findings"][0]["cause"], cause);
    }
}
