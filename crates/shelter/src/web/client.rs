//! Requests to the other processes, and to a receiver of signed messages.

use std::time::Duration;

use badday_files::system::is_loopback;
use badday_model::causes;
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder, StatusCode};
use serde_json::Value;
use url::Url;

use crate::clock;
use crate::failure::Failure;
use crate::keys::Keyring;
use crate::telemetry::metrics::Count;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
pub const DELIVERY_TIMEOUT: Duration = Duration::from_secs(10);

/// For another of shelter's processes. No proxy sees its keys.
pub fn internal(url: &Url) -> Result<Client, Failure> {
    build(builder(url).no_proxy())
}

pub fn external(url: &Url) -> Result<Client, Failure> {
    build(external_builder(url))
}

/// It opens a connection for each request.
pub fn unpooled(url: &Url) -> Result<Client, Failure> {
    build(external_builder(url).pool_max_idle_per_host(0))
}

fn external_builder(url: &Url) -> ClientBuilder {
    if is_loopback(url) { builder(url).no_proxy() } else { builder(url) }
}

fn builder(url: &Url) -> ClientBuilder {
    // A redirect could carry a key to another host.
    let builder = Client::builder().redirect(Policy::none()).connect_timeout(CONNECT_TIMEOUT);
    if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder }
}

fn build(builder: ClientBuilder) -> Result<Client, Failure> {
    builder
        .build()
        .map_err(|error| Failure::System(format!("no HTTP client could be made: {}", causes(&error))))
}

/// `path` starts with `/`, and follows the base's own.
pub fn join(base: &Url, path: &str) -> String {
    format!("{}{path}", base.as_str().trim_end_matches('/'))
}

#[derive(Debug, thiserror::Error)]
pub enum DeliveryError {
    #[error("HTTP {0}")]
    Status(StatusCode),
    #[error("{}", causes(.0))]
    Transport(reqwest::Error),
}

/// Someone else's endpoint, which can check that a message came from shelter.
pub struct Receiver {
    kind: &'static str,
    client: Client,
    url: Url,
    keys: Keyring,
}

impl Receiver {
    pub fn new(kind: &'static str, url: Url, keys: Keyring) -> Result<Self, Failure> {
        Ok(Self { kind, client: external(&url)?, url, keys })
    }

    /// `id` is the same each time that one message is sent.
    pub async fn deliver(&self, id: &str, message: &Value) -> Result<(), DeliveryError> {
        let (body, time) = (message.to_string(), clock::now() / 1000);
        let signatures =
            self.keys.all().iter().map(|key| format!(",v1={}", key.sign(&format!("{time}.{body}"))));
        let request = self
            .client
            .post(self.url.clone())
            .header("content-type", "application/json")
            .header("idempotency-key", id)
            .header("shelter-signature", format!("t={time}{}", signatures.collect::<String>()))
            .timeout(DELIVERY_TIMEOUT);
        let outcome = match request.body(body).send().await {
            Ok(response) if response.status().is_success() => Ok(()),
            Ok(response) => Err(DeliveryError::Status(response.status())),
            // A webhook's URL is often its password.
            Err(error) => Err(DeliveryError::Transport(error.without_url())),
        };
        Count::Deliveries.add(self.kind, if outcome.is_ok() { "ok" } else { "failed" });
        outcome.inspect_err(|cause| tracing::warn!(kind = self.kind, id, %cause, "a delivery failed"))
    }
}
