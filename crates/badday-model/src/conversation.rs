//! The tool loop.

use std::time::Duration;

use serde_json::{Value, json};

use crate::api::{Form, NotCalled, Reply, RequestedCall};
use crate::http::Listener;
use crate::model::Question;
use crate::offer::Offer;
use crate::stop::End;
use crate::{
    Api, EndpointError, Error, FailureKind, Model, Stop, Tokens, ToolCall, ToolOutput, ToolSpec, Toolbox,
};

const SCHEMA_FAILED: &str = "It did not match the schema.";

pub struct Conversation<'a> {
    model: &'a Model,
    system: Option<&'a str>,
    offer: Offer,
    max_steps: usize,
    messages: Vec<Value>,
    listener: Option<Listener<'a>>,
    on_retry: &'a (dyn Fn(Duration) + Sync),
    form: Form,
    /// From then on the messages fit only one API.
    has_replied: bool,
}

/// How the model ended its turn.
#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    pub text: String,
    /// `None` for an ordinary end.
    pub stop: Option<Stop>,
}

impl<'a> Conversation<'a> {
    /// `max_steps` is the most replies that the model may take to answer one message.
    pub fn new(model: &'a Model, system: Option<&'a str>, tools: Vec<ToolSpec>, max_steps: usize) -> Self {
        let form = *model.form();
        // Only Anthropic has a rule for the names of arguments.
        let offer = Offer::new(tools, form.api == Api::Messages);
        Self {
            model,
            system,
            offer,
            max_steps,
            messages: Vec::new(),
            listener: None,
            on_retry: &|_| (),
            form,
            has_replied: false,
        }
    }

    /// Adds an earlier message of the user's and its answer.
    pub fn add_history(&mut self, message: &str, answer: &str) {
        self.add("user", message);
        self.add("assistant", answer);
    }

    /// Text then reaches `listener` as it arrives.
    pub fn stream_to(&mut self, listener: Listener<'a>) {
        self.listener = Some(listener);
    }

    /// Before each retry, `on_retry` is told the time of the attempt that failed and of the wait after it.
    pub fn report_retries_to(&mut self, on_retry: &'a (dyn Fn(Duration) + Sync)) {
        self.on_retry = on_retry;
    }

    /// Gives the model a user's message, runs the tools that it asks for, and returns its answer.
    pub async fn say(&mut self, text: &str, toolbox: &mut impl Toolbox) -> Result<Answer, Error> {
        self.add("user", text);
        // What the model said before it was paused is the start of its answer.
        let mut start = String::new();
        for _ in 0..self.max_steps {
            if !toolbox.may_spend() {
                return Err(Error::OutOfTokens);
            }
            let (reply, cause) = match self.ask().await {
                Ok(reply) => (reply, SCHEMA_FAILED.to_owned()),
                Err(error) => rejected_reply(error)?,
            };
            toolbox.replied(&reply.said());
            let Reply { messages, text, calls, end, .. } = reply;
            let whole = joined(std::mem::take(&mut start), &text);
            match end {
                End::Stopped(Stop::InvalidCall) => {
                    self.add(
                        "user",
                        &format!("Your last reply was rejected, and no tool was called. {cause}"),
                    );
                }
                // Only the text goes back, since the API would demand a result for each call.
                End::Stopped(stop @ (Stop::Refusal | Stop::Filtered)) => {
                    self.add("assistant", &text);
                    return Ok(Answer { text: whole, stop: Some(stop) });
                }
                _ if !calls.is_empty() => {
                    self.messages.extend(messages);
                    let outputs = self.run(calls, &end, toolbox).await;
                    self.messages.extend((self.form.api.wire().results)(outputs));
                }
                End::Paused => {
                    self.messages.extend(messages);
                    start = whole;
                }
                _ => {
                    self.messages.extend(messages);
                    return Ok(Answer { text: whole, stop: end.stop() });
                }
            }
        }
        Err(Error::TooManySteps(self.max_steps))
    }

    fn add(&mut self, role: &str, text: &str) {
        self.messages.push(json!({"role": role, "content": text}));
    }

    /// A request that is refused for its form is sent again in the form that the refusal names.
    async fn ask(&mut self) -> Result<Reply, EndpointError> {
        loop {
            let Self { form, system, listener, on_retry, .. } = *self;
            let question = Question {
                form,
                system,
                messages: &self.messages,
                tools: self.offer.tools(),
                listener,
                on_retry,
            };
            let error = match self.model.ask(question).await {
                Ok(reply) => {
                    // Only a form that worked is kept for other conversations, since a refusal can quote a user.
                    (*self.model.form(), self.has_replied) = (form, true);
                    return Ok(reply);
                }
                Err(error) => error,
            };
            let may_change_api = self.model.may_change_api() && !self.has_replied;
            self.form =
                form.asked_for(&error).filter(|it| may_change_api || it.api == form.api).ok_or(error)?;
        }
    }

    /// Each call's id with its output. A call that has broken arguments, or whose reply did not end in the ordinary way, is
    /// answered without being run.
    async fn run(
        &self,
        mut calls: Vec<RequestedCall>,
        end: &End,
        toolbox: &mut impl Toolbox,
    ) -> Vec<(String, ToolOutput)> {
        if *end != End::Done {
            calls.iter_mut().for_each(|call| call.args = Err(NotCalled::Unfinished));
        }
        if let (Some(last), Some(Stop::Cut)) = (calls.last_mut(), end.stop()) {
            last.args = Err(NotCalled::Truncated);
        }
        let valid = calls
            .iter()
            .filter_map(|it| Some(ToolCall { name: it.name.clone(), args: it.args.clone().ok()? }));
        let mut outputs = toolbox.run(valid.map(|call| self.offer.restore(call)).collect()).await.into_iter();
        let answered = calls.into_iter().filter_map(|call| match call.args {
            Ok(_) => Some((call.id, outputs.next()?)),
            Err(cause) => {
                let error =
                    json!({"error": "invalid_arguments", "message": format!("{cause} The tool was not called.")});
                Some((call.id, ToolOutput { text: error.to_string(), is_error: true }))
            }
        });
        answered.collect()
    }
}

/// Some providers send an error in place of a reply that has a bad call. This gives that reply, and the provider's words.
fn rejected_reply(error: EndpointError) -> Result<(Reply, String), Error> {
    match &error.failure {
        Some(failure) if failure.kind == FailureKind::ModelMistake => {
            let reply = Reply {
                messages: Vec::new(),
                text: String::new(),
                reasoning: String::new(),
                calls: Vec::new(),
                // No count comes with it. To call that unknown would void the count of the whole run.
                tokens: Some(Tokens::default()),
                end: End::Stopped(Stop::InvalidCall),
            };
            Ok((reply, failure.message.clone()))
        }
        _ => Err(Error::Endpoint(error)),
    }
}

fn joined(start: String, rest: &str) -> String {
    if start.is_empty() || rest.is_empty() { start + rest } else { format!("{start}\n\n{rest}") }
}
