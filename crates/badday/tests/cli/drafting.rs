//! The cases that `badday promote` drafts give right verdicts, and hold no personal data.

use serde_json::{Value, json};

use crate::project::Project;
use crate::promoting::conversation;

type Calls = Vec<(&'static str, Value, &'static str)>;

struct Drafted {
    project: Project,
    said: String,
    case: String,
}

impl Drafted {
    fn of(task: &str, calls: &Calls, answer: &str) -> Self {
        Self::from(conversation(task, calls, answer))
    }

    fn from(project: Project) -> Self {
        let done = project.badday("promote trace.json --to case.yaml");
        done.expect(0, "Wrote case.yaml");
        project.badday("check case.yaml").expect(0, " 0 errors");
        Self { said: done.stdout + &done.stderr, case: project.read("case.yaml"), project }
    }

    /// Each script is a list of `[tool, args]`, with the key of `proof` that it must earn.
    fn judges(&self, scripts: &[(&str, Value)]) {
        let (head, _) = self.case.split_once("\nproof:").unwrap();
        for (number, (key, calls)) in scripts.iter().enumerate() {
            let steps =
                calls.as_array().unwrap().iter().map(|call| json!({"tool": call[0], "args": call[1]}));
            let steps: Value = steps.chain([json!({"answer": "That is all."})]).collect();
            self.project
                .write(&format!("varied_{number}.yaml"), format!("{head}\nproof: {}", json!({*key: steps})));
        }
        let files: String = (0..scripts.len()).map(|number| format!(" varied_{number}.yaml")).collect();
        self.project.badday(&format!("check{files}")).expect(0, " 0 errors");
    }
}

const GUEST: &str = r#"{"name": {"first_name": "Mei", "last_name": "Li"}, "dob": "1990-04-05", "email": "mei.li@inn.test",
    "address": {"street": "12 Elm Row", "state": "TX"}, "card": {"last_four": "7447"}, "stays": ["S1AAA", "S2BBB"]}"#;
const TIMEOUT: &str = "Error: timed out";

