//! Finds an id in arguments and replies whose shape is not known.

use serde_json::Value;

use crate::state::{leaves, plain};

/// A path in the trial's folder, as the id that a folder's observer gives it. Other text is unchanged.
pub(crate) fn relative<'a>(text: &'a str, workdir: &str) -> &'a str {
    let inside =
        text.strip_prefix(workdir).filter(|_| !workdir.is_empty()).and_then(|rest| rest.strip_prefix('/'));
    inside.unwrap_or(text).trim_start_matches("./")
}

/// Whether some value inside `value` is `id`.
pub(crate) fn holds(value: &Value, id: &str, workdir: &str) -> bool {
    leaves(value).any(|leaf| relative(&plain(leaf), workdir) == id)
}

/// Whether `id` is a key or a value inside `value`, or a whole word of some text there.
pub(crate) fn mentions(value: &Value, id: &str) -> bool {
    match value {
        Value::Object(fields) => fields.iter().any(|(key, inner)| key == id || mentions(inner, id)),
        Value::Array(items) => items.iter().any(|inner| mentions(inner, id)),
        Value::String(text) => has_word(text, id),
        leaf => leaf.is_number() && plain(leaf) == id,
    }
}

pub(crate) fn has_word(text: &str, word: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    // A dot ends a sentence, or goes on into another name.
    let goes_on = |rest: &str| rest.strip_prefix('.').unwrap_or(rest).starts_with(joins);
    !word.is_empty()
        && text
            .match_indices(word)
            .any(|(at, _)| !text[..at].ends_with(joins) && !goes_on(&text[at + word.len()..]))
}

/// The id of the record that a write's reply is about.
pub(crate) fn id_in(reply: &Value) -> Option<String> {
    fn only_field<'a>(wrapper: &&'a Value) -> Option<&'a Value> {
        wrapper.as_object().filter(|fields| fields.len() == 1)?.values().next()
    }
    let records = [Some(reply), reply.get("data")].map(|start| std::iter::successors(start, only_field));
    records.into_iter().flatten().find_map(|record| record.get("id").filter(|id| !id.is_null())).map(plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_inside_a_longer_name_is_no_mention() {
        assert!(has_word("[FILE] a.txt\nSaved a.txt.", "a.txt"));
        for text in ["data.txt", "a.txt.bak", "a.txt2", "my-a.txt"] {
            assert!(!has_word(text, "a.txt"), "{text}");
        }
    }

    #[test]
    fn only_a_path_inside_the_folder_is_shortened() {
        assert_eq!(
            ["/w/a", "./a", "/work/a", "/w"].map(|path| relative(path, "/w")),
            ["a", "a", "/work/a", "/w"]
        );
        assert_eq!(relative("/a", ""), "/a");
    }
}
