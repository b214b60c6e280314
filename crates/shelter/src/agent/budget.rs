//! A user's model tokens for the day. `tools` keeps the count, and hears of what was spent after each request.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::tool_client::{ForwardedIdentity, ToolServer};
use crate::web::ApiError;

/// For a request whose cost is never told. It errs on the high side for English.
const BYTES_PER_TOKEN: u64 = 3;

pub struct Budget<'a> {
    server: &'a ToolServer,
    identity: ForwardedIdentity,
    /// None if the file sets no budget.
    limit: Option<i64>,
    unreported: AtomicU64,
    is_spent: AtomicBool,
}

impl<'a> Budget<'a> {
    pub fn new(server: &'a ToolServer, identity: ForwardedIdentity, limit: Option<i64>) -> Self {
        Self { server, identity, limit, unreported: AtomicU64::new(0), is_spent: AtomicBool::new(false) }
    }

    pub fn charge(&self, tokens: u64) {
        self.unreported.fetch_add(tokens.min(u32::MAX.into()), Relaxed);
    }

    pub fn charge_for_text(&self, bytes: usize) {
        self.charge((bytes as u64).div_ceil(BYTES_PER_TOKEN));
    }

    /// As of the last report.
    pub fn is_spent(&self) -> bool {
        self.is_spent.load(Relaxed)
    }

    /// Also learns what the user's other messages have spent meanwhile.
    pub async fn report(&self) -> Result<(), ApiError> {
        let Some(limit) = self.limit else { return Ok(()) };
        let tokens = self.unreported.load(Relaxed).min(u32::MAX.into());
        let total = self.server.report_usage(&self.identity, tokens as u32).await?;
        self.unreported.fetch_sub(tokens, Relaxed);
        self.is_spent.store(total >= limit, Relaxed);
        Ok(())
    }
}
