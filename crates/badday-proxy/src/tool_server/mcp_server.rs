//! What answers at one MCP address.

use std::sync::Arc;

use super::fake_mcp::Mcp;
use crate::proxy::Proxy;
use crate::relay::mcp::McpRelay;
use crate::upstream::Outgoing;
use crate::wire::Reply;

pub(super) enum McpServer {
    Fake(Box<Mcp>),
    Relay(Arc<McpRelay>, Arc<Proxy>),
}

impl McpServer {
    /// One for a fake world, and one for each MCP server of an upstream.
    pub(super) fn all(proxy: &Arc<Proxy>) -> Vec<Arc<Self>> {
        let Some(upstream) = &proxy.upstream else {
            return vec![Self::Fake(Box::new(Mcp::new(proxy.clone()))).into()];
        };
        let servers = upstream.servers.spec.servers.iter().enumerate().filter(|(_, server)| server.is_mcp);
        servers
            .map(|(index, _)| {
                Self::Relay(McpRelay::new(proxy, upstream.clone(), index), proxy.clone()).into()
            })
            .collect()
    }

    pub(super) fn name(&self) -> &str {
        match self {
            Self::Fake(_) => "tools",
            Self::Relay(relay, _) => relay.name(),
        }
    }

    /// Whether a request needs the headers that MCP derives from its message.
    pub(super) fn needs_headers(&self) -> bool {
        match self {
            Self::Fake(_) => true,
            Self::Relay(relay, _) => relay.needs_headers(),
        }
    }

    /// To drop this, or the reply's body, is to hang up.
    pub(super) async fn handle(&self, request: Outgoing) -> Reply {
        match self {
            Self::Fake(fake) => Box::pin(fake.handle(request)).await,
            Self::Relay(relay, proxy) => relay.handle(proxy, request).await,
        }
    }
}
