//! Where the bridge sends its messages.

use std::sync::Arc;

use http_body_util::BodyExt;
use reqwest::{Client, Url};

use super::BridgeError;
use crate::tool_server::Routes;
use crate::upstream::Outgoing;
use crate::wire::{HangUp, Reply};

pub(super) enum Endpoint {
    /// A trial in another process.
    Url(Client, Url),
    /// One of the MCP servers of this process's own trial, by index.
    Direct(Arc<Routes>, usize),
}

impl Endpoint {
    pub(super) fn at(url: &str) -> Result<Self, BridgeError> {
        let parsed = Url::parse(url).ok().filter(|url| url.scheme() == "http");
        let url = parsed.ok_or_else(|| BridgeError::BadUrl(url.to_owned()))?;
        let client = Client::builder().no_proxy().tls_certs_only([]).retry(reqwest::retry::never()).build();
        Ok(Self::Url(client.map_err(BridgeError::Client)?, url))
    }

    /// To drop this, or the reply's body, is to hang up.
    pub(super) async fn send(&self, request: Outgoing) -> Reply {
        match self {
            Self::Url(client, url) => {
                let sent = client
                    .request(request.method, url.clone())
                    .headers(request.headers)
                    .body(request.body)
                    .send();
                let response = hyper::Response::from(sent.await.map_err(|_| HangUp)?);
                Ok(response.map(|body| body.map_err(|_| HangUp).boxed_unsync()))
            }
            Self::Direct(routes, server) => routes.handle_mcp(*server, request).await,
        }
    }
}
