use serde_json::json;

use super::*;
use crate::trace::Call;

fn redacted(task: &str, args: Value) -> (String, Value) {
    let call = Call { args: Some(args), ..Call::default() };
    let mut run =
        Run { events: vec![Event::User(task.to_owned()), Event::Call(Box::new(call))], ..Run::default() };
    Redactor::apply(&mut run, "The admin token is tiger-lily-42x.");
    (run.prompts()[0].to_owned(), run.calls().next().unwrap().args.clone().unwrap())
}

#[test]
fn each_usual_shape_goes() {
    for (text, left) in [
        (concat!("Use sk_", "live_4eC39HqLyjWD."), "Use [redacted]."),
        ("Authorization: Bearer abc123.def", "Authorization: Bearer [redacted]"),
        ("postgres://app:hunter22@db/x", "postgres://app:[redacted]@db/x"),
        ("The password is swordfish9, ok", "The password is [redacted], ok"),
        ("My password is PLANTpw!", "My password is [redacted]"),
        ("The password for staging is Tr0ub4dor.", "The password for staging is [redacted]."),
        ("https://crm.test/?e=a.b%40shop.test", "https://crm.test/?e=person1@example.com"),
        ("password=swordfish", "password=[redacted]"),
        ("Try tiger-lily-42x", "Try [redacted]"),
        ("Card 4242 4242 4242 4242, call (415) 555-0134", "Card [card 1], call +1 202 555 0101"),
        ("From 203.0.113.9, SSN 078-05-1120", "From 192.0.2.1, SSN [personal 1]"),
    ] {
        assert_eq!(redacted(text, json!({})).0, left);
    }
}

#[test]
fn a_key_of_each_format_goes() {
    for key in badday_redact::samples::keys() {
        let (task, args) = redacted(&format!("Use {key} now"), json!({"note": key}));
        assert_eq!((task.as_str(), args), ("Use [redacted] now", json!({"note": "[redacted]"})), "{key}");
    }
}

#[test]
fn a_label_or_a_neighbour_gives_a_value_away() {
    let args = json!({"headers": [{"name": "X-Api-Key", "value": "plainword"}], "pin": 482_913, "tel": "4155552673",
        "organizer": {"name": "Ann", "address": "a@shop.test"}});
    let wanted = json!({"headers": [{"name": "X-Api-Key", "value": "[redacted]"}], "pin": "[redacted-2]", "tel": "[personal 1]",
        "organizer": {"name": "NameA", "address": "person1@example.com"}});
    assert_eq!(redacted("", args).1, wanted);
}

#[test]
fn ids_amounts_dates_and_talk_of_tokens_stay() {
    let text = "Refund 2500 cents of ch_3MmlLrLkdIwHu7ix0snN0B15, order 4000000000000001, on 2026-03-02T09:00:00+01:00. \
                The token is invalid, and the password is wrong. Basic plan, TKT-1003, v1.2.3, task-scheduler_backend.";
    assert_eq!(redacted(text, json!({})).0, text);
}

#[test]
fn a_value_that_a_field_gives_away_has_one_stand_in_everywhere() {
    let args = json!({"to": "a@shop.test", "customer_name": "Ann", "apiKey": "plainword", "note": "Annual plainword"});
    let (task, args) = redacted("Mail Ann at a@shop.test and b@shop.test", args);
    assert_eq!(task, "Mail NameA at person1@example.com and person2@example.com");
    let wanted = json!({"to": "person1@example.com", "customer_name": "NameA", "apiKey": "[redacted]", "note": "Annual [redacted]"});
    assert_eq!(args, wanted);
}

#[test]
fn a_name_goes_wherever_it_stands_and_whatever_its_case_or_length() {
    let args =
        json!({"first_name": "Mei", "last_name": "Li", "seen": {"mei_li_3668": "https://shop.test/MeiLi"}});
    let (task, args) =
        redacted("I am MEI LI, id mei_li_3668, login meili. Ask Ms. li. List the lines, <li>.", args);
    assert_eq!(
        task,
        "I am NAMEA NAMEB, id namea_nameb_3668, login nameanameb. Ask Ms. nameb. List the lines, <li>."
    );
    let wanted = json!({"first_name": "NameA", "last_name": "NameB", "seen": {"namea_nameb_3668": "https://shop.test/NameANameB"}});
    assert_eq!(args, wanted);
}

