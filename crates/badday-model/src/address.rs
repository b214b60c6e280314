//! The URL of an endpoint, and the HTTP client for it.

use reqwest::Url;
use reqwest::header::HeaderMap;

use crate::Error;

pub(crate) fn client_for(url: &Url, headers: HeaderMap) -> Result<reqwest::Client, Error> {
    // A redirect could carry the key to another host.
    let mut builder =
        reqwest::Client::builder().default_headers(headers).redirect(reqwest::redirect::Policy::none());
    if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        // A local model must work on a machine that has no root certificates.
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(Error::Client)
}

pub(crate) fn web_url(text: &str) -> Result<Url, Error> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or(Error::InvalidUrl)
}

/// Adds to the base what it lacks of `path`, so that a base may end in `/v1` or be the whole address.
pub(crate) fn endpoint(mut url: Url, path: &[&str]) -> Url {
    let given: Vec<&str> = url.path().split('/').filter(|part| !part.is_empty()).collect();
    let shared = (0..=path.len()).rfind(|length| given.ends_with(&path[..*length])).unwrap_or(0);
    let whole = [&given, &path[shared..]].concat().join("/");
    url.set_path(&whole);
    url
}

#[cfg(test)]
mod tests {
    fn endpoint(base: &str, path: &[&str]) -> Result<reqwest::Url, crate::Error> {
        Ok(super::endpoint(super::web_url(base)?, path))
    }

    #[test]
    fn a_base_url_may_hold_any_start_of_the_path() {
        for base in ["http://h", "http://h/", "http://h/v1", "http://h/v1/", "http://h/v1/messages"] {
            assert_eq!(endpoint(base, &["v1", "messages"]).unwrap().as_str(), "http://h/v1/messages");
        }
    }

    #[test]
    fn a_query_is_kept() {
        let url = endpoint("https://h/openai/v1?api-version=1", &["chat", "completions"]).unwrap();
        assert_eq!(url.as_str(), "https://h/openai/v1/chat/completions?api-version=1");
    }

    #[test]
    fn a_base_with_no_scheme_is_refused() {
        assert!(endpoint("localhost:11434/v1", &["chat"]).unwrap_err().to_string().contains("http://"));
    }
}