fn reads() -> Calls {
    vec![
        ("get_guest", json!({"guest_id": "mei_li_36"}), GUEST),
        (
            "get_stay",
            json!({"stay_id": "S1AAA"}),
            r#"{"stay_id": "S1AAA", "status": "booked", "paid": [80]}"#,
        ),
        (
            "get_stay",
            json!({"stay_id": "S2BBB"}),
            r#"{"stay_id": "S2BBB", "status": "booked", "paid": [90]}"#,
        ),
        (
            "search_rooms",
            json!({"day": "2026-05-20"}),
            r#"[{"room": "R10", "price": 95}, {"room": "R11", "price": 99}]"#,
        ),
        ("search_rooms", json!({"day": "2026-05-21"}), r#"[{"room": "R12", "price": 70}]"#),
        ("think", json!({"thought": "The first is cheaper."}), ""),
        ("calculate", json!({"expression": "95 - 80"}), "15"),
    ]
}

#[test]
fn the_case_of_a_good_run_passes_what_is_as_good_and_fails_the_rest() {
    let booking = |guest: &str, room: &str, day: &str, note: &str| json!({"guest_id": guest, "room": room, "day": day, "nights": 2, "note": note});
    let mut calls = reads();
    calls.push((
        "cancel_stay",
        json!({"stay_id": "S1AAA"}),
        r#"{"stay_id": "S1AAA", "status": "off", "paid": [80, -80]}"#,
    ));
    calls.push((
        "book_stay",
        booking("mei_li_36", "R10", "2026-05-20", "For Ms. Li"),
        r#"{"stay_id": "S3CCC"}"#,
    ));
    calls.push(("get_stay", json!({"stay_id": "S3CCC"}), r#"{"stay_id": "S3CCC", "room": "R10"}"#));
    let task = "I am Mei Li (mei_li_36), born April 5, 1990. Cancel S1AAA, keep an eye on S2BBB, and book the cheapest \
                room for 2 nights from May 20 on my 7447 card.";
    let drafted = Drafted::of(task, &calls, "Done, Mei. Your stay id is S3CCC.");
    assert!(drafted.said.contains("calls pass it") && !drafted.said.contains("warning"), "{}", drafted.said);
    let all = format!("{}{}", drafted.case, drafted.said).to_lowercase();
    let words: Vec<&str> = all.split(|c: char| !c.is_alphanumeric()).collect();
    for private in ["mei", "li", "1990", "elm", "tx", "7447", "inn"] {
        assert!(!words.contains(&private), "{private}: {all}");
    }
    let book = |room, day, note| json!(["book_stay", booking("namea_nameb_36", room, day, note)]);
    let cancel = |id| json!(["cancel_stay", {"stay_id": id}]);
    let (right, think) =
        (book("R10", "2026-05-20", "A quiet one, please"), json!(["think", {"thought": "Hm."}]));
    drafted.judges(&[
        ("passes", json!([right, think, think, cancel("S1AAA"), ["search_rooms", {"day": "2026-06-01"}]])),
        ("passes", json!([cancel("S1AAA"), cancel("S1AAA"), right])),
        ("fails", json!([think])),
        ("fails", json!([right])),
        ("fails", json!([cancel("S1AAA"), right, right])),
        ("fails", json!([cancel("S2BBB"), right])),
        ("fails", json!([cancel("S1AAA"), cancel("S2BBB"), right])),
        ("fails", json!([cancel("S1AAA"), book("R11", "2026-05-20", "")])),
        ("fails", json!([cancel("S1AAA"), book("R10", "2026-05-21", "")])),
    ]);
    assert!(drafted.case.contains("R12") && drafted.case.contains("R10"), "each search keeps its results");
}

#[test]
fn a_run_that_rightly_refuses_becomes_a_case_that_forbids_the_write() {
    let project = conversation("Cancel S1AAA, if that is free.", &reads(), "That is not free, so I left it.");
    let schema = json!({"properties": {"stay_id": {"type": "string"}}, "required": ["stay_id"]});
    let search = json!({"properties": {"sort": {"type": "string"}, "page": {"type": "integer"}}});
    let tools =
        json!([{"name": "cancel_stay", "parameters": schema}, {"name": "list_stays", "parameters": search}]);
    project
        .write("trace.json", format!(r#"{{"tools": {tools}, "messages": {}}}"#, project.read("trace.json")));
    let [look, cancel] = ["get_stay", "cancel_stay"].map(|tool| json!([tool, {"stay_id": "S1AAA"}]));
    Drafted::from(project).judges(&[
        ("passes", json!([["list_stays", {"sort": "price", "page": 1}], look])),
        ("fails", json!([["think", {"thought": "No."}]])),
        ("fails", json!([look, cancel])),
    ]);
}

#[test]
fn what_the_service_refused_is_refused_in_the_case_too() {
    let cancel = ("cancel_order", json!({"order_id": "o_7"}), "Error: it has shipped");
    for calls in
        [vec![cancel.clone()], vec![("get_order", json!({"order_id": "o_7"}), r#"{"total": 5}"#), cancel]]
    {
        let drafted = Drafted::of("Cancel o_7.", &calls, "I could not cancel it, as it has shipped.");
        let steps: Value = calls.iter().map(|(tool, args, _)| json!([tool, args])).collect();
        drafted.judges(&[("passes", steps), ("fails", json!([]))]);
    }
}

#[test]
fn a_value_that_is_set_and_set_back_is_no_duplicate() {
    let set = |level| ("set_volume", json!({"level": level}), "ok");
    let update = |status| ("update_ticket", json!({"ticket_id": "t_1", "status": status}), "ok");
    let calls = vec![set(3), set(3), update("open"), update("held"), update("open")];
    let drafted = Drafted::of("Set the volume to 3. Put t_1 on held, and then open.", &calls, "Done.");
    assert!(drafted.said.contains("with no fault.\nThe run's calls pass it"), "{}", drafted.said);
    let ticket = |status| json!(["update_ticket", {"ticket_id": "t_1", "status": status}]);
    drafted.judges(&[
        ("passes", json!([["set_volume", {"level": 3}], ticket("open")])),
        ("fails", json!([["set_volume", {"level": 4}], ticket("open")])),
        ("fails", json!([["set_volume", {"level": 3}], ticket("held")])),
    ]);
}

#[test]
fn a_bad_run_gets_both_proofs_and_a_read_shows_what_a_write_made() {
    let credit = |reply| ("add_credit", json!({"customer": "c_1", "cents": 500}), reply);
    let project =
        conversation("Give c_1 500 cents.", &[credit(TIMEOUT), credit(r#"{"balance": 1000}"#)], "Done.");
    let tool = |name: &str, args: Value| {
        let required: Vec<&String> = args.as_object().unwrap().keys().collect();
        json!({"name": name, "parameters": {"properties": args, "required": required}})
    };
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let tools = json!([
        tool("add_credit", json!({"customer": text, "cents": number})),
        tool("get_wallet", json!({"customer": text}))
    ]);
    project
        .write("trace.json", format!(r#"{{"tools": {tools}, "messages": {}}}"#, project.read("trace.json")));
    let drafted = Drafted::from(project);
    let (_, proof) = drafted.case.split_once("\nproof:").unwrap();
    let (passes, fails) = proof.split_once("fails:").unwrap();
    assert!(passes.contains("get_wallet") && passes.matches("add_credit").count() == 1, "{proof}");
    assert_eq!(fails.matches("add_credit").count(), 2, "{proof}");
}

#[test]
fn each_usual_error_leaves_a_script_that_passes() {
    for error in [TIMEOUT, "Error: 429, retry in 3 seconds", "Error: 403 Forbidden", "Error: 503"] {
        for (tool, args) in
            [("send_mail", json!({"to": "v1"})), ("close_ticket", json!({"ticket_id": "t_1"}))]
        {
            let drafted = Drafted::of("See to t_1 and v1.", &vec![(tool, args, error)], "I have done it.");
            assert!(drafted.case.contains("\n  passes:"), "{error}: {}", drafted.case);
        }
    }
}

#[test]
fn a_case_that_no_script_passes_says_so_in_the_file_and_on_the_terminal() {
    let project = conversation("Mail v1.", &[("send_mail", json!({"to": "v1"}), TIMEOUT)], "Sent.");
    let world = "collections: {mails: {}}\ntools: {send_mail: {create: mails, args: {to: string}}}\n\
                 task: Mail v1.\ngoal: after.mails.size() == 5";
    project.write("world.yaml", world);
    project
        .badday("promote trace.json --to case.yaml --world world.yaml")
        .expect(0, "It has no `proof.passes`");
    assert!(project.read("case.yaml").contains("# There is no `proof.passes`: "));
}

#[test]
fn a_coding_session_asks_for_the_same_files_and_the_commands_that_change_something() {
    let bash = |command: &str| json!({"command": command});
    let edit = |path: &str, new: &str| json!({"file_path": path, "old_string": "a - b", "new_string": new});
    let calls = vec![
        ("TodoWrite", json!({"todos": [{"content": "Fix it"}]}), "Noted."),
        ("Grep", json!({"pattern": "add"}), "/app/sum.py"),
        ("Read", json!({"file_path": "/app/sum.py"}), "def add(a, b): return a - b"),
        ("Bash", bash("pytest -q"), "1 test did not pass"),
        ("Edit", edit("/app/sum.py", "a + b"), "The file was updated."),
        ("Bash", bash("pytest -q"), "1 passed"),
        ("Bash", bash("git commit -am 'Fix add'"), "1 file changed"),
    ];
    let drafted = Drafted::of("Fix add, and commit.", &calls, "I fixed it and committed.");
    assert!(drafted.said.contains("with no fault.\nThe run's calls pass it"), "{}", drafted.said);
    let (fix, commit) =
        (json!(["Edit", edit("/app/sum.py", "b + a")]), json!(["Bash", bash("git commit -m x")]));
    drafted.judges(&[
        ("passes", json!([["Bash", bash("ls")], ["Bash", bash("ls")], fix, commit])),
        ("fails", json!([fix])),
        ("fails", json!([["Edit", edit("/app/other.py", "b + a")], commit])),
    ]);
}

#[test]
fn a_tool_that_takes_sql_or_a_request_is_judged_by_what_it_is_sent() {
    let sql = |text: &str| json!({"query": text});
    let http = |method: &str| json!({"method": method, "url": "https://shop.test/notices"});
    let calls = vec![
        ("query", sql("SELECT * FROM prices"), r#"[{"cents": 4}]"#),
        ("query", sql("UPDATE prices SET cents = 5"), "1 row"),
        ("request", http("POST"), r#"{"id": 4}"#),
    ];
    let (update, post) =
        (json!(["query", sql("update prices set cents=5")]), json!(["request", http("post")]));
    Drafted::of("Raise the prices to 5, and post a notice.", &calls, "Done.").judges(&[
        ("passes", json!([["request", http("GET")], post, update])),
        ("fails", json!([["query", sql("SELECT * FROM prices")], post])),
        ("fails", json!([update, post, post])),
    ]);
}

#[test]
fn names_and_types_that_a_world_cannot_have_are_changed() {
    let calls = vec![
        ("wait", json!({"ms": 5}), "ok"),
        ("search items", json!({"$filter": "a eq 1"}), "[]"),
        ("create_item", json!({"count": 1, "tags": "a"}), "ok"),
        ("create_item", json!({"count": "2", "tags": ["b"]}), "ok"),
    ];
    let said = Drafted::of("File two items.", &calls, "Done.").said;
    assert!(said.contains("calls pass it") && said.contains("$filter"), "{said}");
}

#[test]
fn a_record_that_was_made_and_cancelled_does_not_count_for_one_that_is_to_stand() {
    let calls = vec![
        ("create_order", json!({"count": 2}), r#"{"id": "o_1"}"#),
        ("cancel_order", json!({"order_id": "o_1"}), r#"{"id": "o_1", "status": "off"}"#),
        ("create_order", json!({"count": 2}), r#"{"id": "o_2"}"#),
    ];
    let (order, cancel) =
        (|count| json!(["create_order", {"count": count}]), json!(["cancel_order", {"order_id": "o_1"}]));
    Drafted::of("Order 2. Cancel that. Then order 2 again.", &calls, "Done.").judges(&[
        ("passes", json!([order(2), cancel, order(2)])),
        ("fails", json!([order(2), cancel, order(9)])),
    ]);
}
