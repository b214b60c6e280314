//! Passes on what is meant for other hosts, through the proxy that the user's own variables name.

use std::error::Error;
use std::sync::LazyLock;

use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use hyper::{Request, Uri};
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use reqwest::Client;
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncRead, AsyncWrite};
use tower_service::Service;

use super::authority::provider;
use crate::wire::{self, Response, headers};

type Failure = Box<dyn Error + Send + Sync>;

pub(super) trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

/// A connection to `host:port`.
pub(super) async fn connect(authority: &str) -> Result<Box<dyn Stream>, Failure> {
    static USERS_PROXY: LazyLock<Matcher> = LazyLock::new(Matcher::from_env);
    let (target, mut tcp): (Uri, _) = (format!("https://{authority}").parse()?, HttpConnector::new());
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let Some(proxy) = USERS_PROXY.intercept(&target).filter(|_| !is_local(&target)) else {
        return Ok(Box::new(tcp.call(target).await?.into_inner()));
    };
    if !proxy.uri().scheme_str().is_some_and(|scheme| scheme.starts_with("socks")) {
        return tunnel(&proxy, tcp, target).await;
    }
    let mut socks = SocksV5::new(proxy.uri().clone(), tcp);
    if let Some((user, password)) = proxy.raw_auth() {
        socks = socks.with_auth(user.to_owned(), password.to_owned());
    }
    Ok(Box::new(socks.call(target).await?.into_inner()))
}

async fn tunnel(proxy: &Intercept, tcp: HttpConnector, target: Uri) -> Result<Box<dyn Stream>, Failure> {
    static ROOTS: LazyLock<RootCertStore> = LazyLock::new(|| {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        roots
    });
    let tls = ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(ROOTS.clone())
        .with_no_client_auth();
    let connector = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http().enable_http1();
    let mut tunnel = Tunnel::new(proxy.uri().clone(), connector.wrap_connector(tcp));
    if let Some(credentials) = proxy.basic_auth() {
        tunnel = tunnel.with_auth(credentials.clone());
    }
    Ok(Box::new(TokioIo::new(tunnel.call(target).await?)))
}

/// A request that came with its whole URL.
pub(super) async fn send(request: Request<Incoming>) -> Result<Response, Failure> {
    static CLIENTS: LazyLock<reqwest::Result<[Client; 2]>> = LazyLock::new(|| {
        let builder =
            || Client::builder().retry(reqwest::retry::never()).redirect(reqwest::redirect::Policy::none());
        Ok([
            builder().pool_max_idle_per_host(0).build()?,
            builder().pool_max_idle_per_host(0).no_proxy().build()?,
        ])
    });
    let (mut head, body) = request.into_parts();
    let [remote, local] = CLIENTS.as_ref().map_err(ToString::to_string)?;
    headers::remove_hop_by_hop(&mut head.headers);
    let client = if is_local(&head.uri) { local } else { remote };
    let mut request = client.request(head.method, head.uri.to_string()).headers(head.headers);
    if !body.is_end_stream() {
        request = request.body(reqwest::Body::wrap_stream(body.into_data_stream()));
    }
    Ok(wire::passed_on(request.send().await?))
}

/// The user's proxy would take these names for its own machine.
fn is_local(target: &Uri) -> bool {
    target.host().is_some_and(|host| super::LOCAL_NAMES.contains(&host))
}
