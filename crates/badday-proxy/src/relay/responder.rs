//! Sends the agent the reply to one request. The call goes on in a task of its own if the agent hangs up.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use futures_util::stream;
use hyper::header::CONTENT_LENGTH;
use hyper::http::response::Parts;
use sse_stream::Sse;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::wire::{self, HangUp, Reply, Response, events};

type Chunk = Result<Bytes, HangUp>;

/// Dropping it ends an open stream, and hangs up if nothing was sent.
pub(super) struct Responder {
    head: Option<oneshot::Sender<Start>>,
    chunks: Option<mpsc::UnboundedSender<Chunk>>,
    is_paused: Arc<AtomicBool>,
}

enum Start {
    Whole(Response),
    Stream(Parts, mpsc::UnboundedReceiver<Chunk>),
}

/// Lives as long as the agent waits.
struct HangUpGuard {
    gone: CancellationToken,
    is_paused: Arc<AtomicBool>,
}

impl Drop for HangUpGuard {
    fn drop(&mut self) {
        if !self.is_paused.load(Ordering::Relaxed) {
            self.gone.cancel();
        }
    }
}

impl Responder {
    /// With the future that gives the HTTP reply. `gone` is cancelled when that, or its body, is dropped.
    pub(super) fn new(gone: CancellationToken) -> (Self, impl Future<Output = Reply> + use<>) {
        let ((head, start), is_paused) = (oneshot::channel(), Arc::<AtomicBool>::default());
        let guard = HangUpGuard { gone, is_paused: is_paused.clone() };
        let reply = async move {
            match start.await.map_err(|_| HangUp)? {
                Start::Whole(response) => Ok(response),
                Start::Stream(head, chunks) => {
                    let chunks =
                        stream::unfold((chunks, guard), async |mut it| Some((it.0.recv().await?, it)));
                    Ok(Response::from_parts(head, wire::streamed(chunks)))
                }
            }
        };
        (Self { head: Some(head), chunks: None, is_paused }, reply)
    }

    pub(super) fn is_streaming(&self) -> bool {
        self.chunks.is_some()
    }

    /// Does nothing if a stream is open already.
    pub(super) fn open_stream(&mut self, head: &Parts) {
        if let Some(start) = self.head.take() {
            let ((sender, chunks), mut head) = (mpsc::unbounded_channel(), head.clone());
            head.headers.remove(CONTENT_LENGTH);
            let _ = start.send(Start::Stream(head, chunks));
            self.chunks = Some(sender);
        }
    }

    pub(super) fn send_event(&self, event: Sse) {
        self.chunks.iter().for_each(|chunks| drop(chunks.send(Ok(events::encode(event.clone())))));
    }

    /// Ends the stream, and the agent is expected back.
    pub(super) fn pause(self) {
        self.is_paused.store(true, Ordering::Relaxed);
    }

    /// Once a stream is open it is too late for a reply of its own, and the connection drops.
    pub(super) fn finish(self, reply: Reply) {
        match (self.head, reply) {
            (Some(start), Ok(response)) => drop(start.send(Start::Whole(response))),
            _ => self.chunks.iter().for_each(|chunks| drop(chunks.send(Err(HangUp)))),
        }
    }
}
