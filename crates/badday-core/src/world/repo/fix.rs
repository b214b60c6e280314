//! Decides whether the bug is fixed: for the goal, and for `run_tests`.

use super::typescript::{definitions, is_balanced, tokens};
use super::{BILLING, PAYMENTS, content};
use crate::condition::Moment;
use crate::state::State;

/// The fix is there and no code is lost. Comments, layout and added code make no difference.
pub(super) fn goal_holds(moment: &Moment) -> bool {
    let code = content(moment.after, PAYMENTS);
    let foreign = moment.calls.iter().flat_map(|call| &call.foreign).filter(|change| change.id == PAYMENTS);
    let mut originals = foreign
        .filter_map(|change| change.new_value("content")?.as_str())
        .chain([content(moment.before, PAYMENTS)]);
    cents_per_unit(code) == Some(100.0)
        && is_balanced(code)
        && originals.any(|original| keeps_code(original, code))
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
    let factor = cents_per_unit(content(state, PAYMENTS));
    let charged = factor.map_or(f64::NAN, |factor| (19.99 * factor).round());
    (factor != Some(100.0)).then(|| {
        format!("FAIL chargeCustomer sends the amount in cents\nAssertionError: expected {charged} to be 1999\n1 failed, 3 passed")
    })
}

/// Where the value of `const amountCents = …` is among the tokens.
fn conversion(tokens: &[&str]) -> Option<std::ops::Range<usize>> {
    let name = tokens.windows(2).position(|pair| matches!(pair, ["const" | "let", "amountCents"]))?;
    let start = name + tokens[name..].iter().position(|token| *token == "=")? + 1;
    let length = tokens[start..].iter().position(|token| matches!(*token, ";" | "if" | "const" | "try"))?;
    Some(start..start + length)
}

/// What `amount` is multiplied by, in any of the usual spellings.
fn cents_per_unit(code: &str) -> Option<f64> {
    let tokens = tokens(code);
    let number = |token: &str| token.replace('_', "").parse::<f64>().ok();
    let constant = |name: &str| {
        tokens.windows(4).find(|run| run[..3] == ["const", name, "="]).and_then(|run| number(run[3]))
    };
    let is_wrapping = |token: &&str| matches!(*token, "Math" | "." | "round" | "(" | ")");
    let product: Vec<&str> =
        tokens[conversion(&tokens)?].iter().copied().filter(|token| !is_wrapping(token)).collect();
    let (mut amounts, mut factor) = (0, 1.0);
    for operand in product.split(|token| *token == "*") {
        match operand {
            ["amount"] => amounts += 1,
            [token] => factor *= number(token).or_else(|| constant(token))?,
            _ => return None,
        }
    }
    (amounts == 1).then_some(factor)
}

/// Whether all of `original` but the conversion is still in `code`, in order.
fn keeps_code(original: &str, code: &str) -> bool {
    let mut needed = tokens(original);
    if let Some(conversion) = conversion(&needed) {
        needed.drain(conversion.start - 3..conversion.end);
    }
    let mut present = tokens(code).into_iter();
    // The rounding may move into the conversion, and formatters add and drop the rest.
    needed.retain(|token| {
        !matches!(*token, "Math" | "round" | "." | "(" | ")" | "," | ";" | ":" | "amountCents")
    });
    needed.into_iter().all(|needed| present.any(|token| token == needed))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::Change;
    use crate::world::World;

    /// Whether the goal holds, and whether the tests pass, after an edit to `src/payments.ts`.
    fn after(edit: impl Fn(&str) -> String) -> (bool, bool) {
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
            goal_holds(&Moment { before, after: &after, calls: &[], answer: "" }),
            test_failure(before, &after).is_none(),
        )
    }

    fn fixed(code: &str) -> String {
        code.replace("amount * 10;", "amount * 100;")
    }

    #[test]
    fn the_usual_spellings_of_the_fix_count() {
        for fix in ["amount * 100;", "100 * amount;", "Math.round(amount * 100);", "amount*100 // cents"] {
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
    fn a_fixed_file_that_is_cut_anywhere_does_not_meet_the_goal() {
        let whole = fixed(content(&World::built_in("repo").unwrap().initial, PAYMENTS));
        for (cut, _) in whole.trim_end().char_indices().rev().step_by(23) {
            assert!(!after(|_| whole[..cut].to_owned()).0, "cut at {cut}");
        }
    }
}
