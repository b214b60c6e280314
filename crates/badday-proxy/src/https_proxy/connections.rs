//! Decides what each connection to the proxy is for, and opens those to a named host.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::header::{HeaderValue, PROXY_AUTHENTICATE};
use hyper::http::uri::Authority;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use rustls::server::Acceptor;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::UnixListener;
use tokio::sync::Semaphore;
use tokio_rustls::LazyConfigAcceptor;
use tokio_util::sync::CancellationToken;

use super::onward::{self, Stream};
use super::{Handler, Origin, Traffic, Trust, entrance};
use crate::wire::{self, HangUp, Reply, headers};

/// The first byte of a TLS handshake.
const HANDSHAKE: u8 = 0x16;

pub(super) struct Connections {
    pub(super) traffic: Arc<Traffic>,
    pub(super) trust: Arc<Trust>,
    pub(super) credentials: String,
    pub(super) handler: Handler,
    /// Limits the connections that have left the care of the HTTP server.
    pub(super) permits: Arc<Semaphore>,
    /// Ends those connections.
    pub(super) closed: CancellationToken,
}

impl Connections {
    /// A request to the proxy's own port.
    pub(super) async fn handle(self: Arc<Self>, request: Request<Incoming>) -> Reply {
        let Some(target) = request.uri().authority().cloned() else {
            return Ok(wire::empty(StatusCode::BAD_REQUEST));
        };
        if !entrance::admits(&self.credentials, request.headers()) {
            self.traffic.seen().lacked_password = true;
            let mut response = wire::empty(StatusCode::PROXY_AUTHENTICATION_REQUIRED);
            response
                .headers_mut()
                .insert(PROXY_AUTHENTICATE, HeaderValue::from_static("Basic realm=\"proxy\""));
            return Ok(response);
        }
        let is_tls = request.uri().scheme_str() != Some("http");
        let (host, port) = (target.host(), target.port_u16().unwrap_or(if is_tls { 443 } else { 80 }));
        let is_named = self.traffic.hosts.iter().any(|named| named.matches(host, port));
        if !is_named {
            self.traffic.note_other(host, port);
        }
        match (request.method() == Method::CONNECT, is_named) {
            (false, true) => (self.handler)(Origin::new(is_tls, &target), request).await,
            // A client takes a reply for the server's own, and there was none.
            (false, false) => onward::send(request).await.map_err(|_| HangUp),
            (true, true) => {
                let this = self.clone();
                self.tunnel(request, move |stream| this.open(stream, Some(target))).await
            }
            (true, false) => match onward::connect(&format!("{host}:{port}")).await {
                Ok(far) => self.tunnel(request, move |near| join(near, far)).await,
                Err(_) => Ok(wire::empty(StatusCode::BAD_GATEWAY)),
            },
        }
    }

    /// The Node hook connects here in place of a named host, since Node's clients know of no proxy.
    pub(super) async fn accept_direct(self: Arc<Self>, listener: UnixListener) {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => self.spawn(self.clone().open(Box::new(stream), None)).await,
                Err(_) => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    }

    async fn tunnel<F: Future<Output = io::Result<()>> + Send>(
        &self,
        request: Request<Incoming>,
        then: impl FnOnce(Box<dyn Stream>) -> F + Send + 'static,
    ) -> Reply {
        let upgrade = hyper::upgrade::on(request);
        self.spawn(async move {
            let stream = TokioIo::new(upgrade.await.map_err(io::Error::other)?);
            then(Box::new(stream)).await
        })
        .await;
        Ok(wire::empty(StatusCode::OK))
    }

    async fn spawn(&self, connection: impl Future<Output = io::Result<()>> + Send + 'static) {
        let permit = self.permits.clone().acquire_owned().await;
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(async move {
            let _permit = permit;
            connection.await
        }));
    }

    /// Plays the named host. Some clients ask for a tunnel for plain HTTP too.
    async fn open(self: Arc<Self>, stream: Box<dyn Stream>, target: Option<Authority>) -> io::Result<()> {
        let mut stream = BufReader::new(stream);
        if stream.fill_buf().await?.first() != Some(&HANDSHAKE) {
            self.serve(Box::new(stream), false, target).await;
            return Ok(());
        }
        let hello = LazyConfigAcceptor::new(Acceptor::default(), stream).await?;
        let asked_for = target.as_ref().map(|it| it.host().to_owned());
        // TLS has no way to ask for an address.
        let address = self
            .traffic
            .hosts
            .iter()
            .map(|host| host.name())
            .find(|name| !name.ends_with(char::is_alphabetic));
        let host = asked_for.or(hello.client_hello().server_name().or(address).map(str::to_owned));
        let host = host.ok_or(io::ErrorKind::InvalidData)?;
        let config = self.trust.authority.server_config(&host)?;
        // Noted first, since the trial may end before the hang-up is seen here.
        self.traffic.seen().abandoned = Some(host.clone());
        match hello.into_stream(config).await {
            Ok(stream) => self.serve(Box::new(stream), true, target).await,
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                self.traffic.seen().refused = Some((host, error.to_string()));
            }
            Err(_) => {}
        }
        Ok(())
    }

    async fn serve(&self, stream: Box<dyn Stream>, is_tls: bool, target: Option<Authority>) {
        let handler = self.handler.clone();
        let service = service_fn(move |request: Request<Incoming>| {
            let stated = || headers::text(request.headers(), "host")?.parse().ok();
            let origin = target.clone().or_else(stated).map(|host| Origin::new(is_tls, &host));
            let reply = origin.map(|origin| handler(origin, request));
            async move { reply.ok_or(HangUp)?.await }
        });
        let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
    }
}

async fn join(mut near: Box<dyn Stream>, mut far: Box<dyn Stream>) -> io::Result<()> {
    tokio::io::copy_bidirectional(&mut near, &mut far).await.map(drop)
}
