//! The lists of the inbox. A page is full unless it is the last.

use super::show;
use crate::db::DbError;
use crate::keys::is_id;
use crate::protocol::{Card, Page, Proposal};
use crate::store::proposals;
use crate::token::Identity;
use crate::tools::audit::page::ended_proposals;
use crate::tools::remote::may_settle;
use crate::tools::{Tools, visibility};

pub const PAGE: usize = 50;
/// The policy is not SQL, so pending proposals are filtered here. Each user can have only a few.
const BATCH: usize = 250;

type Place = (i64, String);

/// Newest first.
pub async fn pending(tools: &Tools, caller: &Identity, before: Option<&str>) -> Result<Page<Card>, DbError> {
    let start = before.and_then(|text| text.split_once('.')).filter(|(_, id)| is_id(id));
    let start = start.and_then(|(time, id)| Some((time.parse().ok()?, id.to_owned())));
    let is_visible = |proposal: &Proposal| visibility::is_involved(&tools.config, proposal, &caller.user);
    let mut found = find_pending(tools, start, PAGE + 1, is_visible).await?;
    let next =
        (found.len() > PAGE).then(|| place_of(&found[PAGE - 1])).map(|(time, id)| format!("{time}.{id}"));
    found.truncate(PAGE);
    // Read again with what other rows say of them, which is too much work for those that are not shown.
    let ids: Vec<&String> = found.iter().map(|proposal| &proposal.terms.nonce).collect();
    Ok(Page { items: named(tools, caller, &ids).await?, next })
}

/// How many the caller could approve or settle now.
pub async fn count_waiting(tools: &Tools, caller: &Identity) -> Result<usize, DbError> {
    let is_named = |proposal: &Proposal| may_settle(&tools.config, proposal, &caller.user);
    let cards = show(tools, caller, find_pending(tools, None, usize::MAX, is_named).await?).await?;
    Ok(cards.iter().filter(|card| card.may_approve || card.may_settle).count())
}

/// The last to end first. Each has one audit row that says how it ended, and those are indexed by who may see them.
pub async fn ended(tools: &Tools, caller: &Identity, before: Option<&str>) -> Result<Page<Card>, DbError> {
    let before = before.and_then(|text| text.parse().ok()).unwrap_or(i64::MAX);
    let Page { items: ids, next } = ended_proposals(tools, &caller.user, before).await?;
    let mut items = named(tools, caller, &ids).await?;
    items.sort_by_key(|card| ids.iter().position(|id| *id == card.proposal.terms.nonce));
    Ok(Page { items, next })
}

/// Newest first.
pub async fn named(tools: &Tools, caller: &Identity, ids: &[impl AsRef<str>]) -> Result<Vec<Card>, DbError> {
    show(tools, caller, proposals::find_all(&tools.database, ids).await?).await
}

async fn find_pending(
    tools: &Tools,
    before: Option<Place>,
    enough: usize,
    is_wanted: impl Fn(&Proposal) -> bool,
) -> Result<Vec<Proposal>, DbError> {
    let (mut found, mut next) = (Vec::new(), before.or(Some((i64::MAX, String::new()))));
    while let Some((time, id)) = next.filter(|_| found.len() < enough) {
        let batch = proposals::unended(&tools.database, (time, &id), BATCH).await?;
        next = batch.get(BATCH - 1).map(place_of);
        found.extend(batch.into_iter().filter(&is_wanted));
    }
    Ok(found)
}

fn place_of(proposal: &Proposal) -> Place {
    (proposal.created_at, proposal.terms.nonce.clone())
}
