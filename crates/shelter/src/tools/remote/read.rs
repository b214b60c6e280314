//! Reads from an upstream: for a tool, for an action's state, and for its check.

use badday_files::Fields;
use serde_json::{Value, json};

use crate::config::call::Call;
use crate::config::remote::{Check, Read, RemoteEffect, RemoteTool};
use crate::config::selection::{SelectionError, as_record};
use crate::config::slots::{FillError, Values};
use crate::exact::{Record, object_text};
use crate::tools::lock::unfit_as_state;
use crate::tools::read::keep_what_fits;
use crate::tools::{ToolError, Tools};
use crate::upstream::{MAX_ERROR_CHARS, Reply, UpstreamError};
use crate::user::User;
use badday_files::terminal::brief;

/// Its text is for the log, and quotes nothing that was read.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Fill(#[from] FillError),
    #[error(transparent)]
    Upstream(#[from] UpstreamError),
    #[error(transparent)]
    Selection(#[from] SelectionError),
    #[error("it gave {0}")]
    Unfit(&'static str),
}

struct Rows {
    items: Vec<Record>,
    is_partial: bool,
}

/// None if the upstream says that there is no such thing. A state or a check `is_evidence`, and must be beyond doubt.
async fn fetch(
    tools: &Tools,
    read: &Read,
    values: Values<'_>,
    is_evidence: bool,
) -> Result<Option<Rows>, ReadError> {
    match fetch_rows(tools, read, values, is_evidence).await {
        Err(ReadError::Upstream(UpstreamError::Refused { code, .. }))
            if matches!(&*code, "HTTP 404" | "HTTP 410") =>
        {
            Ok(None)
        }
        Err(ReadError::Upstream(UpstreamError::Refused { text, .. } | UpstreamError::Reported(text)))
            if means_not_found(read, &text) =>
        {
            Ok(None)
        }
        rows => rows.map(Some),
    }
}

fn means_not_found(read: &Read, error: &str) -> bool {
    read.not_found.iter().any(|pattern| pattern.is_match(error))
}

/// Whether the call's own rule, or else the usual signs, make it an error.
pub(super) fn is_error(call: &Call, reply: &Reply, values: Values) -> bool {
    match &call.success {
        Some(rule) => rule.verdict(as_record(&reply.body).as_ref(), values) != Some(true),
        None => reply.looks_like_an_error(),
    }
}

async fn fetch_rows(
    tools: &Tools,
    read: &Read,
    values: Values<'_>,
    is_evidence: bool,
) -> Result<Rows, ReadError> {
    let reply = tools.upstreams.fetch(&read.call, read.call.fill(values)?).await?;
    let selected = read.selection.apply(&reply.body, &reply.headers, values);
    // A model may well read a record whose own status is `failed`.
    let is_guess_enough = is_evidence || selected.as_ref().map_or(true, Vec::is_empty);
    if (is_guess_enough || read.call.success.is_some()) && is_error(&read.call, &reply, values) {
        let text = brief(&reply.error_text(), MAX_ERROR_CHARS);
        // The words of a record are data, which `where` and `fields` must be able to hide.
        let may_be_a_record =
            read.selection.is_of_one_item(&reply.body) && !matches!(selected, Err(SelectionError::NoFields));
        return Err(if may_be_a_record && !means_not_found(read, &text) {
            ReadError::Unfit("a reply that counts as an error")
        } else {
            UpstreamError::Reported(text).into()
        });
    }
    if is_evidence && reply.is_undecided {
        return Err(ReadError::Unfit("no final answer"));
    }
    let mut items = selected?;
    let is_partial = reply.is_partial(read.selection.is_of_a_list(&reply.body))
        || read.max_rows.is_some_and(|max| items.len() > max);
    items.truncate(read.max_rows.unwrap_or(2));
    Ok(Rows { items, is_partial })
}

pub async fn call_tool(
    tools: &Tools,
    tool: &RemoteTool,
    user: &User,
    given: &Fields,
) -> Result<Value, ToolError> {
    let arguments = tool.parameters.accept(given)?;
    let _slot = tools.upstream_slots.take(&user.id).await?;
    let rows =
        fetch(tools, &tool.read, Values { arguments: &arguments, user, approved: None }, false).await?;
    let Rows { items, is_partial } = rows.ok_or_else(ToolError::not_found)?;
    let (found, mut items) = (items.len(), items.into_iter().map(Record::into_fields).collect());
    keep_what_fits(&mut items)?;
    match tool.read.max_rows {
        Some(_) => Ok(json!({"has_more": is_partial || items.len() < found, "items": items})),
        None if found > 1 => Err(ReadError::Unfit("several rows, and the tool says `rows: one`").into()),
        None => {
            let mut row: Fields = items.pop().ok_or_else(ToolError::not_found)?;
            row.extend(is_partial.then(|| ("has_more".to_owned(), true.into())));
            Ok(row.into())
        }
    }
}

/// One record, or a list as `items`. A part of either proves nothing, so it is an error.
async fn read_whole(tools: &Tools, read: &Read, values: Values<'_>) -> Result<Option<Record>, ReadError> {
    let Some(Rows { mut items, is_partial }) = fetch(tools, read, values, true).await? else {
        return Ok(None);
    };
    match read.max_rows {
        _ if is_partial => Err(ReadError::Unfit("only a part of the rows, or more than `rows` allows")),
        None if items.len() > 1 => Err(ReadError::Unfit("several rows, and `rows` is not given")),
        None => Ok(items.pop()),
        Some(_) => {
            let list = format!("[{}]", items.iter().map(Record::text).collect::<Vec<_>>().join(","));
            Ok(Some(Record::parse(object_text([("items", list)])).ok_or(SelectionError::TooDeep)?))
        }
    }
}

/// None if there is no such record for this user.
pub async fn read_state(
    tools: &Tools,
    effect: &RemoteEffect,
    user: &User,
    arguments: &Record,
) -> Result<Option<Record>, ReadError> {
    let Some(read) = &effect.state else { return Ok(Some(Record::default())) };
    let state = read_whole(tools, read, Values { arguments, user, approved: None }).await?;
    unfit_as_state(state.as_slice()).map_or(Ok(state), |mistake| Err(ReadError::Unfit(mistake)))
}

/// Whether the change is there. None if the rule gives neither true nor false.
pub(super) async fn is_there(
    tools: &Tools,
    effect: &RemoteEffect,
    check: &Check,
    values: Values<'_>,
) -> Result<Option<bool>, ReadError> {
    let read = check.read.as_ref().or(effect.state.as_ref()).expect("a check has one of them");
    Ok(check.applied.verdict(read_whole(tools, read, values).await?.as_ref(), values))
}

impl From<ReadError> for ToolError {
    fn from(error: ReadError) -> Self {
        tracing::warn!(cause = %error, "an upstream's read failed");
        match error {
            ReadError::Fill(FillError::Missing(name)) => {
                Self::new("not_allowed", format!("This needs `{name}`, which has no value here."))
            }
            ReadError::Fill(unfit) => Self::invalid(unfit.to_string()),
            ReadError::Upstream(UpstreamError::Withdrawn) => Self::new(
                "withdrawn",
                "This tool is withdrawn, because its upstream has changed it. An operator must accept the change.",
            ),
            ReadError::Upstream(UpstreamError::Refused { code, .. }) if code == "HTTP 401" => Self::new(
                "unavailable",
                "The upstream does not accept this service's credential. Tell whoever runs it.",
            ),
            ReadError::Upstream(UpstreamError::Refused { code, text }) => {
                Self::new("upstream_error", format!("The upstream refused with {code}: {text}"))
            }
            ReadError::Upstream(UpstreamError::Reported(text)) => {
                Self::new("upstream_error", format!("The upstream reported an error: {text}"))
            }
            ReadError::Upstream(_) => Self::new(
                "unavailable",
                "The upstream gave no answer. Nothing was changed, so it is safe to try again.",
            ),
            unusable => Self::new("failed", format!("The upstream's answer cannot be used: {unusable}.")),
        }
    }
}
