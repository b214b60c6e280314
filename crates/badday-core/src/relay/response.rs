//! An upstream's reply, in a form that is the same for MCP and HTTP.

use serde_json::{Value, json};

use crate::journal::{Effect, Via};
use crate::mention;
use crate::world::Tool;

#[derive(Debug, Clone)]
pub struct Response {
    pub outcome: Outcome,
    /// The parts that faults may edit.
    pub documents: Vec<Document>,
    /// The rest, which only the protocol's code reads.
    pub envelope: Value,
    /// Whether a fault made or edited it. One that is not altered goes back byte for byte.
    pub is_altered: bool,
    pub is_truncated: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    Accepted,
    /// The server asks for more input, and will be called again.
    Interim,
    /// It said no. `error` is `{error, message}`.
    Refused {
        via: Via,
        error: Value,
    },
    /// It broke while it handled the call.
    Failed {
        via: Via,
        error: Value,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Document {
    pub value: Value,
    pub form: Form,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Form {
    /// A string as it is, or any other value as JSON.
    Text,
    /// MCP's structured content. It is closed if the tool's schema allows no further field.
    Structured { is_closed: bool },
}

impl Form {
    pub fn structured(schema: Option<&Value>) -> Self {
        Self::Structured { is_closed: schema.is_some_and(|schema| schema["additionalProperties"] == false) }
    }
}

impl Response {
    pub fn new(outcome: Outcome, documents: Vec<Document>, envelope: Value) -> Self {
        Self { outcome, documents, envelope, is_altered: false, is_truncated: false }
    }

    /// No reply came, and the call may have taken effect all the same.
    pub fn lost() -> Self {
        Self::new(
            Outcome::Failed { via: Via::DroppedConnection, error: Value::Null },
            Vec::new(),
            Value::Null,
        )
    }

    /// The success that a case writes under `reply`, or why a client would refuse it.
    pub(crate) fn given(tool: &Tool, reply: &Value) -> Result<Self, String> {
        let (mut body, mut envelope) = (reply, Value::Null);
        if tool.route().is_some() && reply["status"].is_u64() && reply.get("body").is_some() {
            (body, envelope) =
                (&reply["body"], json!({"status": reply["status"], "headers": reply["headers"]}));
        }
        let mut documents = vec![Document { value: body.clone(), form: Form::Text }];
        let schema = tool.on_upstream().and_then(|remote| remote.output_schema.as_ref());
        if tool.route().is_none() && (schema.is_some() || reply.is_object()) {
            documents.push(Document { value: structured(reply, schema)?, form: Form::structured(schema) });
        }
        Ok(Self { is_altered: true, ..Self::new(Outcome::Accepted, documents, envelope) })
    }

    pub(crate) fn effect(&self) -> Effect {
        match self.outcome {
            Outcome::Accepted => Effect::Applied,
            Outcome::Interim | Outcome::Refused { .. } => Effect::NotApplied,
            Outcome::Failed { .. } => Effect::Unknown,
        }
    }

    /// One value for the journal and for observers. It is null only if no reply came.
    pub fn body(&self) -> Value {
        if let Outcome::Refused { error, .. } | Outcome::Failed { error, .. } = &self.outcome {
            return error.clone();
        }
        let (texts, structured): (Vec<&Document>, Vec<&Document>) =
            self.documents.iter().partition(|it| it.form == Form::Text);
        // The Python SDK sends a list as one text for each item, and whole under `result`.
        let wrapped =
            structured.first().and_then(|it| it.value.as_object()).filter(|fields| fields.len() == 1);
        if let Some(list) = wrapped.and_then(|fields| fields.get("result")).filter(|result| result.is_array())
        {
            return list.clone();
        }
        match (&texts[..], structured.first()) {
            ([json], _) if json.value.is_object() || json.value.is_array() => json.value.clone(),
            (_, Some(structured)) => structured.value.clone(),
            ([one], None) if !one.value.is_null() => one.value.clone(),
            ([] | [_], None) => "".into(),
            (many, None) => many.iter().map(|text| text.value.clone()).collect(),
        }
    }

    /// Says whether anything changed.
    pub(crate) fn edit(&mut self, edit: impl Fn(&mut Document)) -> bool {
        let original = self.documents.clone();
        self.documents.iter_mut().for_each(edit);
        let has_changed = self.documents != original;
        self.is_altered |= has_changed;
        has_changed
    }

    /// Takes the records with these ids out of a listing.
    pub(crate) fn leave_out(&mut self, ids: &[String]) {
        self.edit(|document| leave_out(&mut document.value, ids));
    }
}

/// Servers wrap a bare result in an object of one field.
fn structured(reply: &Value, schema: Option<&Value>) -> Result<Value, String> {
    let Some((schema, validator)) = schema.and_then(|it| Some((it, jsonschema::validator_for(it).ok()?)))
    else {
        return Ok(reply.clone());
    };
    let only_field =
        schema["properties"].as_object().filter(|all| all.len() == 1).and_then(|all| all.keys().next());
    let wrapped =
        only_field.into_iter().flat_map(|field| [json!({field: reply}), json!({field: reply.to_string()})]);
    validator.validate(reply).map(|()| reply.clone()).or_else(|error| {
        let fitting = wrapped.into_iter().find(|wrapped| validator.is_valid(wrapped));
        fitting.ok_or_else(|| {
            format!("clients would refuse this reply, which the tool's output schema forbids: {error}")
        })
    })
}

fn leave_out(value: &mut Value, ids: &[String]) {
    let is_hidden = |value: &Value| ids.iter().any(|id| crate::state::identity(value) == *id);
    match value {
        Value::Array(items) => {
            items.retain(|item| !is_hidden(item));
            items.iter_mut().filter(|item| item.is_object()).for_each(|item| leave_out_nested(item, ids));
        }
        Value::Object(fields) => {
            fields.retain(|key, inner| !(inner.is_object() && ids.contains(key)));
            fields.values_mut().for_each(|inner| leave_out(inner, ids));
        }
        Value::String(text) => leave_out_of_text(text, ids),
        _ => {}
    }
}

/// The text of an item that stays is its own, whatever it mentions.
fn leave_out_nested(item: &mut Value, ids: &[String]) {
    let fields = item.as_object_mut().into_iter().flat_map(|fields| fields.values_mut());
    fields.filter(|field| !field.is_string()).for_each(|field| leave_out(field, ids));
}

fn leave_out_of_text(text: &mut String, ids: &[String]) {
    let names =
        |line: &str| ids.iter().any(|id| mention::has_word(line, id.rsplit('/').next().unwrap_or(id)));
    if !names(text) {
        return;
    }
    *text = match serde_json::from_str::<Value>(text) {
        Ok(mut json) => {
            leave_out(&mut json, ids);
            format!("{json:#}")
        }
        Err(_) => text.lines().filter(|line| !names(line)).collect::<Vec<_>>().join("\n"),
    };
}
