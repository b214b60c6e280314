//! One conversation, as lines of JSON on a Unix socket.

use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead};

use crate::wire::rpc::with_whole_characters;
use crate::wire::{MAX_MESSAGE_BYTES, excerpt};

pub const VERSION: u64 = 1;

pub struct Connection(FramedRead<UnixStream, AnyDelimiterCodec>);

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("its connection closed")]
    Closed,
    #[error("it sent a message of over {} MiB", MAX_MESSAGE_BYTES >> 20)]
    TooLong,
    #[error("it sent {0}, which version {VERSION} of the hook protocol does not have")]
    Unknown(String),
}

impl Connection {
    pub fn new(stream: UnixStream) -> Self {
        let codec = AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), MAX_MESSAGE_BYTES);
        Self(FramedRead::new(stream, codec))
    }

    /// It may be dropped without losing a message.
    pub async fn receive<T: DeserializeOwned>(&mut self) -> Result<T, Unreadable> {
        match self.0.next().await {
            Some(Ok(line)) => with_whole_characters(&line, |json| serde_json::from_slice(json))
                .ok_or_else(|| Unreadable::Unknown(excerpt(&line))),
            Some(Err(AnyDelimiterCodecError::MaxChunkLengthExceeded)) => Err(Unreadable::TooLong),
            Some(Err(AnyDelimiterCodecError::Io(_))) | None => Err(Unreadable::Closed),
        }
    }

    /// If the other side is gone, the next `receive` says so.
    pub async fn send(&mut self, message: &Value) {
        let _ = self.0.get_mut().write_all(format!("{message}\n").as_bytes()).await;
    }

    pub async fn ask<T: DeserializeOwned>(&mut self, request: &Value) -> Result<T, Unreadable> {
        self.send(request).await;
        self.receive().await
    }
}
