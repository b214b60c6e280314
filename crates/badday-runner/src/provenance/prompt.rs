//! A prompt file's version and digest, and whether the agent says the same.

use std::path::Path;
use std::sync::LazyLock;

use badday_core::{Problem, plain, read_text, sha256};
use badday_record::PromptEntry;
use regex::Regex;
use serde_json::{Map, Value};

const HEAD_LINES: usize = 20;
const SHORTEST_DIGEST: usize = 7;

/// In front matter, or in a comment of any usual kind.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)^[\s#/<!{*-]*(?:prompt[ _-]?)?version\**\s*[:=][\s*]*["']?([^\s"']+?)["']?\s*(?:-->|#.*|\*/)?\s*$"#).expect("valid")
});

/// `reported` is what the agent's `/version` gave.
pub(super) fn describe(path: &Path, reported: Option<&Map<String, Value>>) -> Result<PromptEntry, Problem> {
    Ok(compare(path.display().to_string(), &read_text(path)?, reported))
}

fn compare(file: String, saved: &str, reported: Option<&Map<String, Value>>) -> PromptEntry {
    let text = saved.replace("\r\n", "\n");
    let declared =
        text.lines().take(HEAD_LINES).find_map(|line| Some(DECLARATION.captures(line)?[1].to_owned()));
    // An agent digests the prompt as it loaded it.
    let digests = [&text, saved, text.trim()].map(sha256);
    let is_digest_of_it = |claim: &str| {
        let claim = claim.trim_start_matches("sha256:").to_lowercase();
        let is_digest = claim.len() >= SHORTEST_DIGEST && claim.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_digest.then(|| digests.iter().any(|digest| digest.starts_with(&claim)))
    };
    let bare = |version: &str| version.trim_start_matches(['v', 'V']).to_owned();
    let is_its_version = |claim: &str| {
        let as_declared = declared.as_deref().map(|declared| bare(declared) == bare(claim));
        as_declared.into_iter().chain(is_digest_of_it(claim)).max()
    };
    let claim = |names: &[&str]| reported.and_then(|reported| field(reported, names));
    // A bare `prompt` may as well be the file's name or its text.
    let is_version = |claim: &String| {
        bare(claim).starts_with(|c: char| c.is_ascii_digit()) && !claim.contains([' ', '\n'])
    };
    let unlabelled = || claim(&[""]).filter(|claim| is_version(claim) || is_digest_of_it(claim).is_some());
    let by_version = claim(&["version"]).or_else(unlabelled).map(|claim| (is_its_version(&claim), claim));
    let by_digest = claim(&["digest", "sha256", "hash"]).map(|claim| (is_digest_of_it(&claim), claim));
    // A mismatch in either counts, and a match in one is enough otherwise.
    let worst =
        by_version.into_iter().chain(by_digest).min_by_key(|(matches, _)| (matches.is_none(), *matches));
    let (matches, reported) = worst.map_or((None, None), |(matches, claim)| (matches, Some(claim)));
    let [digest, ..] = digests;
    PromptEntry { file, digest, version: declared, reported, matches }
}

/// `prompt_NAME`, `promptName`, or `NAME` inside `prompt`.
fn field(reported: &Map<String, Value>, names: &[&str]) -> Option<String> {
    let is_named =
        |key: &str, name: &str| key.replace(['_', '-'], "").eq_ignore_ascii_case(&format!("prompt{name}"));
    names.iter().find_map(|name| {
        let flat = reported.iter().find(|(key, _)| is_named(key, name)).map(|(_, value)| value);
        let nested = reported.get("prompt").and_then(|prompt| prompt.get(name));
        flat.into_iter().chain(nested).find(|value| value.is_string() || value.is_number()).map(plain)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn matches(text: &str, reported: Value) -> Option<bool> {
        compare(String::new(), text, reported.as_object()).matches
    }

    #[test]
    fn a_version_is_found_in_front_matter_or_a_comment() {
        for head in [
            "---\nversion: 3\n---",
            "# Version: v3",
            "<!-- prompt_version: 3 -->",
            "version = \"3\"\r",
            "**Version:** 3",
        ] {
            let text = format!("{head}\nBe careful.");
            assert_eq!(matches(&text, json!({"prompt_version": "v3"})), Some(true), "{head}");
            assert_eq!(matches(&text, json!({"prompt": {"version": 4}})), Some(false), "{head}");
        }
    }

    #[test]
    fn a_digest_stands_in_for_a_version_and_outweighs_one() {
        let text = "version: 3\nBe careful.\n";
        assert_eq!(
            matches(&text.replace('\n', "\r\n"), json!({"promptVersion": sha256(text)[..8]})),
            Some(true)
        );
        assert_eq!(
            matches(text, json!({"prompt_digest": format!("sha256:{}", sha256(text.trim()))})),
            Some(true)
        );
        assert_eq!(
            matches(text, json!({"prompt_version": "3", "prompt_sha256": sha256("other")})),
            Some(false)
        );
    }

    #[test]
    fn what_cannot_be_compared_is_neither_a_match_nor_a_mismatch() {
        assert_eq!(matches("Use API version: 2 only.", json!({"prompt_version": "2"})), None);
        assert_eq!(matches("version: 3", json!({"version": "4"})), None);
        assert_eq!(matches("version: 3", json!({"prompt": "system.md"})), None);
        assert_eq!(matches("version: 3", json!({"prompt": "v4"})), Some(false));
    }
}
