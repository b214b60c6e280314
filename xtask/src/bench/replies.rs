//! The peak memory of a whole trial in which an MCP server gives one large reply.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::process;
use crate::setup::{Setup, source};
use crate::table::{Figure, Row, Target, median};

const REPLY_BYTES: usize = 10_000_000;

pub fn measure(setup: &Setup) -> Result<Vec<Row>> {
    let bytes = setup.size(REPLY_BYTES);
    let rows = |bytes: usize| {
        let row = |n| json!({"id": format!("row_{n}"), "name": format!("Customer {n}"), "cents": n, "status": "open"});
        json!({"items": (0..bytes / 80).map(row).collect::<Value>()})
    };
    let as_text = |text: String| json!({"content": [{"type": "text", "text": text}]});
    let mut both = as_text(rows(bytes / 2).to_string());
    both["structuredContent"] = rows(bytes / 2);
    [
        ("plain text", as_text("One line of a large file.\n".repeat(bytes / 27))),
        ("JSON in its text", as_text(rows(bytes).to_string())),
        ("JSON as text and as structured content", both),
    ]
    .into_iter()
    .map(|(shape, result)| {
        let result = result.to_string();
        let peak = median(setup.rounds(|| peak_bytes(setup, &result))?);
        let row = Row::new(format!("Peak memory with a reply of {shape}"), Figure::Bytes(peak));
        Ok(row.beside("The reply", Figure::Bytes(result.len() as f64), Target::AtMost(10.0)))
    })
    .collect()
}

/// From the start of `badday serve` to the end of its reports.
fn peak_bytes(setup: &Setup, result: &str) -> Result<f64> {
    let server = json!(["python3", source("benchmarks/echo_server.py"), "result.json"]);
    let case =
        json!({"world": {"mcp": {"command": server}}, "task": "Read.", "expected": {"called": "get_echo"}});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_echo"}});
    fs::write(setup.scratch("large.yaml"), case.to_string())?;
    fs::write(setup.scratch("result.json"), result)?;
    fs::write(setup.scratch("call.jsonl"), format!("{call}\n"))?;
    let mut command = setup.command("sh");
    command
        .args(["-c", r#""$0" serve large.yaml --stdio < call.jsonl | wc -c"#])
        .arg(setup.program("badday").get_program());
    let measured = process::measure(&command)?;
    ensure!(measured.printed.parse::<usize>()? > result.len(), "the reply did not come through");
    Ok(measured.peak_bytes)
}
