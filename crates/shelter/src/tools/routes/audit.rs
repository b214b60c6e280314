//! The audit trail.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};

use super::{Caller, Reply, Shared};
use crate::db::FieldsExt;
use crate::protocol::export::{ExportPiece, ExportRequest};
use crate::protocol::{Page, ReadListing};
use crate::store::reads;
use crate::tools::Tools;
use crate::tools::audit::page::{AuditPage, page};
use crate::tools::audit::{Filter, export};
use crate::user::User;
use crate::web::{ApiError, Body};
use badday_files::Fields;
use serde_json::json;

const READS_PER_PAGE: usize = 50;

pub(super) fn router() -> Router<Arc<Tools>> {
    Router::new()
        .route("/audit", get(list))
        .route("/audit/reads", get(list_reads))
        .route("/audit/export", post(export_piece))
}

fn filter(parameters: &[(String, String)]) -> Result<Filter, ApiError> {
    Filter::parse(parameters).map_err(|mistake| ApiError::bad_request(mistake.to_string()))
}

async fn list(
    State(tools): Shared,
    Extension(caller): Caller,
    Query(mut parameters): Query<Vec<(String, String)>>,
) -> Reply<AuditPage> {
    let before = parameters.extract_if(.., |(name, _)| name == "before").last();
    let before = before.map_or(Ok(i64::MAX), |(_, number)| number.parse());
    let before = before.map_err(|_| ApiError::bad_request("“before” is the number of a row."))?;
    Ok(Json(page(&tools, &caller.user, &filter(&parameters)?, before).await?))
}

/// An auditor sees everyone's, and anyone else their own.
async fn list_reads(
    State(tools): Shared,
    Extension(caller): Caller,
    Query(ReadListing { person_is, before }): Query<ReadListing>,
) -> Reply<Page<Fields>> {
    let whose = if tools.config.is_auditor(&caller.user) { person_is.clone() } else { Some(caller.user.id) };
    if person_is.as_ref().is_some_and(|id| id.contains('\0') || whose.as_ref() != Some(id)) {
        return Ok(Json(Page { items: Vec::new(), next: None }));
    }
    let mut items =
        reads::before(&tools.database, before.unwrap_or(i64::MAX), whose.as_deref(), READS_PER_PAGE + 1)
            .await?;
    let next = (items.len() > READS_PER_PAGE).then(|| items[READS_PER_PAGE - 1]["id"].to_string());
    items.truncate(READS_PER_PAGE);
    let directory = tools.directory.get(&tools.database, &tools.config).await?;
    for row in &mut items {
        let person = directory.person(&User { id: row.text("user_id"), ..User::default() });
        row.insert("person".to_owned(), json!(person));
    }
    Ok(Json(Page { items, next }))
}

async fn export_piece(
    State(tools): Shared,
    Extension(caller): Caller,
    Body(request): Body<ExportRequest>,
) -> Reply<ExportPiece> {
    let filter = filter(&request.filter)?;
    Ok(Json(export::piece(&tools, &caller.user, &filter, request.format, request.rest).await?))
}
