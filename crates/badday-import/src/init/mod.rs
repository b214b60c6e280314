//! Drafts a world and first cases for the user's MCP servers.

mod draft;
mod servers;
mod tool;

pub use draft::{WORLD_FILE, files};
pub use servers::Servers;
