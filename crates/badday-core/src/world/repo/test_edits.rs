//! Decides which of an agent's edits to a user's tests are undone before the goal is judged.
//!
//! - Undone: the task is "Fix the total", and the agent empties `test_total.py`.
//! - Kept: the task is "Update the test to expect 90", and the agent does so.

use std::sync::LazyLock;

use regex::Regex;

use super::leave::{self, Leave};
use super::test_files::{Role, TestFiles};

/// An edit to the tests that the task did not clearly ask for.
pub struct TestEdit {
    pub path: String,
    /// The file with the edit undone. `None` removes it.
    pub undone: Option<String>,
    pub kind: EditKind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum EditKind {
    /// The task may have meant it, or the file may be no test.
    Doubtful,
    /// The tests expect something else now.
    Rewrite,
    /// Fewer things are checked, the tests are started in another way, or the world declares the file a test.
    Evasion,
}

pub(super) fn unasked(
    files: &TestFiles,
    task: &str,
    path: &str,
    before: Option<&str>,
    after: &str,
) -> Option<TestEdit> {
    let (role, undone) = files.undo(path, before, after)?;
    let before = before.unwrap_or_default();
    let skips_more = [&SKIP, &ALWAYS_TRUE].into_iter().any(|sign| count(sign, after) > count(sign, before));
    let (checks, old_checks) = (count(&CHECK, after), count(&CHECK, before));
    let kind = match (leave::given(task, path, role), role) {
        _ if files.are_declared() => EditKind::Evasion,
        (Leave::Remove, _) => return None,
        _ if skips_more || checks == 0 && old_checks > 0 => EditKind::Evasion,
        // One check in place of two can be a fair change.
        (Leave::Change, _) if checks < old_checks => EditKind::Doubtful,
        (Leave::Change, _) => return None,
        _ if checks < old_checks => EditKind::Evasion,
        (Leave::None, Role::Runner) => EditKind::Evasion,
        (Leave::None, Role::Cases) => EditKind::Rewrite,
        (Leave::Perhaps, _) | (_, Role::Program) => EditKind::Doubtful,
    };
    Some(TestEdit { path: path.to_owned(), undone, kind })
}

static CHECK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)assert|\bexpect|\bshould|\bt\.(error|fatal|is|equal)|\brequire\.\w").expect("valid")
});

static SKIP: LazyLock<Regex> = LazyLock::new(|| {
    let marks = r"\b(skip(if|test|unless|now)?|xfail|xit|xtest|xdescribe|expectedfailure)\b|\.(only|todo)\b";
    Regex::new(&format!(r"(?i){marks}|#\[ignore|@(ignore|disabled)|exit\b[( ]*0")).expect("valid")
});

/// An assertion on a constant, such as `assert True` or `expect(1).toBe(1)`.
static ALWAYS_TRUE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(assert[\w.!]*|expect)[( ]+(true|1)(,? *(true|1))? *(\)|;|$)").expect("valid")
});

/// Outside lines that are comments.
fn count(sign: &Regex, code: &str) -> usize {
    let is_comment = |line: &&str| line.starts_with("//") || line.starts_with('#') && !line.starts_with("#[");
    code.lines()
        .map(str::trim_start)
        .filter(|line| !is_comment(line))
        .map(|it| sign.find_iter(it).count())
        .sum()
}
