//! Adds a token to an agent's requests, so that an agent that knows only a URL needs no change.

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::any;

use crate::failure::Failure;
use crate::keys::new_secret;
use crate::web::client;

/// Gives its URL. The path is random, so that no other user of the machine can use it.
pub(super) async fn start(mcp_url: &str, token: &str) -> Result<String, Failure> {
    let url: url::Url = mcp_url.parse().expect("it is an address");
    let (client, token) = (client::internal(&url)?, token.to_owned());
    let relay = async move |method: Method, mut headers: HeaderMap, body: Bytes| {
        for own in [header::HOST, header::AUTHORIZATION, header::CONNECTION, header::TRANSFER_ENCODING] {
            headers.remove(own);
        }
        match client.request(method, url).headers(headers).bearer_auth(token).body(body).send().await {
            Ok(reply) => axum::http::Response::from(reply).map(Body::new),
            Err(_) => StatusCode::BAD_GATEWAY.into_response(),
        }
    };
    let failed = || Failure::system("cannot listen on loopback");
    let (socket, path) = (
        tokio::net::TcpListener::bind("127.0.0.1:0").await.map_err(failed())?,
        format!("/{}/mcp", new_secret()),
    );
    let address = socket.local_addr().map_err(failed())?;
    tokio::spawn(axum::serve(socket, Router::new().route(&path, any(relay))).into_future());
    Ok(format!("http://{address}{path}"))
}
