//! Finds out what a case's reader needs to know of servers and folders, before any agent starts.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use badday_core::{Discovery, Problem, ToolListing, Upstream, WORKDIR};
use serde_json::Value;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::Lease;
use crate::secrets::upstream_secrets;

pub struct LiveDiscovery {
    allow_remote: bool,
    timeout: Duration,
    interrupt: CancellationToken,
}

impl LiveDiscovery {
    /// `timeout` is the run's.
    pub fn new(allow_remote: bool, timeout: Duration, interrupt: &CancellationToken) -> Self {
        Self { allow_remote, timeout, interrupt: interrupt.clone() }
    }
}

impl Discovery for LiveDiscovery {
    fn tools(&mut self, upstream: &Arc<Upstream>) -> Result<ToolListing, Problem> {
        let mut addresses = upstream.servers.iter().flat_map(|server| &server.address);
        if let Some(remote) = addresses.find(|address| !address.is_loopback && !self.allow_remote) {
            let help =
                "faults really happen there, duplicate writes included; if that is safe, add --allow-remote";
            return Err(remote.place.problem("this server is not on loopback").help(help));
        }
        if !upstream.has_mcp() {
            return Ok(ToolListing::Found(Vec::new()));
        }
        let listing = list_tools(upstream.clone(), self.timeout, &self.interrupt);
        Ok(tokio::task::block_in_place(|| Handle::current().block_on(listing))
            .map_or_else(ToolListing::Outage, ToolListing::Found))
    }

    fn sources(&mut self, folder: &Path) -> Result<Vec<(String, String)>, String> {
        crate::project::sources(folder).map_err(|error| format!("this folder cannot be read: {error}"))
    }
}

/// A description may name the server's folder, which is another in each trial.
fn without_workdir(mut tools: Vec<Value>, workdir: &str) -> Vec<Value> {
    for tool in &mut tools {
        if let Some(Value::String(description)) = tool.get_mut("description") {
            *description = description.replace(workdir, WORKDIR);
        }
    }
    tools
}

/// Starts the upstream as a trial would, and gives each server's entries of `tools/list`.
async fn list_tools(
    upstream: Arc<Upstream>,
    timeout: Duration,
    interrupt: &CancellationToken,
) -> Result<Vec<Vec<Value>>, String> {
    let mut lease = Lease::new(upstream.clone(), timeout);
    let listing = interrupt.run_until_cancelled(async {
        let (servers, mut catalogs) = (lease.start().await?, Vec::new());
        for (link, _) in servers.links.iter().zip(&upstream.servers).filter(|(_, server)| server.is_mcp) {
            let silence =
                format!("did not list its tools within {:?}; `start_timeout` allows more", servers.patience);
            match tokio::time::timeout(servers.patience, link.list_tools()).await.unwrap_or(Err(silence)) {
                Ok(tools) => catalogs.push(without_workdir(tools, &servers.workdir)),
                Err(what) => return Err(link.blame(&what).await),
            }
        }
        servers.leave().await;
        Ok(catalogs)
    });
    let listed = listing.await.unwrap_or_else(|| Err("the run was interrupted".to_owned()));
    let ended = lease.end().await;
    listed
        .and_then(|catalogs| ended.map(|()| catalogs))
        .map_err(|cause| upstream_secrets(&upstream).scrub_text(&cause))
}
