//! What both commands ask of the machine.

use std::net::IpAddr;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use url::{Host, Url};

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => IpAddr::from(address).to_canonical().is_loopback(),
        None => false,
    }
}

/// Raises `ulimit -n` towards `wanted`, as far as it may be. Most shells start at 1,024 or less.
pub fn allow_open_files(wanted: usize) {
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.unwrap_or(u64::MAX).min(wanted as u64);
    // macOS refuses a number that is over a limit which it does not tell.
    let mut tries = std::iter::successors(Some(wanted), |files| Some(files / 2))
        .take_while(|files| limit.current.is_some_and(|current| *files > current));
    tries.any(|files| setrlimit(Resource::Nofile, Rlimit { current: Some(files), ..limit }).is_ok());
}
