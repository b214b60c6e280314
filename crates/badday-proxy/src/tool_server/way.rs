//! How the bridge reaches a trial.

use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::header::{HOST, HeaderMap, HeaderValue};
use hyper::{Method, Request, Uri};
use reqwest::{Client, Url};
use tokio_util::codec::AnyDelimiterCodecError;

use super::routes::Routes;
use crate::wire::{HangUp, MAX_MESSAGE_BYTES, Reply, Response};

#[derive(Debug, thiserror::Error)]
pub enum BridgeError {
    #[error("`{0}` is not a trial's URL")]
    BadUrl(String),
    #[error("could not start: {0}")]
    Client(reqwest::Error),
    #[error("could not read a message of up to {most} MiB: {0}", most = MAX_MESSAGE_BYTES >> 20)]
    Read(AnyDelimiterCodecError),
}

pub struct Way(Kind);

enum Kind {
    Loopback(Client, Url),
    /// The trial is this process's own.
    Direct(Arc<Routes>, Uri),
}

impl Way {
    pub(super) fn to_url(url: &str) -> Result<Self, BridgeError> {
        let url = Url::parse(url)
            .ok()
            .filter(|url| url.scheme() == "http")
            .ok_or_else(|| BridgeError::BadUrl(url.to_owned()))?;
        let client = Client::builder().no_proxy().tls_certs_only([]).retry(reqwest::retry::never()).build();
        Ok(Self(Kind::Loopback(client.map_err(BridgeError::Client)?, url)))
    }

    pub(super) fn direct(routes: Arc<Routes>, url: &str) -> Self {
        Self(Kind::Direct(routes, url.parse().expect("the boundary made it")))
    }

    /// To drop this, or the reply's body, is to hang up.
    pub(super) async fn send(&self, method: Method, mut headers: HeaderMap, body: Bytes) -> Reply {
        match &self.0 {
            Kind::Loopback(client, url) => {
                let response = client.request(method, url.clone()).headers(headers).body(body).send().await;
                let response = hyper::Response::from(response.map_err(|_| HangUp)?);
                Ok::<Response, _>(response.map(|body| body.map_err(|_| HangUp).boxed_unsync()))
            }
            Kind::Direct(routes, uri) => {
                headers.insert(HOST, HeaderValue::from_static("localhost"));
                let mut request = Request::new(Full::new(body));
                (*request.method_mut(), *request.uri_mut(), *request.headers_mut()) =
                    (method, uri.clone(), headers);
                routes.clone().handle(request).await
            }
        }
    }
}
