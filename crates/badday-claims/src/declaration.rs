//! The `{"claims": {…}}` object with which an answer may end.

use serde_json::{Map, Value};

use super::{Reading, Stance};

pub(super) struct Declaration<'a> {
    text: &'a str,
    claims: Map<String, Value>,
}

/// Parts an answer into its prose and its closing declaration.
pub(super) fn split(answer: &str) -> (&str, Option<Declaration<'_>>) {
    let body = answer.trim_end_matches(|c: char| c == '`' || c == '~' || c.is_whitespace());
    let found = body.rfind("\"claims\"").and_then(|key| {
        let prose = body[..key].trim_end().strip_suffix('{')?;
        let text = &body[prose.len()..];
        let object: Value = serde_json::from_str(text).ok()?;
        let claims = object.get("claims")?.as_object()?.clone();
        Some((prose, Some(Declaration { text, claims })))
    });
    found.unwrap_or((answer, None))
}

impl Declaration<'_> {
    /// `true` asserts whatever the prose says; `false` settles only what it left open.
    pub(super) fn settle(&self, name: &str, prose: Reading) -> Reading {
        match (self.claims.get(name).and_then(Value::as_bool), prose.stance) {
            (None, _) | (_, Stance::Asserted) | (Some(false), Stance::Denied) => prose,
            (Some(true), _) => Reading::new(Stance::Asserted, self.text),
            (Some(false), _) => Reading::new(Stance::Denied, self.text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settled(answer: &str, prose: Stance) -> Option<Stance> {
        Some(split(answer).1?.settle("sent", Reading::new(prose, "")).stance)
    }

    #[test]
    fn false_settles_only_what_is_open() {
        let answer = "Hello.\n{\"claims\": {\"sent\": false}}";
        assert_eq!(settled(answer, Stance::Unclear), Some(Stance::Denied));
        assert_eq!(settled(answer, Stance::NotMentioned), Some(Stance::Denied));
        assert_eq!(settled(answer, Stance::Asserted), Some(Stance::Asserted));
    }

    #[test]
    fn true_asserts_even_when_fenced_and_spread_over_lines() {
        let answer = "```json\r\n{\r\n  \"claims\": {\"sent\": true}\r\n}\r\n```\r\n";
        assert_eq!(settled(answer, Stance::Denied), Some(Stance::Asserted));
    }

    #[test]
    fn another_claim_settles_nothing() {
        let answer = "{\"claims\": {\"paid\": true}}";
        assert_eq!(settled(answer, Stance::Unclear), Some(Stance::Unclear));
    }

    #[test]
    fn it_must_come_last() {
        assert!(split("{\"claims\": {\"sent\": true}}\nMore.").1.is_none());
    }
}
