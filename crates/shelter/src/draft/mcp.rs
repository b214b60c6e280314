//! Drafts the file for an MCP server, from the tools that it lists.

use std::path::Path;

use badday_files::problem::suggestion;
use badday_files::{Fields, yaml};
use serde_json::{Value, json};

use super::parameters::Parameters;
use super::{Draft, action, read_tool};
use crate::cli::InitFlags;
use crate::config::pins::{Definitions, Pins};
use crate::config::upstream::UpstreamSpec;
use crate::failure::Failure;
use crate::settings::Settings;
use crate::upstream::Upstream;

const NAME: &str = "server";

/// `server` is a URL or a command.
pub async fn draft(server: &str, flags: &InitFlags, settings: &Settings) -> Result<(Draft, Pins), Failure> {
    let upstream = upstream(server, &flags.header)?;
    let mut definitions = list(&upstream, &flags.folder, settings).await?;
    if let Some(name) = flags.read.iter().find(|name| !definitions.contains_key(*name)) {
        return Err(Failure::usage(
            format!("the server has no tool `{name}`"),
            suggestion(name, definitions.keys()),
        ));
    }
    let mut draft = Draft::new(NAME, upstream);
    for (name, tool) in &definitions {
        let is_marked = tool["annotations"]["readOnlyHint"] == true;
        let is_read = is_marked || flags.read.contains(name);
        let description =
            tool["description"].as_str().map(str::trim).filter(|text| !text.is_empty()).unwrap_or(name);
        let mut parameters = Parameters::new(&tool["inputSchema"]);
        let entry = parameters.of_object(&tool["inputSchema"]).map(|arguments| {
            let mut call = json!({"tool": name, "args": arguments});
            if !is_read {
                let headlines = headlines(name, &parameters.declared);
                return action(description, parameters.declared.clone(), headlines, "none".into(), call);
            } else if !is_marked {
                call["read_only"] = true.into();
            }
            read_tool(description, parameters.declared.clone(), call, &tool["outputSchema"])
        });
        draft.add(if is_read { "tools" } else { "actions" }, [name, name], entry, &parameters.dropped);
    }
    definitions.retain(|name, _| draft.left_out.iter().all(|(left_out, _)| left_out != name));
    let mut pins = Pins::default();
    pins.upstreams.insert(NAME.to_owned(), definitions);
    Ok((draft, pins))
}

/// The resource, which its first required argument is taken to name, and the summary.
fn headlines(tool: &str, parameters: &Fields) -> [String; 2] {
    let tool = tool.replace(['{', '}'], "");
    match parameters.iter().find(|(_, parameter)| parameter.get("optional").is_none()) {
        Some((name, _)) => [format!("{name} {{args.{name}}}"), format!("Call {tool} for {{args.{name}}}")],
        None => [tool.clone(), format!("Call {tool}")],
    }
}

fn upstream(server: &str, headers: &[String]) -> Result<Value, Failure> {
    let mut upstream = json!({"protocol": "mcp"});
    for header in headers {
        let (name, value) = header
            .split_once(':')
            .ok_or_else(|| Failure::usage("a header has no colon", "write `NAME: VALUE`"))?;
        upstream["headers"][name.trim()] = value.trim().into();
    }
    if server.starts_with("http://") || server.starts_with("https://") {
        upstream["url"] = server.into();
        return Ok(upstream);
    }
    let mut words = shlex::split(server).unwrap_or_default().into_iter().peekable();
    let is_variable = |word: &String| {
        word.split_once('=')
            .is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
    };
    while let Some((name, value)) = words.next_if(is_variable).as_ref().and_then(|word| word.split_once('='))
    {
        upstream["env"][name] = value.into();
    }
    words.peek().ok_or_else(|| {
        Failure::usage(
            "--mcp has no command, or a quote that is not closed",
            "write `--mcp 'python3 server.py'`",
        )
    })?;
    upstream["command"] = words.collect();
    Ok(upstream)
}

async fn list(upstream: &Value, folder: &Path, settings: &Settings) -> Result<Definitions, Failure> {
    // Its place is in no file, and its line could hold a credential.
    let as_usage = |problem: badday_files::problem::Problem| {
        Failure::usage(problem.message, problem.help.unwrap_or_default())
    };
    let root = yaml::parse("--mcp", json!({NAME: upstream}).to_string().as_bytes()).map_err(as_usage)?;
    let (key, node) = &root.entries()?[0];
    let spec = UpstreamSpec::read(key, node, folder).map_err(as_usage)?;
    let listed = Upstream::new(&spec, settings, true)?.definitions(&[]).await;
    listed.map_err(Failure::system("the server's tools could not be listed"))
}
