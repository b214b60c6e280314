//! The loopback server at which an agent's calls arrive. Each trial has its own.
//!
//! Nothing that the agent can see here names badday, the case or a fault.

pub mod bridge;
mod mcp;
mod plain;
mod reply;

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use crate::desk::Desk;
use mcp::Mcp;
use reply::{HangUp, Reply};

const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// Further ones wait, so that one agent cannot use up the run's file descriptors.
const MAX_CONNECTIONS: usize = 128;

/// Dropping it closes the port and every connection.
pub struct Boundary {
    base_url: String,
    _server: AbortOnDropHandle<()>,
}

struct Routes {
    prefix: String,
    desk: Arc<Desk>,
    mcp: Mcp,
}

impl Boundary {
    pub async fn open(desk: Arc<Desk>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let prefix = format!("/{}/", uuid::Uuid::new_v4().simple());
        let base_url = format!("http://{}{prefix}", listener.local_addr()?);
        let routes = Arc::new(Routes { prefix, mcp: Mcp::new(desk.clone()), desk });
        Ok(Self { base_url, _server: AbortOnDropHandle::new(tokio::spawn(serve(listener, routes))) })
    }

    pub fn mcp_url(&self) -> String {
        format!("{}mcp", self.base_url)
    }

    pub fn tools_url(&self) -> String {
        format!("{}tools", self.base_url)
    }
}

async fn serve(listener: TcpListener, routes: Arc<Routes>) {
    let mut connections = JoinSet::new();
    loop {
        if connections.len() >= MAX_CONNECTIONS {
            connections.join_next().await;
        }
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(20)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let routes = routes.clone();
        let service = service_fn(move |request| routes.clone().handle(request));
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

impl Routes {
    async fn handle(self: Arc<Self>, request: Request<Incoming>) -> Reply {
        let (head, body) = request.into_parts();
        let not_found =
            || Ok(reply::error(StatusCode::NOT_FOUND, "not_found", "There is nothing at this address."));
        let Some(route) = head.uri.path().strip_prefix(&self.prefix) else { return not_found() };
        let body = match Limited::new(body, MAX_MESSAGE_BYTES).collect().await {
            Ok(body) => body.to_bytes(),
            Err(error) if error.is::<LengthLimitError>() => {
                let message = format!("A request may hold up to {} MiB.", MAX_MESSAGE_BYTES >> 20);
                return Ok(reply::error(StatusCode::PAYLOAD_TOO_LARGE, "too_large", &message));
            }
            Err(_) => return Err(HangUp),
        };
        match route.split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>()[..] {
            ["mcp"] => self.mcp.handle(Request::from_parts(head, body)).await,
            ["tools"] => Ok(plain::list(&self.desk, &head.method)),
            ["tools", tool] => plain::call(&self.desk, &head.method, tool, &body).await,
            _ => not_found(),
        }
    }
}
