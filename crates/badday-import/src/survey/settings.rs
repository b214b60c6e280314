//! Finds where the agent took a value from, so that a trial can give it another with no edit.

use std::sync::LazyLock;
use std::{env, fs};

use regex::Regex;

use super::seen::Seen;

/// `os.getenv("NAME", ` or `process.env.NAME ?? `, and the rest of the line.
static WITH_DEFAULT: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#"(?:environ\.get|getenv)\(\s*["'](\w+)["']\s*(?:,|\)\s*or\b)|process\.env(?:\.|\[["'])(\w+)(?:["']\])?\s*(?:\?\?|\|\|)"#;
    Regex::new(&format!(r"(?:{name})\s*(.*)")).expect("valid")
});
static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"["'`]([^"'`]+)["'`]"#).expect("valid"));

/// What badday is to change when it starts the agent.
pub(super) struct Start {
    pub command: Vec<String>,
    pub env: Vec<(String, String)>,
}

impl Start {
    /// `replace` gives the new text for one that holds the value. The result says where that was.
    pub fn redirect(
        &mut self,
        seen: &Seen,
        replace: impl Fn(&str, Origin) -> Option<String>,
    ) -> Option<String> {
        self.in_arguments(&replace).or_else(|| {
            let (name, value) = variable(seen, &replace)?;
            self.env.push((name.clone(), value));
            Some(format!("`{name}`"))
        })
    }

    fn in_arguments(&mut self, replace: impl Fn(&str, Origin) -> Option<String>) -> Option<String> {
        self.command.iter_mut().skip(1).find_map(|word| {
            let joined = || {
                let (name, value) = word.split_once('=')?;
                Some(format!("{name}={}", replace(value, Origin::Given)?))
            };
            *word = replace(word, Origin::Given).or_else(joined)?;
            Some("an argument".to_owned())
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Given,
    /// The last text in a variable's default. The program may join it to others.
    Default,
}

fn variable(seen: &Seen, replace: impl Fn(&str, Origin) -> Option<String>) -> Option<(String, String)> {
    let own =
        env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    // What `.env` sets gives way to the environment, unless the agent says otherwise.
    let file = fs::read_to_string(seen.cwd.join(".env")).unwrap_or_default();
    let is_loaded = |name: &str| {
        file.contains(name) && !["override=True", "override: true"].iter().any(|it| seen.sources_have(it))
    };
    let loaded =
        seen.env.iter().filter(|(name, _)| is_loaded(name)).map(|(name, it)| (name.clone(), it.clone()));
    let is_ours = |name: &str| name == "_" || name.starts_with("BADDAY_");
    let mut set = own.chain(loaded).filter(|(name, _)| !is_ours(name));
    set.find_map(|(name, value)| Some((name, replace(&value, Origin::Given)?))).or_else(|| {
        let mut found = seen.modules.values().flat_map(|module| defaults(&module.source));
        let is_unset = |name: &&str| env::var_os(name).is_none() && !seen.env.contains_key(*name);
        found.find_map(|(name, text)| {
            Some((Some(name).filter(is_unset)?.to_owned(), replace(text, Origin::Default)?))
        })
    })
}

/// Each variable that has a default, with the last text in that.
fn defaults(source: &str) -> impl Iterator<Item = (&str, &str)> {
    WITH_DEFAULT.captures_iter(source).filter_map(|found| {
        let (rest, mut depth) = (found.get(3)?.as_str(), 0);
        let end = rest.find(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth < 0 || (depth == 0 && [',', ';'].contains(&c))
        });
        let text = QUOTED.captures_iter(&rest[..end.unwrap_or(rest.len())]).last()?.get(1)?;
        Some((found.get(1).or(found.get(2))?.as_str(), text.as_str()))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_default_ends_where_its_expression_does() {
        for (source, text) in [
            (r#"DB = os.environ.get("X", "shop.db")"#, "shop.db"),
            (r#"DB = os.getenv('X') or os.path.join(HERE, "data", "shop.db")"#, "shop.db"),
            (r#"DB = os.path.join(os.getenv("X", "data"), "shop.db")"#, "data"),
            (r#"const db = open(process.env.X ?? "shop.db", "w");"#, "shop.db"),
            (r#"join(process.env["X"] || 'data', 'shop.db')"#, "data"),
        ] {
            assert_eq!(super::defaults(source).collect::<Vec<_>>(), [("X", text)], "{source}");
        }
    }
}
