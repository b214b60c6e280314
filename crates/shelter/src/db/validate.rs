//! Prepares and plans every declared statement under the role that will run it. None is run.

use std::collections::HashMap;
use std::sync::LazyLock;

use badday_files::Fields;
use badday_files::problem::Problem;
use regex::Regex;

use super::keys::paged_query;
use super::{
    Access, Cause, Column, Database, DbError, FieldsExt, PagedQuery, Transaction, Window, row_security,
};
use crate::config::Config;
use crate::config::parameter::Parameters;
use crate::config::statement::{Bindings, Sql, Statement};
use crate::config::tool::{Rows, Scope};
use crate::failure::Failure;
use crate::sql::{Engine, Ordered, SqlValue};
use crate::user::{Actors, User};

static CAST: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\bcast\s*\(\s*[\w$.]+\s+as\s+(\w+)").expect("valid"));
static SQLITE_TYPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)^(text|\w*char\w*|\w*int(eger|\d)?|real|float\d?|double|numeric|decimal|bool(ean)?|blob)$",
    )
    .expect("valid")
});

#[derive(Clone, Copy, PartialEq)]
enum StatementKind {
    ReadTool,
    Lock,
    Step,
}

/// What is learnt of the statements, by the name of their tool or action.
#[derive(Default)]
pub struct Validated {
    pub paged_queries: HashMap<String, PagedQuery>,
    /// The columns of a state that rules take for decimals, even where a value is whole.
    pub decimal_columns: HashMap<String, Vec<String>>,
}

pub async fn validate_statements(database: &Database, config: &Config) -> Result<Validated, Failure> {
    let (mut problems, mut validated) = (Vec::new(), Validated::default());
    for tool in &config.tools {
        let validator =
            Validator { database, app: &config.name, parameters: &tool.parameters, scope: tool.scope };
        match validator.validate(&tool.statement, StatementKind::ReadTool).await? {
            Err(problem) => problems.push(problem),
            Ok(columns) if matches!(tool.rows, Rows::Page { .. }) => {
                let sql = tool.statement.on(database.engine());
                validated.paged_queries.insert(tool.name.clone(), validator.paged(sql, columns).await?);
            }
            Ok(_) => {}
        }
    }
    for (action, effect) in config.actions.iter().filter_map(|action| Some((action, action.sql()?))) {
        let validator =
            Validator { database, app: &config.name, parameters: &action.parameters, scope: effect.scope };
        match validator.validate(&effect.lock, StatementKind::Lock).await? {
            Err(problem) => problems.push(problem),
            Ok(columns) => {
                let decimals =
                    columns.iter().filter(|column| column.is_decimal).map(|column| column.name.clone());
                validated.decimal_columns.insert(action.name.clone(), decimals.collect());
                let columns = names(&columns);
                let unknown = action.state_columns().into_iter().filter(|(name, _)| !columns.contains(name));
                problems.extend(unknown.map(|(name, place)| {
                    place.problem(format!("`lock` gives no column `{name}`")).suggest(&name, &columns)
                }));
            }
        }
        for step in &effect.steps {
            problems.extend(validator.validate(&step.statement, StatementKind::Step).await?.err());
        }
    }
    if problems.is_empty() { Ok(validated) } else { Err(Failure::File(problems)) }
}

fn names(columns: &[Column]) -> Vec<String> {
    columns.iter().map(|column| column.name.clone()).collect()
}

struct Validator<'a> {
    database: &'a Database,
    app: &'a str,
    parameters: &'a Parameters,
    scope: Scope,
}

