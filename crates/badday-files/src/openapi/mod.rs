//! Reads an OpenAPI 3 or Swagger 2 document, for the routes of an API and the arguments that each takes.

mod endpoint;
mod files;
mod schema;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use url::Url;

use crate::problem::Problem;

pub use endpoint::Endpoint;
use files::Files;
use schema::items;

const METHODS: [&str; 7] = ["get", "head", "options", "post", "put", "patch", "delete"];

pub struct OpenApi {
    /// The first server that it names in full.
    pub server: Option<Url>,
    /// What stands before each of its paths, with no slash at its end.
    pub base_path: String,
    pub endpoints: Vec<Arc<Endpoint>>,
    /// Those that the reader cannot use, such as `/pulls/{index}.{type}`.
    pub skipped: Vec<String>,
    /// The header that carries a credential, and the word before the credential there.
    pub credential: Option<(String, &'static str)>,
}

impl OpenApi {
    /// A route that is not `is_usable` is listed under `skipped`.
    pub fn read(path: &Path, is_usable: impl Fn(&str) -> bool) -> Result<Self, Problem> {
        Self::of(&Files::read(path)?, is_usable)
    }

    /// For a document that a server gave, which may name no file of this machine.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Problem> {
        Self::of(&Files::lone(name, bytes)?, |_| true)
    }

    fn of(files: &Files, is_usable: impl Fn(&str) -> bool) -> Result<Self, Problem> {
        let root = files.root();
        let version = root.get("openapi").or(root.get("swagger")).map(plain).unwrap_or_default();
        if !version.starts_with(['2', '3']) {
            let help = "it has `openapi: 3.x` or `swagger: \"2.0\"` at its top";
            return Err(files.place.problem("this is no OpenAPI 3 or Swagger 2 document").help(help));
        }
        let (server, base_path) = address_of(root);
        let mut api = Self {
            server,
            base_path,
            endpoints: Vec::new(),
            skipped: Vec::new(),
            credential: credential_of(files),
        };
        let (mut routes, mut functions) = (HashSet::new(), HashSet::new());
        let paths = files.follow(&root["paths"])?.as_object().into_iter().flatten();
        for (path, item) in paths.filter(|(path, _)| path.starts_with('/')) {
            let item = files.follow(item)?;
            for (method, operation) in METHODS.iter().filter_map(|method| Some((method, item.get(method)?))) {
                let route = format!("{} {}{path}", method.to_uppercase(), api.base_path);
                if path.contains([' ', '#']) || !is_usable(&route) || !routes.insert(route.clone()) {
                    api.skipped.push(route);
                    continue;
                }
                let mut endpoint = Endpoint::read(files, route, item, files.follow(operation)?)?;
                if !functions.insert(endpoint.function.clone()) {
                    endpoint.function = format!("{}_{}", endpoint.function, api.endpoints.len());
                }
                api.endpoints.push(Arc::new(endpoint));
            }
        }
        if api.endpoints.is_empty() {
            return Err(files.place.problem("this document has no route under `paths`"));
        }
        Ok(api)
    }

    /// `has_base_path` says that the API's URL ends in it, so that its routes do not start with it.
    pub fn route_of(&self, endpoint: &Endpoint, has_base_path: bool) -> String {
        let (method, path) = endpoint.route.split_once(' ').expect("it was made so");
        format!("{method} {}", if has_base_path { &path[self.base_path.len()..] } else { path })
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn address_of(root: &Value) -> (Option<Url>, String) {
    let (first, text) = (&root["servers"][0], |value: &Value| value.as_str().unwrap_or_default().to_owned());
    let mut url = text(&first["url"]);
    for (name, variable) in first["variables"].as_object().into_iter().flatten() {
        url = url.replace(&format!("{{{name}}}"), &plain(&variable["default"]));
    }
    if root.get("swagger").is_some() {
        let scheme = if items(&root["schemes"]) == ["http"] { "http" } else { "https" };
        url = root["host"].as_str().map(|host| format!("{scheme}://{host}")).unwrap_or_default()
            + &text(&root["basePath"]);
    }
    let whole = Url::parse("http://localhost").and_then(|base| base.join(&url));
    let path = whole.map(|it| it.path().trim_end_matches('/').to_owned()).unwrap_or_default();
    (Url::parse(&url).ok().filter(Url::has_host), path)
}

fn credential_of(files: &Files) -> Option<(String, &'static str)> {
    let root = files.root();
    let schemes =
        root["components"]["securitySchemes"].as_object().or(root["securityDefinitions"].as_object())?;
    let headers = schemes.values().filter_map(|scheme| {
        let scheme = files.follow(scheme).ok()?;
        match (scheme["type"].as_str()?, scheme["scheme"].as_str().map(str::to_lowercase).as_deref()) {
            ("apiKey", _) if scheme["in"] == "header" => Some((1, scheme["name"].as_str()?, "")),
            ("basic", _) | ("http", Some("basic")) => Some((2, "Authorization", "Basic ")),
            ("http" | "oauth2" | "openIdConnect", _) => Some((0, "Authorization", "Bearer ")),
            _ => None,
        }
    });
    headers.min_by_key(|(rank, ..)| *rank).map(|(_, name, word)| (name.to_owned(), word))
}
