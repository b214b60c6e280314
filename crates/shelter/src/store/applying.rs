//! Proposals whose call is on its way to an upstream. One worker at a time holds each, for as long as it renews its lease.

use badday_files::digest::digest;
use serde_json::json;

use super::proposals::{UNENDED, first};
use crate::clock;
use crate::db::{Access, Database, DbError, FieldsExt, Transaction};
use crate::keys::new_id;
use crate::protocol::{Proposal, Status};

/// Several times as long as a worker waits between two renewals.
const LEASE_MS: i64 = 6_000;
const HELD: &str = "id = $1 AND status = 'applying' AND worker = $2";

pub struct Claim {
    pub proposal: Proposal,
    worker: String,
    /// How often its call may have been sent.
    pub sends: i64,
    /// Whether its check said no before the first.
    pub is_checkable: bool,
}

/// What other proposals have done to one resource of one upstream.
#[derive(PartialEq)]
pub struct Activity {
    pub target: String,
    sent: i64,
    pub undetermined: i64,
}

pub async fn activity(
    transaction: &mut Transaction,
    upstream: &str,
    proposal: &Proposal,
) -> Result<Activity, DbError> {
    let target = digest(json!([upstream, proposal.terms.resource]));
    let sql = format!(
        "SELECT count(*) AS sent, count(*) FILTER (WHERE {UNENDED}) AS undetermined FROM shelter.proposals WHERE target = $1 AND id <> $2"
    );
    let rows = transaction.rows(&sql, &[(&target).into(), (&proposal.terms.nonce).into()]).await?;
    let [sent, undetermined] =
        ["sent", "undetermined"].map(|column| rows[0].integer(column).unwrap_or_default());
    Ok(Activity { target, sent, undetermined })
}

/// For one that has just become `applying`. It counts the first send, which follows the commit.
pub async fn claim(
    transaction: &mut Transaction,
    proposal: Proposal,
    target: &str,
    is_checkable: bool,
) -> Result<Claim, DbError> {
    let (worker, now) = (new_id("work"), transaction.engine().now());
    let sql = format!(
        "UPDATE shelter.proposals SET worker = $2, target = $3, is_checkable = $4, sends = 1, lease_until = {now} + {LEASE_MS} WHERE id = $1"
    );
    transaction
        .rows(
            &sql,
            &[
                (&proposal.terms.nonce).into(),
                (&worker).into(),
                target.into(),
                i64::from(is_checkable).into(),
            ],
        )
        .await?;
    Ok(Claim { proposal, worker, sends: 1, is_checkable })
}

/// One whose worker has died.
pub async fn take_over(database: &Database) -> Result<Option<Claim>, DbError> {
    let (worker, now) = (new_id("work"), database.engine().now());
    let abandoned = format!("{UNENDED} AND status = 'applying' AND lease_until < {now}");
    let sql = format!(
        "UPDATE shelter.proposals SET worker = $1, lease_until = {now} + {LEASE_MS} \
        WHERE {abandoned} AND id = (SELECT id FROM shelter.proposals WHERE {abandoned} LIMIT 1) RETURNING *"
    );
    let rows = database.rows(Access::Write, &sql, &[(&worker).into()]).await?;
    let number = |column| rows[0].integer(column).unwrap_or_default();
    Ok(first(&rows)?.map(|proposal| Claim {
        proposal,
        worker,
        sends: number("sends"),
        is_checkable: number("is_checkable") == 1,
    }))
}

/// Each of these gives false, or None, if another worker has taken over.
impl Claim {
    pub async fn renew(&self, database: &Database) -> Result<bool, DbError> {
        let sql = format!(
            "UPDATE shelter.proposals SET lease_until = {} + {LEASE_MS} WHERE {HELD} RETURNING id",
            database.engine().now()
        );
        Ok(!database
            .rows(Access::Write, &sql, &[(&self.proposal.terms.nonce).into(), (&self.worker).into()])
            .await?
            .is_empty())
    }

    pub async fn count_send(&self, transaction: &mut Transaction) -> Result<bool, DbError> {
        let sql = format!("UPDATE shelter.proposals SET sends = sends + 1 WHERE {HELD} RETURNING id");
        Ok(!transaction
            .rows(&sql, &[(&self.proposal.terms.nonce).into(), (&self.worker).into()])
            .await?
            .is_empty())
    }

    /// One that is `unknown` is announced again.
    pub async fn end(
        &self,
        transaction: &mut Transaction,
        status: Status,
        detail: &str,
        raised: Option<&str>,
    ) -> Result<Option<Proposal>, DbError> {
        let sql = format!(
            "UPDATE shelter.proposals SET status = $3, detail = $4, raised = $5, announce_at = $6 WHERE {HELD} RETURNING *"
        );
        let values = [
            (&self.proposal.terms.nonce).into(),
            (&self.worker).into(),
            status.as_str().into(),
            detail.into(),
            raised.into(),
            clock::now().into(),
        ];
        first(&transaction.rows(&sql, &values).await?)
    }
}

/// None unless it was `unknown`.
pub async fn settle(
    transaction: &mut Transaction,
    id: &str,
    status: Status,
    detail: &str,
) -> Result<Option<Proposal>, DbError> {
    let sql = "UPDATE shelter.proposals SET status = $2, detail = $3 WHERE id = $1 AND status = 'unknown' RETURNING *";
    first(&transaction.rows(sql, &[id.into(), status.as_str().into(), detail.into()]).await?)
}
