//! Answers one message.

use axum::http::StatusCode;
use badday_model::{Answer, Conversation, Error, FailureKind, Model, Stop, Tokens, ToolSpec};
use serde_json::json;
use tokio::sync::mpsc::UnboundedSender;

use super::budget::Budget;
use super::rails::{OutputFilter, input};
use super::stop::StopReason;
use super::tool_client::ToolClient;
use super::toolbox::{DATA_RULE, GuardedTools, Meter};
use super::{Agent, HOW_TO_CONNECT};
use crate::config::agent::ModelName;
use crate::protocol::Part;
use crate::telemetry::{Capture, Trace};
use crate::web::ApiError;

pub enum Event {
    Part(Part),
    End(Ending),
}

pub enum Ending {
    Answered(Option<Tokens>),
    Stopped(StopReason),
    Failed(ApiError),
}

pub struct Turn {
    /// Earlier messages, each with its answer.
    pub history: Vec<(String, String)>,
    pub text: String,
    /// What the record adds to the message. It is not the user's, so the input rails do not judge it.
    pub note: Option<String>,
    pub tool_client: ToolClient,
    pub tools: Vec<ToolSpec>,
}

pub(super) async fn answer(
    agent: &Agent,
    turn: Turn,
    budget: &Budget<'_>,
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
    let output = OutputFilter::new(&agent.spec.output, events);
    let ending = tokio::select! {
        ending = converse(agent, model, turn, budget, &output, trace) => ending,
        () = output.stopped() => Ending::Answered(None),
        () = tokio::time::sleep(agent.spec.time_limit) => {
            Ending::Failed(ApiError::new(StatusCode::GATEWAY_TIMEOUT, "model_slow", "The model took too long, and was stopped."))
        }
    };
    let (written, stop) = output.finish(trace);
    trace.capture(Capture::Messages, "gen_ai.output.messages", || message("assistant", &written));
    stop.map_or(ending, Ending::Stopped)
}

async fn converse(
    agent: &Agent,
    model: &(ModelName, Model),
    turn: Turn,
    budget: &Budget<'_>,
    output: &OutputFilter<'_>,
    trace: &Trace,
) -> Ending {
    let spec = &agent.spec;
    match budget.report().await {
        Err(error) => return Ending::Failed(error),
        Ok(()) if budget.is_spent() => return Ending::Stopped(StopReason::DailyBudgetSpent),
        Ok(()) => {}
    }
    if let Err(reason) = input::check(&spec.input, &turn.text, model, budget, trace).await {
        return Ending::Stopped(reason);
    }
    let history_bytes: usize = turn.history.iter().map(|(said, answer)| said.len() + answer.len()).sum();
    let context_bytes = spec.prompt.len() + definitions(&turn.tools).len() + history_bytes + turn.text.len();
    let mut toolbox = GuardedTools {
        tool_client: &turn.tool_client,
        offered: turn.tools.iter().map(|tool| tool.name.clone()).collect(),
        calls_left: spec.max_tool_calls,
        output,
        meter: Meter::new(trace, &model.0, "answer", budget, context_bytes),
    };
    let (prompt, listener) =
        (format!("{}\n\n{DATA_RULE}", spec.prompt.trim()), |text: &str| output.write(text));
    // One step to learn that the budget is spent, and one to answer.
    let mut conversation = Conversation::new(&model.1, Some(&prompt), turn.tools, spec.max_tool_calls + 2);
    conversation.stream_to(&listener);
    for (said, answer) in turn.history.iter().filter(|(said, _)| !input::matches_pattern(&spec.input, said)) {
        conversation.add_history(said, answer);
    }
    let text = turn.note.map_or_else(|| turn.text.clone(), |note| format!("{}\n\n{note}", turn.text));
    match conversation.say(&text, &mut toolbox).await {
        Ok(Answer { stop: Some(Stop::Cut), .. }) => Ending::Stopped(StopReason::CutOff),
        Ok(Answer { stop: Some(Stop::Refusal), .. }) => Ending::Stopped(StopReason::Refused),
        Ok(Answer { stop: Some(Stop::Filtered), .. }) => Ending::Stopped(StopReason::Filtered),
        Ok(answer) if answer.text.trim().is_empty() => Ending::Stopped(StopReason::NoAnswer),
        Ok(_) => {
            output.flush();
            Ending::Answered(toolbox.meter.tokens)
        }
        Err(Error::OutOfTokens) if budget.is_spent() => Ending::Stopped(StopReason::DailyBudgetSpent),
        // The steps can also go to calls that were broken or rejected.
        Err(Error::TooManySteps(_)) if toolbox.calls_left > 0 => Ending::Stopped(StopReason::NoAnswer),
        Err(Error::TooManySteps(_) | Error::OutOfTokens) => {
            Ending::Stopped(StopReason::BudgetSpent { max_tool_calls: spec.max_tool_calls })
        }
        Err(error) => {
            toolbox.meter.failed(&error);
            tracing::error!(cause = for_log(&error), "the model failed");
            Ending::Failed(model_failure(&error, agent.is_dev))
        }
    }
}

/// It says what the user can do, in our own words. The provider's could name the account, or quote a key.
fn model_failure(error: &Error, is_dev: bool) -> ApiError {
    let kind = if let Error::Endpoint(error) = error { error.failure_kind() } else { None };
    let (cause, advice) = match kind {
        Some(FailureKind::Quota | FailureKind::BadKey | FailureKind::Unavailable) => {
            ("The model cannot be used at present.", "Tell whoever runs this service.")
        }
        Some(FailureKind::RateLimit) => ("The model is busy.", "Try again shortly."),
        Some(FailureKind::Refused) => {
            ("The model's provider did not accept this request.", "Try other words, or a new conversation.")
        }
        _ => ("The model cannot be reached, or gave no usable reply.", "Try again shortly."),
    };
    let advice = if is_dev { "The terminal has the cause." } else { advice };
    ApiError::new(StatusCode::BAD_GATEWAY, "model_unavailable", format!("{cause} {advice}"))
}

/// An endpoint's error can quote the conversation, so its body is logged only if messages are captured.
pub(super) fn for_log(error: &Error) -> String {
    match error {
        Error::Endpoint(error) if !Capture::Messages.is_on() => error.summary(),
        other => other.to_string(),
    }
}

fn definitions(tools: &[ToolSpec]) -> String {
    let each = tools.iter().map(|tool| {
        json!({"type": "function", "name": tool.name, "description": tool.description, "parameters": tool.schema})
    });
    json!(each.collect::<Vec<_>>()).to_string()
}
