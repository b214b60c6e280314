//! What the streams of all three APIs share. Some servers stream whether or not they are asked.

use serde_json::Value;

use super::Api;
use crate::{EndpointError, EndpointErrorKind as Kind};

/// Puts the events of one API together. It passes over those that it does not know, since providers add new ones.
pub(super) trait Assembler: Send {
    /// Gives the text for the user that the event adds.
    fn add(&mut self, event: &Value) -> String;

    /// `None` if the stream broke off. `saw_done` says whether `[DONE]` came.
    fn finish(self: Box<Self>, saw_done: bool) -> Option<Value>;
}

pub(crate) struct Stream {
    assembler: Box<dyn Assembler>,
    /// What follows `[DONE]` is ignored.
    saw_done: bool,
}

impl Stream {
    pub(crate) fn new(api: Api) -> Self {
        Self { assembler: (api.wire().assembler)(), saw_done: false }
    }

    /// Gives the text for the user that the event adds.
    pub(crate) fn add_data(&mut self, data: &str) -> Result<String, EndpointError> {
        self.saw_done |= data.trim() == "[DONE]";
        if self.saw_done || data.trim().is_empty() {
            return Ok(String::new());
        }
        self.add(&serde_json::from_str(data).map_err(|error| Kind::ChunkNotJson.with_body(error))?)
    }

    pub(super) fn add(&mut self, event: &Value) -> Result<String, EndpointError> {
        if self.saw_done {
            return Ok(String::new());
        }
        EndpointError::refuse_failed(event)?;
        Ok(self.assembler.add(event))
    }

    pub(crate) fn finish(self) -> Result<Value, EndpointError> {
        self.assembler.finish(self.saw_done).ok_or_else(|| Kind::StreamIncomplete.into())
    }
}
