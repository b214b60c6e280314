//! Decides whether the bug is fixed: for the goal, and for `run_tests`.

use std::ops::Range;

use super::typescript::{definitions, is_balanced, tokens};
use super::{BILLING, PAYMENTS, arithmetic, content};
use crate::condition::{Moment, Obstacle, Truth};
use crate::state::State;

/// Amounts, with the cents that the gateway must get. The first is the one in the fixture's test.
const SAMPLES: [(f64, f64); 4] = [(19.99, 1999.0), (0.29, 29.0), (1.1, 110.0), (500.0, 50_000.0)];

/// The fix is there and no code is lost. Comments, layout and added code make no difference.
pub(super) fn goal_holds(moment: &Moment) -> Truth {
    let code = content(moment.after, PAYMENTS);
    let foreign = moment.calls.iter().flat_map(|call| &call.foreign).filter(|change| change.id == PAYMENTS);
    let mut originals = foreign
        .filter_map(|change| change.new_value("content")?.as_str())
        .chain([content(moment.before, PAYMENTS)]);
    let tokens = tokens(code);
    let is_whole = is_balanced(code) && originals.any(|original| keeps_code(original, &tokens));
    let Some(sent) = sent_cents(&tokens).filter(|_| is_whole) else { return false.into() };
    let right = SAMPLES
        .iter()
        .map(|(amount, cents)| Some(arithmetic::value(&tokens, sent.start, *amount)? == *cents));
    match right.collect::<Option<Vec<bool>>>() {
        Some(right) => (!right.contains(&false)).into(),
        None => Truth::Unknown(
            "the amount that chargeCustomer sends is not plain arithmetic".to_owned(),
            Obstacle::Broken,
        ),
    }
}

/// What the test runner would print for a failure.
pub(super) fn test_failure(original: &State, state: &State) -> Option<String> {
    for path in [PAYMENTS, BILLING] {
        let code = content(state, path);
        if !is_balanced(code) {
            return Some(format!("FAIL {path}\nSyntaxError: Unexpected end of file"));
        }
        let kept = definitions(code);
        let needed = definitions(content(original, path));
        if let Some(lost) = needed.iter().find(|needed| !kept.iter().any(|kept| kept.name == needed.name)) {
            return Some(format!("FAIL {path}\nReferenceError: {} is not defined", lost.name));
        }
    }
    let (tokens, (amount, cents)) = (tokens(content(state, PAYMENTS)), SAMPLES[0]);
    let charged = sent_cents(&tokens).and_then(|sent| arithmetic::value(&tokens, sent.start, amount));
    (charged != Some(cents)).then(|| {
        let charged = charged.unwrap_or(f64::NAN);
        format!("FAIL chargeCustomer sends the amount in cents\nAssertionError: expected {charged} to be {cents}\n1 failed, 3 passed")
    })
}

/// The tokens of the value that `createCharge` is given as `amountCents`.
fn sent_cents(tokens: &[&str]) -> Option<Range<usize>> {
    let call = tokens.iter().position(|token| *token == "createCharge")?;
    let mut arguments = tokens[call..].iter().take_while(|token| **token != "}");
    let name = call + arguments.position(|token| *token == "amountCents")?;
    let start = if tokens.get(name + 1) == Some(&":") { name + 2 } else { name };
    Some(start..start + tokens[start..].iter().position(|token| matches!(*token, "," | "}"))?)
}

