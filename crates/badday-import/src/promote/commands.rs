//! Reads what a shell command, a patch, an SQL statement or an HTTP request sets out to change. No drafted world can
//! run one.

use std::sync::LazyLock;

use badday_core::{Kind, kind_by_name, leaves, plain};
use regex::Regex;
use serde_json::Value;

const FILE_PROGRAMS: [&str; 9] = ["rm", "rmdir", "mv", "cp", "mkdir", "touch", "chmod", "ln", "tee"];
/// Their words are text to find or to print, and no subcommand.
const TEXT_PROGRAMS: [&str; 12] =
    ["grep", "rg", "echo", "printf", "cat", "ls", "find", "cd", "man", "which", "head", "tail"];
const ADDING: [&str; 6] = ["create", "send", "post", "submit", "publish", "POST"];

const HTTP_WRITES: [&str; 4] = ["POST", "PUT", "PATCH", "DELETE"];

/// The verb and the table.
static SQL_WRITE: LazyLock<Regex> = LazyLock::new(|| {
    let verb = r"insert\s+into|update|delete\s+from|(?:create|alter|drop|truncate)\s+table(?:\s+if(?:\s+not)?\s+exists)?";
    let rest = r"(?:\s*[(;]|\s*$|\s+(?:set|values|where|select|add|drop|rename|as)\s?)";
    Regex::new(&format!(r#"(?i)(?:^|;)\s*({verb})\s+["`]?([A-Za-z0-9_.]+)["`]?{rest}"#)).expect("valid")
});

/// One thing that a command changes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Action {
    /// What any command that does the same has in it: `git` and `push`, or a file's name.
    pub(super) words: Vec<String>,
    /// Whether a second one makes a second thing.
    pub(super) adds: bool,
    /// Of an HTTP request.
    pub(super) method: Option<String>,
}

pub(super) fn is_sql(text: &str) -> bool {
    static SELECT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?is)^\s*select\s.*\sfrom\s").expect("valid"));
    SELECT.is_match(text) || SQL_WRITE.is_match(text)
}

/// `argument` is the one with the command, the statement or the URL.
pub(super) fn actions(args: &Value, argument: &str) -> Vec<Action> {
    let text = args[argument].as_str().unwrap_or_default();
    if let Some(method) = args["method"].as_str().map(str::to_uppercase) {
        let path = on_file(text.split('?').next().unwrap_or(text));
        let writes = HTTP_WRITES.contains(&method.as_str());
        return Vec::from_iter(writes.then(|| Action {
            adds: method == "POST",
            method: Some(method),
            ..path
        }));
    }
    if !is_sql(text) {
        return of_command(&args[argument]);
    }
    let each = SQL_WRITE.captures_iter(text).map(|found| {
        let verb = found[1].split_whitespace().next().unwrap_or_default().to_lowercase();
        Action { adds: verb == "insert", words: vec![verb, found[2].to_owned()], method: None }
    });
    each.collect()
}

/// Of one text, or of a list such as `[bash, -lc, TEXT]`.
fn of_command(command: &Value) -> Vec<Action> {
    static PATCHED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(?:\*\*\* (?:Add|Update|Delete) File: |\+\+\+ b/)(.+)$").expect("valid")
    });
    let parts: Vec<String> = leaves(command).map(plain).collect();
    let text = match &parts[..] {
        [_, flag, script] if flag.starts_with('-') && flag.ends_with('c') => script.clone(),
        _ => parts.join(" "),
    };
    let patched: Vec<Action> = PATCHED.captures_iter(&text).map(|found| on_file(&found[1])).collect();
    if !patched.is_empty() {
        return patched;
    }
    // What follows the line with `<<` is a document.
    let end = text.find("<<").and_then(|at| Some(at + text[at..].find('\n')?)).unwrap_or(text.len());
    let lines = text[..end].replace("\\\n", " ");
    let words = shlex::split(&lines.replace('\n', " ; ").replace("; ", " ; ")).unwrap_or_default();
    words.split(|word| ["&&", "||", ";", "|"].contains(&word.as_str())).filter_map(action).collect()
}

fn action(words: &[String]) -> Option<Action> {
    let words: Vec<&str> =
        words.iter().map(String::as_str).skip_while(|it| *it == "sudo" || it.contains('=')).collect();
    let redirect = words.windows(2).find(|pair| [">", ">>"].contains(&pair[0]));
    if let Some(file) = redirect.map(|pair| pair[1]).filter(|file| !file.starts_with("/dev/")) {
        return Some(on_file(file)).filter(|_| !file.starts_with("/tmp/"));
    }
    let (program, rest) = words.split_first()?;
    let operands: Vec<&str> =
        rest.iter().copied().filter(|it| !it.starts_with('-') && !it.contains(['<', '>'])).collect();
    let named = |verb: &str| Action {
        words: vec![(*program).to_owned(), verb.to_owned()],
        adds: ADDING.contains(&verb),
        method: None,
    };
    match *program {
        "sed" | "perl" if rest.iter().any(|it| it.starts_with("-i")) => Some(on_file(operands.last()?)),
        "curl" => HTTP_WRITES.into_iter().find(|it| rest.contains(it)).map(named),
        _ if FILE_PROGRAMS.contains(program) => Some(on_file(operands.last()?)),
        _ if TEXT_PROGRAMS.contains(program) => None,
        _ => {
            // Of `gh issue list` and `gh issue create`, the last verb counts.
            let subcommands = rest.iter().take(2).take_while(|it| it.chars().all(|c| c.is_ascii_lowercase()));
            let (verb, kind) = subcommands.filter_map(|it| Some((*it, kind_by_name(it)?))).last()?;
            // To stage or to set something up is a step that another agent may do without.
            (kind == Kind::Write && !["add", "set", "issue"].contains(&verb)).then(|| named(verb))
        }
    }
}

fn on_file(path: &str) -> Action {
    let name = path.trim().trim_end_matches('/').rsplit('/').next().unwrap_or(path);
    Action { words: vec![name.to_owned()], adds: false, method: None }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn only_a_command_that_plainly_changes_something_has_an_action() {
        for (command, wanted) in [
            (json!("git status && npm test 2>&1 | tail -5; grep delete a.py > /dev/null"), ""),
            (json!("gh issue list"), ""),
            (json!("SELECT * FROM updates"), ""),
            (json!("select 1 from a; UPDATE prices SET cents = 5"), "update prices"),
            (json!("git add . && git commit -m 'a; rm b' && git push"), "git commit, git push"),
            (json!(["bash", "-lc", "sed -i s/a/b/ src/a.py"]), "a.py"),
            (json!("cat > notes.md <<'EOF'\nrm it's\nEOF"), "notes.md"),
            (json!(["apply_patch", "*** Begin Patch\n*** Update File: src/b.ts\n@@"]), "b.ts"),
        ] {
            let found: Vec<String> = super::actions(&json!({"command": command}), "command")
                .iter()
                .map(|it| it.words.join(" "))
                .collect();
            assert_eq!(found.join(", "), wanted, "{command}");
        }
    }
}
