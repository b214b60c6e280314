//! Takes a signed approval, and tells the approver what came of it.

use axum::Extension;
use axum::extract::State;
use axum::http::StatusCode;

use super::proposals::{stored, visible};
use super::{Caller, Reply, Shared};
use crate::db::DbError;
use crate::protocol::{ApplyRequest, Card};
use crate::telemetry::Trace;
use crate::telemetry::metrics::Count;
use crate::tools::apply::{self, ApplyError};
use crate::tools::refusal::Refusal;
use crate::tools::visibility;
use crate::web::serve::TASKS;
use crate::web::{ApiError, Body, Id};

pub(super) async fn apply_approval(
    State(tools): Shared,
    Extension(caller): Caller,
    Extension(trace): Extension<Trace>,
    Id(id): Id,
    Body(ApplyRequest { token }): Body<ApplyRequest>,
) -> Reply<Card> {
    let proposal = stored(&tools, &id).await?;
    // In a task, so that a caller who hangs up cannot keep a refusal out of the audit trail.
    let work = TASKS.spawn(async move {
        let (span, action) = (trace.span("approval"), &proposal.terms.action);
        span.set("shelter.action", action.clone());
        span.set("shelter.proposal", id.clone());
        let (code, error) = match apply::apply(&tools, &proposal, &caller, token.as_deref()).await {
            Ok(event) => {
                Count::Proposals.add(action, event.as_str());
                return visible(&tools, &caller, &id).await.map_err(|_| outcome_unknown());
            }
            Err(ApplyError::Refused(refusal)) => {
                Count::Proposals.add(action, "approval_refused");
                let is_visible = visibility::may_see(&tools.config, &proposal, &caller.user);
                (
                    refusal.code_and_message().0,
                    if is_visible { refused(&refusal) } else { ApiError::not_found() },
                )
            }
            // The connection may have broken during the commit.
            Err(ApplyError::Database(DbError::Unreachable(cause))) => {
                tracing::error!(cause, "the database went away during an approval");
                ("breakdown", outcome_unknown())
            }
            Err(ApplyError::Database(error)) => ("breakdown", error.into()),
        };
        span.fail(code);
        Err(error)
    });
    work.await.unwrap_or_else(|_| Err(outcome_unknown()))
}

pub(super) fn refused(refusal: &Refusal) -> ApiError {
    let (code, message) = match (refusal, refusal.code_and_message()) {
        (Refusal::Raised(raised), (code, _)) => {
            (code, format!("The database refused it: “{raised}” Nothing was changed."))
        }
        (_, usual) => usual,
    };
    let is_conflict = refusal.ends_as().is_some()
        || matches!(
            refusal,
            Refusal::AlreadyDecided
                | Refusal::AlreadyApproved
                | Refusal::ResourceBusy
                | Refusal::ToolWithdrawn
        );
    if matches!(refusal, Refusal::StateUnread) {
        return ApiError::new(StatusCode::SERVICE_UNAVAILABLE, code, message);
    }
    ApiError::new(if is_conflict { StatusCode::CONFLICT } else { StatusCode::FORBIDDEN }, code, message)
}

fn outcome_unknown() -> ApiError {
    let message = "The database went away, so the outcome is not known yet. It is safe to approve again.";
    ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "outcome_unknown", message)
}
