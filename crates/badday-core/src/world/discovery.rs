//! What reading a world needs to learn from outside its file.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::{AddedTool, OpenApi, Upstream};
use crate::problem::Problem;

#[derive(Clone)]
pub enum ToolListing {
    /// For each server, its entries of `tools/list`.
    Found(Vec<Vec<Value>>),
    /// The servers did not work, which is no mistake in a file.
    Outage(String),
}

pub trait Discovery {
    fn tools(&mut self, upstream: &Arc<Upstream>) -> Result<ToolListing, Problem>;

    /// The relative path and the text of each file that an agent may see in a project's folder.
    fn sources(&mut self, folder: &Path) -> io::Result<Vec<(String, String)>>;

    /// Whether the user lets faults happen beyond this machine.
    fn allows_remote(&self) -> bool {
        false
    }
}

/// Asks once for all the worlds that have the same servers.
#[derive(Default)]
pub(crate) struct DiscoveryCache {
    discovery: Option<Box<dyn Discovery>>,
    known: HashMap<String, ToolListing>,
    documents: HashMap<PathBuf, Arc<OpenApi>>,
    /// The functions that an earlier trial showed the agent to have.
    pub(crate) functions: Vec<AddedTool>,
}

const NO_DISCOVERY: &str = "this reader takes only fake worlds";

impl DiscoveryCache {
    pub(crate) fn new(discovery: Box<dyn Discovery>) -> Self {
        Self { discovery: Some(discovery), ..Self::default() }
    }

    pub(super) fn tools(&mut self, upstream: &Arc<Upstream>) -> Result<ToolListing, Problem> {
        let Some(discovery) = &mut self.discovery else {
            return Ok(ToolListing::Outage(NO_DISCOVERY.to_owned()));
        };
        let identity = upstream.identity();
        if !self.known.contains_key(&identity) {
            self.known.insert(identity.clone(), discovery.tools(upstream)?);
        }
        Ok(self.known[&identity].clone())
    }

    pub(super) fn allows_remote(&self) -> bool {
        self.discovery.as_ref().is_some_and(|discovery| discovery.allows_remote())
    }

    /// `explore` reads a world anew for each fault, and a document may be large.
    pub(super) fn openapi(&mut self, path: &Path) -> Result<Arc<OpenApi>, Problem> {
        if !self.documents.contains_key(path) {
            self.documents.insert(path.to_owned(), Arc::new(OpenApi::read(path, super::Route::is_valid)?));
        }
        Ok(self.documents[path].clone())
    }

    pub(super) fn sources(&mut self, folder: &Path) -> io::Result<Vec<(String, String)>> {
        self.discovery.as_mut().ok_or_else(|| io::Error::other(NO_DISCOVERY))?.sources(folder)
    }
}
