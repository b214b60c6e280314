//! A call that comes as a name and arguments: from the built-in tool loop, a proof, or the plain HTTP tools.

use std::sync::Arc;

use badday_core::{Response, Told, Tool};
use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::Relay;
use super::conduct::{Carrier, Part};

#[derive(Clone)]
struct OwnCall {
    tool: Arc<Tool>,
    args: Value,
}

impl Relay {
    /// The call has arrived when this returns. Dropping the future means that the agent hung up.
    pub fn receive(
        self: &Arc<Self>,
        tool: Arc<Tool>,
        args: Value,
    ) -> Option<BoxFuture<'static, Option<Told>>> {
        let mut call = OwnCall { tool, args };
        let orders = self.admit(&call.tool.name, call.args.clone(), &call)?;
        let (relay, gone) = (self.clone(), CancellationToken::new());
        let presence = gone.clone().drop_guard();
        let task = self.calls.spawn(async move { relay.conduct(&orders, &mut call, &gone).await });
        Some(Box::pin(async move {
            let conclusion = task.await.ok()?;
            presence.disarm();
            Some(conclusion?.told)
        }))
    }
}

impl Carrier for OwnCall {
    fn server(&self) -> usize {
        self.tool.on_upstream().expect("it is an upstream's tool").server
    }

    fn deliver<'a>(
        &'a mut self,
        relay: &'a Relay,
        part: Part<'a>,
    ) -> BoxFuture<'a, Result<Response, String>> {
        let mut args = self.args.clone();
        if let Some((old, value)) =
            part.and_then(|(pointer, value)| Some((args.pointer_mut(pointer)?, value)))
        {
            old.clone_from(value);
        }
        Box::pin(async move { relay.servers.call(&self.tool, &args).await })
    }

    fn again(&self) -> Box<dyn Carrier> {
        Box::new(self.clone())
    }
}
