//! A demo user at the gateway, who does what the page would.

use reqwest::{Client, Method, RequestBuilder, header};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::protocol::{Card, Page};
use crate::web::client;

pub(super) struct Visitor {
    client: Client,
    page: String,
    cookie: String,
    csrf: String,
}

impl Visitor {
    pub(super) async fn sign_in(page: &str, id: &str) -> Result<Self, Failure> {
        let client = client::internal(&page.parse().expect("it is an address"))?;
        let mut visitor = Self { client, page: page.to_owned(), cookie: String::new(), csrf: String::new() };
        let reply = send(visitor.request(Method::POST, "demo-sign-in").json(&json!({"id": id}))).await?;
        let cookie =
            reply.headers().get(header::SET_COOKIE).and_then(|value| value.to_str().ok()?.split(';').next());
        visitor.cookie = cookie.unwrap_or_default().to_owned();
        visitor.csrf = visitor.get::<Value>("session").await?["csrf"].as_str().unwrap_or_default().to_owned();
        Ok(visitor)
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        send(self.request(Method::GET, path)).await?.json().await.map_err(Failure::system(UNUSABLE))
    }

    pub(super) async fn post<T: DeserializeOwned>(&self, path: &str, body: &Value) -> Result<T, Failure> {
        send(self.request(Method::POST, path).json(body))
            .await?
            .json()
            .await
            .map_err(Failure::system(UNUSABLE))
    }

    /// Newest first.
    pub(super) async fn unended(&self) -> Result<Vec<Card>, Failure> {
        Ok(self.get::<Page<Card>>("proposals").await?.items)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}/api/{path}", self.page));
        request.header(header::COOKIE, &self.cookie).header("x-csrf-token", &self.csrf)
    }
}

const UNUSABLE: &str = "the gateway could not be used";

async fn send(request: RequestBuilder) -> Result<reqwest::Response, Failure> {
    let reply = request.send().await.map_err(Failure::system(UNUSABLE))?;
    if reply.status().is_success() {
        return Ok(reply);
    }
    let body: Value = reply.json().await.unwrap_or_default();
    Err(Failure::System(body["error"]["message"].as_str().unwrap_or(UNUSABLE).to_owned()))
}
