//! Serves HTTP on `hyper` directly, so that a handler can drop its connection.

use std::io;
use std::net::Ipv4Addr;
use std::time::Duration;

use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use super::Reply;

/// Further ones wait, so that one agent cannot use up the run's file descriptors.
pub const MAX_CONNECTIONS: usize = 128;

/// A port on loopback, and an unguessable start for its paths.
pub async fn private_address() -> io::Result<(TcpListener, String)> {
    Ok((TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?, format!("/{}", uuid::Uuid::new_v4().simple())))
}

/// Dropping what it gives closes every connection.
pub fn serve<F: Future<Output = Reply> + Send + 'static>(
    listener: TcpListener,
    handle: impl Fn(Request<Incoming>) -> F + Clone + Send + 'static,
) -> AbortOnDropHandle<()> {
    AbortOnDropHandle::new(tokio::spawn(async move {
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
            let service = service_fn(handle.clone());
            connections
                .spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service).with_upgrades());
        }
    }))
}
