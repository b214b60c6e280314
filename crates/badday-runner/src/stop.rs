//! Stops a run whose model will answer no more requests, as with exhausted quota or a bad key.

use tokio::sync::SetOnce;

/// Unlike an interrupt, it ends only the agents. What they did is still observed and graded.
#[derive(Default)]
pub struct RunStop(SetOnce<String>);

impl RunStop {
    /// The first cause is kept.
    pub fn request(&self, cause: String) {
        let _ = self.0.set(cause);
    }

    /// It may hold a secret.
    pub fn cause(&self) -> Option<&str> {
        self.0.get().map(String::as_str)
    }

    pub async fn requested(&self) -> String {
        self.0.wait().await.clone()
    }
}
