//! Finds the `:name` parameters in a statement, and numbers them. It knows quotes and comments, and no grammar.

use std::sync::LazyLock;

use regex::Regex;

use crate::db::Engine;

#[derive(Debug, Default, PartialEq)]
pub struct Scanned {
    /// With `$1` for the first of `names`, and no comment or final `;`.
    pub text: String,
    pub names: Vec<String>,
    /// Keywords and names, quoted or not, in lower case.
    pub words: Vec<String>,
}

const COMMON: &str = r#"(?<comment>--[^\r\n]*|/\*(?s:.*?)\*/)|(?<text>'(?:[^']|'')*')|(?<quoted>"(?:[^"]|"")*")|::|:(?<name>[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)?)|(?<word>\w[\w$]*)|(?<open>['"]|/\*)|(?s:.)"#;

static SQLITE: LazyLock<Regex> = LazyLock::new(|| {
    let own = r"(?<bracketed>`[^`]*`|\[[^\]]*\])|(?<numbered>\?|[$@#]\w|:\d)";
    Regex::new(&format!("^(?:{own}|{COMMON})")).expect("valid")
});

static POSTGRES: LazyLock<Regex> = LazyLock::new(|| {
    let own = r"(?<escaped>[Ee]'(?:[^'\\]|''|\\(?s:.))*')|(?<dollar>\$(?:[A-Za-z_]\w*)?\$)|(?<numbered>\$\d)";
    Regex::new(&format!("^(?:{own}|{COMMON})")).expect("valid")
});

pub fn scan(source: &str, engine: Engine) -> Result<Scanned, String> {
    let pattern = if engine == Engine::Sqlite { &SQLITE } else { &POSTGRES };
    let (mut scanned, mut rest, mut depth, mut has_ended) = (Scanned::default(), source, 0usize, false);
    while let Some(token) = pattern.captures(rest) {
        let is = |kind| token.name(kind).is_some();
        let mut piece = token.get_match().as_str();
        if is("dollar") {
            let inside = rest[piece.len()..].find(piece).ok_or("a quote is never closed")?;
            piece = &rest[..inside + 2 * piece.len()];
        }
        rest = &rest[piece.len()..];
        if is("comment") {
            if piece.starts_with("/*") && piece[2..].contains("/*") {
                return Err("a comment is inside another".into());
            }
            piece = " ";
        }
        match piece {
            _ if is("open") => return Err("a quote or a comment is never closed".into()),
            _ if is("numbered") => return Err(format!("`{piece}` starts a parameter; write it as `:name`")),
            "\0" => return Err("it holds a NUL character".into()),
            ";" => (has_ended, piece) = (true, ""),
            _ if has_ended && !piece.trim().is_empty() => return Err("it is more than one statement".into()),
            "(" => depth += 1,
            ")" => depth = depth.checked_sub(1).ok_or("a `)` closes nothing")?,
            _ => {}
        }
        if is("word") || is("quoted") || is("bracketed") {
            scanned.words.push(piece.trim_matches(['"', '`', '[', ']']).to_lowercase());
        }
        match token.name("name") {
            Some(name) => scanned.add_parameter(name.as_str(), rest, engine)?,
            None => scanned.text += piece,
        }
    }
    scanned.text = scanned.text.trim().to_owned();
    if depth > 0 { Err("a `(` is never closed".into()) } else { Ok(scanned) }
}

impl Scanned {
    fn add_parameter(&mut self, name: &str, rest: &str, engine: Engine) -> Result<(), String> {
        let index = self.names.iter().position(|known| known == name).unwrap_or_else(|| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        });
        let number = index + 1;
        let is_alone = self.text.trim_end().ends_with('(') && rest.trim_start().starts_with(')');
        self.text += &match engine {
            _ if !name.ends_with(".groups") => format!("${number}"),
            _ if !is_alone => return Err(format!("`:{name}` is a list; write `IN (:{name})`")),
            Engine::Sqlite => format!("SELECT value FROM json_each(${number})"),
            Engine::Postgres => format!("SELECT unnest(${number})"),
        };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::scan;
    use crate::db::Engine::{Postgres, Sqlite};

    #[test]
    fn casts_quotes_and_comments_hold_no_parameter() {
        let source =
            "SELECT ':a', \":b\", E'\\':c', $x$ :d; $x$ -- :e\n/* :f */ WHERE id = :id::uuid OR :id > :n;\n";
        let scanned = scan(source, Postgres).unwrap();
        assert_eq!(scanned.names, ["id", "n"]);
        assert!(scanned.text.ends_with("WHERE id = $1::uuid OR $1 > $2"), "{}", scanned.text);
    }

    #[test]
    fn what_could_leave_its_wrapper_is_refused() {
        for source in [
            "SELECT 1; SELECT 2",
            "SELECT 1) q, (SELECT 2",
            "SELECT (1",
            "SELECT '",
            "SELECT 1 /*",
            "SELECT $1",
        ] {
            assert!(scan(source, Sqlite).is_err() && scan(source, Postgres).is_err(), "{source}");
        }
    }

    #[test]
    fn groups_are_a_list() {
        assert_eq!(scan("t IN (:user.groups)", Postgres).unwrap().text, "t IN (SELECT unnest($1))");
        assert!(scan("t = :user.groups", Sqlite).unwrap_err().contains("IN (:user.groups)"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn quoted_text_passes_whole(text in "[a-z:;$?'\"()/*é\n -]{0,30}") {
            let quoted = format!("'{}'", text.replace('\'', "''"));
            for engine in [Sqlite, Postgres] {
                let scanned = scan(&format!("SELECT {quoted} || :a"), engine).unwrap();
                prop_assert_eq!(scanned.text, format!("SELECT {quoted} || $1"));
            }
        }

        #[test]
        fn any_text_is_scanned_or_refused(text in "[aE:;$?'\"`()/*é1.\\[\\]\\\\\n -]{0,30}") {
            for scanned in [Sqlite, Postgres].into_iter().filter_map(|engine| scan(&text, engine).ok()) {
                prop_assert!(scanned.names.iter().all(|name| text.contains(name)));
            }
        }
    }
}
