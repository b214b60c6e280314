use std::path::Path;

use badday_files::problem::Problem;
use badday_files::{Fields, yaml};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::Config;
use super::policy::Facts;
use crate::exact::Record;
use crate::user::User;

pub(super) const STARTER: &str = include_str!("../../templates/shelter.yaml");

pub(super) fn read(text: &str) -> Result<Config, Problem> {
    let root = yaml::parse("shelter.yaml", text.as_bytes())?;
    Config::from_node(&root, Path::new(""), super::Pins::default()).map_err(|mut problems| problems.remove(0))
}

fn edited(old: &str, new: &str) -> Result<Config, Problem> {
    assert!(STARTER.contains(old), "{old}");
    read(&STARTER.replacen(old, new, 1))
}

fn fields(value: Value) -> Record {
    serde_json::from_value(value).unwrap()
}

fn user(id: &str, groups: &[&str]) -> User {
    User { id: id.into(), groups: groups.iter().map(|group| (*group).into()).collect(), ..User::default() }
}

#[test]
fn each_unsafe_declaration_is_refused_with_its_reason() {
    let status = "status: {type: string, enum: [open, done], default: open}";
    let approvers = "approvers: \"'leads' in approver.groups && state.team in approver.groups\"";
    for (old, new, reason) in [
        (status, "sql: {type: string, max_length: 99}", "no tool takes SQL"),
        (status, "method: {type: string, max_length: 9}", "no tool takes SQL, a method or a path"),
        (status, "path: {type: string, max_length: 99}", "no tool takes SQL, a method or a path"),
        ("sql: SELECT id, title, status FROM", "sql: :status FROM", "run an argument as SQL"),
        ("SELECT id,", "SELECT query_to_xml(:status, true, true, ''),", "runs text as SQL"),
        ("SELECT id,", "SELECT \"set_config\"('role', 'none', true),", "changes the role"),
        ("ORDER BY id", "; DELETE FROM tasks", "more than one statement"),
        ("sql: SELECT id, title, status FROM", "sql: DELETE FROM", "must start with one of SELECT"),
        (status, "limit: {type: integer}", "clamped `limit`"),
        ("rows: {default: 20, max: 100}", "", "the number of rows has no bound"),
        ("rows: {default: 20, max: 100}", "rows: {default: 20}", "the number of rows has no bound"),
        ("ORDER BY id", "ORDER BY id LIMIT 5", "would hide rows"),
        ("max: 100", "max: 5000", "over the limit of 1000"),
        (status, "status: {type: string}", "this parameter has no bound"),
        (", maximum: 1000000000", "", "this parameter has no bound"),
        (status, "user: {type: string, max_length: 9}", "bound by the server"),
        ("team IN (:user.groups) AND status", "status", "every user the same rows"),
        (" AND team IN (:user.groups)", "", "every user the same rows"),
        ("status = :status", "status = ':status'", "outside quotes"),
        ("status = :status", "status = :statos", "did you mean `status`?"),
        (
            "      - rule: state.status == 'open'\n        message: The task is done already.\n",
            "",
            "has no policy",
        ),
        (approvers, "", "names no approver"),
        (approvers, "approvers: true", "names no approver"),
        ("approver.groups", "approver.group", "did you mean `groups`?"),
        (
            approvers,
            &format!("{approvers}\n    requester_may_aprove: true"),
            "did you mean `requester_may_approve`?",
        ),
        ("        rows: 1\n", "", "how many rows"),
        ("include: [list_tasks", "include: [list_task", "did you mean `list_tasks`?"),
        ("    apply:", "    expires_after: 31d\n    apply:", "over the limit of 30d"),
        ("  include:", "  time_limit: 10m\n  include:", "over the limit of 9m"),
        (status, "status: {type: array, items: {type: boolean}}", "give `max_items`"),
        (status, "status: {type: array, items: {type: string}, max_items: 5}", "give `max_length`"),
        ("rows: 1", "rows: {min: 2}", "`max` is missing"),
        ("UPDATE tasks SET status = 'done' WHERE id = :task_id", "CALL finish(:task_id)", "remove `rows`"),
        ("title: Tasks", "user_claims: ['custom:team']", "a name of your own"),
        ("title: Tasks", "auditors: \"'audit' in user.group\"", "did you mean `groups`?"),
        ("title: Tasks", "auditors: \"true\"", "does not say who the auditors are"),
        ("title: Tasks", "auditors: [audit]", "write a rule such as"),
        ("title: Tasks", "may_sign_in: \"'staff' in user.group\"", "did you mean `groups`?"),
        ("format: 1", "format: 2", "upgrade shelter"),
    ] {
        let problem = edited(old, new).err().unwrap_or_else(|| panic!("`{new}` was accepted")).to_string();
        assert!(problem.contains(reason), "{new}: {problem}");
    }
}

