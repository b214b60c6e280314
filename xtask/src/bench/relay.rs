//! The latency that a relay adds to a call over stdio.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::{Background, output_of};
use crate::setup::{Setup, source};
use crate::table::{Figure, Row, Target, median};

const CALLS: usize = 1000;
const WARMING_CALLS: usize = 20;

pub fn measure(setup: &Setup) -> Result<Vec<Row>> {
    let (script, ajantik) = (source("benchmarks/echo_server.py"), setup.peer("ajantik")?);
    let server = ["python3", script.to_str().context("the path is not text")?];
    let case =
        json!({"world": {"mcp": {"command": server}}, "task": "Echo.", "expected": {"called": "get_echo"}});
    fs::write(setup.scratch("echo.yaml"), case.to_string())?;
    let rounds = setup.rounds(|| {
        let direct = latency(setup, setup.command(server[0]).arg(server[1]))?;
        let through =
            |is_recording| ajantik.as_ref().map(|it| through_ajantik(setup, it, &server, is_recording));
        let each = [
            Some(latency(setup, setup.program("badday").args(["serve", "echo.yaml", "--stdio"]))),
            Some(through_connect(setup)),
            Some(latency(setup, setup.command("sh").args(["-c", r#"cat | "$@" | cat"#, "sh"]).args(server))),
            through(false),
            through(true),
        ];
        each.into_iter().flatten().map(|time| Ok(time? - direct)).collect::<Result<Vec<f64>>>()
    })?;
    let added =
        |at: usize| (at < rounds[0].len()).then(|| Figure::Seconds(median(rounds.iter().map(|it| it[at]))));
    let row =
        |work: &str, at: usize| Row::new(format!("Latency that `{work}` adds"), added(at).expect("ours"));
    Ok(vec![
        row("serve --stdio", 0).beside("`ajantik`, relaying", added(3), Target::Better(3.0)),
        row("serve --stdio", 0).beside("`ajantik`, recording", added(4), Target::Better(20.0)),
        row("serve --stdio", 0).beside("`cat` each way", added(2), Target::None),
        row("connect", 1).beside("`ajantik`, relaying", added(3), Target::Better(1.0)),
        row("connect", 1).beside("`ajantik`, recording", added(4), Target::Better(20.0)),
    ])
}

/// As an agent that has only stdio reaches its trial: a second process, and HTTP between the two.
fn through_connect(setup: &Setup) -> Result<f64> {
    let mut serve =
        Background::start(setup.program("badday").args(["serve", "echo.yaml"]).stderr(Stdio::null()))?;
    let line = serve.line()?;
    latency(setup, setup.program("badday").args(["connect", line.trim_start_matches("BADDAY_MCP_URL=")]))
}

fn through_ajantik(setup: &Setup, programs: &Path, server: &[&str], is_recording: bool) -> Result<f64> {
    let home = TempDir::new()?;
    let ajantik = |words: &[&str]| {
        let mut command = setup.command(programs.join("ajantik"));
        command.env("AJANTIK_HOME", home.path()).args(words).args(["--name", "echo"]);
        command
    };
    output_of(ajantik(&["test", "setup"]).arg("--").args(server))?;
    if is_recording {
        // It picks a fault among the tools that it has seen.
        latency(setup, ajantik(&["proxy"]).arg("--").args(server))?;
        output_of(&mut ajantik(&["test", "start"]))?;
    }
    median_call(setup, ajantik(&["proxy"]).arg("--").args(server), is_recording)
}

fn latency(setup: &Setup, command: &mut Command) -> Result<f64> {
    median_call(setup, command, false)
}

/// Of calls that are made one after another. `is_spoilt` allows replies that a fault has changed.
fn median_call(setup: &Setup, command: &mut Command, is_spoilt: bool) -> Result<f64> {
    let mut server = Background::start(command.stderr(Stdio::null()))?;
    let client = json!({"name": "bench", "version": "1"});
    let greeting = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    ask(&mut server, 0, "initialize", greeting)?;
    send(&mut server, &json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
    ask(&mut server, 1, "tools/list", json!({}))?;
    let times = (2..2 + WARMING_CALLS + setup.size(CALLS)).map(|id| {
        let (reply, time) =
            ask(&mut server, id, "tools/call", json!({"name": "get_echo", "arguments": {"n": id}}))?;
        let is_echo = reply["result"]["content"][0]["text"] == format!(r#"{{"n": {id}}}"#);
        ensure!(reply["id"] == id && (is_echo || is_spoilt), "no echo: {reply}");
        Ok(time)
    });
    Ok(median(times.collect::<Result<Vec<f64>>>()?.into_iter().skip(WARMING_CALLS)))
}

fn ask(server: &mut Background, id: usize, method: &str, params: Value) -> Result<(Value, f64)> {
    let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
    let started = Instant::now();
    send(server, &request)?;
    let (line, time) = (server.line()?, started.elapsed());
    Ok((serde_json::from_str(&line)?, time.as_secs_f64()))
}

fn send(server: &mut Background, message: &Value) -> Result<()> {
    Ok(server.child.stdin.as_mut().expect("it is piped").write_all(format!("{message}\n").as_bytes())?)
}
