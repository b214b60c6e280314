//! Counts the model tokens that the agent spends for each user. The agent has no database, and may run as several replicas.

use std::sync::Arc;

use axum::extract::{FromRequest, Request, State};
use axum::routing::post;
use axum::{Json, Router};

use super::{Tools, guard};
use crate::protocol::Usage;
use crate::store::usage;
use crate::web::{ApiError, Body};

pub fn router(tools: &Arc<Tools>) -> Router {
    Router::new().route("/usage", post(add)).with_state(tools.clone())
}

/// Gives the user's total for today.
async fn add(State(tools): State<Arc<Tools>>, mut request: Request) -> Result<Json<i64>, ApiError> {
    let identity = guard::agent_caller(&tools, &mut request)?;
    let Body(Usage { tokens }) = Body::from_request(request, &()).await?;
    Ok(Json(usage::add(&tools.database, &identity, tokens.into()).await?))
}
