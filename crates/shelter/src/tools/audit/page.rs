//! One page of the audit trail, with what makes its rows readable.

use std::collections::BTreeSet;

use badday_files::Fields;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Filter, Match, Search, find, names_in, read};
use crate::config::Config;
use crate::config::template::parts_of;
use crate::db::{DbError, FieldsExt};
use crate::protocol::Page;
use crate::store::audit_rows::{People, outcome};
use crate::tools::Tools;
use crate::user::User;

const ROWS: usize = 50;
const JSON_COLUMNS: [&str; 5] = ["state_before", "state_after", "policy_context", "payload", "erased"];

#[derive(Serialize)]
pub struct AuditPage {
    /// Newest first. It is full unless it is the last.
    #[serde(flatten)]
    page: Page<Fields>,
    /// The rows that match on this page and after it.
    count: usize,
    is_auditor: bool,
    /// Those that the user can filter by.
    actions: BTreeSet<String>,
}

pub async fn page(tools: &Tools, user: &User, filter: &Filter, before: i64) -> Result<AuditPage, DbError> {
    let is_auditor = tools.config.is_auditor(user);
    let numbers = 1..=before.saturating_sub(1);
    let search = Search { user, sees_all: is_auditor, filter, numbers, limit: usize::MAX };
    let found = find(tools, &search).await?;
    let Page { items: rows, next } = newest(tools, &found).await?;
    let names = names_in(&tools.database, &rows).await?;
    let directory = tools.directory.get(&tools.database, &tools.config).await?;
    let person = |user: &User| json!({"shown": directory.person(user), "name": user.name, "email": user.email, "current_name": names.get(&user.id)});
    let former_actions = tools.audit_index.0.lock().await.former_actions(&tools.config, &search);
    Ok(AuditPage {
        page: Page {
            items: rows.into_iter().map(|row| readable(row, &tools.config, person)).collect(),
            next,
        },
        count: found.len(),
        is_auditor,
        actions: tools
            .config
            .actions
            .iter()
            .map(|action| action.name.clone())
            .chain(former_actions)
            .collect(),
    })
}

/// The ids of the proposals that have ended, the last to end first. An auditor gets no more than anyone else.
pub async fn ended_proposals(tools: &Tools, user: &User, before: i64) -> Result<Page<String>, DbError> {
    let (filter, numbers) = (&Filter::ended(), 1..=before.saturating_sub(1));
    let found = find(tools, &Search { user, sees_all: false, filter, numbers, limit: usize::MAX }).await?;
    let Page { items, next } = newest(tools, &found).await?;
    Ok(Page { items: items.iter().map(|row| row.text("nonce")).collect(), next })
}

async fn newest(tools: &Tools, found: &[Match]) -> Result<Page<Fields>, DbError> {
    let (older, shown) = found.split_at(found.len().saturating_sub(ROWS));
    let mut items = read(&tools.database, shown).await?;
    items.reverse();
    Ok(Page { items, next: older.last().map(|_| shown[0].seq.to_string()) })
}

/// The row with its JSON read, its outcome, its people, and who wrote each part of its resource.
fn readable(mut row: Fields, config: &Config, person: impl Fn(&User) -> Value) -> Fields {
    let People { requester, approver } = People::of(&row);
    let people = json!({"requester": person(&requester), "approver": approver.as_ref().map(&person)});
    row.insert("people".to_owned(), people);
    row.insert("outcome".to_owned(), outcome(&row).into());
    let [arguments, state] =
        ["payload", "state_before"].map(|column| row.record(column).ok().flatten().unwrap_or_default());
    let template = config.action(&row.text("action")).map(|action| &action.resource);
    row.insert(
        "resource_parts".to_owned(),
        json!(parts_of(template, &row.text("resource"), &arguments, &state)),
    );
    for column in JSON_COLUMNS {
        row.insert(column.to_owned(), json!(row.record(column).unwrap_or_default()));
    }
    row
}
