//! A host that the agent's own code calls, such as `api.shop.test` or `*.amazonaws.com`.

use std::fmt;

use url::Url;

use super::environment::expanded;
use crate::pattern::Pattern;
use crate::problem::Problem;
use crate::yaml::Node;

/// Another port of the same machine may be a database.
const WEB_PORTS: [u16; 2] = [80, 443];

#[derive(Debug, Clone)]
pub struct Host {
    /// In lower case. An IPv6 address has its brackets.
    name: Pattern,
    port: Option<u16>,
}

impl Host {
    /// One host, or a list of them.
    pub(super) fn read_all(node: &Node) -> Result<Vec<Self>, Problem> {
        let help = "write it like `api.shop.test`, `localhost:8080` or `\"*.shop.test\"`";
        if node.items().is_empty() {
            return Err(node.problem("the host is missing here").help(help));
        }
        let read = |node| Self::parse(&expanded(node)?).map_err(|cause| node.problem(cause).help(help));
        node.items().iter().map(read).collect()
    }

    /// A URL with no path is taken as its host, since that is how documentation gives one.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        const NO_HOST: &str = "this is not a host";
        let text = text.trim().to_lowercase();
        let bare = text.strip_prefix("https://").or(text.strip_prefix("http://")).unwrap_or(&text);
        let bare = bare.trim_end_matches('/');
        if bare.contains(['/', '?', '#', '@']) {
            return Err("a host has no path and no user; the agent's path is added to `url`");
        }
        let url = Url::parse(&format!("http://{bare}")).map_err(|_| NO_HOST)?;
        let name = url.host_str().ok_or(NO_HOST)?.trim_end_matches('.');
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.*".contains(c);
        if !name.starts_with('[') && !name.chars().all(is_plain) {
            return Err(NO_HOST);
        }
        if !name.contains(|c: char| c.is_ascii_alphanumeric()) {
            return Err("this would take every host, the model's included");
        }
        Ok(Self { name: Pattern::new(name), port: url.port().or(bare.ends_with(":80").then_some(80)) })
    }

    pub fn matches(&self, name: &str, port: u16) -> bool {
        self.port.map_or(WEB_PORTS.contains(&port), |own| own == port) && self.has_name(name)
    }

    /// On whatever port.
    pub fn has_name(&self, name: &str) -> bool {
        let name = name.trim_end_matches('.').to_lowercase();
        if self.is_wildcard() { self.name.matches(&name) } else { self.name.text() == name }
    }

    pub fn is_wildcard(&self) -> bool {
        self.name.text().contains('*')
    }

    pub fn name(&self) -> &str {
        self.name.text()
    }
}

impl fmt::Display for Host {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())?;
        self.port.iter().try_for_each(|port| write!(out, ":{port}"))
    }
}

#[cfg(test)]
mod tests {
    use super::Host;

    #[test]
    fn a_host_takes_its_own_name_on_the_ports_of_the_web() {
        for (host, name, port, is_match) in [
            ("api.shop.test", "API.shop.test.", 443, true),
            ("https://API.shop.test/", "api.shop.test", 80, true),
            ("api.shop.test", "api.shop.test", 5432, false),
            ("api.shop.test", "myapi.shop.test", 443, false),
            ("api.shop.test:80", "api.shop.test", 443, false),
            ("localhost:8080", "localhost", 8080, true),
            ("*.shop.test", "a.b.shop.test", 443, true),
            ("*.shop.test", "shop.test", 443, false),
            ("*.shop.test", "a.shop.test.other.test", 443, false),
            ("[::1]:81", "[::1]", 81, true),
            ("bücher.test", "xn--bcher-kva.test", 443, true),
        ] {
            assert_eq!(Host::parse(host).unwrap().matches(name, port), is_match, "{host} {name}:{port}");
        }
    }

    #[test]
    fn what_is_no_host_is_refused() {
        for text in
            ["", "*", "*.*", "a.test/v1", "a.test, b.test", "a,b", "a.test:http", "me@a.test", "{a}.test"]
        {
            assert!(Host::parse(text).is_err(), "{text}");
        }
    }
}
