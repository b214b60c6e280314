//! The prefix of a model's name, and the API and the address that follow from it.

use reqwest::Url;

use crate::address::{endpoint, web_url};
use crate::{Api, Error};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provider {
    /// Responses at OpenAI's own endpoint, and Chat Completions at any other.
    OpenAi,
    OpenAiChat,
    OpenAiResponses,
    Anthropic,
}

impl Provider {
    pub const ALL: [Self; 4] = [Self::OpenAi, Self::OpenAiChat, Self::OpenAiResponses, Self::Anthropic];

    /// As in `PROVIDER:NAME`.
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::OpenAiChat => "openai-chat",
            Self::OpenAiResponses => "openai-responses",
            Self::Anthropic => "anthropic",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|provider| provider.name() == name)
    }

    /// Who made its API.
    pub fn vendor(self) -> &'static str {
        if self == Self::Anthropic { "anthropic" } else { "openai" }
    }

    pub(crate) fn headers(self, key: Option<&str>) -> Vec<(&'static str, String)> {
        match self {
            Self::Anthropic => {
                let key = key.map(|key| ("x-api-key", key.to_owned()));
                key.into_iter().chain([("anthropic-version", "2023-06-01".to_owned())]).collect()
            }
            _ => key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect(),
        }
    }

    /// The API to speak at a base URL, which may be the whole address of one.
    pub(crate) fn locate(self, base_url: Option<&str>) -> Result<(Api, Url), Error> {
        let own =
            if self == Self::Anthropic { "https://api.anthropic.com" } else { "https://api.openai.com/v1" };
        let base = web_url(base_url.unwrap_or(own))?;
        // Those for data residency start with a region.
        let is_openai = format!(".{}", base.host_str().unwrap_or_default()).ends_with(".api.openai.com");
        let api = match (self, Api::at(base.path())) {
            (Self::Anthropic, _) => Api::Messages,
            (Self::OpenAiResponses, _) | (Self::OpenAi, Some(Api::Responses)) => Api::Responses,
            (Self::OpenAi, None) if is_openai => Api::Responses,
            _ => Api::Chat,
        };
        Ok((api, url_for(api, &base)))
    }
}

/// The address of this API, given a base or the address of either of OpenAI's.
pub(crate) fn url_for(api: Api, given: &Url) -> Url {
    let (mut base, path) = (given.clone(), given.path().trim_end_matches('/'));
    base.set_path(
        ["/chat/completions", "/responses"].iter().find_map(|end| path.strip_suffix(end)).unwrap_or(path),
    );
    endpoint(base, api.wire().path)
}

#[cfg(test)]
mod tests {
    use super::Provider;

    #[test]
    fn only_openais_own_endpoint_gets_responses_unless_the_name_or_the_url_says_so() {
        for (name, base, url) in [
            ("openai", None, "https://api.openai.com/v1/responses"),
            ("openai", Some("https://eu.api.openai.com/v1/"), "https://eu.api.openai.com/v1/responses"),
            (
                "openai",
                Some("https://api.openai.com.test/v1"),
                "https://api.openai.com.test/v1/chat/completions",
            ),
            ("openai", Some("http://localhost:11434/v1"), "http://localhost:11434/v1/chat/completions"),
            ("openai", Some("http://h/openai/responses?v=1"), "http://h/openai/responses?v=1"),
            (
                "openai",
                Some("https://api.openai.com/v1/chat/completions"),
                "https://api.openai.com/v1/chat/completions",
            ),
            ("openai-chat", None, "https://api.openai.com/v1/chat/completions"),
            ("openai-responses", Some("http://h/v1/chat/completions"), "http://h/v1/responses"),
            ("anthropic", None, "https://api.anthropic.com/v1/messages"),
        ] {
            let (api, found) = Provider::named(name).unwrap().locate(base).unwrap();
            assert_eq!((found.as_str(), Some(api)), (url, crate::Api::at(found.path())));
        }
    }
}
