//! The protocols that lie on top of HTTP: which operation a request asks for, and what its reply means.

mod errors;
mod graphql;
mod xml;

use badday_core::{Document, Outcome, TOOL_ERROR, ToolResponse, Via};
use hyper::Method;
use serde_json::{Value, json};

use super::body::FORM;
use super::{Outgoing, api};
use crate::wire::rpc::INTERNAL_ERROR;
use crate::wire::{self, headers};

pub(crate) const TARGET: &str = "x-amz-target";
const LONGEST_NAME: usize = 200;
const MOST_JOINED: usize = 32;
/// Amazon's services that speak XML and have no `Action`.
const XML_SERVICES: [&str; 3] = ["s3", "cloudfront", "route53"];

#[derive(Clone)]
pub(crate) enum Dialect {
    Plain,
    Stripe,
    GraphQl {
        is_query: bool,
    },
    /// A batch has no one `id`.
    JsonRpc {
        id: Value,
    },
    AwsJson,
    AwsXml {
        service: String,
    },
}

/// The request's protocol and its operation. What differs between two tries of it is taken out of `args`.
pub(crate) fn identify(request: &Outgoing, args: &mut Value) -> (Dialect, Option<String>) {
    let (dialect, operation) = recognize(request, args);
    if let (Dialect::JsonRpc { .. }, Some(args)) = (&dialect, args.as_object_mut()) {
        args.shift_remove("id");
        let batch = args.get_mut("body").and_then(Value::as_array_mut).into_iter().flatten();
        batch.filter_map(Value::as_object_mut).for_each(|each| drop(each.shift_remove("id")));
    }
    (dialect, operation)
}

fn recognize(request: &Outgoing, args: &Value) -> (Dialect, Option<String>) {
    let (path, service) = (api::path_of(request), headers::aws_service(&request.headers));
    if let Some(target) = headers::text(&request.headers, TARGET) {
        return (Dialect::AwsJson, name(target));
    }
    let is_query_api = service.is_some() || args.get("Version").is_some() || path.len() <= 1;
    let is_posted_form =
        request.method == Method::POST && (wire::has_type(&request.headers, FORM) || request.body.is_empty());
    if let Some(action) =
        args["Action"].as_str().filter(|_| is_posted_form || is_query_api && !is_json(request))
    {
        let xml = || Dialect::AwsXml { service: service.unwrap_or_default().to_owned() };
        return (
            if service.is_some() || args.get("Version").is_some() { xml() } else { Dialect::Plain },
            name(action),
        );
    }
    let batch = args["body"].as_array().filter(|all| !all.is_empty());
    let requests = || batch.map_or(std::slice::from_ref(args), Vec::as_slice).iter();
    if let Some(methods) = joined(requests().map(rpc_method)) {
        return (Dialect::JsonRpc { id: args["id"].clone() }, Some(methods));
    }
    let is_expected =
        path.to_lowercase().contains("graphql") || wire::has_type(&request.headers, "application/graphql");
    if let Some(operations) = joined(requests().map(|each| graphql::operation(each, is_expected))) {
        let is_query = operations.split(',').all(|operation| operation.starts_with("query "));
        return (Dialect::GraphQl { is_query }, Some(operations));
    }
    let dialect = match service {
        Some(service) if XML_SERVICES.contains(&service) => Dialect::AwsXml { service: service.to_owned() },
        Some(_) => Dialect::AwsJson,
        None if is_expected && args.get("query").is_some() => Dialect::GraphQl { is_query: false },
        None if request.headers.contains_key("stripe-version") => Dialect::Stripe,
        None => Dialect::Plain,
    };
    (dialect, None)
}

fn is_json(request: &Outgoing) -> bool {
    request.body.trim_ascii_start().starts_with(b"{")
}

/// Version 1 has no `jsonrpc`, and always has the other three.
fn rpc_method(request: &Value) -> Option<String> {
    let is_rpc =
        request.get("jsonrpc").is_some() || (request["params"].is_array() && request.get("id").is_some());
    name(request["method"].as_str().filter(|_| is_rpc)?)
}

/// Only what can stand in a tool's name.
fn name(text: &str) -> Option<String> {
    let is_plain = |c: char| c.is_alphanumeric() || "_-.:/$".contains(c);
    (!text.is_empty() && text.len() <= LONGEST_NAME && text.chars().all(is_plain) && !text.starts_with('/'))
        .then(|| text.to_owned())
}

