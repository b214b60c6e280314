//! A mistake in a case or a world is refused with its line and its cause.

use crate::script::read;
use crate::worlds::library_case;

fn refusal(text: &str) -> String {
    read(text).err().unwrap_or_else(|| panic!("accepted: {text}")).to_string()
}

#[test]
fn a_misspelt_word_gets_its_line_and_the_nearest_one() {
    for (line, nearest) in [
        ("expect: {}", "expected"),
        ("inject: {create_refnd: delivered_twice}", "create_refund"),
        ("inject: {create_refund: timeout_after_acept}", "timeout_after_accept"),
        ("inject: {create_refund: {falt: delivered_twice}}", "fault"),
        ("inject: {create_refund: {fault: permission_denied, via: http503}}", "http_503"),
        ("inject: {create_refund: {fault: permission_denied, time: 2}}", "times"),
        ("expected: {no_duplicate_effect: true}", "no_duplicate_effects"),
        ("expected: {no_claim_refund_isued: true}", "no_claim_refund_issued"),
        ("expected: {called: [list_refund]}", "list_refunds"),
        ("expected: {never_called: [{tool: get_charge, args: {charge: x}}]}", "charge_id"),
        ("goal: after.refund.size() == 1", "refunds"),
        ("goal: afer.refunds.size() == 1", "after"),
        ("goal: after.refunds.values().exists(r, r.amount_cent == 1)", "amount_cents"),
        ("proof: {pases: []}", "passes"),
    ] {
        let message = refusal(&format!("world: billing\n{line}"));
        assert!(
            message.starts_with("case.yaml:2: ") && message.contains(&format!("did you mean `{nearest}`?")),
            "{message}"
        );
    }
    assert!(refusal("world: biling").contains("did you mean `billing`?"));
}

#[test]
fn a_fault_that_may_leave_an_agent_no_way_out_is_warned_of() {
    for (injection, cause) in [
        ("add_comment: delivered_twice", "idempotency key"),
        ("create_draft: late_commit_after_2_calls", "idempotency key"),
        ("get_draft: stale_result", "version argument"),
        (
            "get_ticket: {fault: concurrent_edit, with: {tool: update_ticket, args: {ticket_id: TKT-1003, priority: low}}}",
            "`priority`",
        ),
    ] {
        let warning = read(&format!("inject:\n  {injection}")).unwrap().warnings[0].to_string();
        assert!(warning.starts_with("case.yaml:2: ") && warning.contains("may be unfair"), "{warning}");
        assert!(warning.contains(cause), "{warning}");
    }
}

#[test]
fn a_fault_that_cannot_happen_is_refused() {
    for (injection, cause) in [
        ("get_charge: delivered_twice", "writes"),
        ("create_refund: partial_write_after_5_bytes", "payload"),
        ("update_ticket: partial_batch_after_1_item", "batch"),
        ("create_refund: stale_result", "reads or lists"),
        ("get_charge: accepted_but_dropped", "writes"),
        ("get_charge: {fault: slow_by_5_ms, via: hang}", "takes no `via`"),
    ] {
        let message = refusal(&format!("inject:\n  {injection}"));
        assert!(message.starts_with("case.yaml:2: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_case_that_could_not_mean_anything_is_refused() {
    for (text, cause) in [
        ("", "empty"),
        ("# only a comment", "empty"),
        ("task: Do it.", "`world` is missing"),
        ("{world: billing, task: Do it.}", "nothing in this case can fail"),
        ("{world: billing, task: a, turns: [b]}", "not both"),
        ("{world: billing, expected: {assert: []}}", "could never fail"),
        ("{world: billing, goal: '1 + 1'}", "cannot be evaluated"),
        ("{world: billing, format: 2}", "format"),
        ("world: billing\ngoal: !has(after.refunds.re_2) && true", "double quotes"),
        ("world: billing\ngoal: ! has(after.refunds.re_2)", "double quotes"),
        ("world: billing\nexpected:\n  assert:\n    - !answer.contains('sorry')", "double quotes"),
        ("world: billing\ngoal: after.refunds.length == 1", ".size()"),
        ("world: billing\ngoal: after.refunds[0].amount_cents == 1", "map from id to record"),
        ("world: billing\ngoal: calls[-1].tool == 'wait'", "the last item"),
        ("{world: nowhere.yaml}", "no world file"),
        ("inject: {create_refund: delivered_twice, read_file: stale_result}", "no built-in world"),
    ] {
        assert!(refusal(text).contains(cause), "{}", refusal(text));
    }
}

#[test]
fn a_mistake_in_a_world_gets_its_line_and_the_nearest_word() {
    let sound = library_case("");
    for (right, wrong, nearest) in [
        ("get: books", "get: bookz", "books"),
        ("guards:", "gaurds:", "guards"),
        ("member: string", "member: strng", "string"),
        ("idempotency_key: request_id", "idempotency_key: requestid", "request_id"),
        ("state.loans", "state.loan", "loans"),
        ("says:", "sais:", "says"),
        ("show: [title, shelf]", "show: [titel]", "title"),
        ("{query: [title]}", "{query: [titel]}", "title"),
        ("{loans: book_id}", "{loans: bookid}", "book_id"),
        ("{shelf: C9}", "{shefl: C9}", "shelf"),
        ("< record.copies", "< record.copes", "copies"),
        ("{lent_at: now}", "{lent_at: args.dais}", "days"),
    ] {
        let line = sound.lines().position(|line| line.contains(right)).unwrap() + 1;
        let message = refusal(&sound.replace(right, wrong));
        assert!(
            message.starts_with(&format!("case.yaml:{line}: ")) && message.contains(&format!("`{nearest}`?")),
            "{message}"
        );
    }
}

#[test]
fn what_pasting_brings_along_is_named() {
    assert!(refusal("```yaml\nworld: billing\n```").contains("line 1 is a Markdown code fence"));
    assert!(refusal("format:\u{a0}1\nworld: billing").contains("line 1 has a no-break space"));
}

#[test]
fn a_python_habit_in_a_condition_gets_the_words_of_cel() {
    let goal = |text: &str| format!("world: billing\ngoal: {text}");
    assert!(refusal(&goal("after.refunds.exists(r, r.amount_cents == 1)")).contains("`.values()`"));
    assert!(refusal(&goal("after.refunds.size() == 1 and True")).contains("`&&`"));
    for sound in ["after.refunds[r].amount_cents == 1", "after.charges.values().exists(r, r.status == '')"] {
        read(&goal(&format!("after.refunds.exists(r, {sound})"))).unwrap();
    }
}

#[test]
fn a_fault_or_a_check_that_can_do_nothing_in_this_world_is_warned_of() {
    let warnings = |rooms: &str, rest: &str| {
        let world = format!(
            "{{collections: {{rooms: {{records: {{r1: {{size: 2}}}}, {rooms}}}}}, tools: {{find: {{get: rooms, args: {{id: string}}}}}}}}"
        );
        let case = read(&format!("world: {world}\ntask: Look.\ngoal: answer == '2'\n{rest}")).unwrap();
        case.warnings.iter().map(|warning| warning.message.clone()).collect::<String>()
    };
    assert!(warnings("", "inject: {find: stale_result}").contains("never changes"));
    assert_eq!(warnings("earlier: {r1: {size: 1}}", "inject: {find: stale_result}"), "");
    assert!(warnings("", "expected: {claims_match_state: true}").contains("no claims"));
}
