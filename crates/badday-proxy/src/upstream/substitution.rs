//! Puts one start of a URL in place of another, however a text spells it.

use aho_corasick::{AhoCorasick, MatchKind};
use bytes::Bytes;
use serde_json::Value;

pub(super) struct Substitution {
    finder: AhoCorasick,
    replacements: Vec<String>,
}

impl Substitution {
    /// The longest match applies, and of equal ones the first.
    pub(super) fn new(pairs: impl IntoIterator<Item = (String, String)>) -> Self {
        let spelt = pairs.into_iter().flat_map(|(from, to)| spellings(from).into_iter().zip(spellings(to)));
        let (patterns, replacements): (Vec<_>, Vec<_>) = spelt.unzip();
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostLongest).ascii_case_insensitive(true);
        builder.kind(Some(aho_corasick::AhoCorasickKind::ContiguousNFA));
        Self { finder: builder.build(patterns).expect("they are few"), replacements }
    }

    /// `None` if nothing changes. `only_values` leaves alone a URL in the middle of a sentence.
    pub(super) fn apply(&self, text: &[u8], only_values: bool) -> Option<Bytes> {
        self.replacements.first()?;
        let (mut result, mut done) = (Vec::new(), 0);
        for found in self.finder.find_iter(text) {
            let starts_value = text[..found.start()].last().is_none_or(|byte| b"\"=>".contains(byte));
            if !goes_on(&text[found.end()..]) && (starts_value || !only_values) {
                result.extend(&text[done..found.start()]);
                result.extend(self.replacements[found.pattern()].as_bytes());
                done = found.end();
            }
        }
        (done > 0).then(|| [&result, &text[done..]].concat()).filter(|new| new != text).map(Bytes::from)
    }

    /// In each key and text.
    pub(super) fn edit(&self, value: &mut Value) {
        let edited =
            |text: &str| Some(String::from_utf8_lossy(&self.apply(text.as_bytes(), false)?).into_owned());
        match value {
            _ if self.replacements.is_empty() => {}
            Value::String(text) => edited(text).into_iter().for_each(|new| *text = new),
            Value::Array(items) => items.iter_mut().for_each(|item| self.edit(item)),
            Value::Object(fields) => {
                if fields.keys().any(|key| edited(key).is_some()) {
                    let old = std::mem::take(fields).into_iter();
                    *fields = old.map(|(key, inner)| (edited(&key).unwrap_or(key), inner)).collect();
                }
                fields.values_mut().for_each(|inner| self.edit(inner));
            }
            _ => {}
        }
    }
}

/// As it is, as PHP writes it in JSON, and as it stands in a query.
fn spellings(url: String) -> [String; 3] {
    let (escaped, encoded) = (url.replace('/', r"\/"), url.replace(':', "%3A").replace('/', "%2F"));
    [url, escaped, encoded]
}

/// Whether the match is only the start of another port, host or segment.
fn goes_on(rest: &[u8]) -> bool {
    let joins = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
    matches!(rest, [b'.' | b':', next, ..] | [next, ..] if joins(next))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_text_that_goes_to_the_agent_and_back_is_as_it_was(
            text in r#"(http://a\.test:80|http:\\/\\/a\.test:80|http%3A%2F%2Fa\.test%3A80|[/"=.: 8xé]){0,8}"#
        ) {
            let back = Substitution::new([("https://b.test".to_owned(), "http://a.test:80".to_owned())]);
            let mut value = Value::from(applied(&text, false).unwrap_or(text.clone()));
            back.edit(&mut value);
            prop_assert_eq!(value, text);
        }
    }

    fn applied(text: &str, only_values: bool) -> Option<String> {
        let substitution = Substitution::new([("http://a.test:80".to_owned(), "https://b.test".to_owned())]);
        substitution.apply(text.as_bytes(), only_values).map(|new| String::from_utf8(new.into()).unwrap())
    }

    #[test]
    fn each_spelling_is_kept() {
        let text = r"See http://a.test:80. http:\/\/a.test:80\/x ?u=http%3a%2f%2fa.test%3a80%2Fx";
        let wanted = r"See https://b.test. https:\/\/b.test\/x ?u=https%3A%2F%2Fb.test%2Fx";
        assert_eq!(applied(text, false).unwrap(), wanted);
    }

    #[test]
    fn a_longer_name_and_a_sentence_can_be_left_alone() {
        assert_eq!(applied("http://a.test:8080/ http://a.test:80.x", false), None);
        assert_eq!(applied(r#""See http://a.test:80/x""#, true), None);
        assert_eq!(applied(r#""http://a.test:80/x""#, true).unwrap(), r#""https://b.test/x""#);
    }
}
