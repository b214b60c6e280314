//! The audit trail's routes. An export is passed on piece by piece, so its size does not matter.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};

use super::Gateway;
use super::api::{Reply, Shared};
use super::session::Caller;
use crate::clock;
use crate::protocol::ReadListing;
use crate::protocol::export::{ExportFormat, ExportPiece, ExportRequest};
use crate::web::ApiError;

/// How many rows a whole export has. The page saves the file only if that many arrived.
const ROWS_HEADER: &str = "shelter-rows";
/// For a reader behind a proxy that hides a broken connection. With no line end, it is never counted as a row.
const INCOMPLETE: &str = "INCOMPLETE: the export failed here. Export it again.";
/// For that line to be sent, before the connection is broken.
const LAST_WRITE: Duration = Duration::from_millis(100);

type Parameters = Query<Vec<(String, String)>>;

pub(super) async fn list(State(gateway): Shared, caller: Caller, Query(parameters): Parameters) -> Reply {
    gateway.tools.list(&caller, "/audit", &parameters).await.map(Json)
}

pub(super) async fn reads(
    State(gateway): Shared,
    caller: Caller,
    Query(listing): Query<ReadListing>,
) -> Reply {
    gateway.tools.list(&caller, "/audit/reads", &listing).await.map(Json)
}

struct Export {
    gateway: Arc<Gateway>,
    caller: Caller,
    request: ExportRequest,
    rows_left: usize,
}

pub(super) async fn export(
    State(gateway): Shared,
    caller: Caller,
    Path(extension): Path<String>,
    Query(filter): Parameters,
) -> Result<Response, ApiError> {
    let (format, kind) = match extension.as_str() {
        "csv" => (ExportFormat::Csv, "text/csv; charset=utf-8"),
        "jsonl" => (ExportFormat::Jsonl, "application/jsonl; charset=utf-8"),
        _ => return Err(ApiError::not_found()),
    };
    let request = ExportRequest { format, filter, rest: None };
    let mut export = Export { gateway, caller, request, rows_left: 0 };
    // A bad filter or an early failure is still an ordinary error.
    let first = export.next_piece().await?;
    let name =
        format!("{}-audit-{}.{extension}", export.gateway.config.name, &clock::text(clock::now())[..10]);
    let headers = [
        (header::CONTENT_TYPE.as_str(), kind.to_owned()),
        (header::CONTENT_DISPOSITION.as_str(), format!("attachment; filename=\"{name}\"")),
        (ROWS_HEADER, first.total.unwrap_or_default().to_string()),
    ];
    let rest = stream::try_unfold(export, async |mut export| match export.request.rest {
        Some(_) => export.next_piece().await.map(|piece| Some((piece.text, export))),
        None => Ok(None),
    });
    let rest = rest.flat_map(|piece| match piece {
        Ok(text) => stream::iter(vec![Ok(text)]),
        Err(error) => {
            stream::iter(vec![Ok(INCOMPLETE.to_owned()), Err(io::Error::other(error.notice.message))])
        }
    });
    let body = stream::iter([Ok(first.text)]).chain(rest).then(async |piece| {
        if let Err(cause) = &piece {
            tracing::warn!(%cause, "an export of the audit trail failed halfway");
            tokio::time::sleep(LAST_WRITE).await;
        }
        piece
    });
    Ok((headers, Body::from_stream(body)).into_response())
}

impl Export {
    /// Each is a request of its own, so someone who is revoked gets no more.
    async fn next_piece(&mut self) -> Result<ExportPiece, ApiError> {
        let piece: ExportPiece =
            self.gateway.tools.post(&self.caller, "/audit/export", &self.request).await?;
        // The count is off if the user's access changed meanwhile, or the database was restored.
        let left = piece.total.unwrap_or(self.rows_left).checked_sub(piece.rows);
        self.rows_left = left.filter(|left| (*left > 0) == piece.rest.is_some()).ok_or_else(|| {
            let message = "The rows that you may see changed during the export. Export them again.";
            ApiError::new(StatusCode::CONFLICT, "changed", message)
        })?;
        self.request.rest = piece.rest;
        Ok(piece)
    }
}
