//! What a reply cost.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    /// Cached tokens included.
    pub input: u64,
    pub output: u64,
}

impl Tokens {
    /// Reads the `usage` of Chat Completions, Responses, Anthropic's Messages or the `ai` package.
    pub fn from_usage(usage: &Value) -> Option<Self> {
        let first = |keys: [&str; 3]| keys.into_iter().find_map(|key| usage[key].as_u64());
        let input = first(["prompt_tokens", "input_tokens", "inputTokens"])?;
        let output = first(["completion_tokens", "output_tokens", "outputTokens"])?;
        // Anthropic counts these apart. A gateway that gives `prompt_tokens` has added them in.
        let cached = ["cache_creation_input_tokens", "cache_read_input_tokens"]
            .into_iter()
            .filter_map(|key| usage[key].as_u64().filter(|_| usage["prompt_tokens"].is_null()));
        let input = cached.fold(input, u64::saturating_add);
        // Some servers leave reasoning out of the output, and not out of the total.
        let rest = usage["total_tokens"].as_u64().unwrap_or(0).saturating_sub(input);
        Some(Self { input, output: output.max(rest) })
    }

    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }

    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Tokens;

    #[test]
    fn each_providers_usage_is_read_with_what_it_counts_apart() {
        for usage in [
            json!({"prompt_tokens": 30, "completion_tokens": 5, "total_tokens": 35}),
            json!({"prompt_tokens": 30, "completion_tokens": 2, "total_tokens": 35}),
            json!({"prompt_tokens": 30, "completion_tokens": 5, "cache_read_input_tokens": 20}),
            json!({"input_tokens": 4, "output_tokens": 5, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 6}),
            json!({"inputTokens": 30, "outputTokens": 5}),
        ] {
            assert_eq!(Tokens::from_usage(&usage), Some(Tokens { input: 30, output: 5 }), "{usage}");
        }
    }

    #[test]
    fn a_missing_count_is_not_zero() {
        for usage in [
            json!(null),
            json!({}),
            json!({"prompt_tokens": 3}),
            json!({"input_tokens": -1, "output_tokens": 1}),
        ] {
            assert_eq!(Tokens::from_usage(&usage), None, "{usage}");
        }
    }
}
