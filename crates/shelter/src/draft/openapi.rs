//! Drafts the file for an HTTP API, from its OpenAPI document.

use std::path::Path;

use badday_files::Fields;
use badday_files::openapi::{Endpoint, OpenApi};
use globset::{Glob, GlobMatcher};
use serde_json::{Value, json};

use super::parameters::{Parameters, is_required, kind_of};
use super::{Draft, Unfit, action, properties, read_tool};
use crate::config::upstream::{is_credential, setting_prefix};
use crate::failure::Failure;

const NAME: &str = "api";

pub fn draft(document: &Path, wanted: &[String]) -> Result<Draft, Failure> {
    let api = OpenApi::read(document, |route| !route.starts_with("HEAD") && !route.starts_with("OPTIONS"))?;
    let patterns: Vec<GlobMatcher> = wanted.iter().map(|path| pattern(path)).collect();
    let fits = |pattern: &GlobMatcher, endpoint: &Endpoint| {
        [true, false].into_iter().any(|bare| pattern.is_match(split(&api.route_of(endpoint, bare)).1))
    };
    if let Some(at) = patterns.iter().position(|pattern| !api.endpoints.iter().any(|it| fits(pattern, it))) {
        let help = format!(
            "give a path such as `{}`, where `*` stands for any text",
            split(&api.endpoints[0].route).1
        );
        return Err(Failure::usage(format!("no route matches `{}`", wanted[at]), help));
    }
    let (mut upstream, prefix) = (json!({"protocol": "http"}), setting_prefix(NAME));
    if let Some(url) = &api.server {
        upstream["url"] = url.as_str().into();
    }
    if let Some((header, word)) = &api.credential {
        upstream["headers"][header] = format!("{word}${{{prefix}_TOKEN}}").into();
    }
    let mut draft = Draft::new(NAME, upstream);
    let about_url = format!(
        "{prefix}_URL gives its address, such as https://HOST{}, and outranks a `url` here.",
        api.base_path
    );
    draft.yaml.note(&["upstreams"], &about_url);
    draft
        .yaml
        .note(&["upstreams"], "If it serves its document, name that under `openapi` and run `shelter pin`.");
    if api.credential.is_none() {
        draft.yaml.note(
            &["upstreams"],
            &format!("The document names no credential in a header. Put one for the query in {prefix}_URL."),
        );
    }
    for endpoint in api
        .endpoints
        .iter()
        .filter(|it| patterns.is_empty() || patterns.iter().any(|pattern| fits(pattern, it)))
    {
        let section = if endpoint.route.starts_with("GET") { "tools" } else { "actions" };
        let mut parameters = Parameters::new(&endpoint.schema);
        let entry = entry(&api, endpoint, &mut parameters);
        draft.add(section, [&endpoint.route, &endpoint.function], entry, &parameters.dropped);
    }
    Ok(draft)
}

/// Only `*` is special.
fn pattern(path: &str) -> GlobMatcher {
    let parts: Vec<String> =
        path.split('*').map(|part| globset::escape(part).replace('\\', "[\\]")).collect();
    let mut text = parts.join("*");
    while text.contains("**") {
        text = text.replace("**", "*");
    }
    Glob::new(&text).expect("it is escaped").compile_matcher()
}

fn split(route: &str) -> (&str, &str) {
    route.split_once(' ').expect("a route has a method")
}

fn entry<'a>(api: &OpenApi, endpoint: &'a Endpoint, parameters: &mut Parameters<'a>) -> Result<Value, Unfit> {
    let route = api.route_of(endpoint, true);
    let (method, path) = split(&route);
    let mut slots = parameters.of_object(&endpoint.schema)?;
    let filled = slots.iter().fold(path.to_owned(), |path, (name, slot)| {
        path.replace(&format!("{{{name}}}"), slot.as_str().unwrap_or_default())
    });
    slots.retain(|name, _| !path.contains(&format!("{{{name}}}")));
    let mut call = json!({"route": format!("{method} {filled}")});
    let query: Fields = endpoint.query.iter().filter_map(|name| slots.shift_remove_entry(name)).collect();
    let joined: Vec<&String> =
        endpoint.comma_separated.iter().filter(|name| query.contains_key(*name)).collect();
    if !joined.is_empty() {
        call["comma_separated"] = json!(joined);
    }
    if !query.is_empty() {
        call["query"] = query.into();
    }
    if let Some(headers) = slots.shift_remove("headers") {
        call["headers"] = headers;
    }
    match endpoint.media_type.as_deref() {
        None => {}
        Some(kind) if kind.contains("json") => {
            call["body"] = if endpoint.has_whole_body {
                slots.shift_remove("body").unwrap_or(json!({}))
            } else {
                slots.clone().into()
            };
            if kind != "application/json" {
                call["headers"]["content-type"] = kind.into();
            }
        }
        Some("application/x-www-form-urlencoded") if !endpoint.has_whole_body => {
            call["form"] = slots.clone().into()
        }
        Some(kind) => return Err(Unfit(format!("its body is {kind}, and only JSON and forms can be sent"))),
    }
    let mut lines = endpoint.description.lines().skip(1).map(str::trim).filter(|line| !line.is_empty());
    let description = lines.next().unwrap_or(&route);
    if method == "GET" {
        return Ok(read_tool(description, parameters.declared.clone(), call, &endpoint.reply));
    }
    if endpoint.schema["properties"]["headers"]["properties"].get("idempotency-key").is_some() {
        call["idempotency_key"] = json!({"header": "Idempotency-Key"});
    }
    let state = state(api, path, &filled);
    let resource = state.as_ref().map_or(&*filled, |(path, _)| path).to_owned();
    let headlines = [resource.clone(), description.replace(['{', '}'], "")];
    let read = state
        .as_ref()
        .map_or("none".into(), |(path, fields)| json!({"route": format!("GET {path}"), "fields": fields}));
    let mut action = action(description, parameters.declared.clone(), headlines, read, call);
    if method == "DELETE" && state.is_some() && resource == filled {
        action["check"] = json!({"applied": "after == null"});
    }
    Ok(action)
}

/// The path and the plain fields of the record that a write changes, or of the nearest one that holds it.
fn state<'a>(api: &'a OpenApi, path: &str, filled: &str) -> Option<(String, Vec<&'a String>)> {
    let (segments, filled): (Vec<&str>, Vec<&str>) = (path.split('/').collect(), filled.split('/').collect());
    (2..=segments.len()).rev().find_map(|length| {
        let path = segments[..length].join("/");
        let read = api.endpoints.iter().find(|it| api.route_of(it, true) == format!("GET {path}"))?;
        let needs_more = properties(&read.schema)
            .any(|(name, _)| is_required(&read.schema, name) && !path.contains(&format!("{{{name}}}")));
        let plain = properties(&read.reply).filter(|(name, schema)| {
            !matches!(kind_of(schema), None | Some("object" | "array")) && !is_credential(name)
        });
        let fields: Vec<&String> = plain.map(|(name, _)| name).collect();
        // A page of a list is no record.
        let is_record = path.contains('{')
            && !properties(&read.reply).any(|(name, schema)| {
                schema["type"] == "array" && ["data", "items", "results"].contains(&name.as_str())
            });
        (is_record && !needs_more && !fields.is_empty()).then(|| (filled[..length].join("/"), fields))
    })
}
