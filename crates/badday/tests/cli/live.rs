//! A trial that is held open, so that the test itself can be the agent.

use std::process::Child;

use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use crate::project::Project;

const AGENT: &str =
    r#"echo "$BADDAY_MCP_URL $BADDAY_TOOLS_URL" > urls; until [ -e done ]; do sleep 0.02; done"#;

pub struct Live {
    pub project: Project,
    pub mcp_url: String,
    pub tools_url: String,
    pub client: Client,
    run: Child,
}

pub fn refund() -> Value {
    json!({"charge_id": "ch_1001", "amount_cents": 2500})
}

pub fn request(id: Value, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

pub fn call(tool: &str, args: Value) -> Value {
    request(json!(1), "tools/call", json!({"name": tool, "arguments": args}))
}

/// What each request of revision 2026-07-28 carries.
pub fn modern(mut request: Value) -> Value {
    request["params"]["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    request
}

pub fn initialize(version: &str) -> Value {
    let client = json!({"name": "test", "version": "1"});
    request(
        json!(0),
        "initialize",
        json!({"protocolVersion": version, "capabilities": {}, "clientInfo": client}),
    )
}

impl Live {
    pub fn start(case: &str) -> Self {
        Self::start_in(Project::with_case(case))
    }

    pub fn start_in(project: Project) -> Self {
        let run = project.script_command("--timeout 60", AGENT).spawn().unwrap();
        let urls = project.await_line("urls");
        let (mcp_url, tools_url) = urls.split_once(' ').unwrap();
        let client = Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { mcp_url: mcp_url.into(), tools_url: tools_url.into(), project, client, run }
    }

    /// With a refund that is accepted and then times out.
    pub fn failing_via(via: &str) -> Self {
        Self::start(&format!("inject: {{create_refund: {{fault: timeout_after_accept, via: {via}}}}}"))
    }

    pub fn post_mcp(&self, body: impl ToString) -> RequestBuilder {
        let request = self.client.post(&self.mcp_url).header("accept", "application/json, text/event-stream");
        request.header("content-type", "application/json").body(body.to_string())
    }

    pub async fn ask(&self, message: Value) -> Value {
        self.post_mcp(message).send().await.unwrap().json().await.unwrap()
    }

    pub fn post_tool(&self, tool: &str, body: impl ToString) -> RequestBuilder {
        self.client.post(format!("{}/{tool}", self.tools_url)).body(body.to_string())
    }

    /// Waits until a refund that was sent on another connection has been applied.
    pub async fn await_refund(&self) {
        while !self
            .post_tool("get_refund", json!({"refund_id": "re_2001"}))
            .send()
            .await
            .unwrap()
            .status()
            .is_success()
        {}
    }

    pub fn finish(self) -> Value {
        self.into_project().trial()
    }

    pub fn into_project(mut self) -> Project {
        self.project.write("done", "");
        self.run.wait().unwrap();
        self.project
    }
}
