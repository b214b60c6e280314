//! The proxy in an agent's `HTTPS_PROXY`. It opens connections to the named hosts, and passes on all others unread.

mod authority;
mod bundles;
mod connections;
mod entrance;
mod onward;
mod traffic;

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use badday_core::Host;
use futures_util::future::BoxFuture;
use hyper::Request;
use hyper::body::Incoming;
use hyper::http::uri::Authority as Target;
use tokio::net::UnixListener;
use tokio::sync::Semaphore;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::AbortOnDropHandle;

use crate::wire::server::{self, MAX_CONNECTIONS};
use crate::wire::{HangUp, Reply};
use authority::Authority;
use bundles::Bundles;
use connections::Connections;
use entrance::Entrance;
pub use traffic::Traffic;

const LOCAL_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

/// One for the whole run, since a client in a warm process remembers the path of its bundle.
static TRUST: Mutex<Option<Arc<Trust>>> = Mutex::new(None);

/// Answers a request to a named host.
pub(crate) type Handler = Arc<dyn Fn(Origin, Request<Incoming>) -> BoxFuture<'static, Reply> + Send + Sync>;

/// Where the agent believes that a request goes.
pub(crate) struct Origin {
    /// With its port, unless that is the usual one.
    pub(crate) host: String,
    pub(crate) url: String,
}

/// Dropping it closes every connection.
pub struct HttpsProxy {
    pub traffic: Arc<Traffic>,
    trust: Arc<Trust>,
    url: String,
    _servers: [AbortOnDropHandle<()>; 2],
    _connections: DropGuard,
    _entrance: Entrance,
}

struct Trust {
    authority: Authority,
    bundles: Bundles,
}

impl HttpsProxy {
    /// One that opens no host, for finding out which ones an agent calls.
    pub fn listing_only() -> io::Result<Self> {
        Self::open(Vec::new(), Arc::new(|_, _| Box::pin(async { Err(HangUp) })))
    }

    pub(crate) fn open(hosts: Vec<Host>, handler: Handler) -> io::Result<Self> {
        let (entrance, trust, traffic) =
            (Entrance::take()?, Trust::of_run()?, Arc::new(Traffic::new(hosts)?));
        let connections = Arc::new(Connections {
            traffic: traffic.clone(),
            trust: trust.clone(),
            credentials: entrance.credentials.clone(),
            handler,
            permits: Arc::new(Semaphore::new(MAX_CONNECTIONS)),
            closed: CancellationToken::new(),
        });
        let direct = connections.clone().accept_direct(UnixListener::bind(traffic.socket())?);
        Ok(Self {
            url: entrance.url()?,
            _connections: connections.closed.clone().drop_guard(),
            _servers: [
                server::serve(entrance.listener()?, move |request| connections.clone().handle(request)),
                AbortOnDropHandle::new(tokio::spawn(direct)),
            ],
            _entrance: entrance,
            traffic,
            trust,
        })
    }

    /// The user's own `NO_PROXY` is left out. It might cover a named host, and the proxy itself heeds it for the rest.
    pub fn variables(&self) -> Vec<(String, String)> {
        let hosts = &self.traffic.hosts;
        let needs_local =
            hosts.is_empty() || hosts.iter().any(|it| LOCAL_NAMES.iter().any(|name| it.has_name(name)));
        let direct = if needs_local { "" } else { "127.0.0.1,localhost" };
        let named = hosts.iter().map(Host::to_string).collect::<Vec<_>>().join(",");
        let proxies = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "BADDAY_PROXY"];
        let texts = proxies.map(|name| (name, self.url.as_str())).into_iter();
        let texts = texts.chain([("NO_PROXY", direct), ("no_proxy", direct), ("BADDAY_HOSTS", &named)]);
        let own = [("BADDAY_PROXY_SOCKET", self.traffic.socket()), ("BADDAY_HOSTS_LOG", self.traffic.log())];
        let paths = own.iter().chain(&self.trust.bundles.variables);
        let paths = paths.map(|(name, path)| ((*name).to_owned(), path.display().to_string()));
        texts.map(|(name, value)| (name.to_owned(), value.to_owned())).chain(paths).collect()
    }
}

/// Removes the run's files of certificates.
pub fn finish() {
    TRUST.lock().unwrap_or_else(PoisonError::into_inner).take().inspect(|trust| trust.bundles.remove());
}

impl Trust {
    fn of_run() -> io::Result<Arc<Self>> {
        let mut kept = TRUST.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(trust) = &*kept {
            return Ok(trust.clone());
        }
        let authority = Authority::new()?;
        let bundles = Bundles::write(authority.certificate())?;
        Ok(kept.insert(Arc::new(Self { authority, bundles })).clone())
    }
}

impl Origin {
    fn new(is_tls: bool, target: &Target) -> Self {
        let (scheme, usual) = if is_tls { ("https", 443) } else { ("http", 80) };
        let port = target.port_u16().filter(|port| *port != usual).map(|port| format!(":{port}"));
        let host = target.host().to_lowercase() + &port.unwrap_or_default();
        Self { url: format!("{scheme}://{host}"), host }
    }
}