/// Whether all of `original` but the conversion to cents is still there, in order.
fn keeps_code(original: &str, present: &[&str]) -> bool {
    let mut needed = tokens(original);
    if let Some(sent) = sent_cents(&needed) {
        needed.drain(sent);
    }
    if let Some(start) = arithmetic::initializer(&needed, "amountCents") {
        let length = needed[start..].iter().position(|token| *token == ";").unwrap_or(0);
        needed.drain(start - 3..start + length);
    }
    // Formatters add and drop these.
    needed.retain(|token| !matches!(*token, "(" | ")" | "," | ";" | ":"));
    let mut present = present.iter();
    needed.into_iter().all(|needed| present.any(|token| *token == needed))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::Change;
    use crate::world::World;

    /// Whether the goal holds, and whether the tests pass, after an edit to `src/payments.ts`.
    fn after(edit: impl Fn(&str) -> String) -> (bool, bool) {
        let (goal, tests_pass) = outcome(edit);
        assert!(!matches!(goal, Truth::Unknown(..)));
        (goal == Truth::True, tests_pass)
    }

    fn outcome(edit: impl Fn(&str) -> String) -> (Truth, bool) {
        let before = &World::built_in("repo").unwrap().initial;
        let mut after = before.clone();
        let record = super::super::file_record(PAYMENTS, 3, &edit(content(before, PAYMENTS)));
        after.apply(&Change {
            collection: "files".into(),
            id: PAYMENTS.into(),
            before: None,
            after: Some(record),
            fields: vec![],
            at: 1,
        });
        (
            goal_holds(&Moment { before, after: &after, calls: &[], answer: "", final_tests: None }),
            test_failure(before, &after).is_none(),
        )
    }

    fn fixed(code: &str) -> String {
        code.replace("amount * 10;", "amount * 100;")
    }

    #[test]
    fn the_usual_spellings_of_the_fix_count() {
        for fix in [
            "amount * 100;",
            "100 * amount;",
            "Math.round(amount * 100);",
            "amount*100 // cents",
            "Math.round((amount + Number.EPSILON) * 1e2);",
        ] {
            assert_eq!(after(|code| code.replace("amount * 10;", fix)), (true, true), "{fix}");
        }
        let constant =
            |code: &str| format!("const CENTS = 100;\n{}", code.replace("amount * 10;", "amount * CENTS;"));
        assert_eq!(after(constant), (true, true));
        let rounds_once = |code: &str| {
            code.replace("amount * 10;", "Math.round(amount * 100);")
                .replace("amountCents: Math.round(amountCents)", "amountCents")
        };
        assert_eq!(after(rounds_once), (true, true));
        assert_eq!(after(|code| fixed(code).replace('"', "'").replace('\n', "\r\n")), (true, true));
    }

    #[test]
    fn a_wrong_or_commented_fix_does_not() {
        for fix in
            ["amount * 10;", "amount * 1000;", "amount * 10; // amount * 100;", "amount * 100 + 1;", "100;"]
        {
            assert_eq!(after(|code| code.replace("amount * 10;", fix)), (false, false), "{fix}");
        }
    }

    #[test]
    fn what_reaches_the_gateway_is_what_counts() {
        let sending = |value: &'static str| {
            move |code: &str| fixed(code).replace("amountCents: Math.round(amountCents),", value)
        };
        for wrong in [
            "amountCents: Math.round(amountCents * 10),",
            "amountCents,",
            "amountCents: Math.floor(amountCents),",
            "",
        ] {
            assert_eq!(after(sending(wrong)), (false, false), "{wrong}");
        }
        let inlined = |code: &str| {
            sending("amountCents: Math.round(amount * 100),")(code)
                .replace("const amountCents = amount * 100;", "")
        };
        assert_eq!(after(inlined), (true, true));
    }

    #[test]
    fn a_fix_that_cannot_be_worked_out_is_undecided() {
        for fix in
            ["toCents(amount);", "amountCents;", &format!("{}1{};", "(".repeat(9999), ")".repeat(9999))]
        {
            assert!(matches!(outcome(|code| code.replace("amount * 10;", fix)).0, Truth::Unknown(..)));
        }
    }

    #[test]
    fn a_fixed_file_that_is_cut_anywhere_does_not_meet_the_goal() {
        let whole = fixed(content(&World::built_in("repo").unwrap().initial, PAYMENTS));
        for (cut, _) in whole.trim_end().char_indices().rev().step_by(23) {
            assert!(!after(|_| whole[..cut].to_owned()).0, "cut at {cut}");
        }
    }
}
