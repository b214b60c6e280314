//! A server that is reached over HTTP.

use std::sync::OnceLock;
use std::time::Duration;

use badday_core::{Address, PORT};
use badday_files::system::is_loopback;
use hyper::header::{ACCEPT_ENCODING, HOST, HeaderMap, HeaderValue, LOCATION, ORIGIN};
use reqwest::{Client, StatusCode, Url};

use super::links::Links;
use super::{Outgoing, ServerError};
use crate::wire::{self, Response, headers};

/// Below the time for which servers keep an idle connection, so that no request meets one as it closes.
const IDLE: Duration = Duration::from_secs(1);

const MOST_REDIRECTS: usize = 4;

pub struct HttpClient {
    client: Client,
    url: Url,
    headers: HeaderMap,
    pub(super) links: Option<Box<Links>>,
    /// An MCP server has one endpoint, and so its redirects are followed here. An API's are the agent's to follow.
    follows_redirects: bool,
    /// Where that endpoint has been found.
    moved_to: OnceLock<String>,
}

impl HttpClient {
    pub(super) fn new(address: &Address, port: &str, is_mcp: bool) -> Result<Self, ServerError> {
        let url = Url::parse(&address.url.replace(PORT, port)).map_err(ServerError::BadUrl)?;
        let headers = address
            .headers
            .iter()
            .filter_map(|(name, value)| Some((name.parse().ok()?, value.parse().ok()?)));
        let links = Some(Box::new(Links::new(address, &url)));
        Ok(Self { links, follows_redirects: is_mcp, ..Self::at(url, headers.collect())? })
    }

    /// `headers` go with every request.
    pub fn at(url: Url, headers: HeaderMap) -> Result<Self, ServerError> {
        // A retry here would be a duplicate that no case asked for.
        let mut builder =
            Client::builder().retry(reqwest::retry::never()).redirect(reqwest::redirect::Policy::none());
        if is_loopback(&url) {
            builder = builder.no_proxy();
        }
        if url.scheme() == "http" {
            builder = builder.tls_certs_only([]);
        }
        let client = builder.pool_idle_timeout(IDLE).build()?;
        Ok(Self { client, url, headers, links: None, follows_redirects: false, moved_to: OnceLock::new() })
    }

    pub(super) fn host_and_port(&self) -> String {
        format!(
            "{}:{}",
            self.url.host_str().unwrap_or_default(),
            self.url.port_or_known_default().unwrap_or_default()
        )
    }

    pub async fn send(&self, request: Outgoing) -> Result<Response, ServerError> {
        let Outgoing { method, target, mut headers, body, keeps_host, .. } = request;
        let host = headers.remove(HOST);
        let origin = headers::text(&headers, "origin").and_then(|origin| origin.strip_prefix("http://"));
        let is_same_origin = origin.is_some() && origin == host.as_ref().and_then(|host| host.to_str().ok());
        if is_same_origin && let Ok(own) = HeaderValue::try_from(self.url.origin().ascii_serialization()) {
            headers.insert(ORIGIN, own);
        }
        headers.extend(host.filter(|_| keeps_host).map(|host| (HOST, host)));
        headers::remove_hop_by_hop(&mut headers);
        // The journal has to read the reply.
        headers.remove(ACCEPT_ENCODING);
        headers.extend(self.headers.clone());
        let mut url = self.url_of(&target);
        if !self.follows_redirects {
            return Ok(wire::passed_on(
                self.client.request(method, url).headers(headers).body(body).send().await?,
            ));
        }
        self.moved_to.get().inspect(|path| url.set_path(path));
        for hops in 0..=MOST_REDIRECTS {
            let request = self.client.request(method.clone(), url.clone());
            let response = request.headers(headers.clone()).body(body.clone()).send().await?;
            let Some(location) =
                response.headers().get(LOCATION).filter(|_| response.status().is_redirection())
            else {
                if hops > 0 && target.split('?').next() == Some("") {
                    self.moved_to.get_or_init(|| url.path().to_owned());
                }
                return Ok(wire::passed_on(response));
            };
            let location = url.join(location.to_str().unwrap_or_default()).map_err(ServerError::BadUrl)?;
            if !may_follow(response.status(), &url, &location) {
                return Err(ServerError::Redirected(
                    location.origin().ascii_serialization() + location.path(),
                ));
            }
            url.set_path(location.path());
        }
        Err(ServerError::RedirectLoop)
    }

    fn url_of(&self, target: &str) -> Url {
        let (path, query) =
            target.split_once('?').map_or((target, None), |(path, query)| (path, Some(query)));
        let mut url = self.url.clone();
        if !path.is_empty() {
            url.set_path(&format!("{}{path}", self.url.path().trim_end_matches('/')));
        }
        let queries: Vec<&str> = self.url.query().into_iter().chain(query).collect();
        url.set_query((!queries.is_empty()).then(|| queries.join("&")).as_deref());
        url
    }
}

/// Only the path is ever taken, so the headers and the faults reach no other server. Behind a proxy, a server that adds a
/// slash often names the wrong scheme and port. Any other move must promise, by its status, that the request was not served.
fn may_follow(status: StatusCode, from: &Url, to: &Url) -> bool {
    let is_slash =
        from.path() != to.path() && from.path().trim_end_matches('/') == to.path().trim_end_matches('/');
    match status.as_u16() {
        301 | 302 | 307 | 308 if is_slash => from.host() == to.host(),
        307 | 308 => from.origin() == to.origin(),
        _ => false,
    }
}
