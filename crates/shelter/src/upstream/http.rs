//! An HTTP API.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use badday_files::openapi::{Endpoint, OpenApi};
use badday_model::causes;
use encoding_rs::{Encoding, UTF_8};
use reqwest::{Client, RequestBuilder};
use serde_json::json;
use url::Url;

use super::address::Address;
use super::{Reply, UpstreamError};
use crate::config::call::HttpRequest;
use crate::config::pins::Definitions;
use crate::config::upstream::UpstreamSpec;
use crate::failure::Failure;
use crate::web::client;

const MAX_REPLY_BYTES: usize = 4 << 20;
const MAX_DOCUMENT_BYTES: usize = 64 << 20;
/// A proxy gives these when it has lost patience, while the server behind it may go on.
const GAVE_UP: [u16; 2] = [408, 499];

pub(super) struct Api {
    url: Url,
    document: Option<Url>,
    headers: HeaderMap,
    timeout: Duration,
    reader: Client,
    /// It keeps no connection, since one that the server has just closed would leave a write's fate unknown.
    writer: Client,
}

impl Api {
    pub(super) fn new(spec: &UpstreamSpec, address: Address) -> Result<Self, Failure> {
        let url = address.url.expect("an API has no command");
        let folder = Url::parse(&format!("{}/", url[..url::Position::AfterPath].trim_end_matches('/')))
            .expect("it was one");
        let document = spec.openapi.as_ref().map(|link| folder.join(link)).transpose();
        Ok(Self {
            document: document
                .map_err(|_| spec.place.problem("its `openapi` is neither a URL nor a path"))?,
            headers: address.headers,
            timeout: spec.timeout,
            reader: client::external(&url)?,
            writer: client::unpooled(&url)?,
            url,
        })
    }

    pub(super) async fn send(&self, request: HttpRequest, is_write: bool) -> Result<Reply, UpstreamError> {
        let HttpRequest { method, path, query, mut headers, body } = request;
        let mut url = self.url.clone();
        url.set_path(&format!("{}{path}", self.url.path().trim_end_matches('/')));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        headers.extend(self.headers.clone());
        headers.entry(header::ACCEPT).or_insert(HeaderValue::from_static("application/json"));
        let mut request = if is_write { &self.writer } else { &self.reader }.request(method, url);
        if let Some((kind, text)) = body {
            headers.entry(header::CONTENT_TYPE).or_insert(HeaderValue::from_static(kind));
            request = request.body(text);
        }
        let (status, headers, text) = self.exchange(request, headers, MAX_REPLY_BYTES).await?;
        Ok(Reply {
            headers,
            is_undecided: [StatusCode::ACCEPTED, StatusCode::MULTI_STATUS].contains(&status),
            ..Reply::of(text)
        })
    }

    /// Gives only a reply of success.
    async fn exchange(
        &self,
        request: RequestBuilder,
        mut headers: HeaderMap,
        limit: usize,
    ) -> Result<(StatusCode, HeaderMap, String), UpstreamError> {
        // An address may hold a user's data, or a credential.
        let failed = |error: reqwest::Error| match error.is_connect() || error.is_builder() {
            true => UpstreamError::NotSent(causes(&error.without_url())),
            false => UpstreamError::NoAnswer(causes(&error.without_url())),
        };
        headers
            .entry(header::USER_AGENT)
            .or_insert(HeaderValue::from_static(concat!("shelter/", env!("CARGO_PKG_VERSION"))));
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        let mut response = request.headers(headers).timeout(self.timeout).send().await.map_err(failed)?;
        let (status, mut body) = (response.status(), Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            body.extend_from_slice(&chunk);
            if body.len() > limit {
                return Err(UpstreamError::NoAnswer(format!("its reply is over {} MiB", limit >> 20)));
            }
        }
        let (text, _, is_damaged) = charset(response.headers()).unwrap_or(UTF_8).decode(&body);
        let text = text.into_owned();
        let code = format!("HTTP {}", status.as_u16());
        match status {
            _ if status.is_success() && is_damaged => {
                Err(UpstreamError::NoAnswer("its reply is not text".to_owned()))
            }
            _ if status.is_success() => Ok((status, std::mem::take(response.headers_mut()), text)),
            _ if status.is_client_error() && !GAVE_UP.contains(&status.as_u16()) => {
                Err(UpstreamError::Refused { code, text })
            }
            // A redirect too, since many servers send one after they have made a change.
            _ => Err(UpstreamError::NoAnswer(code)),
        }
    }

    pub(super) async fn definitions(&self, routes: &[&String]) -> Result<Definitions, UpstreamError> {
        let Some(document) = &self.document else { return Ok(Definitions::new()) };
        let headers =
            if document.origin() == self.url.origin() { self.headers.clone() } else { HeaderMap::new() };
        let client = client::external(document)
            .map_err(|_| UpstreamError::NotSent("no HTTP client could be made".to_owned()))?;
        let (_, _, text) = self.exchange(client.get(document.clone()), headers, MAX_DOCUMENT_BYTES).await?;
        let parsed = tokio::task::spawn_blocking(move || OpenApi::parse("openapi", text.as_bytes())).await;
        let api = parsed
            .expect("it does not panic")
            .map_err(|problem| UpstreamError::NotSent(format!("its `openapi`: {}", problem.message)))?;
        let definition = |route: &&String| {
            let fits = |it: &Endpoint| {
                [true, false].into_iter().filter_map(|bare| fit(&api.route_of(it, bare), route)).max()
            };
            let (_, endpoint) =
                api.endpoints.iter().filter_map(|it| Some((fits(it)?, it))).max_by_key(|(fit, _)| *fit)?;
            let Endpoint { description, schema, reply, .. } = &**endpoint;
            Some(((*route).clone(), json!({"description": description, "request": schema, "reply": reply})))
        };
        Ok(routes.iter().filter_map(definition).collect())
    }
}

fn charset(headers: &HeaderMap) -> Option<&'static Encoding> {
    let kind: mime::Mime = headers.get(header::CONTENT_TYPE)?.to_str().ok()?.parse().ok()?;
    Encoding::for_label(kind.get_param(mime::CHARSET)?.as_str().as_bytes())
}

/// How many fixed segments a route of the document shares with one of the file. None if it is another route.
fn fit(documented: &str, declared: &str) -> Option<usize> {
    let [documented, declared] =
        [documented, declared].map(|route| route.trim_end_matches('/').split('/').collect::<Vec<_>>());
    let pairs = || documented.iter().zip(&declared);
    let is_same = documented.len() == declared.len()
        && pairs().all(|(theirs, ours)| theirs == ours || theirs.contains('{'));
    is_same.then(|| pairs().filter(|(theirs, ours)| theirs == ours).count())
}
