//! Finds definitions in source files of the usual languages, by the line that begins each.

use std::sync::LazyLock;

use regex::Regex;

use super::typescript::{self, Definition};

static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    let modifiers =
        r"(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|static|abstract|final|async)\s+)*";
    let keywords =
        r"(?:def|class|fn|func(?:\s*\([^)]*\))?|fun|function|struct|enum|trait|interface|type|module)";
    Regex::new(&format!(r"^\s*{modifiers}{keywords}\s+(\w+)")).expect("valid")
});

pub(super) fn definitions<'a>(path: &str, content: &'a str) -> Vec<Definition<'a>> {
    match path.rsplit('.').next() {
        Some("ts") => typescript::definitions(content),
        Some("md" | "txt" | "rst") => Vec::new(),
        _ => {
            let found = content.lines().zip(1..).filter_map(|(source, line)| {
                Some(Definition { name: DEFINITION.captures(source)?.get(1)?.as_str(), line, source })
            });
            found.collect()
        }
    }
}
