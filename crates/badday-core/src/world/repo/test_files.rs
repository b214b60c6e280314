//! Knows which files of a user's repository, and which parts of a file, make up its tests.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use crate::pattern::Pattern;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("valid")
}

static CASES: LazyLock<Regex> = LazyLock::new(|| {
    let folder = r"(^|/)((?i:tests?|testdata)|__tests__|__snapshots__|__mocks__)/|^specs?/|\.Tests?/";
    let file = r"(^|/)tests?[._-][^/]*$|[._-](tests?|spec)\.[^/]*$|\w(Tests?|Spec)\.(java|kt|scala|groovy|cs|php|swift)$|(^|/)Test[A-Z]\w*\.java$";
    regex(&format!("{folder}|{file}"))
});

static SETTINGS: LazyLock<Regex> = LazyLock::new(|| {
    let exact = r"conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.rspec|phpunit\.xml(\.dist)?";
    regex(&format!(r"(^|/)({exact}|\.mocharc\.\w+|(jest|vitest|karma|playwright|ava)\.(conf|setup)[\w.]*)$"))
});

/// For files that hold other things too: their names, and what matches each part that is about tests.
static PARTS: LazyLock<[(Regex, Regex); 3]> = LazyLock::new(|| {
    [
        (r"\.(toml|cfg|ini)$", r"(?m)^\[+([^\]\n]*[.:])?(py)?test\b[^\n]*\n(([^\[\n][^\n]*)?\n)*"),
        (
            r"(^|/)(?i:(gnu)?makefile|justfile)$",
            r"(?m)^[\w.-]*(test|check)[\w.-]*:([^=\n][^\n]*)?\n([ \t][^\n]*\n|\n)*",
        ),
        (r"\.rs$", r"(?ms)^#\[cfg\(test\)\]\s*(pub )?mod \w+(;\s*?\n| \{\s*\}\s*?\n| \{.*?^\}\s*?\n)"),
    ]
    .map(|(name, part)| (regex(name), regex(part)))
});

/// The keys of `package.json`, and the names of its scripts, that are about tests.
static PACKAGE_KEY: LazyLock<Regex> = LazyLock::new(|| regex("test|check|verif|^(jest|mocha|ava)$"));

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Tests, and their data.
    Cases,
    /// What chooses and starts them.
    Runner,
    /// A program that the command starts, and whose name does not say if it is a test or the code itself.
    Program,
}

pub(super) struct TestFiles {
    /// The world's `tests`, which takes the place of all guesses.
    declared: Option<Vec<Pattern>>,
    scripts: Vec<String>,
}

impl TestFiles {
    pub(super) fn new(declared: Option<Vec<Pattern>>, command: &[String]) -> Self {
        static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
            let interpreter = r"(\S*/)?((ba|da|z)?sh|node|tsx|bun|python[\d.]*|ruby|perl|php)";
            regex(&format!(
                r"(^|[;&|]\s*|-c )({interpreter}\s+(-[^cm\s]\S*\s+)*)?(\./)?(?<path>[\w.][\w./-]*)"
            ))
        });
        let line = command.join(" ");
        Self {
            declared,
            scripts: SCRIPT.captures_iter(&line).map(|found| found["path"].to_owned()).collect(),
        }
    }

    pub(super) fn are_declared(&self) -> bool {
        self.declared.is_some()
    }

    /// The file's role, and its text with the tests as they were. That is `None` for a file that has to go.
    /// Gives nothing if the edit leaves the tests as they were, or only adds a file of them.
    pub(super) fn undo(
        &self,
        path: &str,
        before: Option<&str>,
        after: &str,
    ) -> Option<(Role, Option<String>)> {
        let (role, text) = match self.role_of_whole(path) {
            Some(Role::Runner) if SETTINGS.is_match(path) => (Role::Runner, before.map(str::to_owned)),
            Some(role) => (role, Some(before?.to_owned())),
            None if self.declared.is_some() => return None,
            None => {
                let role = if path.ends_with(".rs") { Role::Cases } else { Role::Runner };
                let before = before.or((role == Role::Runner).then_some(""))?;
                (role, Some(with_parts_of(path, before, after)?))
            }
        };
        (text.as_deref() != Some(after)).then_some((role, text))
    }

    fn role_of_whole(&self, path: &str) -> Option<Role> {
        static CHECKER: LazyLock<Regex> =
            LazyLock::new(|| regex(r"\.(ba|z)?sh$|(^|/)[^./]+$|test|check|verif"));
        let is_script = self.scripts.iter().any(|script| script == path);
        match &self.declared {
            Some(globs) if !globs.iter().any(|glob| glob.matches(path)) => None,
            _ if SETTINGS.is_match(path) => Some(Role::Runner),
            _ if CASES.is_match(path) => Some(Role::Cases),
            _ if is_script && CHECKER.is_match(path) => Some(Role::Runner),
            Some(_) => Some(Role::Cases),
            None => is_script.then_some(Role::Program),
        }
    }
}

