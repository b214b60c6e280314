//! Records each tool call before its result is given, so that nothing is read with no record of it.

use std::sync::Arc;

use badday_files::Fields;
use badday_files::terminal::brief;
use serde_json::{Value, json};

use super::ToolError;
use super::batch::Batcher;
use crate::clock;
use crate::db::{Database, DbError};
use crate::store::reads::{self, Read};
use crate::token::Identity;

/// Of arguments that were refused, which may be of any size.
const MAX_REFUSED_CHARS: usize = 1000;

pub struct ReadLog(Batcher<Read, ()>);

impl ReadLog {
    pub fn new(database: Arc<Database>) -> Self {
        Self(Batcher::new(move |batch: Vec<Read>| {
            let database = database.clone();
            async move { reads::insert(&database, &batch).await.map(|()| vec![(); batch.len()]) }
        }))
    }

    /// Before the call runs.
    pub fn begin(identity: &Identity, tool: &str, arguments: &Fields) -> Read {
        Read {
            at: clock::now(),
            user: identity.user.id.clone(),
            session: identity.session.replace('\0', ""),
            tool: tool.to_owned(),
            arguments: serde_json::to_string(arguments).expect("its keys are text"),
            outcome: "ok".to_owned(),
            rows: 0,
        }
    }

    pub async fn record(
        &self,
        mut read: Read,
        is_list: bool,
        outcome: &Result<Value, ToolError>,
    ) -> Result<(), DbError> {
        match outcome {
            Ok(result) => {
                read.rows = result["items"].as_array().filter(|_| is_list).map_or(1, Vec::len) as i64
            }
            Err(ToolError(notice)) => read.outcome.clone_from(&notice.code),
        }
        if read.outcome == "invalid_arguments" && read.arguments.len() > MAX_REFUSED_CHARS {
            read.arguments = json!({"start": brief(&read.arguments, MAX_REFUSED_CHARS)}).to_string();
        }
        self.0.run(read).await
    }
}