impl Validator<'_> {
    /// Its columns, or what is wrong with it.
    async fn validate(
        &self,
        statement: &Statement,
        kind: StatementKind,
    ) -> Result<Result<Vec<Column>, Problem>, DbError> {
        let engine = self.database.engine();
        let sql = match statement.require(engine) {
            Ok(sql) => sql,
            Err(problem) => return Ok(Err(problem)),
        };
        let access = if kind == StatementKind::ReadTool { Access::ReadTool } else { Access::Write };
        let mut transaction = self.begin(access).await?;
        let mut outcome = inspect(&mut transaction, sql, &self.values(sql), kind).await;
        if outcome.is_ok() && self.scope == Scope::RowSecurity {
            outcome = row_security::refuse_bypassing_view(&mut transaction).await.and(outcome);
            if outcome.is_ok() && kind != StatementKind::Step {
                outcome = row_security::require_guarded_table(&mut transaction).await.and(outcome);
            }
        }
        transaction.rollback().await;
        match outcome {
            Ok(columns) => Ok(Ok(columns)),
            Err(DbError::Unusable(message)) => Ok(Err(sql.place.problem(message))),
            Err(DbError::Refused { code, message, .. }) => {
                let problem =
                    sql.place.problem(format!("this statement does not prepare on {engine}: {message}"));
                Ok(Err(Problem { help: self.help(&code, &message, kind), ..problem }))
            }
            Err(other) => Err(other),
        }
    }

    /// The query as it is, where it cannot be made to give what it is ordered by.
    async fn paged(&self, sql: &Sql, columns: Vec<Column>) -> Result<PagedQuery, DbError> {
        let ordered = sql.scanned.ordered(&names(&columns));
        let mut transaction = self.begin(Access::ReadTool).await?;
        let prepared = transaction.columns(&ordered.text, &self.values(sql)).await;
        transaction.rollback().await;
        let (ordered, columns) = match prepared {
            Err(DbError::Refused { .. }) => {
                (Ordered { text: sql.text().to_owned(), ..Ordered::default() }, columns)
            }
            prepared => (ordered, prepared?),
        };
        let mut transaction = self.begin(Access::ReadTool).await?;
        let query = paged_query(&mut transaction, ordered, &columns).await;
        transaction.finish(query).await
    }

    /// The planner may read a setting that a policy casts to a number or a UUID, and this id is both.
    async fn begin(&self, access: Access) -> Result<Transaction, DbError> {
        let anyone = User { id: "0".repeat(32), ..User::default() };
        let mut transaction = self.database.begin(access).await?;
        transaction.act_for(Actors { user: &anyone, approval: Some((&anyone, "")) }).await?;
        Ok(transaction)
    }

    /// All null, since a made-up id could fail a cast that a real one would pass.
    fn values(&self, sql: &Sql) -> Vec<SqlValue> {
        let nobody = User::default();
        let actors = Actors { user: &nobody, approval: Some((&nobody, "")) };
        let values = sql.bind(Bindings { parameters: self.parameters, arguments: &Fields::new(), actors });
        values.into_iter().map(|bound| SqlValue { value: serde_json::Value::Null, ..bound }).collect()
    }

    fn help(&self, code: &str, message: &str, kind: StatementKind) -> Option<String> {
        let role = if kind == StatementKind::ReadTool { "reader" } else { "tools" };
        match code {
            "42501" if message.contains("shelter") => Some("a tool may not read shelter's own tables".to_owned()),
            "42501" if kind == StatementKind::Lock => Some(format!(
                "in a new schema file, GRANT SELECT to {}_tools, and UPDATE on one column of each table that it locks", self.app
            )),
            "42501" => Some(format!("in a new schema file, GRANT what it needs to {}_{role}", self.app)),
            "42883" | "42804" => Some("a parameter is text, bigint, numeric or boolean; cast it under `postgres:`, as in `:id::uuid` or `IN (:ids::uuid[])`".to_owned()),
            "0A000" if kind == StatementKind::Lock => {
                Some("select from the one table to lock, with sums in subqueries; or end with `FOR UPDATE OF table`".to_owned())
            }
            _ => None,
        }
    }
}

