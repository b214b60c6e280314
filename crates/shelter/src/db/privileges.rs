//! Refuses a database credential with which `tools` could rewrite its own record.

use super::{Access, Database, FieldsExt};
use crate::config::Config;
use crate::failure::Failure;
use crate::sql::Engine;

/// `pg_has_role(…, 'MEMBER')` covers every role that the user could switch to.
const EXCESS: &str = "
    WITH reachable AS (SELECT * FROM pg_roles WHERE pg_has_role(session_user, oid, 'MEMBER'))
    SELECT 'is a superuser' AS excess FROM reachable WHERE rolsuper
    UNION ALL
    SELECT 'owns shelter''s tables or the database' FROM reachable WHERE oid IN (
        SELECT relowner FROM pg_class WHERE relnamespace = 'shelter'::regnamespace
        UNION SELECT nspowner FROM pg_namespace WHERE nspname = 'shelter'
        UNION SELECT datdba FROM pg_database WHERE datname = current_database())
    UNION ALL
    SELECT 'can make roles' FROM reachable WHERE rolcreaterole
    UNION ALL
    SELECT 'can write the server''s files or run its programs' FROM reachable
        WHERE rolname IN ('pg_write_server_files', 'pg_execute_server_program')
    UNION ALL
    SELECT 'may change the audit table' FROM reachable
        WHERE has_table_privilege(oid, 'shelter.audit', 'UPDATE, DELETE, TRUNCATE, TRIGGER')
        OR has_table_privilege(oid, 'shelter.reads', 'UPDATE, TRUNCATE, TRIGGER')
    UNION ALL SELECT 'may change the retention periods' FROM reachable
        WHERE has_any_column_privilege(oid, 'shelter.retention', 'INSERT, UPDATE')";

const READER_SEES_OURS: &str = "SELECT relname::text FROM pg_class WHERE relnamespace = 'shelter'::regnamespace \
    AND relkind = 'r' AND has_any_column_privilege($1::name, oid, 'SELECT')";

const GUARDS: &str = "SELECT tgname::text FROM pg_trigger WHERE tgenabled = 'A' \
    AND tgrelid IN ('shelter.audit'::regclass, 'shelter.reads'::regclass) AND tgname IN ('append_only', 'erase_only')";

pub async fn require_least(database: &Database, config: &Config) -> Result<(), Failure> {
    let name = &config.name;
    if database.engine() == Engine::Sqlite {
        return Err(Failure::usage(
            "SQLite has no roles, so it cannot protect the audit trail in production",
            "set SHELTER_DATABASE_URL to a PostgreSQL database, or add --dev to try things on loopback",
        ));
    }
    if let Some(row) = database.rows(Access::Inspect, EXCESS, &[]).await?.first() {
        return Err(Failure::usage(
            format!("the database user {}, and `shelter tools` must not", row.text("excess")),
            format!(
                "connect as a user of its own: CREATE ROLE {name}_app LOGIN PASSWORD '…' IN ROLE {name}_tools"
            ),
        ));
    }
    let reader = format!("{name}_reader");
    if !database.rows(Access::Inspect, READER_SEES_OURS, &[(&reader).into()]).await?.is_empty() {
        let message = format!("the role {reader}, which runs read tools, can see shelter's own tables");
        return Err(Failure::usage(message, "revoke that, and any role such as pg_read_all_data"));
    }
    if database.rows(Access::Inspect, GUARDS, &[]).await?.len() < 4 {
        let help = "as the owner, ENABLE ALWAYS the triggers append_only and erase_only of shelter.audit and shelter.reads; then `shelter audit verify`";
        return Err(Failure::usage("the trigger that guards the audit table is off", help));
    }
    Ok(())
}
