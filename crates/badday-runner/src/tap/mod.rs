//! A proxy on the model's endpoint. It counts tokens, injects faults, and answers from a recording.

mod content;
mod dialect;
mod endpoint;
mod exchange;
mod recording;
mod setup;

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use badday_core::{ModelSession, UngradedTrial};
use badday_proxy::proxy::Proxy;
use badday_proxy::wire::server;
use badday_record::Traffic;
use badday_redact::Secrets;
use tokio_util::task::AbortOnDropHandle;

use crate::redaction::with_world_secrets;
use crate::tokens::Tab;
use endpoint::Endpoint;
use exchange::UnderWay;
pub use recording::Recording;
use recording::ReplayMiss;
pub use setup::{Recordings, Tapping};

/// What one trial's tap is to do.
pub struct TapOrders {
    /// With none, every reply must come from the past.
    endpoint: Option<Arc<Endpoint>>,
    past: Option<Past>,
    keeps_recording: bool,
}

/// An earlier trial, whose replies are given again to the same requests.
#[derive(Clone)]
pub struct Past {
    pub recording: Arc<Recording>,
    /// How many faults had fired in it. Once more have, all replies are live.
    pub faults: usize,
}

pub struct Tap {
    pub url: String,
    line: Arc<Line>,
    _server: AbortOnDropHandle<()>,
}

/// What the requests of one trial share.
struct Line {
    orders: TapOrders,
    prefix: String,
    proxy: Arc<Proxy>,
    tab: Arc<Tab>,
    books: Mutex<Books>,
}

struct Books {
    session: ModelSession,
    traffic: Traffic,
    recording: Recording,
    /// The exchanges of the past that have been given again.
    used: Vec<usize>,
    /// Why the past no longer applies.
    miss: Option<ReplayMiss>,
    under_way: HashMap<usize, UnderWay>,
    last: Last,
    /// For any one reply.
    longest_wait: Duration,
    secrets: Secrets,
}

/// How the latest request to the model fared.
#[derive(PartialEq)]
enum Last {
    Answered,
    Injected,
    Failed(String),
}

/// What is left of a tap when its trial is over.
pub struct Tapped {
    pub traffic: Traffic,
    pub recording: Recording,
    pub secrets: Secrets,
}

impl Tap {
    pub async fn open(orders: TapOrders, proxy: Arc<Proxy>, tab: Arc<Tab>) -> io::Result<Self> {
        let (listener, prefix) = server::private_address().await?;
        let url = format!("http://{}{prefix}", listener.local_addr()?);
        let books = Mutex::new(Books {
            session: ModelSession::new(proxy.case.clone()),
            traffic: Traffic::default(),
            recording: Recording::default(),
            used: Vec::new(),
            miss: None,
            under_way: HashMap::new(),
            last: Last::Answered,
            longest_wait: Duration::ZERO,
            secrets: with_world_secrets(&Secrets::in_environment(), &proxy.case.world),
        });
        let line = Arc::new(Line { orders, prefix, proxy, tab, books });
        let handler = line.clone();
        Ok(Self {
            url,
            line,
            _server: server::serve(listener, move |request| handler.clone().handle(request)),
        })
    }

    /// The variables that point a command's model client here.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        endpoint::variables(self.line.orders.endpoint.as_deref(), &self.url)
    }

    pub fn is_in_use(&self) -> bool {
        !self.line.books().traffic.is_none()
    }

    pub fn has_just_injected(&self) -> bool {
        self.line.books().last == Last::Injected
    }

    /// `spent` is the run's time limit, if the agent has used it up.
    pub fn close(self, played: &mut UngradedTrial, spent: Option<Duration>) -> Tapped {
        let mut books = self.line.books();
        for number in books.under_way.keys().copied().collect::<Vec<_>>() {
            self.line.settle(&mut books, number);
        }
        books.session.add_to(played);
        if let Some(miss) = books.miss.as_ref().filter(|_| self.line.orders.endpoint.is_none()) {
            played.broke(format!("{miss}; record it again with --record-model"));
        }
        let silence = spent.filter(|timeout| books.longest_wait > *timeout / 2).map(|_| books.longest_wait);
        match (&books.last, silence) {
            (Last::Failed(cause), _) => played.note_model_outage(format!("the model endpoint {cause}")),
            (_, Some(time)) => {
                played.note_model_outage(format!("the model endpoint gave no reply in {time:.0?}"))
            }
            _ => {}
        }
        Tapped {
            traffic: books.traffic,
            recording: std::mem::take(&mut books.recording),
            secrets: books.secrets.clone(),
        }
    }
}

impl Line {
    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
