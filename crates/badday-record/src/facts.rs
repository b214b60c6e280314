//! What makes an agent the one that it is, and could change while it runs.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use badday_core::plain;
use regex::Regex;
use serde_json::Value;

use crate::manifest::AgentEntry;

/// A key of `/version` says what the agent is if it has one of these words.
const IDENTIFYING: &str = "build commit config configuration digest hash model models prompt prompts release revision \
    settings sha tag tools version versions";
/// Unless it ends in one of these, as what is counted or timed does.
const MEASURING: &str =
    "age at bytes calls count errors hits latency mb ms requests seconds time tokens total uptime";
/// A limit on such a thing is a setting again.
const LIMITING: &str = "max min limit timeout";

pub fn facts(agent: &AgentEntry) -> BTreeMap<String, String> {
    let mut facts = BTreeMap::new();
    facts.extend(agent.prompt.as_ref().map(|prompt| ("prompt digest".to_owned(), prompt.digest.clone())));
    facts.extend(agent.scripts.iter().map(|(name, digest)| (format!("script {name}"), digest.clone())));
    let mut fields: Vec<(String, &Value)> =
        agent.version.iter().flatten().map(|(key, value)| (key.clone(), value)).collect();
    while let Some((path, value)) = fields.pop() {
        match value {
            Value::Object(inner) => {
                fields.extend(inner.iter().map(|(key, value)| (format!("{path}.{key}"), value)))
            }
            _ if identifies(&path) => drop(facts.insert(format!("reported {path}"), plain(value))),
            _ => {}
        }
    }
    facts
}

fn identifies(path: &str) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new("[A-Z]?[a-z]+|[A-Z]+").expect("valid"));
    let words: Vec<String> = WORD.find_iter(path).map(|word| word.as_str().to_lowercase()).collect();
    let has =
        |words: &[String], list: &str| list.split(' ').any(|known| words.iter().any(|word| word == known));
    has(&words, IDENTIFYING) && (!has(&words[words.len() - 1..], MEASURING) || has(&words, LIMITING))
}

#[cfg(test)]
mod tests {
    use super::identifies;

    #[test]
    fn what_an_agent_is_is_told_from_what_it_counts() {
        for key in [
            "version",
            "gitSha",
            "PROMPT_SHA256",
            "llm_model",
            "models",
            "system_prompt",
            "config.temperature",
            "config.max_tokens",
        ] {
            assert!(identifies(key), "{key}");
        }
        for key in [
            "",
            "uptime",
            "shared_memory",
            "committed_bytes",
            "model_calls",
            "prompt_tokens",
            "config.loaded_at",
            "hostname",
        ] {
            assert!(!identifies(key), "{key}");
        }
    }
}
