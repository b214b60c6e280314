//! What reading a world needs to learn from outside its file.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::Upstream;
use crate::problem::Problem;

#[derive(Clone)]
pub enum Survey {
    /// For each server, its entries of `tools/list`.
    Found(Vec<Vec<Value>>),
    /// The servers did not work, which is no mistake in a file.
    Outage(String),
}

pub trait Scout {
    fn tools(&mut self, upstream: &Arc<Upstream>) -> Result<Survey, Problem>;

    /// The relative path and the text of each file that an agent may see in a project's folder.
    fn sources(&mut self, folder: &Path) -> Result<Vec<(String, String)>, String>;
}

/// Asks once for all the worlds that have the same servers.
#[derive(Default)]
pub(crate) struct Surveyor {
    scout: Option<Box<dyn Scout>>,
    known: HashMap<String, Survey>,
}

const NO_SCOUT: &str = "this reader takes only fake worlds";

impl Surveyor {
    pub(crate) fn new(scout: Box<dyn Scout>) -> Self {
        Self { scout: Some(scout), known: HashMap::new() }
    }

    pub(super) fn tools(&mut self, upstream: &Arc<Upstream>) -> Result<Survey, Problem> {
        let Some(scout) = &mut self.scout else { return Ok(Survey::Outage(NO_SCOUT.to_owned())) };
        let identity = upstream.identity();
        if !self.known.contains_key(&identity) {
            self.known.insert(identity.clone(), scout.tools(upstream)?);
        }
        Ok(self.known[&identity].clone())
    }

    pub(super) fn sources(&mut self, folder: &Path) -> Result<Vec<(String, String)>, String> {
        self.scout.as_mut().ok_or(NO_SCOUT)?.sources(folder)
    }
}
