//! A server that is reached over HTTP.

use std::time::Duration;

use badday_core::{Address, PORT};
use badday_files::system::is_loopback;
use hyper::header::{ACCEPT_ENCODING, HOST, HeaderMap, HeaderValue, ORIGIN};
use reqwest::{Client, Url};

use super::links::Links;
use super::{Outgoing, ServerError};
use crate::wire::{self, Response, headers};

/// Below the time for which servers keep an idle connection, so that no request meets one as it closes.
const IDLE: Duration = Duration::from_secs(1);

pub struct HttpClient {
    client: Client,
    url: Url,
    headers: HeaderMap,
    pub(super) links: Option<Box<Links>>,
}

impl HttpClient {
    pub(super) fn new(address: &Address, port: &str) -> Result<Self, ServerError> {
        let url = Url::parse(&address.url.replace(PORT, port)).map_err(ServerError::BadUrl)?;
        let headers = address
            .headers
            .iter()
            .filter_map(|(name, value)| Some((name.parse().ok()?, value.parse().ok()?)));
        Ok(Self { links: Some(Box::new(Links::new(address, &url))), ..Self::at(url, headers.collect())? })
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
        Ok(Self { client, url, headers, links: None })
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
        let request = self.client.request(method, self.url_of(&target)).headers(headers).body(body);
        Ok(wire::passed_on(request.send().await?))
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
