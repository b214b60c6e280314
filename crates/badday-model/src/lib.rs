//! Model clients and the tool loop.
//!
//! Only requests to the model are ever retried. A tool call runs once for each time the model asks.

mod anthropic;
mod conversation;
mod error;
mod failure;
mod http;
mod model;
mod openai;
mod openai_stream;
mod service;
mod tokens;
mod tools;
mod version;
mod wire;

pub use conversation::Conversation;
pub use error::{EndpointError, EndpointErrorKind, Error, causes};
pub use failure::{Failure, FailureKind};
pub use model::{Model, Provider};
pub use openai_stream::assemble as assemble_chat_stream;
pub use service::{Service, ServiceError};
pub use tokens::Tokens;
pub use tools::{ToolCall, ToolOutput, ToolSpec, Toolbox};
pub use version::VersionRoute;
