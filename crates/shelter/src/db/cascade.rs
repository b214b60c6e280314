//! Finds the steps whose DELETE changes other tables too, which neither `rows` nor a card shows.

use badday_files::problem::{Problem, quoted};

use super::{Access, Database, DbError, FieldsExt};
use crate::config::Config;
use crate::sql::{Engine, unquoted};

/// A view stands for its tables, and a partition for the table that it is part of.
const POSTGRES: &str = "
    WITH RECURSIVE named (relation) AS (
        SELECT to_regclass($1)::oid
        UNION
        SELECT refobjid FROM named JOIN pg_rewrite ON ev_class = relation AND ev_type = '1'
        JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid AND refclassid = 'pg_class'::regclass
    ), reached (relation, goes_on) AS (
        SELECT coalesce(pg_partition_root(relation)::oid, relation), true FROM named
        UNION
        SELECT conrelid, confdeltype = 'c' FROM pg_constraint JOIN reached ON confrelid = relation AND goes_on
        WHERE confdeltype IN ('c', 'n', 'd'))
    SELECT DISTINCT conrelid::regclass::text AS name FROM pg_constraint JOIN reached ON confrelid = relation AND goes_on
    WHERE confdeltype IN ('c', 'n', 'd') AND conparentid = 0 ORDER BY name";

const SQLITE: &str = "
    WITH RECURSIVE reached (name, goes_on, is_first) AS (
        SELECT $1, true, true
        UNION
        SELECT child.name, key.on_delete = 'CASCADE', false
        FROM reached, sqlite_schema child, pragma_foreign_key_list(child.name) key
        WHERE goes_on AND child.type = 'table' AND key.\"table\" = reached.name COLLATE NOCASE
            AND key.on_delete IN ('CASCADE', 'SET NULL', 'SET DEFAULT'))
    SELECT DISTINCT name FROM reached WHERE NOT is_first ORDER BY name";

pub async fn warnings(database: &Database, config: &Config) -> Result<Vec<Problem>, DbError> {
    let (engine, mut warnings) = (database.engine(), Vec::new());
    for sql in config
        .actions
        .iter()
        .filter_map(|action| action.sql())
        .flat_map(|effect| &effect.steps)
        .map(|step| step.statement.on(engine))
    {
        for table in sql.scanned.tables_deleted_from() {
            let (query, name) = match engine {
                Engine::Postgres => (POSTGRES, table.to_owned()),
                Engine::Sqlite => (SQLITE, unquoted(table.strip_prefix("main.").unwrap_or(table))),
            };
            let reached = database.rows(Access::Read, query, &[(&name).into()]).await?;
            if !reached.is_empty() {
                let reached = quoted(reached.iter().map(|row| row.text("name")));
                let help =
                    "`rows` does not count those rows; count them in `lock`, so that the approver sees them";
                warnings.push(
                    sql.place.problem(format!("a delete from `{table}` cascades to {reached}")).help(help),
                );
            }
        }
    }
    Ok(warnings)
}