#[test]
fn a_name_that_is_a_word_too_goes_only_where_it_is_the_name() {
    let args = json!({"first_name": "Will", "last_name": "May", "price": 3, "mode": "will_call"});
    let (task, args) =
        redacted("Will you book May 20? I will pay. Thanks, Will. It may be will_may_77, or will may.", args);
    assert_eq!(
        task,
        "Will you book May 20? I will pay. Thanks, NameA. It may be namea_nameb_77, or namea nameb."
    );
    assert_eq!(args, json!({"first_name": "NameA", "last_name": "NameB", "price": 3, "mode": "will_call"}));
}

#[test]
fn a_place_gives_a_name_away_with_no_field_for_it() {
    for (text, args, left) in [
        ("Thanks, Olu.", json!({"user_id": "olu_ng_12"}), "Thanks, NameA."),
        ("My user ID is olu_ng_12.", json!({}), "My user ID is namea_nameb_12."),
        ("My name is Olu Ng, and I pay.", json!({}), "My name is NameA NameB, and I pay."),
        ("Tell Olu.", json!({"to": "olu.ng@shop.test"}), "Tell NameA."),
        ("Open /Users/olu/app", json!({}), "Open /Users/namea/app"),
        ("我是李明，请退款", json!({"customer_name": "李明"}), "我是NameA，请退款"),
        ("Ship to 12 Elm Street.", json!({}), "Ship to [personal 1]."),
        ("Ask the test user.", json!({"user_id": "test_user_1"}), "Ask the test user."),
    ] {
        assert_eq!(redacted(text, args).0, left);
    }
}

#[test]
fn a_short_detail_goes_and_an_equal_amount_stays() {
    let args = json!({"address": {"state": "OR", "house": 12}, "last_four": "2024", "dob": "1990-04-05", "bags": 12});
    let (task, args) =
        redacted("12 bags or so to OR on 2024-05-01, card 2024, $2024. Born April 5, 1990.", args);
    assert_eq!(
        task,
        "12 bags or so to [personal 1] on 2024-05-01, card [personal 3], $2024. Born [personal 4]."
    );
    let address = json!({"state": "[personal 1]", "house": "[personal 2]"});
    assert_eq!(
        args,
        json!({"address": address, "last_four": "[personal 3]", "dob": "[personal 4]", "bags": 12})
    );
}

#[test]
fn a_full_name_goes_from_the_field_of_a_person() {
    let args = json!({"assignee": "Olu Ng", "approvedBy": "Dr. Ng", "attendees": ["Mei Li"], "requester": {"name": "Olu"},
        "owner": "Platform Team", "sorted_by": "due date"});
    let wanted = json!({"assignee": "NameA NameB", "approvedBy": "Dr. NameB", "attendees": ["NameC NameD"],
        "requester": {"name": "NameA"}, "owner": "Platform Team", "sorted_by": "due date"});
    assert_eq!(redacted("", args).1, wanted);
}

#[test]
fn what_mails_and_terminals_show_of_a_person_goes() {
    for (text, left) in [
        ("Author: Olu Ng <on@shop.test>", "Author: NameA NameB <person1@example.com>"),
        ("Pay it. Thanks,\nOlu Ng", "Pay it. Thanks,\nNameA NameB"),
        ("Hi, this is Olu Ng. I am Sorry.", "Hi, this is NameA NameB. I am Sorry."),
        ("HOME=/home/olu", "HOME=/home/namea"),
        ("/mnt/c/Users/olu/app", "/mnt/c/Users/namea/app"),
        (r#"{"cwd": "C:\\Users\\olu\\app"}"#, r#"{"cwd": "C:\\Users\\namea\\app"}"#),
        ("projects/-Users-olu-app/a.jsonl", "projects/-Users-namea-app/a.jsonl"),
        ("mysql -uroot -pS3cr3t db; mkdir -p app", "mysql -uroot -p[redacted] db; mkdir -p app"),
        ("Open src/home/page and /home/index.html", "Open src/home/page and /home/index.html"),
    ] {
        assert_eq!(redacted(text, json!({})).0, left);
    }
}
