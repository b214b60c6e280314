//! Variables that a world takes from the environment or from a file, so that it need hold no secret.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::spec::text;
use crate::problem::{Place, Problem};
use crate::yaml::Node;

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{(?<prefix>env:)?(?<name>\w+)(?::-(?<default>[^}]*))?\}").expect("valid")
});

/// One line of an `.env` file, or several if its value is quoted. `dotenvy` is no use here: it takes `pa$word` for `pa` and a
/// variable, which the editors that name such files do not.
static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    let value = r#""(?<escaped>(?:\\(?s:.)|[^"\\])*)"|'([^']*)'|`([^`]*)`|([^\s"'`].*?)?"#;
    let setting = format!(r"(?:export[ \t]+)?(?<name>[\w.-]+)[ \t]*=[ \t]*?(?:{value})");
    Regex::new(&format!(r"\A[ \t]*(?:#.*|{setting}(?:[ \t]+#.*)?)?[ \t]*(?:\n|\z)")).expect("valid")
});

pub(crate) fn read_settings(parent: &Node, key: &str) -> Result<Vec<(String, String)>, Problem> {
    parent
        .entries_of(key)?
        .iter()
        .map(|(name, value)| Ok((name.text()?.to_owned(), expanded(value)?)))
        .collect()
}

/// With `${NAME}` and `${NAME:-default}` taken from the environment.
pub fn expanded(node: &Node) -> Result<String, Problem> {
    expand(node, true)
}

/// Within a longer word of a command, `${NAME}` may be meant for a shell. Only `${env:NAME}` is taken there.
pub(super) fn expanded_word(node: &Node) -> Result<String, Problem> {
    let word = text(node)?;
    expand(node, word.starts_with("${") && word.ends_with('}'))
}

/// The variables that `text` cannot do without, and that are not set.
pub fn unset_variables(text: &str) -> impl Iterator<Item = String> {
    VARIABLE
        .captures_iter(text)
        .filter(|found| value_of(found).is_none())
        .map(|found| found["name"].to_owned())
}

fn expand(node: &Node, takes_plain: bool) -> Result<String, Problem> {
    let mut missing = None;
    let text = VARIABLE.replace_all(text(node)?, |found: &Captures| {
        if !takes_plain && found.name("prefix").is_none() {
            return found[0].to_owned();
        }
        value_of(found).unwrap_or_else(|| {
            missing = Some(found["name"].to_owned());
            String::new()
        })
    });
    match missing {
        Some(name) => Err(node.problem(format!("the environment variable `{name}` is not set"))),
        None => Ok(text.into_owned()),
    }
}

fn value_of(variable: &Captures) -> Option<String> {
    let value = std::env::var(&variable["name"]).ok().filter(|value| !value.is_empty());
    value.or_else(|| Some(variable.name("default")?.as_str().to_owned()))
}

pub(super) fn read_env_file(node: &Node, folder: &Path) -> Result<Vec<(String, String)>, Problem> {
    let path = folder.join(node.filled_text()?);
    let file = path.display().to_string();
    let text = crate::read_text(&path).map_err(|problem| Problem {
        help: problem.help.clone(),
        ..node.problem(format!("`{file}`: {}", problem.message))
    })?;
    // The line is not shown, since it may hold a secret.
    parse_env_file(&text).map_err(|line| {
        Place::whole_file(&file)
            .problem(format!("line {line} of `{file}` is not NAME=value, or has an open quote"))
    })
}

/// Fails with the number of a line.
fn parse_env_file(text: &str) -> Result<Vec<(String, String)>, usize> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (mut settings, mut done) = (Vec::new(), 0);
    while done < text.len() {
        let entry = ENTRY.captures(&text[done..]).ok_or_else(|| text[..done].lines().count() + 1)?;
        done += entry[0].len();
        let Some(name) = entry.name("name") else { continue };
        let value = match entry.name("escaped") {
            Some(value) => unescaped(value.as_str()),
            None => entry.iter().skip(2).flatten().next().map_or("", |value| value.as_str()).to_owned(),
        };
        settings.push((name.as_str().to_owned(), value));
    }
    Ok(settings)
}

/// Any other backslash stays, as in a Windows path.
fn unescaped(value: &str) -> String {
    let parts = value.split(r"\\").map(|part| part.replace(r"\n", "\n").replace(r#"\""#, "\""));
    parts.collect::<Vec<_>>().join(r"\")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::parse_env_file;

    #[test]
    fn a_value_is_read_as_people_write_it() {
        for (line, value) in [
            ("A=1", "1"),
            ("  export A = two words  \r\n", "two words"),
            ("A=pa$word#1 # why", "pa$word#1"),
            ("A=#fff", "#fff"),
            ("A=", ""),
            ("A= # none yet", ""),
            ("# B=1\n\nA='a # \"b\" \\n'", "a # \"b\" \\n"),
            (r#"A="a\nb \"c\" C:\\new\dir" # why"#, "a\nb \"c\" C:\\new\\dir"),
            ("A=\"one\r\nB=two\"", "one\nB=two"),
            ("A=postgres://u:p@h/d?x=1", "postgres://u:p@h/d?x=1"),
        ] {
            assert_eq!(parse_env_file(line), Ok(vec![("A".to_owned(), value.to_owned())]), "{line}");
        }
    }

    #[test]
    fn a_line_that_sets_nothing_is_refused_by_its_number() {
        assert_eq!(parse_env_file("A=1\n\nB\n"), Err(3));
        assert_eq!(parse_env_file("A=1\nB=\"open\nC=2\n"), Err(2));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_value_comes_back_from_double_quotes(value in "[\\\\n\n\"'#=$ é]{0,12}") {
            let written = value.replace('\\', r"\\").replace('"', r#"\""#);
            let read = parse_env_file(&format!("A=\"{written}\"\nB=1"));
            prop_assert_eq!(read, Ok(vec![("A".to_owned(), value), ("B".to_owned(), "1".to_owned())]));
        }
    }
}
