//! How many read calls a second an MCP server answers from PostgreSQL.

use std::net::TcpStream;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use reqwest::Client;
use serde_json::json;

use crate::helpdesk::Helpdesk;
use crate::postgres::free_port;
use crate::process::{Background, wait_until};
use crate::setup::{Setup, source};
use crate::table::{Figure, Row, Target, median};

const CLIENTS: usize = 32;
const REVISION: &str = "2026-07-28";

pub fn measure(setup: &Setup) -> Result<Vec<Row>> {
    let mut helpdesk = Helpdesk::new(setup)?;
    let (audited, token) = (helpdesk.urls["mcp"].clone(), helpdesk.client_token()?);
    helpdesk.start_unaudited_tools()?;
    let [ours, unaudited] = rates(setup, [&audited, &helpdesk.urls["mcp"]], &token)?;
    // 10% fewer calls a second.
    let cost = Row::new("Read calls, each with its record", ours).beside(
        "`audit_reads: false`",
        unaudited,
        Target::AtMost(1.11),
    );
    let (peer, cores) = (setup.peer("mcp-asyncpg")?, std::thread::available_parallelism()?.get());
    let beside = |workers: usize, name: &str| {
        let theirs =
            peer.as_ref().map(|programs| rate_of_sdk(setup, programs, &helpdesk, workers)).transpose()?;
        Ok(Row::new("Read calls of `shelter tools`", ours).beside(name, theirs, Target::Better(4.0)))
    };
    [Ok(cost), beside(1, "the Python SDK"), beside(cores, "the same, a process for each core")]
        .into_iter()
        .collect()
}

fn rate_of_sdk(setup: &Setup, programs: &Path, helpdesk: &Helpdesk, workers: usize) -> Result<Figure> {
    let (port, mut uvicorn) = (free_port()?, setup.command(programs.join("uvicorn")));
    uvicorn.args(["sdk_server:app", "--log-level=warning", "--app-dir"]).arg(source("benchmarks/peers"));
    uvicorn.args([format!("--port={port}"), format!("--workers={workers}")]).stderr(Stdio::null());
    let _server = Background::start(uvicorn.env("DATABASE_URL", helpdesk.database.url("postgres")))?;
    wait_until("the Python server starts", || TcpStream::connect(("127.0.0.1", port)).is_ok())?;
    rates(setup, [&format!("http://127.0.0.1:{port}")], "unused").map(|[rate]| rate)
}

/// The servers take turns in each round, so that a change in the machine's load meets them alike.
fn rates<const N: usize>(setup: &Setup, urls: [&String; N], token: &str) -> Result<[Figure; N]> {
    let time = Duration::from_millis(setup.size(5000) as u64);
    // On one thread with its connections, so that the load takes little of the cores that it shares.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let round =
        || urls.iter().map(|url| runtime.block_on(load(url, token, time))).collect::<Result<Vec<_>>>();
    round()?;
    let rounds = setup.rounds(round)?;
    Ok(std::array::from_fn(|at| Figure::PerSecond(median(rounds.iter().map(|rates| rates[at])))))
}

async fn load(url: &str, token: &str, time: Duration) -> Result<f64> {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": REVISION,
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({"name": "get_ticket", "arguments": {"ticket_id": "TKT-1002"}, "_meta": meta});
    let request = Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .build()?
        .post(format!("{url}/mcp"))
        .bearer_auth(token)
        .header("accept", "application/json, text/event-stream")
        .header("mcp-protocol-version", REVISION)
        .header("mcp-method", "tools/call")
        .header("mcp-name", "get_ticket")
        .json(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}));
    let started = Instant::now();
    let client = async || {
        let mut calls = 0;
        while started.elapsed() < time {
            let reply = request.try_clone().expect("its body is bytes").send().await?.text().await?;
            ensure!(reply.contains("VAT number missing"), "no ticket: {reply}");
            calls += 1;
        }
        Ok(calls)
    };
    let calls: usize = try_join_all((0..CLIENTS).map(|_| client())).await?.into_iter().sum();
    Ok(calls as f64 / started.elapsed().as_secs_f64())
}
