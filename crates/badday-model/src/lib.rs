//! Model clients and the tool loop.
//!
//! Only requests to the model are ever retried. A tool call runs once for each time the model asks.

mod anthropic;
mod conversation;
mod http;
mod model;
mod openai;
mod openai_stream;
mod service;
mod tokens;
mod version;
mod wire;

pub use conversation::{Conversation, ToolCall, ToolOutput, ToolSpec, Toolbox};
pub use http::causes;
pub use model::{Model, Provider};
pub use openai_stream::assemble as assemble_chat_stream;
pub use service::{Service, ServiceError};
pub use tokens::Tokens;
pub use version::VersionRoute;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Settings(String),
    /// The endpoint could not be reached, refused the request, or gave no usable reply.
    #[error("the model endpoint failed: {0}")]
    Endpoint(String),
    #[error("the model was still calling tools after {0} steps")]
    TooManySteps(usize),
    #[error("the tokens ran out")]
    OutOfTokens,
}
