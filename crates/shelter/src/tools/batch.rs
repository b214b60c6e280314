//! Lets callers who arrive together share one statement. A caller's statement starts after it has arrived.

use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use crate::db::DbError;

const MAX_BATCH: usize = 1000;
/// Then the next statement starts, so that one connection that hangs holds up only its own callers.
const MAX_BATCH_WAIT: Duration = Duration::from_millis(25);
/// How long a statement waits for more callers when several shared the last one. Timers round it up to a millisecond.
const GATHER: Duration = Duration::from_micros(1);

type Waiting<Input, Output> = (Input, oneshot::Sender<Result<Output, DbError>>);

pub struct Batcher<Input, Output>(mpsc::UnboundedSender<Waiting<Input, Output>>);

impl<Input: Send + 'static, Output: Clone + Send + 'static> Batcher<Input, Output> {
    /// `run` gives one output for each input.
    pub fn new<F>(run: impl Fn(Vec<Input>) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<Vec<Output>, DbError>> + Send + 'static,
    {
        let (sender, mut queue) = mpsc::unbounded_channel::<Waiting<Input, Output>>();
        tokio::spawn(async move {
            let (mut batch, mut was_shared) = (Vec::new(), false);
            while queue.recv_many(&mut batch, MAX_BATCH).await > 0 {
                if was_shared {
                    tokio::time::sleep(GATHER).await;
                    batch.extend(std::iter::from_fn(|| queue.try_recv().ok()).take(MAX_BATCH));
                }
                was_shared = batch.len() > 1;
                let (inputs, replies): (Vec<_>, Vec<_>) = std::mem::take(&mut batch).into_iter().unzip();
                let running = run(inputs);
                let answering = tokio::spawn(async move {
                    let outcome = running.await;
                    for (at, reply) in replies.into_iter().enumerate() {
                        let _ =
                            reply.send(outcome.as_ref().map(|each| each[at].clone()).map_err(DbError::clone));
                    }
                });
                let _ = tokio::time::timeout(MAX_BATCH_WAIT, answering).await;
            }
        });
        Self(sender)
    }

    pub async fn run(&self, input: Input) -> Result<Output, DbError> {
        let (reply, answer) = oneshot::channel();
        let _ = self.0.send((input, reply));
        answer.await.unwrap_or_else(|_| Err(DbError::Unreachable("the process is stopping".to_owned())))
    }
}
