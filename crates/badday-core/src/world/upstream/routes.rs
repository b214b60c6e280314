//! The routes of a world's HTTP API: those that it declares, those of its OpenAPI document, and those that a case names.

use std::path::Path;

use super::{OpenApi, Route, Upstream, tools};
use crate::problem::Problem;
use crate::tool_name::split_operation;
use crate::world::{DiscoveryCache, Tool};
use crate::yaml::Node;

/// Adds those that the world itself has. Only these are offered to a model, so that it gets the same in every case.
pub(super) fn add_declared(
    root: &Node,
    folder: &Path,
    upstream: &Upstream,
    discovery: &mut DiscoveryCache,
    tools: &mut Vec<Tool>,
) -> Result<(), Problem> {
    let first = tools.len();
    for name in root.entries_of("tools")?.iter().map(|(name, _)| name).filter(is_route) {
        tools.push(read(name, upstream)?);
    }
    let (Some(file), Some(server)) =
        (root.get("http").and_then(|it| it.get("openapi")), upstream.http_server())
    else {
        return Ok(());
    };
    let path = folder.join(file.filled_text()?);
    if !path.is_file() {
        let help = "the path starts from this file's folder, and nothing is downloaded";
        return Err(file.problem(format!("there is no file `{}`", path.display())).help(help));
    }
    let api = discovery.openapi(&path)?;
    let url = upstream.servers[server].address.as_ref().map_or("", |it| it.url.trim_end_matches('/'));
    let has_base_path = url.ends_with(&api.base_path);
    if tools.len() == first {
        for name in api.endpoints.iter().map(|endpoint| api.route_of(endpoint, has_base_path)) {
            tools.extend(Route::parse(&name).map(|route| tools::for_route(&name, route, server)));
        }
    }
    tools[first..].iter_mut().for_each(|tool| describe(&api, tool, has_base_path));
    Ok(())
}

/// Adds a route that an observer or a case names, which needs no declaring.
pub(super) fn add_mentioned<'a>(
    names: impl Iterator<Item = &'a Node>,
    upstream: &Upstream,
    tools: &mut Vec<Tool>,
) -> Result<(), Problem> {
    for node in names.filter(is_route) {
        let new = read(node, upstream)?;
        if tools.iter().any(|tool| tool.name == new.name) {
            continue;
        }
        // A second spelling would take the calls, without the roles that the world gave the first.
        let route = new.route().expect("it was read as one");
        let known = || tools.iter().filter_map(|tool| Some((tool, tool.route()?)));
        let is_new = !known().any(|(_, it)| (&it.method, &it.path) == (&route.method, &route.path));
        if let Some((known, _)) =
            known().find(|(_, it)| is_new && it.matches(&route.method, &route.path).is_some())
        {
            let help =
                "write it the same way and give the id as a target, or declare it under the world's `tools`";
            let known = split_operation(&known.name).0;
            return Err(node.problem(format!("this route is already there as `{known}`")).help(help));
        }
        tools.push(new);
    }
    Ok(())
}

fn is_route(node: &&Node) -> bool {
    node.text().is_ok_and(Route::is_meant)
}

fn read(node: &Node, upstream: &Upstream) -> Result<Tool, Problem> {
    let server =
        upstream.http_server().ok_or_else(|| node.problem("this is a route, and the world has no `http`"))?;
    let help =
        "write it like `POST /v1/charges/{id}/refunds`, or `POST /rpc orders.create` for one operation";
    let route = Route::parse(node.text()?).map_err(|cause| node.problem(cause).help(help))?;
    Ok(tools::for_route(node.text()?, route, server))
}

/// Gives a route its endpoint, and with that offers it to a model.
fn describe(api: &OpenApi, tool: &mut Tool, has_base_path: bool) {
    let Some(endpoint) = api.endpoints.iter().find(|it| api.route_of(it, has_base_path) == tool.name) else {
        return;
    };
    tool.description.clone_from(&endpoint.description);
    if let Some(route) = tool.remote_mut().and_then(|remote| remote.route.as_mut()) {
        route.endpoint = Some(endpoint.clone());
    }
}
