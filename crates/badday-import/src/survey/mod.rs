//! `badday init -- COMMAND`: runs an agent once with no fault, and drafts a world from what it did.

mod choice;
mod draft;
mod error;
mod files;
mod functions;
mod names;
mod request;
mod seen;
mod servers;
mod settings;
mod state;
mod task;
mod tools;
mod unread;
mod watch;

pub use draft::{Draft, FILES_FOLDER};
pub use error::SurveyError;
pub use watch::Survey;
