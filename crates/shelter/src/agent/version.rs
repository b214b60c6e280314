//! `/version`: what an evaluation was run on.

use std::sync::{Arc, LazyLock};

use axum::Json;
use axum::extract::State;
use badday_files::digest::{digest, sha256};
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

pub(super) fn describe(config: &Config, spec: &AgentSpec, model: Option<&ModelName>) -> Value {
    let mut tools = catalog(config);
    tools.retain(|tool| spec.include.iter().any(|name| *name == tool.name));
    json!({
        "model": model.map(ModelName::to_string),
        "prompt_version": spec.prompt_version,
        "prompt_digest": sha256(&spec.prompt),
        "config_digest": config.digest,
        "tools_digest": digest(json!(tools)),
    })
}

pub(super) async fn version(State(agent): State<Arc<Agent>>) -> Json<Value> {
    let mut version = agent.version.clone();
    version["build"] = tokio::task::spawn_blocking(|| BUILD.clone()).await.ok().into();
    Json(version)
}
