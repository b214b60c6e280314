//! Asks the database whether callers are revoked. Those who arrive together share one query.
//!
//! Nothing is cached: a caller's query starts after it has arrived, so a revocation holds from its commit on.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use crate::db::{Database, DbError};
use crate::store::credentials::are_revoked;
use crate::token::Identity;

const MOST_AT_ONCE: usize = 1000;
/// Then the next query starts, so that one connection that hangs holds up only its own callers.
const LONGEST_GATHERING: Duration = Duration::from_millis(25);

type Question = (Identity, oneshot::Sender<Result<bool, DbError>>);

pub struct Revocations(mpsc::UnboundedSender<Question>);

impl Revocations {
    pub fn new(database: Arc<Database>) -> Self {
        let (asker, questions) = mpsc::unbounded_channel();
        tokio::spawn(gather(database, questions));
        Self(asker)
    }

    pub async fn has(&self, identity: &Identity) -> Result<bool, DbError> {
        let (answerer, answer) = oneshot::channel();
        let _ = self.0.send((identity.clone(), answerer));
        answer.await.unwrap_or_else(|_| Err(DbError::Away("the process is stopping".to_owned())))
    }
}

async fn gather(database: Arc<Database>, mut questions: mpsc::UnboundedReceiver<Question>) {
    let mut batch = Vec::new();
    while questions.recv_many(&mut batch, MOST_AT_ONCE).await > 0 {
        let answering = tokio::spawn(answer(database.clone(), std::mem::take(&mut batch)));
        let _ = tokio::time::timeout(LONGEST_GATHERING, answering).await;
    }
}

async fn answer(database: Arc<Database>, batch: Vec<Question>) {
    let (identities, answerers): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
    let outcome = are_revoked(&database, &identities).await;
    for (at, answerer) in answerers.into_iter().enumerate() {
        let _ = answerer.send(outcome.as_ref().map(|each| each[at]).map_err(DbError::clone));
    }
}
