//! How the bridge reaches a trial.

use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::header::{HOST, HeaderMap, HeaderValue};
use hyper::{Method, Request, Uri};
use reqwest::{Client, Url};

use super::routes::Routes;
use crate::exit::Failure;
use crate::wire::{HangUp, Reply, Response};

pub struct Way(Kind);

enum Kind {
    Loopback(Client, Url),
    /// The trial is this process's own.
    Direct(Arc<Routes>, Uri),
}

impl Way {
    pub(super) fn to_url(url: &str) -> Result<Self, Failure> {
        let url = Url::parse(url).ok().filter(|url| url.scheme() == "http").ok_or_else(|| {
            Failure::usage(format!("`{url}` is not a trial's URL"), "give the value of BADDAY_MCP_URL")
        })?;
        let client = Client::builder().no_proxy().tls_certs_only([]).retry(reqwest::retry::never()).build();
        Ok(Self(Kind::Loopback(client.map_err(Failure::harness("could not start"))?, url)))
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
