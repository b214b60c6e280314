//! A damaged trace is refused or read, and never causes a panic.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::containers::exports;
use crate::{documents, lines, read, sample, sample_names};

/// Follows `path` down, also into JSON that is held as text, and puts `new` where it ends.
fn replace(value: &mut Value, path: &[Index], new: &Value) {
    let Some((step, rest)) = path.split_first() else { return value.clone_from(new) };
    match value {
        Value::Array(items) if !items.is_empty() => replace(step.get_mut(items), rest, new),
        Value::Object(fields) if !fields.is_empty() => {
            let at = step.index(fields.len());
            replace(fields.values_mut().nth(at).unwrap(), rest, new);
        }
        Value::String(text) if text.starts_with(['{', '[']) => {
            let mut inner = serde_json::from_str(text).unwrap_or_default();
            replace(&mut inner, path, new);
            *text = inner.to_string();
        }
        _ => value.clone_from(new),
    }
}

fn odd_value() -> impl Strategy<Value = Value> {
    let values = json!([null, "", "😀", "{", "['\\x", "[]", "tool", -1, 1e300, u64::MAX, true, [], {}, [[]], [null], {"": {}}]);
    select(values.as_array().unwrap().clone())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, max_shrink_iters: 50, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_damage_in_any_container(
        name in select(sample_names()),
        container in any::<Index>(),
        edits in prop::collection::vec((prop::collection::vec(any::<Index>(), 3..14), odd_value()), 1..30),
        cut in prop::option::weighted(0.2, any::<Index>()),
    ) {
        let forms: Vec<String> = exports(&name).into_iter().map(|(_, text)| text).chain([sample(&name)]).collect();
        let mut all = Value::from(documents(container.get::<String>(&forms)));
        edits.iter().for_each(|(path, new)| replace(&mut all, path, new));
        let text = lines(all.as_array().unwrap());
        let end = cut.map_or(text.len(), |cut| text.floor_char_boundary(cut.index(text.len())));
        match read(&text[..end]) {
            Ok(runs) => prop_assert!(!runs.is_empty()),
            Err(problem) => prop_assert!(problem.help.is_some(), "{}", problem.message),
        }
    }
}
