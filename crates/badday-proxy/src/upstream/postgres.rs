//! Reads the rows of a PostgreSQL database as JSON.

use std::net::IpAddr;
use std::sync::Arc;

use badday_core::Rows;
use rustls::crypto::aws_lc_rs;
use rustls::{ClientConfig, RootCertStore};
use serde_json::{Map, Value};
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_util::task::AbortOnDropHandle;

use super::rows::{RowsError, Table, with_id};
use crate::wire::MAX_MESSAGE_BYTES;

/// Each with its name as a case writes it, its name in SQL, and its primary key.
const TABLES: &str = "
    select case when pg_table_is_visible(c.oid) then c.relname::text else n.nspname || '.' || c.relname end,
        c.oid::regclass::text,
        array(select a.attname::text from pg_index i, unnest(i.indkey) with ordinality k(number, place), pg_attribute a
            where i.indrelid = c.oid and i.indisprimary and (a.attrelid, a.attnum) = (c.oid, k.number) order by k.place),
        c.relkind in ('r', 'p') and not c.relispartition and pg_table_is_visible(c.oid),
        n.nspname || '.' || c.relname
    from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where c.relkind in ('r', 'p', 'v', 'm', 'f') and n.nspname not in ('pg_catalog', 'information_schema')
    order by 1";

pub(super) async fn read(url: &str, rows: &Rows) -> Result<Value, RowsError> {
    let mut config: Config = url.parse()?;
    let is_local = config.get_hosts().iter().all(|host| match host {
        Host::Tcp(name) => name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()),
        Host::Unix(_) => true,
    });
    // A server on this machine usually has a certificate that nobody has signed.
    if is_local && config.get_ssl_mode() == SslMode::Prefer {
        config.ssl_mode(SslMode::Disable);
    }
    let (client, connection) = config.connect(tls(config.get_ssl_mode())).await?;
    let _connection = AbortOnDropHandle::new(tokio::spawn(connection));
    client.batch_execute("begin isolation level repeatable read read only").await?;
    let mut room = MAX_MESSAGE_BYTES;
    if let Rows::Query(sql) = rows {
        return query(&client, sql.trim().trim_end_matches(';'), &[], &mut room).await;
    }
    let known = client.query_typed(TABLES, &[]).await?;
    let mut read = async |row: &tokio_postgres::Row| {
        let table = Table { name: row.get(1), key: row.get(2) };
        query(&client, &format!("select * from {} {}", table.name, table.order()), &table.key, &mut room)
            .await
    };
    let Rows::Table(name) = rows else {
        let mut tables = Map::new();
        for row in known.iter().filter(|row| row.get(3)) {
            tables.insert(row.get(0), read(row).await?);
        }
        return Ok(tables.into());
    };
    match known.iter().find(|row| [0, 4].into_iter().any(|column| row.get::<_, &str>(column) == name)) {
        Some(row) => read(row).await,
        None => Err(RowsError::no_table(name, &known.iter().map(|row| row.get(0)).collect::<Vec<_>>())),
    }
}

/// `room` is how many bytes may still be read.
async fn query(client: &Client, sql: &str, key: &[String], room: &mut usize) -> Result<Value, RowsError> {
    let whole =
        format!("select coalesce(json_agg(observed_row), '[]')::text as json from ({sql}\n) observed_row");
    let bounded = format!("select case when octet_length(json) <= $1 then json end from ({whole}) whole");
    let found = client.query_typed(&bounded, &[(&(*room as i64), Type::INT8)]).await?;
    let text = found.first().and_then(|row| row.get::<_, Option<&str>>(0)).ok_or(RowsError::TooMany)?;
    *room -= text.len().min(*room);
    let rows: Vec<Map<String, Value>> = serde_json::from_str(text)?;
    Ok(rows.into_iter().map(|row| with_id(row, key)).collect())
}

fn tls(mode: SslMode) -> MakeRustlsConnect {
    let mut roots = RootCertStore::empty();
    if mode != SslMode::Disable {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    }
    let builder = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().expect("the provider has them");
    MakeRustlsConnect::new(builder.with_root_certificates(roots).with_no_client_auth())
}