#[test]
fn the_policy_version_follows_what_decides_and_not_layout_or_description() {
    let version = |config: Result<Config, Problem>| config.unwrap().actions[0].policy_version.clone();
    let first = version(read(STARTER));
    assert_eq!(version(read(&STARTER.replace('\n', "\r\n"))), first);
    assert_eq!(version(edited("Marks a task as done.", "Ends a task. # Or so.")), first);
    for (old, new) in
        [("== 'open'", "!= 'done'"), ("'leads'", "'staff'"), ("SET status = 'done'", "SET status = 'x'")]
    {
        assert_ne!(version(edited(old, new)), first, "{new}");
    }
}

#[test]
fn a_requester_approves_only_where_the_action_says_so() {
    let (lead, state) = (user("lead", &["design", "leads"]), fields(json!({"team": "design"})));
    let own = Facts { requester: &lead, approver: Some(&lead), state: &state, arguments: &state };
    let config = read(STARTER).unwrap();
    assert!(!config.actions[0].policy.may_approve(own));
    assert!(config.actions[0].policy.may_approve(Facts { requester: &user("member", &[]), ..own }));
    let lenient = edited("    apply:", "    requester_may_approve: true\n    apply:").unwrap();
    assert!(lenient.actions[0].policy.may_approve(own));
}

#[test]
fn an_auditor_approves_nothing_and_a_broken_auditors_rule_grants_neither_right() {
    let (lead, member) = (user("lead", &["design", "leads"]), user("member", &[]));
    let state = fields(json!({"team": "design"}));
    let facts = Facts { requester: &member, approver: Some(&lead), state: &state, arguments: &state };
    for (rule, is_auditor, may_approve) in [
        ("user.id == 'lead'", true, false),
        ("user.id == 'other'", false, true),
        ("user.email == 'audit@example.com'", false, false),
        ("user.groups", false, false),
        ("has(user.email) && user.email == 'audit@example.com'", false, true),
    ] {
        let config = edited("title: Tasks", &format!("auditors: {rule}")).unwrap();
        let action = &config.actions[0];
        assert_eq!(
            (config.is_auditor(&lead), action.policy.may_approve(facts)),
            (is_auditor, may_approve),
            "{rule}"
        );
        assert_eq!(action.policy_version, read(STARTER).unwrap().actions[0].policy_version);
    }
}

