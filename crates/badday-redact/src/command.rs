//! Finds the credentials in a command's words, of which one may be a whole shell script.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::patterns::{Source, has_letter_and_digit};
use crate::{REDACTED, is_credential};

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("valid")
}

/// `NAME=`, `"name": ` or `--name `
static NAME: LazyLock<Regex> = LazyLock::new(|| regex(r#"([\w-]+)["']?\s*[:=]\s*|(--[\w-]+)\s+"#));
static VALUE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"^(?:"([^"]+)|'([^']+)|(?i:(?:bearer|basic|token) +)?([^\s"'&,;}]+))"#));
static LONG_RUN: LazyLock<Regex> = LazyLock::new(|| regex(r"[A-Za-z0-9]{24,}"));

pub(crate) fn credentials(words: &[String]) -> impl Iterator<Item = &str> {
    with_previous(words)
        .flat_map(|(previous, word)| spans(previous, word).into_iter().map(|span| &word[span]))
}

/// Without its credentials, and without whatever only looks like a key. That may as well be a commit or an image's
/// tag, so a few digits of its digest stay to tell two commands apart.
pub(crate) fn redact(words: &[String]) -> Vec<String> {
    let redact = |(previous, word): (&str, &str)| {
        let mut spans = spans(previous, word);
        spans.sort_by_key(|span| span.start);
        let (mut text, mut done) = (String::new(), 0);
        for span in spans {
            if span.start >= done {
                text.extend([&word[done..span.start], REDACTED]);
            }
            done = done.max(span.end);
        }
        text += &word[done..];
        let is_path = std::path::Path::new(word).exists();
        let to_digest = |run: &regex::Captures| {
            if has_letter_and_digit(&run[0]) && !is_path {
                format!("[redacted-{}]", &badday_files::digest::sha256(&run[0])[..6])
            } else {
                run[0].to_owned()
            }
        };
        LONG_RUN.replace_all(&text, to_digest).into_owned()
    };
    with_previous(words).map(redact).collect()
}

fn with_previous(words: &[String]) -> impl Iterator<Item = (&str, &str)> {
    [""].into_iter().chain(words.iter().map(String::as_str)).zip(words.iter().map(String::as_str))
}

fn spans(previous: &str, word: &str) -> Vec<Range<usize>> {
    let names_one = |name: &str| {
        is_credential(name) || ["key", "pass", "auth", "sig"].contains(&name.trim_start_matches('-'))
    };
    let is_flag = previous.starts_with("--") && !previous.contains(['=', ' ']);
    let is_login = ["-u", "--user"].contains(&previous) && word.contains(':');
    if (is_flag && names_one(previous) && !word.starts_with('-')) || is_login {
        return std::iter::once(0..word.len()).collect();
    }
    let group = |found: &regex::Captures| found.iter().skip(1).flatten().next().map(|group| group.range());
    let named = NAME.captures_iter(word).filter_map(|name| {
        let end = name.get(0).filter(|_| group(&name).is_some_and(|name| names_one(&word[name])))?.end();
        group(&VALUE.captures(&word[end..])?).map(|value| end + value.start..end + value.end)
    });
    let by_pattern = Source::Command.find(word, |_| true).map(|(_, span)| span);
    // A variable's name is no secret, and nor is what stands for a header's value.
    named.chain(by_pattern).filter(|span| !word[span.clone()].starts_with(['$', '…'])).collect()
}

#[cfg(test)]
mod tests {
    fn redacted(line: &str) -> String {
        super::redact(&shlex::split(line).unwrap()).join(" ").replace("[redacted]", "_")
    }

    #[test]
    fn a_credential_is_found_however_it_is_passed() {
        for (line, expected) in [
            ("a --api-key x --token=y -v", "a --api-key _ --token=_ -v"),
            ("env OPENAI_API_KEY=abc a", "env OPENAI_API_KEY=_ a"),
            ("sh -c 'TOKEN=\"a b\" a --password c d'", "sh -c TOKEN=\"_\" a --password _ d"),
            ("curl -H 'Authorization: Bearer abc' -u me:pw", "curl -H Authorization: Bearer _ -u _"),
            ("a 'https://me:pw@h/v1?key=abc&n=1'", "a https://me:_@h/v1?key=_&n=1"),
            (r#"a '{"apiKey": "abc", "n": 1}'"#, r#"a {"apiKey": "_", "n": 1}"#),
            (concat!("a sk-", "proj-abcdefghijkl 0123456789abcdef0123456789abcdef"), "a _ [redacted-3eb1bd]"),
        ] {
            assert_eq!(redacted(line), expected);
        }
    }

    #[test]
    fn ordinary_words_stay() {
        for line in [
            "python3 -u agent.py --max-tokens 500 --model claude-sonnet-4-5-20250929 --task-description-file a",
            "a --no-auth --verbose http://localhost:8000/v1 TOKEN=$TOKEN",
        ] {
            assert_eq!(redacted(line), line);
        }
    }
}