/// Each once. `None` if any is, or if they are too many for a name.
fn joined(operations: impl Iterator<Item = Option<String>>) -> Option<String> {
    let mut all: Vec<String> = Vec::new();
    for operation in operations {
        for each in operation?.split(',') {
            name(each.rsplit(' ').next()?).filter(|_| all.len() < MOST_JOINED)?;
            if !all.iter().any(|known| known == each) {
                all.push(each.to_owned());
            }
        }
    }
    (!all.is_empty()).then(|| all.join(","))
}

impl Dialect {
    /// Corrects what the status alone said, and puts the body in the form that observers and checks read.
    pub(crate) fn interpret(&self, response: &mut ToolResponse) {
        // A large JSON body is not parsed for this.
        let is_left = |it: &&mut Document| {
            matches!(self, Self::Plain) && it.value.large_text().is_some_and(|text| !text.starts_with('"'))
        };
        let Some(document) = response.documents.first_mut().filter(|it| !is_left(it)) else { return };
        let error = match self {
            Self::Stripe | Self::AwsJson => None,
            Self::GraphQl { is_query } => {
                let failed = each(&document.value).iter().any(|reply| graphql::has_failed(reply, *is_query));
                failed.then(|| tool_error(&document.value))
            }
            Self::JsonRpc { .. } => {
                // The id would be taken for that of a new record.
                document
                    .value
                    .as_object_mut()
                    .into_iter()
                    .for_each(|it| it.retain(|key, _| key != "id" && key != "jsonrpc"));
                let failure =
                    each(&document.value).iter().map(|reply| &reply["error"]).find(|it| !it.is_null());
                failure.map(|error| {
                    if document.value.is_array() { tool_error(&document.value) } else { rpc_error(error) }
                })
            }
            Self::AwsXml { .. } | Self::Plain => {
                let is_marked = |text: &str| {
                    text.starts_with('<')
                        && text[..text.floor_char_boundary(400)].contains(".amazonaws.com/doc/")
                };
                let is_own = |text: &&str| matches!(self, Self::AwsXml { .. }) || is_marked(text);
                // What S3 gives with a date is a file of the user's.
                let is_file = response.envelope["headers"].get("last-modified").is_some();
                let json =
                    document.value.as_str().filter(|text| !is_file && is_own(text)).and_then(xml::read);
                let error = json.as_ref().filter(|json| json.get("Error").is_some()).map(tool_error);
                json.into_iter().for_each(|json| document.value = json.into());
                error
            }
        };
        match (&mut response.outcome, error) {
            (outcome @ Outcome::Accepted, Some(error)) => *outcome = error,
            (Outcome::Refused { error, .. } | Outcome::Failed { error, .. }, _) => {
                error["message"] = (*document.value).clone()
            }
            _ => {}
        }
    }

    /// Undoes `interpret`, for a reply that a fault has made or edited.
    pub(crate) fn restore(&self, response: &mut ToolResponse) {
        let Some(document) = response.documents.first_mut().filter(|it| it.value.is_object()) else { return };
        match self {
            Self::JsonRpc { id } => {
                if document.value.get("result").or(document.value.get("error")).is_none() {
                    document.value = json!({"result": document.value.take()}).into();
                }
                (document.value["jsonrpc"], document.value["id"]) = ("2.0".into(), id.clone());
            }
            _ if self.is_xml(&response.envelope["headers"]) => {
                document.value = Value::from(document.value.as_object().map(xml::write)).into();
                response.envelope["headers"]["content-type"] = "text/xml".into();
            }
            _ => {}
        }
    }

    /// A reply that a case gives has no headers.
    fn is_xml(&self, headers: &Value) -> bool {
        let kind = headers["content-type"].as_str().unwrap_or_default();
        let is_other = kind.contains("json") || headers.get("last-modified").is_some();
        !is_other && (kind.contains("xml") || matches!(self, Self::AwsXml { .. }))
    }
}

fn each(reply: &Value) -> &[Value] {
    reply.as_array().map_or(std::slice::from_ref(reply), Vec::as_slice)
}

/// As with MCP's `isError`, its words and the observed state decide whether it took effect.
fn tool_error(reply: &Value) -> Outcome {
    Outcome::Refused {
        via: Via::ToolError,
        error: json!({"error": TOOL_ERROR, "message": reply.to_string()}),
    }
}

/// The protocol's own codes say that the method was never run, but for the one for a crash.
fn rpc_error(error: &Value) -> Outcome {
    let (via, told) =
        (Via::RpcError, json!({"error": "rpc_error", "code": error["code"], "message": error["message"]}));
    match error["code"].as_i64() {
        Some(INTERNAL_ERROR) => Outcome::Failed { via, error: told },
        Some(-32700..=-32600) => Outcome::Refused { via, error: told },
        _ => tool_error(error),
    }
}
