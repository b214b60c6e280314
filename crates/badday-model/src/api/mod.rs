//! What differs between the three APIs.
//!
//! Messages stay in the API's own JSON, so that fields such as a thought signature go back unchanged.

mod call;
mod chat;
mod chat_stream;
mod form;
mod messages;
mod messages_stream;
mod responses;
mod responses_stream;
mod stream;

use std::num::NonZeroUsize;

use serde_json::{Map, Value};

use crate::stop::End;
use crate::{EndpointError, EndpointErrorKind, Said, Tokens, ToolOutput, ToolSpec};
pub(crate) use call::{JsonRewrite, NotCalled, RequestedCall, unchanged};
pub(crate) use form::Form;
use stream::Assembler;
pub(crate) use stream::Stream;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    /// Chat Completions, of OpenAI and of compatible servers.
    Chat,
    /// OpenAI's Responses.
    Responses,
    /// Anthropic's Messages.
    Messages,
}

pub(crate) struct Wire {
    /// What follows the base URL.
    pub(crate) path: &'static [&'static str],
    pub(crate) request: fn(&Prompt) -> Value,
    /// `step` goes into the ids of calls that came without one.
    read: fn(body: &Value, step: usize, JsonRewrite) -> Result<Reply, EndpointError>,
    /// The messages that answer a reply's calls.
    pub(crate) results: fn(Vec<(String, ToolOutput)>) -> Vec<Value>,
    assembler: fn() -> Box<dyn Assembler>,
}

pub(crate) struct Prompt<'a> {
    pub(crate) form: Form,
    pub(crate) model: &'a str,
    pub(crate) system: Option<&'a str>,
    pub(crate) messages: &'a [Value],
    pub(crate) tools: &'a [ToolSpec],
    pub(crate) is_streamed: bool,
    pub(crate) max_reply_tokens: Option<NonZeroUsize>,
    /// The user's own, which are added to the request later.
    pub(crate) fields: &'a Map<String, Value>,
}

pub(crate) struct Reply {
    /// As they are to be sent back.
    pub(crate) messages: Vec<Value>,
    pub(crate) text: String,
    pub(crate) reasoning: String,
    pub(crate) calls: Vec<RequestedCall>,
    pub(crate) tokens: Option<Tokens>,
    pub(crate) end: End,
}

impl Api {
    /// The API whose endpoint has this path.
    pub fn at(path: &str) -> Option<Self> {
        let ends = [
            ("/chat/completions", Self::Chat),
            ("/responses", Self::Responses),
            ("/messages", Self::Messages),
        ];
        ends.into_iter().find(|(end, _)| path.trim_end_matches('/').ends_with(end)).map(|(_, api)| api)
    }

    /// The reply that a stream's events add up to, in the shape of one that is not streamed, except that a call's arguments
    /// are always text. Each event is its parsed data, or a string if that is not JSON.
    pub fn assemble<'a>(self, events: impl IntoIterator<Item = &'a Value>) -> Result<Value, EndpointError> {
        let mut stream = Stream::new(self);
        for event in events {
            match event {
                Value::String(data) => stream.add_data(data)?,
                event => stream.add(event)?,
            };
        }
        stream.finish()
    }

    /// What the model said in a whole reply.
    pub fn read(self, body: &Value) -> Result<Said, EndpointError> {
        Ok(self.read_reply(body, 0, unchanged)?.unless_given_up()?.said())
    }

    pub(crate) fn read_reply(
        self,
        body: &Value,
        step: usize,
        rewrite: JsonRewrite,
    ) -> Result<Reply, EndpointError> {
        EndpointError::refuse_failed(body)?;
        (self.wire().read)(body, step, rewrite)
    }

    pub(crate) fn wire(self) -> &'static Wire {
        match self {
            Self::Chat => &chat::WIRE,
            Self::Responses => &responses::WIRE,
            Self::Messages => &messages::WIRE,
        }
    }
}

impl Reply {
    /// A model may choose to say nothing, but the provider then says that it has ended.
    pub(crate) fn unless_given_up(self) -> Result<Self, EndpointError> {
        let is_empty = self.text.trim().is_empty() && self.calls.is_empty();
        match self.end {
            End::Aborted(reason) => Err(EndpointErrorKind::Unfinished { reason }.into()),
            End::Unknown(reason) if is_empty => Err(EndpointErrorKind::Unfinished { reason }.into()),
            End::Unstated if is_empty => Err(EndpointErrorKind::EmptyReply.into()),
            End::Unstated => Ok(Self { end: End::Done, ..self }),
            _ => Ok(self),
        }
    }

    pub(crate) fn said(&self) -> Said {
        Said {
            text: self.text.clone(),
            reasoning: self.reasoning.clone(),
            stop: self.end.stop(),
            calls: self.calls.iter().map(|call| (call.name.clone(), call.written.clone())).collect(),
            tokens: self.tokens,
        }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The text under `key` in each part of this type.
fn texts<'a>(parts: &'a Value, kind: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    items(parts).iter().filter(move |part| part["type"] == kind).filter_map(move |part| part[key].as_str())
}

fn paragraphs<S: AsRef<str>>(texts: impl Iterator<Item = S>) -> String {
    let filled = texts.filter(|text| !text.as_ref().is_empty());
    filled.map(|text| text.as_ref().to_owned()).collect::<Vec<_>>().join("\n\n")
}
