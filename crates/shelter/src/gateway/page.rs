//! The page's files, which are built into the binary.

use axum::extract::Path;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use include_dir::{Dir, include_dir};

use crate::web::ApiError;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/page");

const KINDS: [(&str, &str); 4] = [
    ("html", "text/html; charset=utf-8"),
    ("js", "text/javascript; charset=utf-8"),
    ("css", "text/css; charset=utf-8"),
    ("svg", "image/svg+xml"),
];

pub(super) async fn index() -> Result<Response, ApiError> {
    file("index.html")
}

pub(super) async fn asset(Path(name): Path<String>) -> Result<Response, ApiError> {
    file(&name)
}

fn file(name: &str) -> Result<Response, ApiError> {
    let kind = KINDS.iter().find(|(extension, _)| name.rsplit('.').next() == Some(extension));
    let ((_, kind), file) = kind.zip(FILES.get_file(name)).ok_or_else(ApiError::not_found)?;
    Ok(([(header::CONTENT_TYPE, *kind)], file.contents()).into_response())
}
