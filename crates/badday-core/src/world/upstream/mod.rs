//! A world whose tools are the user's own: MCP servers, an HTTP API, functions in the agent's process, and programs.

mod agent_start;
mod environment;
mod function_tool;
mod functions;
mod host;
mod observer;

mod operation;
mod route;
mod routes;
mod shell;
mod spec;
mod tools;
mod topic;

use std::path::Path;
use std::sync::Arc;

pub use badday_files::openapi::{Endpoint, OpenApi};
pub(crate) use environment::read_settings;
pub use environment::{expanded, unset_variables};
pub use function_tool::{Function, Returns, function_tool};
pub use functions::Functions;
pub(crate) use functions::read_class;
pub use host::Host;
pub use observer::{Database, Observer, Rows, Source};
pub use operation::kind_of_call;
pub(crate) use operation::kind_of_operation;
pub(crate) use route::resource_of;
pub use route::{Route, kind_of};
pub(super) use shell::read_arguments;
pub use shell::{OTHERS_COMMIT, Shell, ShellTool};
pub(crate) use spec::existing_folder;
pub use spec::{Address, PORT, Program, Server, Upstream, WORKDIR, with_workdir};
pub use tools::Remote;
pub(crate) use topic::Topic;

use super::{Backing, Collection, DiscoveryCache, Kind, Tool, ToolListing, World, file};
use crate::problem::Problem;
use crate::yaml::Node;

const KEYS: [&str; 14] = [
    "mcp",
    "http",
    "functions",
    "raises",
    "shell",
    "agent",
    "files",
    "setup",
    "teardown",
    "observe",
    "tools",
    "shared",
    "start_timeout",
    "settle_timeout",
];

/// In how many parts the world's state is read.
pub(crate) fn observer_count(world: &World) -> usize {
    world.upstream().map_or(1, |upstream| upstream.observers.len())
}

/// `case` is there for the routes that it names, which need no declaring.
pub(super) fn read(
    name: &str,
    root: &Node,
    folder: &Path,
    case: &Node,
    discovery: &mut DiscoveryCache,
) -> Result<World, Problem> {
    let mut world = file::begin(name, root, &KEYS)?;
    let upstream = Arc::new(Upstream::read(root, folder, discovery.allows_remote())?);
    let catalogs = match discovery.tools(&upstream)? {
        ToolListing::Found(catalogs) => catalogs,
        ToolListing::Outage(cause) => return Ok(World { backing: Backing::Broken(cause), ..world }),
    };
    let mut tools = tools::listed(&upstream, &catalogs);
    let declared = root.entries_of("tools")?;
    let observed = root.entries_of("observe")?.iter().filter_map(|(_, body)| body.get("tool"));
    let mentioned = ["inject", "expected", "proof"].into_iter().filter_map(|key| case.get(key));
    routes::add_declared(root, folder, &upstream, discovery, &mut tools)?;
    routes::add_mentioned(observed.clone().chain(mentioned.flat_map(tool_names)), &upstream, &mut tools)?;
    if let Some(shell) = &upstream.shell {
        shell.add_tools(root, case, &mut tools)?;
        if let Some(tool) =
            observed.clone().find(|it| it.text().is_ok_and(|it| shell.usual_name(it).is_some()))
        {
            let help = "to read the state with a program, write it like `{command: [gh, pr, list]}`";
            return Err(tool.problem("no server has this tool").help(help));
        }
        world.claims.extend(shell.claim());
    }
    if upstream.functions.is_some() {
        let is_unknown =
            |name: &&Node| name.text().is_ok_and(|it| !tools.iter().any(|tool| tool.is_called(it)));
        if let Some(tool) = observed.clone().find(is_unknown) {
            let help = "to read the state with a function, write it like `{function: shop:list_refunds}`";
            return Err(tool.problem("no server has this tool").help(help));
        }
        tools.extend(discovery.functions.iter().cloned().map(Tool::added));
        functions::add_mentioned(root, case, &mut tools)?;
    }
    for (name, body) in declared {
        let usual = upstream.shell.as_ref().and_then(|shell| shell.usual_name(name.text().ok()?));
        let text = usual.as_deref().unwrap_or(name.text()?);
        let Some(tool) = tools.iter_mut().find(|tool| tool.is_called(text)) else {
            return Err(name.unknown("tool", tools.iter().map(|tool| &tool.name)));
        };
        match usual {
            Some(_) => shell::correct(tool, body)?,
            None => tools::correct(tool, body)?,
        }
    }
    operation::inherit(&mut tools, |tool| {
        declared.iter().any(|(name, _)| name.text().is_ok_and(|it| it == tool))
    });
    // Nobody reads the state with a tool that changes it.
    for tool in tools
        .iter_mut()
        .filter(|tool| observed.clone().any(|name| name.text().is_ok_and(|name| tool.is_called(name))))
    {
        if tool.remote_mut().is_some_and(|remote| std::mem::take(&mut remote.is_assumed_write)) {
            tool.kind = Kind::List;
        }
    }
    world.tools = tools.into_iter().map(Arc::new).collect();
    observed.map(|tool| world.named_tool(tool)).try_for_each(|found| found.map(drop))?;
    for observer in &upstream.observers {
        world.initial.add_collection(&observer.name, Default::default());
        world.collections.insert(observer.name.clone(), Collection::default());
    }
    world.has_free_fields = true;
    world.catalogs = catalogs;
    world.backing = Backing::Upstream(upstream);
    file::finish(world, root)
}

/// Every node below `node` that stands where a tool's name can.
fn tool_names(node: &Node) -> Vec<&Node> {
    match node.entries() {
        Ok(entries) => {
            let is_data = |key: &Node| {
                matches!(key.text(), Ok("args" | "reply" | "message" | "answer" | "crash" | "never_says"))
            };
            let parts = entries.iter().filter(|(key, _)| !is_data(key));
            parts.flat_map(|(key, value)| [vec![key], tool_names(value)].concat()).collect()
        }
        Err(_) if node.is_list() => node.items().iter().flat_map(tool_names).collect(),
        Err(_) => vec![node],
    }
}
