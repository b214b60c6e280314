//! JSON-RPC on stdio, where each message is one line.

use std::io;
use std::time::Duration;

use bytes::Bytes;
use hyper::StatusCode;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufWriter};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead};
use tokio_util::task::AbortOnDropHandle;

use super::MAX_MESSAGE_BYTES;
use super::rpc::{CONNECTION_CLOSED, Message, PARSE_ERROR};

/// As much as a pipe holds.
const READ_BYTES: usize = 64 << 10;

/// The `Upgrade` header that turns an HTTP connection to an MCP address into a stream of lines.
pub(crate) const PROTOCOL: &str = "json-lines";
/// How long replies may still come once stdin has closed.
pub(crate) const LINGER: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
#[error("could not read a message of up to {most} MiB: {0}", most = MAX_MESSAGE_BYTES >> 20)]
pub struct UnreadableLine(pub(crate) AnyDelimiterCodecError);

/// Why a request got no MCP reply.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NoReply {
    #[error("The connection to the server was lost.")]
    Lost,
    #[error("HTTP {0}: {1}")]
    Http(StatusCode, String),
}

impl NoReply {
    /// Stdio cannot drop one request's connection, so a transport failure becomes an error.
    pub(crate) fn as_error(&self, id: &Value) -> Message {
        Message::error(id, CONNECTION_CLOSED, &self.to_string())
    }
}

/// A client's line. A blank one holds no message, and one that is not JSON gets this error in reply.
pub(crate) fn parse(line: Bytes) -> Result<Option<Message>, Message> {
    if line.trim_ascii().is_empty() {
        return Ok(None);
    }
    Message::parse(line).map(Some).ok_or_else(|| Message::error(&Value::Null, PARSE_ERROR, "Parse error"))
}

/// Runs `work` until it has ended and all that it sent to `messages` is written.
pub(crate) async fn run_with_writer<T: Send + 'static>(
    output: impl AsyncWrite + Send + Unpin + 'static,
    messages: UnboundedReceiver<Message>,
    work: impl Future<Output = T> + Send + 'static,
) -> T {
    let writing = AbortOnDropHandle::new(tokio::spawn(write(output, messages)));
    // In a task, since to wake the runtime's main future takes a system call.
    let outcome = AbortOnDropHandle::new(tokio::spawn(work)).await;
    let _ = writing.await;
    outcome.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

pub(crate) fn read<R: AsyncRead>(input: R) -> FramedRead<R, AnyDelimiterCodec> {
    let codec = AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), MAX_MESSAGE_BYTES);
    FramedRead::with_capacity(input, codec, READ_BYTES)
}

/// To be run in a task of its own, so that a request that is cancelled never leaves half a line.
pub(crate) async fn write(
    output: impl AsyncWrite + Unpin,
    mut messages: UnboundedReceiver<Message>,
) -> io::Result<()> {
    let mut output = BufWriter::new(output);
    while let Some(message) = messages.recv().await {
        output.write_all(&message.line()).await?;
        output.write_all(b"\n").await?;
        output.flush().await?;
    }
    Ok(())
}
