//! One route of an OpenAPI document, as a function with one object of arguments.

use serde_json::{Value, json};

use super::files::Files;
use super::schema::{Flattener, items};
use crate::problem::Problem;

const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";
/// Whoever calls the API sets these for every request.
const NO_ARGUMENTS: [&str; 4] = ["accept", "authorization", "content-type", "cookie"];
const DESCRIPTION_CHARS: usize = 1000;

pub struct Endpoint {
    /// With the document's base path: `POST /api/v1/issues`.
    pub route: String,
    /// Its name for a model.
    pub function: String,
    pub description: String,
    /// The path's parameters, the query and the body's fields side by side. Headers are under `headers`.
    pub schema: Value,
    /// The arguments that go in the query.
    pub query: Vec<String>,
    /// Those of them that are lists with commas between their items. Any other list repeats its name.
    pub comma_separated: Vec<String>,
    pub media_type: Option<String>,
    /// Whether the argument `body` is the whole body.
    pub has_whole_body: bool,
    /// The top of the schema of a successful reply to a `GET`.
    pub reply: Value,
}

impl Endpoint {
    /// `item` is what the document has under the path, and `operation` is under the method there.
    pub(super) fn read(
        files: &Files,
        route: String,
        item: &Value,
        operation: &Value,
    ) -> Result<Self, Problem> {
        let texts = ["summary", "description"].map(|key| operation[key].as_str().unwrap_or_default().trim());
        let description =
            format!("{route}\n{}\n{}", texts[0], if texts[1] == texts[0] { "" } else { texts[1] });
        let mut endpoint = Self {
            function: function_name(operation["operationId"].as_str().unwrap_or(&route)),
            description: description.trim().chars().take(DESCRIPTION_CHARS).collect(),
            schema: json!({"type": "object", "properties": {}}),
            query: Vec::new(),
            comma_separated: Vec::new(),
            media_type: None,
            has_whole_body: false,
            reply: if route.starts_with("GET") { reply_of(files, operation) } else { Value::Null },
            route,
        };
        let parameters = items(&item["parameters"]).iter().chain(items(&operation["parameters"]));
        let parameters: Vec<&Value> = parameters.map(|it| files.follow(it)).collect::<Result<_, _>>()?;
        parameters.iter().for_each(|parameter| endpoint.add_parameter(files, parameter));
        endpoint.complete_path();
        let consumed = items(operation.get("consumes").unwrap_or(&files.root()["consumes"]));
        let consumed = || consumed.iter().filter_map(Value::as_str);
        let body = files.follow(&operation["requestBody"])?;
        let offered = body["content"].as_object().into_iter().flat_map(|content| content.keys());
        if let Some(kind) = preferred(offered.map(String::as_str)) {
            endpoint.add_body(files, kind, body, &body["content"][kind]["schema"]);
        } else if let Some(body) = parameters.iter().find(|it| it["in"] == "body") {
            endpoint.add_body(files, preferred(consumed()).unwrap_or(JSON), body, &body["schema"]);
        } else if parameters.iter().any(|it| it["in"] == "formData") {
            let has_file = parameters.iter().any(|it| it["type"] == "file") || consumed().eq([MULTIPART]);
            endpoint.media_type = Some(if has_file { MULTIPART } else { FORM }.to_owned());
        }
        Ok(endpoint)
    }

    fn add_parameter(&mut self, files: &Files, parameter: &Value) {
        let (Some(name), Some(place)) = (parameter["name"].as_str(), parameter["in"].as_str()) else {
            return;
        };
        // Swagger 2 has the schema's keys in the parameter itself.
        let in_content =
            parameter["content"].as_object().and_then(|content| content.values().next()?.get("schema"));
        let mut schema =
            Flattener::flatten(files, parameter.get("schema").or(in_content).unwrap_or(parameter), true);
        parameter.get("description").into_iter().for_each(|text| schema["description"] = text.clone());
        let is_required = parameter["required"] == true || place == "path";
        let is_swagger_list = parameter["type"] == "array"
            && parameter.get("collectionFormat").is_none_or(|format| format == "csv");
        let has_commas = is_swagger_list || (schema["type"] == "array" && parameter["explode"] == false);
        self.comma_separated.extend((has_commas && place == "query").then(|| name.to_owned()));
        match place {
            "path" | "query" | "formData" => add(&mut self.schema, name, schema, is_required),
            "header" if !NO_ARGUMENTS.contains(&name.to_lowercase().as_str()) => {
                let mut headers = self.schema["properties"]["headers"].take();
                headers["type"] = "object".into();
                add(&mut headers, &name.to_lowercase(), schema, is_required);
                add(&mut self.schema, "headers", headers, is_required);
            }
            _ => {}
        }
        self.query.extend((place == "query").then(|| name.to_owned()));
    }

    /// Some documents do not declare the parameters of a path.
    fn complete_path(&mut self) {
        for (name, _) in self.route.split('{').skip(1).filter_map(|rest| rest.split_once('}')) {
            if self.schema["properties"].get(name).is_none() {
                add(&mut self.schema, name, json!({"type": "string"}), true);
            }
        }
    }

    fn add_body(&mut self, files: &Files, kind: &str, body: &Value, schema: &Value) {
        let schema = Flattener::flatten(files, schema, true);
        let is_taken = |name: &String| name == "headers" || self.schema["properties"].get(name).is_some();
        let has_fields = kind.contains("json") || kind.contains("form") || kind.contains('*');
        let fields = schema["properties"].as_object().filter(|it| has_fields && !it.keys().any(is_taken));
        self.media_type = Some(if kind.contains('*') { JSON } else { kind }.to_owned());
        match fields.filter(|_| schema.get("anyOf").is_none()) {
            Some(fields) => fields.iter().for_each(|(name, field)| {
                let is_required = items(&schema["required"]).iter().any(|it| it == name);
                add(&mut self.schema, name, field.clone(), is_required);
            }),
            None => {
                self.has_whole_body = true;
                let schema = if has_fields { schema } else { json!({"type": "string", "description": kind}) };
                add(&mut self.schema, "body", schema, body["required"] == true);
            }
        }
    }
}

fn add(object: &mut Value, name: &str, schema: Value, is_required: bool) {
    object["properties"][name] = schema;
    if is_required && !items(&object["required"]).iter().any(|it| it == name) {
        object["required"] = items(&object["required"]).iter().cloned().chain([name.into()]).collect();
    }
}

fn preferred<'a>(kinds: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    kinds.min_by_key(|kind| [JSON, "json", FORM, MULTIPART, ""].iter().position(|known| kind.contains(known)))
}

fn reply_of(files: &Files, operation: &Value) -> Value {
    let replies = files.follow(&operation["responses"]).unwrap_or(&Value::Null);
    let success = replies.get("200").or(replies.get("2XX")).unwrap_or(&replies["default"]);
    let success = files.follow(success).unwrap_or(&Value::Null);
    let content = success["content"].as_object();
    let json = content
        .and_then(|content| content.iter().find(|(kind, _)| kind.contains("json") || kind.contains('*')));
    Flattener::flatten(files, &json.map_or(success, |(_, media)| media)["schema"], false)
}

/// Providers allow 64 letters, digits, `_` and `-`. The last few are kept free for a number.
fn function_name(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name: String = words.collect::<Vec<_>>().join("_").chars().take(58).collect();
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("_{name}") }
}