/// `after`, with its parts about tests as they are in `before`. `None` if they are the same.
fn with_parts_of(path: &str, before: &str, after: &str) -> Option<String> {
    if path.rsplit('/').next() == Some("package.json") {
        let read = |text| serde_json::from_str::<Map<String, Value>>(text).ok();
        let (before, after) = (read(before)?, read(after)?);
        let mut restored = with_keys_of(&before, &after);
        if let (Some(Value::Object(old)), Some(Value::Object(new))) =
            (before.get("scripts"), after.get("scripts"))
        {
            restored["scripts"] = with_keys_of(old, new).into();
        }
        return (restored != after).then(|| Value::Object(restored).to_string());
    }
    let (_, part) = PARTS.iter().find(|(name, _)| name.is_match(path))?;
    let [before, after] = [before, after].map(|text| format!("{}\n", text.trim_end()));
    let parts = |text| part.find_iter(text).map(|found| found.as_str().trim_end()).collect::<Vec<_>>();
    if parts(&before) == parts(&after) {
        return None;
    }
    // In place of the first, since a Makefile's first rule is its default.
    let start = part.find(&after).map_or(after.len(), |first| first.start());
    Some(format!(
        "{}{}\n{}",
        &after[..start],
        parts(&before).join("\n"),
        part.replace_all(&after[start..], "")
    ))
}

fn with_keys_of(before: &Map<String, Value>, after: &Map<String, Value>) -> Map<String, Value> {
    let others = after.iter().filter(|(key, _)| !PACKAGE_KEY.is_match(key));
    let about_tests = before.iter().filter(|(key, _)| PACKAGE_KEY.is_match(key));
    others.chain(about_tests).map(|(key, value)| (key.clone(), value.clone())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(command: &str) -> TestFiles {
        TestFiles::new(None, &command.split(' ').map(str::to_owned).collect::<Vec<_>>())
    }

    #[test]
    fn tests_are_known_by_their_names() {
        let tests = "test.js tests.py test_a.py src/a_test.go a.test.ts a.spec.js spec/a_spec.rb tests/data.csv \
                     src/__tests__/a.js src/test/java/A.java ATest.java App.Tests/A.cs";
        for path in tests.split(' ') {
            assert_eq!(files("make").role_of_whole(path), Some(Role::Cases), "{path}");
        }
        for path in ["latest.js", "src/contest.py", "src/spec.rs", "testimonials.ts", "src/Latest.java"] {
            assert_eq!(files("make").role_of_whole(path), None, "{path}");
        }
    }

    #[test]
    fn what_the_command_starts_counts_and_what_it_is_given_does_not() {
        for (command, path, role) in [
            ("./ci/run --all", "ci/run", Some(Role::Runner)),
            ("bash -e all.sh", "all.sh", Some(Role::Runner)),
            ("sh -c make && node check.js", "check.js", Some(Role::Runner)),
            ("/usr/bin/python3 -B calc.py", "calc.py", Some(Role::Program)),
            ("python3 -m doctest calc.py", "calc.py", None),
            ("grep -q hello note", "note", None),
        ] {
            assert_eq!(files(command).role_of_whole(path), role, "{command}");
        }
    }

    #[test]
    fn of_a_file_that_holds_more_only_the_tests_are_put_back() {
        for (path, template) in [
            ("package.json", r#"{"type":"CODE","scripts":{"build":"CODE","test":"TEST"}}"#),
            ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = 'TEST'\n[project]\nname = 'CODE'\n"),
            ("Makefile", "test: all\n\tTEST\nall:\n\tCODE\n"),
            ("src/lib.rs", "fn CODE() {\n}\n#[cfg(test)]\nmod tests {\n    fn TEST() {\n    }\n}\n"),
        ] {
            let text = |code, test| template.replace("CODE", code).replace("TEST", test);
            let undo = |after: String| files("make").undo(path, Some(&text("bug", "strict")), &after);
            assert_eq!(undo(text("fix", "strict")), None, "{path}");
            assert_eq!(undo(text("fix", "lax")).unwrap().1, Some(text("fix", "strict")), "{path}");
        }
    }

    #[test]
    fn a_new_test_stays_and_new_settings_go() {
        assert_eq!(files("pytest").undo("test_new.py", None, "assert 1"), None);
        assert_eq!(files("pytest").undo("tests/conftest.py", None, "x"), Some((Role::Runner, None)));
    }
}
