//! Model clients and the tool loop.
//!
//! Only requests to the model are ever retried. A tool call runs once for each time the model asks.

mod address;
mod api;
mod conversation;
mod error;
mod failure;
mod http;
mod model;
mod offer;
mod provider;
mod request_options;
mod retry;
mod service;
mod stop;
mod tokens;
mod tools;
mod version;

pub use api::Api;
pub use conversation::{Answer, Conversation};
pub use error::{EndpointError, EndpointErrorKind, Error, causes};
pub use failure::{Failure, FailureKind};
pub use model::Model;
pub use offer::{accepted_names, accepted_schema};
pub use provider::Provider;
pub use request_options::{FieldError, RequestFields, RequestOptions};
pub use service::{Service, ServiceError};
pub use stop::Stop;
pub use tokens::Tokens;
pub use tools::{Said, ToolCall, ToolOutput, ToolSpec, Toolbox};
pub use version::VersionRoute;
