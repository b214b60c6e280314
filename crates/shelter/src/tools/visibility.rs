//! Who may see a proposal and its audit rows: the requester, whoever answered it, and those whom its action names.

use badday_files::Fields;

use crate::clock;
use crate::config::Config;
use crate::config::policy::Facts;
use crate::db::{Database, DbError, FieldsExt};
use crate::protocol::{Card, Page, Proposal, Status};
use crate::store::audit::{self, Event, PolicyContext};
use crate::store::proposals;
use crate::user::User;

const PAGE: usize = 50;
/// The policy is not SQL, so rows are filtered here. One request looks at `BATCH * BATCHES` at most.
const BATCH: usize = 250;
const BATCHES: usize = 20;

pub fn card(config: &Config, proposal: Proposal, user: &User) -> Option<Card> {
    let terms = &proposal.terms;
    let policy = config.action(&terms.action).map(|action| &action.policy);
    let facts = Facts {
        requester: &terms.requester,
        approver: Some(user),
        state: &terms.state,
        arguments: &terms.arguments,
    };
    let is_own = terms.requester.id == user.id;
    let is_approver = policy.is_some_and(|policy| policy.may_approve(facts));
    let is_open = proposal.status == Status::Pending;
    (is_own || is_approver || proposal.decided_by.as_ref() == Some(&user.id)).then(|| Card {
        digest: proposal.digest(),
        outbox: config
            .action(&proposal.terms.action)
            .and_then(|action| Some(action.outbox.as_ref()?.topic.clone())),
        may_approve: is_approver,
        may_reject: is_open && (is_own || is_approver),
        proposal,
    })
}

pub async fn cards(
    database: &Database,
    config: &Config,
    user: &User,
    only_pending: bool,
    before: Option<&str>,
) -> Result<Page<Card>, DbError> {
    let start = before.and_then(|text| text.split_once('.')).filter(|(_, id)| crate::keys::is_id(id));
    let start = start.and_then(|(time, id)| Some((time.parse().ok()?, id.to_owned())));
    let (items, next) = filtered_page(
        start.unwrap_or((i64::MAX, String::new())),
        |(time, id)| async move { proposals::newest(database, only_pending, (time, &id), BATCH).await },
        |proposal| (proposal.created_at, proposal.terms.nonce.clone()),
        |proposal| {
            let is_wanted = !only_pending || proposal.expires_at > clock::now();
            is_wanted.then(|| card(config, proposal, user)).flatten()
        },
    )
    .await?;
    Ok(Page { items, next: next.map(|(time, id)| format!("{time}.{id}")) })
}

pub async fn audit_rows(
    database: &Database,
    config: &Config,
    user: &User,
    before: Option<&str>,
) -> Result<Page<Fields>, DbError> {
    let (items, next) = filtered_page(
        before.and_then(|text| text.parse().ok()).unwrap_or(i64::MAX),
        |before| audit::before(database, before, BATCH),
        |row| row.integer("seq").unwrap_or_default(),
        |row| may_see_row(config, &row, user)?.then_some(row),
    )
    .await?;
    Ok(Page { items, next: next.map(|row| row.to_string()) })
}

/// A page of the rows before `place` that are `shown`, and the place of the next page.
async fn filtered_page<Place: Clone, Row, Item, Batch: Future<Output = Result<Vec<Row>, DbError>>>(
    mut place: Place,
    batch_before: impl Fn(Place) -> Batch,
    place_of: impl Fn(&Row) -> Place,
    shown: impl Fn(Row) -> Option<Item>,
) -> Result<(Vec<Item>, Option<Place>), DbError> {
    let mut items = Vec::new();
    'batches: for _ in 0..BATCHES {
        let batch = batch_before(place.clone()).await?;
        let is_last = batch.len() < BATCH;
        for row in batch {
            if items.len() == PAGE {
                break 'batches;
            }
            place = place_of(&row);
            items.extend(shown(row));
        }
        if is_last {
            return Ok((items, None));
        }
    }
    Ok((items, Some(place)))
}

fn may_see_row(config: &Config, row: &Fields, user: &User) -> Option<bool> {
    // Merely to have tried to approve shows nothing.
    let has_answered = row["approver"] == *user.id && row["event"] != Event::ApprovalRefused.as_str();
    if row["requester"] == *user.id || has_answered {
        return Some(true);
    }
    let context: PolicyContext = serde_json::from_value(row["policy_context"].clone()).ok()?;
    let (state, arguments) = (row["state_before"].as_object()?, row["payload"].as_object()?);
    let facts = Facts { requester: &context.requester, approver: Some(user), state, arguments };
    Some(config.action(row["action"].as_str()?)?.policy.may_approve(facts))
}
