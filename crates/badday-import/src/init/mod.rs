//! Drafts a world and first cases for the user's MCP servers or HTTP API.

mod client_file;
mod credentials;
mod draft;
mod openapi;
mod routes;
mod servers;
mod tool;

pub(crate) use credentials::withhold_credentials;
pub(crate) use draft::path_to_current_folder;
pub use draft::{WORLD_FILE, files};
pub use openapi::ApiDraft;
pub use servers::Servers;
