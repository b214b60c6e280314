//! What the agent reached by a way that the hooks cannot read, such as Redis, a mail server or another program.

use std::collections::BTreeSet;
use std::env;
use std::net::IpAddr;

use url::Url;

use super::request::Request;
use super::seen::{Fact, Seen};
use super::tools::Tools;

const PROXIES: [&str; 6] =
    ["http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];
/// Names and the web. A library may call either for reasons of its own.
const ORDINARY_PORTS: [u16; 3] = [53, 80, 443];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Service {
    pub address: String,
    pub is_local: bool,
}

/// The ports of connections whose traffic is known.
pub(super) fn known_ports(seen: &Seen) -> BTreeSet<u16> {
    let proxies = PROXIES.iter().filter_map(|name| Url::parse(&env::var(name).ok()?).ok()?.port());
    let read = seen.events.iter().filter_map(|event| match &event.fact {
        Fact::Request(
            Request::Api { url, .. } | Request::Mcp { url } | Request::Model { url: Some(url), .. },
        ) => url.port(),
        Fact::Postgres(database) => Some(database.port),
        _ => None,
    });
    read.chain(proxies).chain(ORDINARY_PORTS).collect()
}

/// A connection that was made outside the tools may still be theirs.
pub(super) fn services(seen: &Seen, tools: &Tools) -> BTreeSet<Service> {
    let known = known_ports(seen);
    let services = seen.events.iter().filter_map(|event| {
        let Fact::Connection { host, port } = &event.fact else { return None };
        let is_local =
            host == "localhost" || host.parse().is_ok_and(|it: IpAddr| it.to_canonical().is_loopback());
        let counts =
            !known.contains(port) && !tools.all.is_empty() && (!is_local || tools.around(event).is_some());
        counts.then(|| Service { address: format!("{host}:{port}"), is_local })
    });
    services.collect()
}

pub(super) fn programs<'s>(seen: &'s Seen, tools: &Tools) -> BTreeSet<&'s str> {
    let in_tools = seen.events.iter().filter(|event| tools.around(event).is_some());
    in_tools
        .filter_map(|event| if let Fact::Program { name } = &event.fact { Some(&**name) } else { None })
        .collect()
}
