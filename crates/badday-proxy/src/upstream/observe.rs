//! Reads an upstream's state, and makes the other calls that do not pass through the faults.

use std::sync::PoisonError;

use badday_core::{Observer, Outcome, Response, Source, State, Tool, WORKDIR, World, with_workdir};
use badday_process::{self as process, End};
use serde_json::{Value, json};

use super::{Servers, api, command, result};
use crate::wire::rpc::{parse_json, parse_structure};
use crate::wire::{self, MAX_MESSAGE_BYTES};

impl Servers {
    pub async fn observe(&self, world: &World) -> Result<State, String> {
        let mut state = State::default();
        for observer in &self.spec.observers {
            let noted = self.look(observer, world).await.and_then(|seen| observer.note(seen, &mut state));
            noted.map_err(|cause| format!("the observer `{}` failed: {cause}", observer.name))?;
        }
        Ok(state)
    }

    /// Whether observing needs a handshake on stdio, which the agent should be the first to make.
    pub fn observes_over_stdio(&self, world: &World) -> bool {
        self.spec.observers.iter().any(|observer| {
            let Source::Tool { name, .. } = &observer.source else { return false };
            world
                .tool(name)
                .and_then(|tool| tool.on_upstream())
                .is_some_and(|remote| self.links[remote.server].is_stdio())
        })
    }

    /// Calls a tool with the world's own credentials. The error is a report on the server.
    pub async fn call(&self, tool: &Tool, args: &Value) -> Result<Response, String> {
        let remote = tool.on_upstream().expect("it is an upstream's tool");
        let link = &self.links[remote.server];
        let outcome = async {
            let Some(route) = &remote.route else {
                let params = json!({"name": remote.name, "arguments": args});
                let reply = link.request("tools/call", params, Some(&tool.schema)).await?;
                let response = result::read(&reply, Some(tool)).filter(|_| !link.is_closed());
                return response.ok_or_else(|| format!("answered with {}", wire::excerpt(&reply.bytes)));
            };
            let (head, body) = link.send(api::request_for(route, args)).await?.into_parts();
            Ok(api::read(&head, Some(&wire::collect(body).await?)))
        };
        match outcome.await {
            Ok(response) => Ok(response),
            Err(what) => Err(link.blame(&what).await),
        }
    }

    /// As `call`, for one that has to succeed, and soon.
    pub async fn require(&self, tool: &Tool, args: &Value) -> Result<Value, String> {
        let Ok(response) = tokio::time::timeout(self.patience, self.call(tool, args)).await else {
            let link = &self.links[tool.on_upstream().expect("it is an upstream's tool").server];
            return Err(link
                .blame(&format!("did not answer `{}` within {:?}", tool.name, self.patience))
                .await);
        };
        match response? {
            response if response.outcome == Outcome::Accepted => Ok(response.body()),
            response => Err(format!(
                "`{}` answered with {}",
                tool.name,
                wire::excerpt(response.body().to_string().as_bytes())
            )),
        }
    }

    /// Ends the sessions that badday opened.
    pub async fn leave(&self) {
        let leaving = futures_util::future::join_all(self.links.iter().map(|link| link.leave()));
        let _ = tokio::time::timeout(std::time::Duration::from_secs(1), leaving).await;
    }

    /// A server that sends one text for each item gives nothing for an empty list, and the item for a list of one.
    fn as_list_if_it_was(&self, observer: &String, seen: Value) -> Value {
        let mut listers = self.listers.lock().unwrap_or_else(PoisonError::into_inner);
        match seen {
            Value::Object(_) if listers.contains(observer) => json!([seen]),
            seen if seen.is_array() || seen == "" => {
                listers.insert(observer.clone());
                if seen.is_array() { seen } else { json!([]) }
            }
            seen => seen,
        }
    }

    async fn look(&self, observer: &Observer, world: &World) -> Result<Value, String> {
        match &observer.source {
            Source::Folder(folder) => {
                let folder = self.spec.folder.join(folder.replace(WORKDIR, &self.workdir));
                let reading =
                    tokio::task::spawn_blocking(move || badday_process::folder::observe(&folder)).await;
                reading.map_err(|panic| panic.to_string())?.map_err(|error| error.to_string())
            }
            Source::Tool { name, args } => {
                let tool = world.tool(name).expect("it was checked");
                let seen = self.require(tool, &with_workdir(args, &self.workdir)).await?;
                Ok(if tool.route().is_none() { self.as_list_if_it_was(&observer.name, seen) } else { seen })
            }
            Source::Command(program) => {
                let (command, limit) =
                    (command(program, &self.spec, &self.workdir, ""), tokio::time::sleep(self.patience));
                let output = process::run_keeping(command, &[], MAX_MESSAGE_BYTES, limit).await;
                let output = output.map_err(|error| format!("it could not be started: {error}"))?;
                let trouble = match output.end {
                    End::Exited(_) | End::Flooded if output.stdout.is_cut() => {
                        format!("printed more than {} MiB", MAX_MESSAGE_BYTES >> 20)
                    }
                    End::Exited(status) if status.success() => {
                        return Ok(printed_json(&output.stdout.into_text()));
                    }
                    End::Exited(status) => process::describe_exit(status),
                    End::Flooded => process::describe_flood(),
                    End::Stopped(()) => format!("was still running after {:?}", self.patience),
                };
                Err(format!("it {trouble}\n{}", output.stderr.into_text()).trim_end().to_owned())
            }
        }
    }
}

/// Output that is not JSON is a list of its lines. So is none at all, which `sqlite3 -json` prints for no rows.
fn printed_json(text: &str) -> Value {
    let line = |line: &str| parse_json(line.as_bytes()).filter(Value::is_object).unwrap_or(line.into());
    let whole = parse_structure(text);
    whole.unwrap_or_else(|| text.lines().map(line).collect())
}
