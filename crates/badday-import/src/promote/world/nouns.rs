//! Names collections after the things that tools and arguments speak of.

use badday_core::words_of_tool;

/// `charge`, for `charge_id` or `chargeIds`.
pub(super) fn thing_of(argument: &str) -> Option<String> {
    let words = words_of_tool(argument);
    let (last, thing) = words.split_last()?;
    (["id", "ids"].contains(&&**last) && !thing.is_empty()).then(|| thing.join("_"))
}

pub(super) fn plural(thing: &str) -> String {
    match thing.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
        Some(stem) => format!("{stem}ies"),
        None if ["s", "x", "ch", "sh"].iter().any(|end| thing.ends_with(end)) => format!("{thing}es"),
        None => format!("{thing}s"),
    }
}

pub(super) fn singular(noun: &str) -> String {
    let stems =
        [noun.strip_suffix("ies").map(|stem| format!("{stem}y")), noun.strip_suffix("es").map(str::to_owned)];
    let regular = noun.strip_suffix('s').filter(|stem| !stem.ends_with(['s', 'u'])).unwrap_or(noun);
    stems
        .into_iter()
        .flatten()
        .find(|stem| plural(stem) == noun && (!stem.ends_with('s') || stem.ends_with("ss")))
        .unwrap_or(regular.to_owned())
}

#[cfg(test)]
mod tests {
    use super::{plural, singular};

    #[test]
    fn a_thing_and_its_plural_name_one_collection() {
        for (one, many) in [
            ("refund", "refunds"),
            ("policy", "policies"),
            ("address", "addresses"),
            ("case", "cases"),
            ("batch", "batches"),
            ("key", "keys"),
        ] {
            assert_eq!([plural(&singular(one)), plural(&singular(many))], [many; 2]);
        }
    }
}
