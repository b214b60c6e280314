//! Asks again whether a caller is revoked, just before their answer is stored. They may have waited long for a lock.
//!
//! Both functions take the audit trail's lock, and so does an erasure. So it finds what was stored before it, and what
//! comes after it finds the revocation.

use crate::db::{DbError, Transaction};
use crate::store::audit;
use crate::store::credentials::{pseudonym, was_user_revoked};
use crate::token::Identity;

/// An erased user is revoked too.
pub async fn is_revoked(transaction: &mut Transaction, caller: &Identity) -> Result<bool, DbError> {
    audit::lock(transaction).await?;
    was_user_revoked(transaction, &caller.user.id, caller.signed_in_at).await
}

pub async fn is_erased(transaction: &mut Transaction, caller: &Identity) -> Result<bool, DbError> {
    audit::lock(transaction).await?;
    was_user_revoked(transaction, &pseudonym(&caller.user.id), caller.signed_in_at).await
}
