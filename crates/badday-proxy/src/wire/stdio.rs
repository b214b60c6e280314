//! This process's stdin and stdout, and a server's stdout.
//!
//! Tokio hands each read and write of these to another thread, which takes longer than all the rest of a relayed
//! call. A pipe or a socket is waited on like any other here. It stays in blocking mode, which other processes share.

use std::io::{self, ErrorKind, IsTerminal};
use std::os::fd::{AsFd, OwnedFd};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::pipe::PIPE_BUF;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::process::ChildStdout;

/// As much as a pipe holds.
const MOST_READ_BYTES: usize = 64 << 10;

/// With a buffer of its own, since the caller's would have to be zeroed for each read.
struct Input {
    pipe: Receiver,
    own: Box<[u8]>,
    is_blocking: bool,
}
struct Output(Sender);

pub(crate) fn input() -> Box<dyn AsyncRead + Send + Unpin> {
    match watch(io::stdin(), Receiver::from_owned_fd_unchecked) {
        Some(receiver) => Box::new(Input::new(receiver, true)),
        None => Box::new(tokio::io::stdin()),
    }
}

pub(crate) fn of_server(stdout: ChildStdout) -> io::Result<impl AsyncRead + Send + Unpin> {
    Ok(Input::new(Receiver::from_owned_fd(stdout.into_owned_fd()?)?, false))
}

pub(crate) fn output() -> Box<dyn AsyncWrite + Send + Unpin> {
    match watch(io::stdout(), Sender::from_owned_fd_unchecked) {
        Some(sender) => Box::new(Output(sender)),
        None => Box::new(tokio::io::stdout()),
    }
}

/// A file cannot be waited on, and on macOS a terminal cannot.
fn watch<T>(stream: impl AsFd + IsTerminal, register: fn(OwnedFd) -> io::Result<T>) -> Option<T> {
    stream.as_fd().try_clone_to_owned().and_then(register).ok().filter(|_| !stream.is_terminal())
}

/// Whether one read, or one write of `PIPE_BUF` bytes, would end at once.
fn require_ready(stream: &impl AsFd, wanted: PollFlags) -> io::Result<()> {
    let look = || rustix::event::poll(&mut [PollFd::new(stream, wanted)], Some(&Timespec::default()));
    if rustix::io::retry_on_intr(look)? > 0 { Ok(()) } else { Err(ErrorKind::WouldBlock.into()) }
}

fn would_block(outcome: io::Result<()>) -> io::Result<bool> {
    outcome
        .map(|()| false)
        .or_else(|error| if error.kind() == ErrorKind::WouldBlock { Ok(true) } else { Err(error) })
}

impl Input {
    fn new(pipe: Receiver, is_blocking: bool) -> Self {
        Self { pipe, own: vec![0; MOST_READ_BYTES].into(), is_blocking }
    }
}

impl AsyncRead for Input {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let Self { pipe, own, is_blocking } = self.get_mut();
        let (room, mut length) = (&mut own[..buffer.remaining().min(MOST_READ_BYTES)], None);
        while length.is_none() {
            ready!(pipe.poll_read_ready(context))?;
            would_block(pipe.try_io(|| {
                if *is_blocking {
                    require_ready(&*pipe, PollFlags::IN)?;
                }
                let read = *length.insert(rustix::io::read(&*pipe, &mut *room)?);
                // A short read has emptied the pipe. To tell Tokio so saves asking the system again.
                if (1..room.len()).contains(&read) { Err(ErrorKind::WouldBlock.into()) } else { Ok(()) }
            }))?;
        }
        buffer.put_slice(&room[..length.unwrap_or_default()]);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Output {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        while would_block(self.0.try_io(|| require_ready(&self.0, PollFlags::OUT)))? {
            ready!(self.0.poll_write_ready(context))?;
        }
        Poll::Ready(Ok(rustix::io::write(&self.0, &bytes[..bytes.len().min(PIPE_BUF)])?))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
