//! Asks the database whether callers are revoked. Those who arrive together share one query.
//!
//! Nothing is cached: a caller's query starts after it has arrived, so a revocation holds from its commit on.

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};

use crate::db::{Database, DbError};
use crate::store::credentials::are_revoked;
use crate::token::Identity;

const MOST_AT_ONCE: usize = 1000;

type Question = (Identity, oneshot::Sender<Result<bool, DbError>>);

pub struct Revocations(mpsc::UnboundedSender<Question>);

impl Revocations {
    pub fn new(database: Arc<Database>) -> Self {
        let (asker, questions) = mpsc::unbounded_channel();
        tokio::spawn(answer(database, questions));
        Self(asker)
    }

    pub async fn has(&self, identity: &Identity) -> Result<bool, DbError> {
        let (answerer, answer) = oneshot::channel();
        let _ = self.0.send((identity.clone(), answerer));
        answer.await.unwrap_or_else(|_| Err(DbError::Away("the process is stopping".to_owned())))
    }
}

async fn answer(database: Arc<Database>, mut questions: mpsc::UnboundedReceiver<Question>) {
    let mut batch = Vec::new();
    while questions.recv_many(&mut batch, MOST_AT_ONCE).await > 0 {
        let (identities, answerers): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
        match are_revoked(&database, &identities).await {
            Ok(each) => {
                answerers.into_iter().zip(each).for_each(|(to, is_revoked)| drop(to.send(Ok(is_revoked))))
            }
            Err(error) => {
                // Those who came meanwhile would wait as long again for the same error.
                let waiting = std::iter::from_fn(|| questions.try_recv().ok()).map(|(_, to)| to);
                answerers.into_iter().chain(waiting).for_each(|to| drop(to.send(Err(error.clone()))));
            }
        }
    }
}
