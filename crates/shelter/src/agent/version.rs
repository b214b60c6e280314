//! `/version`: what an evaluation was run on.

use std::sync::{Arc, LazyLock};

use axum::Json;
use axum::extract::State;
use badday_files::digest::{digest, sha256};
use badday_model::{Model, RequestOptions};
use serde_json::{Value, json};

use super::Agent;
use crate::config::Config;
use crate::config::agent::{AgentSpec, ModelName};
use crate::tools::catalog;

/// The release, and the start of the binary's own SHA-256.
static BUILD: LazyLock<String> = LazyLock::new(|| {
    let binary = std::env::current_exe().and_then(std::fs::read).map(sha256);
    format!("{}+{}", env!("CARGO_PKG_VERSION"), binary.as_ref().map_or("unknown", |digest| &digest[..12]))
});

pub(super) fn describe(config: &Config, spec: &AgentSpec, model: Option<&(ModelName, Model)>) -> Value {
    let mut tools = catalog(config);
    tools.retain(|tool| spec.include.iter().any(|name| *name == tool.name));
    let mut version = json!({
        "model": model.map(|(name, _)| name.to_string()),
        "prompt_version": spec.prompt_version,
        "prompt_digest": sha256(&spec.prompt),
        "config_digest": config.digest,
        "tools_digest": digest(json!(tools)),
    });
    if let Some(RequestOptions { max_reply_tokens, fields }) = model.map(|(_, model)| model.options()) {
        if let Some(cap) = max_reply_tokens {
            version["max_reply_tokens"] = cap.get().into();
        }
        // A field may hold a secret.
        if !fields.all().is_empty() {
            version["request_fields_digest"] = digest(fields.all().clone().into()).into();
        }
    }
    version
}

pub(super) async fn version(State(agent): State<Arc<Agent>>) -> Json<Value> {
    let mut version = agent.version.clone();
    version["build"] = tokio::task::spawn_blocking(|| BUILD.clone()).await.ok().into();
    Json(version)
}
