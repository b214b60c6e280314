//! Drafts a world and first cases for the user's MCP servers.

mod draft;
mod servers;
mod tool;

pub(crate) use draft::path_to_current_folder;
pub use draft::{WORLD_FILE, files};
pub use servers::Servers;
pub(crate) use servers::withhold_credentials;
