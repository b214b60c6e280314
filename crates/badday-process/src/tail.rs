//! The end of what a program printed.

use std::collections::VecDeque;

use tokio::io::{AsyncRead, AsyncReadExt};

pub(super) const FLOOD_BYTES: usize = 256 << 20;

#[derive(Clone)]
pub struct Tail {
    kept: VecDeque<u8>,
    capacity: usize,
    total: usize,
}

pub(super) struct Flood;

impl Tail {
    pub(super) fn new(capacity: usize) -> Self {
        Self { kept: VecDeque::new(), capacity, total: 0 }
    }

    /// Reads until the pipe closes, so that the program never blocks on it.
    pub(super) async fn drain(&mut self, pipe: &mut (impl AsyncRead + Unpin)) -> Result<(), Flood> {
        let mut chunk = vec![0; 64 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
            self.push(&chunk[..length]);
            if self.is_flood() {
                return Err(Flood);
            }
        }
        Ok(())
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.kept.extend(bytes);
        self.kept.drain(..self.kept.len().saturating_sub(self.capacity));
        self.total += bytes.len();
    }

    pub(super) fn is_flood(&self) -> bool {
        self.total > FLOOD_BYTES
    }

    pub fn is_cut(&self) -> bool {
        self.total > self.capacity
    }

    pub fn into_text(self) -> String {
        String::from_utf8_lossy(&Vec::from(self.kept)).trim().to_owned()
    }
}
