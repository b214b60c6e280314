//! The route at which a running agent says what it is.

use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, Url};
use serde_json::{Map, Value};

use crate::address::{client_for, web_url};
use crate::{EndpointError, EndpointErrorKind, Error, http};

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_BYTES: usize = 64 << 10;

pub struct VersionRoute {
    client: Client,
    url: Url,
}

impl VersionRoute {
    pub fn new(url: &str, headers: HeaderMap) -> Result<Self, Error> {
        let url = web_url(url)?;
        Ok(Self { client: client_for(&url, headers)?, url })
    }

    pub async fn ask(&self) -> Result<Map<String, Value>, EndpointError> {
        let response = self.client.get(self.url.clone()).timeout(TIMEOUT).send().await?;
        let body = http::read_body(response.error_for_status()?, MAX_BYTES).await?;
        serde_json::from_slice(&body).map_err(|_| EndpointErrorKind::NotAnObject.into())
    }
}
