//! JSON-RPC on stdio, where each message is one line.

use std::io;

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufWriter};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::codec::{AnyDelimiterCodec, FramedRead};

use super::MAX_MESSAGE_BYTES;
use super::rpc::Message;

/// As much as a pipe holds.
const READ_BYTES: usize = 64 << 10;

pub fn read<R: AsyncRead>(input: R) -> FramedRead<R, AnyDelimiterCodec> {
    let codec = AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), MAX_MESSAGE_BYTES);
    FramedRead::with_capacity(input, codec, READ_BYTES)
}

/// To be run in a task of its own, so that a request that is cancelled never leaves half a line.
pub async fn write(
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
