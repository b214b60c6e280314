//! Reads `agent`: how a command is started, so that it keeps its state in the trial's own folder.

use std::path::{Path, PathBuf};

use super::environment::read_settings;
use super::spec::existing_folder;
use crate::problem::Problem;
use crate::yaml::Node;

#[derive(Default)]
pub struct AgentStart {
    /// This folder is copied into the trial's, where the command then starts.
    pub copy: Option<PathBuf>,
    /// With the same placeholders as the command.
    pub env: Vec<(String, String)>,
}

impl AgentStart {
    pub(super) fn read(node: &Node, folder: &Path) -> Result<Self, Problem> {
        node.only_keys(&["copy", "env"])?;
        let copy = node.optional("copy", |it| existing_folder(it, folder))?;
        Ok(Self { copy, env: read_settings(node, "env")? })
    }
}
