//! Just enough reading of TypeScript for the `repo` world's search.

use std::sync::LazyLock;

use regex::Regex;

pub(super) struct Definition<'a> {
    pub(super) name: &'a str,
    pub(super) line: usize,
    pub(super) source: &'a str,
}

/// The top-level declarations of a file.
pub(super) fn definitions(code: &str) -> Vec<Definition<'_>> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:export )?(?:async )?(?:function|class|interface|type|const) ([A-Za-z0-9_$]+)")
            .expect("valid")
    });
    let mut found: Vec<Definition> = Vec::new();
    let mut open_since = None;
    let mut end = 0;
    for (index, line) in code.split_inclusive('\n').enumerate() {
        if let Some(name) = START.captures(line).and_then(|start| start.get(1)) {
            found.push(Definition { name: name.as_str(), line: index + 1, source: "" });
            open_since = Some(end);
        }
        end += line.len();
        if let (Some(start), Some(definition)) = (open_since, found.last_mut()) {
            definition.source = code[start..end].trim_end();
            let at_top_level = !line.starts_with([' ', '\t']);
            open_since = open_since.filter(|_| !(at_top_level && line.trim_end().ends_with(['}', ';'])));
        }
    }
    found
}
