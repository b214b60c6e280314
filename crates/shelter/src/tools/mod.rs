//! `shelter tools`: the only process that reaches the database and the upstreams.

mod apply;
mod ask_again;
mod audit;
mod callers;
mod cards;
mod catalog;
mod close;
mod eligibility;
mod guard;
mod lock;
mod mcp;
mod oauth;
mod outcome;
mod paging;
mod plain_call;
mod propose;
mod read;
mod read_log;
mod refusal;
mod remote;
mod routes;
mod slots;
mod standing;
mod usage;
mod visibility;

use std::num::NonZeroU32;
use std::sync::Arc;

use audit::AuditIndex;
pub use catalog::catalog;
use slots::Slots;

use crate::cli::ToolsFlags;
use crate::config::Config;
use crate::config::parameter::ArgumentError;
use crate::db::validate::{Validated, validate_statements};
use crate::db::{Cause, Database, DbError, migrate, privileges};
use crate::erasure::retention;
use crate::failure::Failure;
use crate::keys::Keyring;
use crate::protocol::Notice;
use crate::settings::{self, Settings};
use crate::signing::PublicKeys;

use crate::token::{self, IdentityVerifier};
use crate::upstream::Upstreams;

use crate::web::limit::Limiter;
use crate::web::serve::{Listener, TASKS, serve};
use crate::web::{ApiError, Callers, observed};

const DEFAULT_CALLS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(3000).unwrap();
const REFUSALS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(120).unwrap();

pub struct Tools {
    config: Config,
    database: Arc<Database>,
    validated: Validated,
    upstreams: Upstreams,
    callers: callers::Callers,
    protected_resource: Option<oauth::ProtectedResource>,
    audit_index: AuditIndex,
    findings: cards::Findings,
    directory: cards::DirectoryCache,
    call_slots: Slots,
    approval_slots: Slots,
    upstream_slots: Slots,
    /// On the MCP listener: each user's requests, and each address's that have no valid key.
    calls: Limiter,
    refusals: Limiter,
    agent_keys: Keyring,
    gateway_keys: Keyring,
    identities: IdentityVerifier,
    client_tokens: Option<IdentityVerifier>,
    approval_keys: Option<PublicKeys>,
}

/// What a model is told when its call fails.
struct ToolError(Notice);

impl ToolError {
    fn new(code: &str, message: impl Into<String>) -> Self {
        Self(Notice::new(code, message))
    }

    fn invalid(message: impl Into<String>) -> Self {
        Self::new("invalid_arguments", message)
    }

    /// The same whether the row is missing or someone else's.
    fn not_found() -> Self {
        Self::new("not_found", "Nothing matches, or it is not this user's to see.")
    }
}

impl From<ArgumentError> for ToolError {
    fn from(error: ArgumentError) -> Self {
        Self::invalid(error.to_string())
    }
}

impl From<DbError> for ToolError {
    fn from(error: DbError) -> Self {
        if let DbError::Refused { cause: Cause::Data | Cause::Raised, .. } = error {
            tracing::warn!(cause = error.for_log(), "a call's values were refused");
            return Self::invalid(
                "The database does not take these values. Check the form of each argument.",
            );
        }
        Self(ApiError::from(error).notice)
    }
}

pub async fn run(mut config: Config, flags: &ToolsFlags, settings: &Settings) -> Result<(), Failure> {
    let approval_keys = settings.public_keys(settings::PUBLIC_KEY_APPROVAL)?;
    if approval_keys.is_none() && !config.actions.is_empty() {
        tracing::warn!(
            "SHELTER_PUBLIC_KEY_APPROVAL is not set, so no action is offered and nothing can be applied"
        );
        config.actions.clear();
    }
    config.check_pins().map_err(Failure::File)?;
    let agent_keys = settings.keys(settings::KEY_AGENT_TO_TOOLS)?;
    let database = Arc::new(Database::open(settings.require(settings::DATABASE_URL)?, Some(&config))?);

    let mut tools = Tools {
        agent_keys,
        gateway_keys: settings.keys(settings::KEY_GATEWAY_TO_TOOLS)?,
        identities: IdentityVerifier::new(
            token::IDENTITY,
            settings
                .public_keys(settings::PUBLIC_KEY_IDENTITY)?
                .ok_or_else(|| settings::missing(settings::PUBLIC_KEY_IDENTITY))?,
        ),
        client_tokens: settings
            .public_keys(settings::PUBLIC_KEY_CLIENT_TOKEN)?
            .map(|keys| IdentityVerifier::new(token::CLIENT, keys)),
        approval_keys,
        validated: Validated::default(),
        upstreams: Upstreams::new(&config, settings, flags.server.dev)?,
        callers: callers::Callers::new(database.clone()),
        protected_resource: oauth::ProtectedResource::new(&config, settings)?,
        audit_index: AuditIndex::default(),
        findings: cards::Findings::default(),
        directory: cards::DirectoryCache::new(if flags.server.dev {
            config.demo_users.clone()
        } else {
            Vec::new()
        }),
        call_slots: Slots::for_calls(),
        approval_slots: Slots::for_approvals(),
        upstream_slots: Slots::for_upstreams(),
        calls: Limiter::per_minute(
            settings.rate(settings::CALLS_PER_MINUTE)?.unwrap_or(DEFAULT_CALLS_PER_MINUTE),
        ),
        refusals: Limiter::per_minute(REFUSALS_PER_MINUTE),
        database,
        config,
    };
    migrate::require_current(&tools.database).await?;
    migrate::require_retention(&tools.database, &tools.config).await?;
    if !flags.server.dev {
        privileges::require_least(&tools.database, &tools.config).await?;
    }
    tools.validated = validate_statements(&tools.database, &tools.config).await?;
    let tools = Arc::new(tools);
    TASKS.spawn(close::sweep_forever(tools.clone()));
    TASKS.spawn(remote::resume_forever(tools.clone()));
    TASKS.spawn(retention::enforce_forever(tools.database.clone()));
    tokio::spawn(mcp::connect_upstreams(tools.clone()));
    tokio::spawn(audit::follow_forever(tools.clone()));
    let listeners = vec![
        Listener {
            name: "mcp",
            address: flags.listen.clone(),
            router: observed(
                mcp::router(&tools).merge(usage::router(&tools)).merge(oauth::router(&tools)),
                Callers::Services,
            ),
        },
        Listener {
            name: "approvals",
            address: flags.approvals_listen.clone(),
            router: observed(routes::router(&tools), Callers::Services),
        },
    ];
    let served = serve(listeners, &flags.server, Some(tools.database.clone())).await;
    tools.database.close().await;
    served
}
