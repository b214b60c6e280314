//! Answers one message.

use axum::http::StatusCode;
use badday_model::{Conversation, Error, Model, Tokens, ToolSpec};
use serde_json::json;
use tokio::sync::mpsc::UnboundedSender;

use super::link::Link;
use super::rails::{Outlet, input};
use super::toolbox::{DATA_RULE, Guarded, Meter};
use super::{Agent, HOW_TO_CONNECT};
use crate::file::agent::ModelName;
use crate::protocol::{Notice, Part};
use crate::telemetry::{Capture, Trace};
use crate::web::ApiError;

pub enum Event {
    Part(Part),
    End(Ending),
}

pub enum Ending {
    Answered(Option<Tokens>),
    /// By a rail or the budget.
    Stopped(Notice),
    Failed(ApiError),
}

pub struct Turn {
    /// Earlier messages, each with its answer.
    pub history: Vec<(String, String)>,
    pub text: String,
    pub link: Link,
    pub tools: Vec<ToolSpec>,
}

pub(super) async fn answer(
    agent: &Agent,
    turn: Turn,
    events: &UnboundedSender<Event>,
    trace: &Trace,
) -> Ending {
    let Some(model) = &agent.model else {
        let message = format!("No model is connected. {HOW_TO_CONNECT}");
        return Ending::Failed(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "no_model", message));
    };
    let message = |role: &str, text: &str| {
        json!([{"role": role, "parts": [{"type": "text", "content": text}]}]).to_string()
    };
    trace.capture(Capture::Messages, "gen_ai.input.messages", || message("user", &turn.text));
    trace.capture(Capture::Tools, "gen_ai.tool.definitions", || definitions(&turn.tools));
    let outlet = Outlet::new(&agent.spec.output, events);
    let ending = tokio::select! {
        ending = converse(agent, model, turn, &outlet, trace) => ending,
        () = outlet.closed() => Ending::Answered(None),
        () = tokio::time::sleep(agent.spec.time_limit) => {
            Ending::Failed(ApiError::new(StatusCode::GATEWAY_TIMEOUT, "model_slow", "The model took too long, and was stopped."))
        }
    };
    let (written, stop) = outlet.conclude(trace);
    trace.capture(Capture::Messages, "gen_ai.output.messages", || message("assistant", &written));
    stop.map_or(ending, Ending::Stopped)
}

async fn converse(
    agent: &Agent,
    model: &(ModelName, Model),
    turn: Turn,
    outlet: &Outlet<'_>,
    trace: &Trace,
) -> Ending {
    let spec = &agent.spec;
    if let Err(notice) = input::check(&spec.input, &turn.text, model, trace).await {
        return Ending::Stopped(notice);
    }
    let mut toolbox = Guarded {
        link: &turn.link,
        offered: turn.tools.iter().map(|tool| tool.name.clone()).collect(),
        calls_left: spec.max_tool_calls,
        outlet,
        meter: Meter::new(trace, &model.0, "answer"),
    };
    let (prompt, listener) =
        (format!("{}\n\n{DATA_RULE}", spec.prompt.trim()), |text: &str| outlet.write(text));
    // One step to hear that the budget is spent, and one to answer.
    let mut conversation = Conversation::new(&model.1, Some(&prompt), turn.tools, spec.max_tool_calls + 2);
    conversation.stream_to(&listener);
    for (said, answer) in turn.history.iter().filter(|(said, _)| !input::matches_pattern(&spec.input, said)) {
        conversation.recall(said, answer);
    }
    match conversation.say(&turn.text, &mut toolbox).await {
        Ok(text) if text.trim().is_empty() => {
            Ending::Stopped(Notice::new("no_answer", "The model gave no answer."))
        }
        Ok(_) => {
            outlet.flush();
            Ending::Answered(toolbox.meter.tokens)
        }
        Err(Error::TooManySteps(_) | Error::OutOfTokens) => {
            let message = format!(
                "The assistant used its {} tool calls without an answer, and was stopped.",
                spec.max_tool_calls
            );
            Ending::Stopped(Notice::new("budget_spent", message))
        }
        Err(error) => {
            tracing::error!(cause = for_log(&error), "the model failed");
            let hint = if agent.is_dev { " The terminal has the cause." } else { " Try again shortly." };
            let message = format!("The model cannot be reached, or gave no usable reply.{hint}");
            Ending::Failed(ApiError::new(StatusCode::BAD_GATEWAY, "model_unavailable", message))
        }
    }
}

/// An endpoint's error can quote the conversation, so its body is logged only if messages are captured.
pub(super) fn for_log(error: &Error) -> String {
    match error {
        // What is quoted follows the first colon. A request that was never answered quotes nothing.
        Error::Endpoint(cause)
            if !Capture::Messages.is_on() && !cause.starts_with("error sending request") =>
        {
            cause.split(": ").next().unwrap_or_default().to_owned()
        }
        other => other.to_string(),
    }
}

fn definitions(tools: &[ToolSpec]) -> String {
    let each = tools.iter().map(|tool| {
        json!({"type": "function", "name": tool.name, "description": tool.description, "parameters": tool.schema})
    });
    json!(each.collect::<Vec<_>>()).to_string()
}
