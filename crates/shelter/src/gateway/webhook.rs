//! Tells a webhook of each proposal that waits for a person, at least once, whichever client made it.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Gateway;
use crate::protocol::Announcement;
use crate::web::client::Receiver;
use crate::web::serve::pause;

const INTERVAL: Duration = Duration::from_secs(2);

/// One that fails is offered again when its lease ends.
pub(super) async fn announce_forever(gateway: Arc<Gateway>, receiver: Receiver) {
    while pause(INTERVAL).await {
        let due: Vec<Announcement> =
            gateway.tools.post_as_gateway("/announcements", &()).await.unwrap_or_default();
        join_all(due.iter().map(|each| announce(&gateway, &receiver, each))).await;
    }
}

async fn announce(gateway: &Gateway, receiver: &Receiver, proposal: &Announcement) {
    let url = gateway.public_url.as_ref().map(|page| format!("{page}#/inbox/{}", proposal.id));
    // Chat tools show `text` and read markup in it, so it holds nothing that a model chose.
    let (kind, news, key) = match proposal.is_unknown {
        true => (
            "proposal.unknown",
            "has an unknown outcome, which someone must settle",
            format!("{}-unknown", proposal.id),
        ),
        false => ("proposal.created", "waits for approval", proposal.id.clone()),
    };
    let text = format!("A proposal for {} {news}. {}", proposal.action, url.as_deref().unwrap_or_default());
    let message = json!({"type": kind, "text": text.trim_end(), "url": url, "proposal": proposal});
    if receiver.deliver(&key, &message).await.is_ok() {
        let _ = gateway.tools.post_as_gateway::<Value>(&format!("/announcements/{}", proposal.id), &()).await;
    }
}
