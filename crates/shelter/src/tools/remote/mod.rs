//! Tools and actions on an upstream.

mod observe;
mod outcome;
mod read;
mod sender;
mod settle;
mod worker;

pub use observe::{Observed, observe};
pub use read::{ReadError, call_tool, read_state};
pub use settle::{may_settle, settle};
pub use worker::{resume_forever, start};

use crate::config::slots::{Approved, Values};
use crate::token::Terms;
use crate::user::User;

/// What the slots of an approved action stand for. `requester` is as their newest sign-in describes them.
pub fn values<'a>(terms: &'a Terms, requester: &'a User, approver: &'a User) -> Values<'a> {
    let approved = Approved { approver, nonce: &terms.nonce, state: &terms.state };
    Values { arguments: &terms.arguments, user: requester, approved: Some(approved) }
}