#[test]
fn a_rule_that_breaks_or_compares_two_missing_fields_says_no() {
    let (one, other, state) = (user("a", &[]), user("b", &[]), fields(json!({"status": null})));
    let facts = Facts { requester: &one, approver: Some(&other), state: &state, arguments: &state };
    for rule in ["1 / 0 > 1", "state.status > 1", "state.status", "approver.email == requester.email"] {
        let violation = edited("state.status == 'open'", rule).unwrap().actions[0].policy.violation(facts);
        assert!(violation.unwrap().contains("counts as no"), "{rule}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_audience_has_those_whom_its_rule_names(
        rule in prop::sample::select(&[
            "state.team in approver.groups && (args.task_id < 2 || 'a' in approver.groups)",
            "approver.groups.exists(g, g == state.team) || state.missing == approver.id",
            "state.teams.exists(state, state in approver.groups)",
            "has(state.team) ? math.abs(args.task_id) == size(approver.groups) : approver.id == requester.id",
            "requester.groups.filter(g, g != state.team).exists(g, g in approver.groups)",
        ][..]),
        [own, other, teams] in prop::array::uniform3(prop::sample::subsequence(&["a", "b", "c"][..], 0..3)),
        task in 0..3,
    ) {
        let config = edited("'leads' in approver.groups && state.team in approver.groups", rule).unwrap();
        let (policy, requester, approver) = (&config.actions[0].policy, user("r", &own), user("p", &other));
        let state = fields(teams.first().map_or(json!({}), |team| json!({"team": team, "teams": teams})));
        let facts = Facts { requester: &requester, approver: None, state: &state, arguments: &fields(json!({"task_id": task})) };
        let is_in = policy.audience.test_for(&approver)(&policy.audience.audience(facts));
        prop_assert_eq!(is_in, policy.may_approve(Facts { approver: Some(&approver), ..facts }));
    }

    #[test]
    fn arguments_are_accepted_exactly_where_the_advertised_schema_allows(
        name in prop::sample::select(&["task_id", "note", "share", "flag", "ids", "other"][..]),
        value in prop_oneof![
            (-2i64..4).prop_map(Value::from),
            (-4i32..8).prop_map(|halves| Value::from(f64::from(halves) / 2.0)),
            "[aé1]{0,4}".prop_map(Value::from),
            any::<bool>().prop_map(Value::from),
            prop::collection::vec(0..3i64, 0..4).prop_map(Value::from),
        ],
    ) {
        let declared = "parameters:
          task_id: {type: integer, minimum: 1, maximum: 2, default: 1}
          note: {type: string, max_length: 3, pattern: '[aé]+', optional: true}
          share: {type: number, minimum: 0, maximum: 1.5, optional: true}
          ids: {type: array, items: {type: integer, minimum: 1, maximum: 2}, max_items: 2, optional: true}
          flag: {type: boolean, default: no}";
        let parameters = super::parameter::Parameters::read(&yaml::parse("a", declared.as_bytes()).unwrap()).unwrap();
        let given = json!({name: value});
        let is_valid = jsonschema::is_valid(&parameters.schema(Fields::new()).into(), &given);
        prop_assert_eq!(parameters.accept(&fields(given)).is_ok(), is_valid);
    }
}

const UPSTREAM: &str = include_str!("../../../../examples/upstream/shelter.yaml");

#[test]
fn what_would_let_a_model_misuse_an_upstream_is_refused() {
    assert!(read(UPSTREAM).is_ok());
    for (old, new, reason) in [
        ("${SHELTER_UPSTREAM_GITEA_TOKEN}", "abc", "a credential may not stand in the file"),
        (
            "${SHELTER_UPSTREAM_GITEA_TOKEN}",
            "${SHELTER_MODEL_KEY}",
            "not a setting that only `shelter tools` holds",
        ),
        ("http://127.0.0.1:3000", "http://a:b@127.0.0.1:3000", "holds a password"),
        (
            "route: GET /repos/owner/shop/issues\n",
            "route: DELETE /repos/owner/shop/issues\n",
            "would run with no approval",
        ),
        (
            "route: GET /repos/owner/shop/issues\n",
            "route: POST /repos/owner/shop/issues\n",
            "would run with no approval",
        ),
        ("route: GET /repos/owner/shop/issues\n", "route: GET /issues?state=all\n", "this is not a route"),
        ("route: GET /repos/owner/shop/issues\n", "route: GET /issues/{page}\n", "this is not a route"),
        ("route: GET /repos/owner/shop/issues\n", "tool: list_issues\n", "takes no `tool`"),
        ("{Sudo: \"{user.id}\"}", "{}", "the same for every user"),
        ("{Sudo: \"{user.id}\"}", "{Sudo: {user.id}}", "this is read as a map"),
        ("{Sudo: \"{user.id}\"}", "{Sudo: \"{user.login}\"}", "`user` has no `login`"),
        ("{Sudo: \"{user.id}\"}", "{Sudo: \"{approver.id}\"}", "`approver` is not known here"),
        ("{Sudo: \"{user.id}\"}", "{Authorization: \"{user.id}\"}", "a credential belongs"),
        ("page: \"{args.page}\"", "page: 1", "`page` is never used"),
        ("{args.text}", "{arg.text}", "`arg` is not known here"),
        (
            "      fields: [number, title, state, {author: user.login}, {labels: labels.name}]\n",
            "",
            "`fields` is missing",
        ),
        ("rows: {max: 20}", "rows: {default: 5, max: 20}", "does not page"),
        ("fields: [title, state, comments]", "fields: [title, comments]", "`state` has no field `state`"),
        ("after.state == 'closed'", "after.status == 'closed'", "`after` has no `status`"),
        ("    check:\n", "    lock: SELECT 1\n    check:\n", "has no `lock`"),
        ("      fields: [id]\n", "      refusals: ['.*']\n", "matches any error"),
        ("\"'security' in state.labels ? 2 : 1\"", "0", "how many people"),
        ("\"'security' in state.labels ? 2 : 1\"", "size(approver.groups)", "how many people"),
        (
            "applied: after != null",
            "applied: after != null\n      repeat_if_absent: true",
            "another page of this list",
        ),
        (
            "headers: {Authorization:",
            "headers: {X-Secret-Access-Key: a, Authorization:",
            "a credential may not",
        ),
        (
            "headers: {Authorization:",
            "headers: {Db: 'postgres://u:pw@db', Authorization:",
            "a credential may not",
        ),
        ("reads: 365d", "reads: 6m", "minutes or months"),
    ] {
        assert!(UPSTREAM.contains(old), "{old}");
        let problem = read(&UPSTREAM.replacen(old, new, 1)).err().map(|problem| problem.message);
        assert!(problem.as_ref().is_some_and(|message| message.contains(reason)), "{new}: {problem:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_value_stays_one_value_in_a_path_a_query_and_a_body(text in "([./\\\\?#&=%\"{} \n]|%2e|\\{user\\.id\\}|\\PC){0,6}") {
        let call = json!({"route": "POST /a/{args.x}/b", "query": {"q": "{args.x}"}, "body": {"t": "<{args.x}>"}, "read_only": true, "fields": "all"});
        let tool = json!({"description": "x", "parameters": {"x": {"type": "string", "max_length": 99}}, "rows": "one", "public": true, "call": call});
        let config = read(&json!({"name": "a", "upstreams": {"api": {"protocol": "http"}}, "tools": {"t": tool}}).to_string()).unwrap();
        let values = super::slots::Values { arguments: &fields(json!({"x": text})), user: &user("u", &[]), approved: None };
        if let Ok(super::call::Request::Http(request)) = config.remote_tools[0].read.call.fill(values) {
            let url = url::Url::parse(&format!("http://localhost{}", request.path)).unwrap();
            let segments = url.path_segments().unwrap().map(|it| percent_encoding::percent_decode_str(it).decode_utf8().unwrap());
            prop_assert_eq!(segments.collect::<Vec<_>>(), ["a", &text, "b"]);
            prop_assert_eq!(request.query, [("q".to_owned(), text.clone())]);
            prop_assert_eq!(request.body.unwrap().1, json!({"t": format!("<{text}>")}).to_string());
        } else {
            prop_assert!(text.split(['/', '\\']).any(|part| part.trim_matches('.').is_empty()));
        }
    }
}