async fn inspect(
    transaction: &mut Transaction,
    sql: &Sql,
    values: &[SqlValue],
    kind: StatementKind,
) -> Result<Vec<Column>, DbError> {
    let columns = transaction.columns(sql.text(), values).await?;
    if let Some(Column { name, .. }) =
        columns.iter().find(|column| column.is_row && kind == StatementKind::Step)
    {
        return Err(DbError::Unusable(format!(
            "`{name}` is a row of no declared type; write `SELECT * FROM {name}(…)`"
        )));
    }
    let names = names(&columns);
    if let Some((_, name)) = names.iter().enumerate().find(|(at, name)| names[..*at].contains(name)) {
        return Err(DbError::Unusable(format!("two columns are named `{name}`; rename one with AS")));
    }
    if transaction.engine() == Engine::Sqlite {
        inspect_program(transaction, sql, values, kind).await?;
        return Ok(columns);
    }
    let (text, values) = match kind {
        // It has no plan.
        StatementKind::Step if sql.is_call() => return Ok(columns),
        StatementKind::Step => (sql.text().to_owned(), values.to_vec()),
        _ => Window { count: 1, locks: kind == StatementKind::Lock && !sql.locks_rows() }
            .wrap(sql.text(), values),
    };
    // Preparing checks no privilege, and planning does.
    let plan = transaction.rows_as_written(&format!("EXPLAIN VERBOSE {text}"), &values).await?;
    match kind {
        StatementKind::ReadTool => {}
        StatementKind::Lock => require_row_lock(transaction).await?,
        StatementKind::Step => require_sequences(transaction, &plan).await?,
    }
    Ok(columns)
}

/// PostgreSQL silently drops a `FOR UPDATE` that reaches no table. One that does has left a lock on that table.
async fn require_row_lock(transaction: &mut Transaction) -> Result<(), DbError> {
    let held = "SELECT mode FROM pg_locks JOIN pg_class ON pg_class.oid = relation \
        WHERE pid = pg_backend_pid() AND mode = 'RowShareLock' AND relkind IN ('r', 'p')";
    if transaction.rows(held, &[]).await?.is_empty() {
        let message =
            "this `lock` locks no row: name the table in its outermost FROM, and not in WITH or a function";
        return Err(DbError::Unusable(message.to_owned()));
    }
    Ok(())
}

/// The right to a `serial` column's sequence is checked only when a row is inserted.
async fn require_sequences(transaction: &mut Transaction, plan: &[Fields]) -> Result<(), DbError> {
    let lines: String = plan.iter().map(|row| row.text("QUERY PLAN")).collect();
    for (name, _) in lines
        .split("nextval('")
        .skip(1)
        .filter_map(|rest| rest.split_once('\''))
        .filter(|(_, after)| after.starts_with("::regclass"))
    {
        let rows = transaction
            .rows("SELECT has_sequence_privilege($1, 'USAGE, UPDATE') AS may", &[name.into()])
            .await?;
        if rows.iter().any(|row| row["may"] == false) {
            let message = format!("permission denied for sequence {name}");
            return Err(DbError::Refused {
                code: "42501".to_owned(),
                message,
                cause: Cause::Other,
                subject: None,
            });
        }
    }
    Ok(())
}

/// SQLite has no roles, so its compiled program is read for the tables that it opens, through any view.
async fn inspect_program(
    transaction: &mut Transaction,
    sql: &Sql,
    values: &[SqlValue],
    kind: StatementKind,
) -> Result<(), DbError> {
    if let Some(cast) = CAST.captures_iter(sql.text()).find(|cast| !SQLITE_TYPE.is_match(&cast[1])) {
        let message = format!(
            "SQLite has no type `{}`, and would turn the value into a number; write this as `{{sqlite, postgres}}`",
            &cast[1]
        );
        return Err(DbError::Unusable(message));
    }
    let ours = "SELECT rootpage FROM sqlite_schema WHERE tbl_name GLOB 'shelter_*' AND rootpage > 0";
    let ours: Vec<_> = transaction.rows(ours, &[]).await?.iter().map(|row| row.integer("rootpage")).collect();
    for step in transaction.rows_as_written(&format!("EXPLAIN {}", sql.text()), values).await? {
        let (opcode, page) = (step.text("opcode"), step.integer("p2"));
        if matches!(opcode.as_str(), "OpenRead" | "OpenWrite" | "ReopenIdx") && ours.contains(&page) {
            return Err(DbError::Unusable("this statement reaches shelter's own tables".to_owned()));
        }
        if opcode == "Transaction" && page != Some(0) && kind != StatementKind::Step {
            return Err(DbError::Unusable("this statement writes, and may only read".to_owned()));
        }
    }
    Ok(())
}
