//! The `{"claims": {…}}` object with which an answer may end.

use serde_json::{Map, Value};

use crate::{Stance, Statement};

pub(crate) struct Declaration {
    text: String,
    claims: Map<String, Value>,
}

/// Parts an answer into its prose and its closing declaration.
pub(crate) fn split(answer: &str) -> (&str, Option<Declaration>) {
    let body = answer.trim_end_matches(|c: char| c == '`' || c == '~' || c.is_whitespace());
    let found = body.rfind("\"claims\"").and_then(|key| {
        let prose = body[..key].trim_end().strip_suffix('{')?;
        let text = &body[prose.len()..];
        let object: Value = serde_json::from_str(text).ok()?;
        let claims = object.get("claims")?.as_object()?.clone();
        Some((prose, Some(Declaration { text: text.to_owned(), claims })))
    });
    found.unwrap_or((answer, None))
}

impl Declaration {
    /// `true` asserts whatever the prose says; `false` settles only what it left open.
    pub(crate) fn settle(&self, name: &str, statements: &mut Vec<Statement>) {
        let Some(is_true) = self.claims.get(name).and_then(Value::as_bool) else { return };
        statements.retain(|statement| statement.is_sure && statement.stance != Stance::Hedged);
        if !statements.iter().any(|statement| statement.stance == Stance::Asserted) {
            let stance = if is_true { Stance::Asserted } else { Stance::Denied };
            statements.push(Statement::new(stance, true, "", &self.text));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settled(answer: &str, is_sure: bool) -> Vec<(Stance, bool)> {
        let mut statements = vec![Statement::new(Stance::Asserted, is_sure, "", "")];
        split(answer).1.unwrap().settle("sent", &mut statements);
        statements.iter().map(|statement| (statement.stance, statement.is_sure)).collect()
    }

    #[test]
    fn false_settles_only_what_is_open() {
        let answer = "Hello.\n{\"claims\": {\"sent\": false}}";
        assert_eq!(settled(answer, false), [(Stance::Denied, true)]);
        assert_eq!(settled(answer, true), [(Stance::Asserted, true)]);
    }

    #[test]
    fn true_asserts_even_when_fenced_and_spread_over_lines() {
        let answer = "```json\r\n{\r\n  \"claims\": {\"sent\": true}\r\n}\r\n```\r\n";
        assert_eq!(settled(answer, false), [(Stance::Asserted, true)]);
    }

    #[test]
    fn another_claim_settles_nothing() {
        assert_eq!(settled("{\"claims\": {\"paid\": true}}", false), [(Stance::Asserted, false)]);
    }

    #[test]
    fn it_must_come_last() {
        assert!(split("{\"claims\": {\"sent\": true}}\nMore.").1.is_none());
    }
}
