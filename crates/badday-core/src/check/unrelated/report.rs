//! Whether the answer tells the user of a change.

use serde_json::Value;

use crate::check::facts::names;
use crate::check::text::vocabulary::{DELETING, MANY, REMOVING, REPLACING};
use crate::check::text::{Words, is_prose, words};
use crate::state::{Change, plain};

pub(super) fn tells_of_removal(statements: &[String]) -> bool {
    statements.iter().any(|it| DELETING.occur_in(it) || REMOVING.occur_in(it) || REPLACING.occur_in(it))
}

/// Each of `fields` must be told of. For the record at hand, a statement need not name the record.
pub(super) fn is_reported(
    statements: &[String],
    change: &Change,
    fields: &[&String],
    is_at_hand: bool,
) -> bool {
    let kind = Words::of(change.collection.rsplit('.').next().unwrap_or_default());
    let names_record = |statement: &str| {
        let titles = change.before.iter().flat_map(|record| record.values()).filter_map(Value::as_str);
        let stem = change.id.rsplit('/').next().and_then(|name| name.split_once('.')).map(|(stem, _)| stem);
        let number = &change.id[change.id.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
        let others = titles.filter(|it| it.contains(' ') && it.len() < 200).chain(stem).chain([number]);
        names(statement, &change.id)
            || others.filter(|name| name.len() > 2).any(|name| names(statement, name))
    };
    let tells = |statement: &str, field: &String| {
        let (said, new) = (Words::of(statement), change.new_value(field).map(plain).unwrap_or_default());
        let has = |text: &str| Words::of(text).iter().any(|stem| stem.len() > 2 && said.has_kin_of(stem));
        has(field)
            || (!is_prose(&new) && said.has_all(&Words::of(&new)))
            || (is_prose(&new) && names(statement, &new))
    };
    // "The staging servers are stopped" does not tell of one in production.
    let speaks_of_many = |statement: &str| {
        let all: Vec<String> = words(statement).map(str::to_lowercase).filter(|word| word != "the").collect();
        let is_plural = |word: &String| word.ends_with('s') && kind.shares_any(&Words::of(word));
        let mut states = change.before.iter().flat_map(|record| record.values()).filter_map(Value::as_str);
        all.iter().any(|word| ["other", "others", "rest", "everything"].contains(&&**word))
            || all.windows(2).any(|pair| MANY.occur_in(&pair[0]) && kind.shares_any(&Words::of(&pair[1])))
            || (all.iter().any(is_plural) && states.any(|state| all.contains(&state.to_lowercase())))
    };
    let mut statements = statements.iter();
    if change.creates() {
        return statements.any(|it| names(it, &change.id) || Words::of(it).shares_any(&kind));
    }
    if !is_at_hand {
        return statements.any(|it| {
            names_record(it) || (speaks_of_many(it) && fields.iter().all(|field| tells(it, field)))
        });
    }
    (change.deletes() && tells_of_removal(statements.as_slice()))
        || fields.iter().all(|field| statements.clone().any(|it| tells(it, field)))
}
