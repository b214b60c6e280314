//! shelter's own tables.

pub mod announcements;
pub mod answers;
pub mod applying;
pub mod audit;
pub mod audit_rows;
pub mod chain;
pub mod conversations;
pub mod credentials;
pub mod cursors;
pub mod outbox;
pub mod proposals;
pub mod reads;
pub mod tokens;
pub mod turns;
pub mod usage;
pub mod users;
