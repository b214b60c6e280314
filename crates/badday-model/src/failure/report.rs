//! Finds the error in a reply, in the shapes that providers and gateways give it.

use reqwest::StatusCode;
use serde_json::Value;

/// A gateway puts its provider's error inside its own, and may itself stand behind another.
const MOST_LAYERS: usize = 4;
/// A message says what is wrong at its start. Later it may quote the conversation.
const HEAD_CHARS: usize = 400;
/// JSON, and Pydantic's quote of a value.
const QUOTE_STARTS: [&str; 2] = ["{", "input_value="];
/// These come with any 400, also where a gateway prints another's error, and so say nothing of its cause.
const IN_EVERY_ERROR: [&str; 5] =
    ["invalid_request_error", "\"message\"", "'message'", "\"param\"", "'param'"];

#[derive(Default)]
pub(super) struct ErrorReport {
    /// The status that the error gives for itself.
    pub(super) status: Option<StatusCode>,
    /// Its types, codes and reasons, in lower case.
    pub(super) codes: Vec<String>,
    /// Whether it points to a field of the request.
    pub(super) has_param: bool,
    /// The outermost first.
    messages: Vec<String>,
}

impl ErrorReport {
    pub(super) fn of_body(body: &[u8]) -> Self {
        let mut report = Self::default();
        match serde_json::from_slice(body) {
            Ok(json) => report.add(&json, MOST_LAYERS),
            Err(_) => report.add(&String::from_utf8_lossy(body).into(), MOST_LAYERS),
        }
        report
    }

    pub(super) fn in_reply(reply: &Value) -> Option<Self> {
        let reply = reply.get(0).unwrap_or(reply);
        let choices = || reply["choices"].as_array().into_iter().flatten();
        let holders = || [reply, &reply["response"], &reply["x_groq"]].into_iter().chain(choices());
        let mut report = Self::default();
        if let Some(holder) = holders().find(|holder| is_given(&holder["error"])) {
            report.add(holder, MOST_LAYERS);
        } else if reply["type"] == "error" || reply["object"] == "error" {
            report.add(reply, MOST_LAYERS);
        } else if let Some(choice) = choices().find(|choice| is_failed_finish(&choice["finish_reason"])) {
            let reasons = ["native_finish_reason", "finish_reason"].map(|key| choice[key].as_str());
            report.codes.extend(reasons.into_iter().flatten().map(str::to_lowercase));
        } else if !holders().any(|holder| holder["status"] == "failed" || holder["type"] == "response.failed")
        {
            return None;
        }
        Some(report)
    }

    /// That of the provider itself, where a gateway passes it on.
    pub(super) fn message(&self) -> &str {
        self.messages.last().or(self.codes.first()).map_or("", String::as_str)
    }

    pub(super) fn has_code(&self, codes: &[&str]) -> bool {
        self.codes.iter().any(|code| codes.contains(&code.as_str()))
    }

    /// Whether a message has one of these phrases, before any data that it quotes.
    pub(super) fn says(&self, phrases: &[&str]) -> bool {
        self.heads().any(|head| phrases.iter().any(|phrase| head.contains(phrase)))
    }

    /// Whether a code or the innermost message has one of these phrases, even in what it quotes.
    pub(super) fn mentions(&self, phrases: &[&str]) -> bool {
        let texts = self.messages.last().into_iter().chain(&self.codes);
        texts.map(|text| text.to_lowercase()).any(|text| {
            let text = IN_EVERY_ERROR.iter().fold(text, |text, usual| text.replace(usual, ""));
            phrases.iter().any(|phrase| text.contains(phrase))
        })
    }

    /// As in "resets after 8h44m7s".
    pub(super) fn names_wait_of_hours(&self) -> bool {
        let starts_with_hours = |text: &str| {
            let unit = text.trim_start_matches(|it: char| it.is_ascii_digit());
            unit.len() < text.len() && !text.starts_with('0') && unit.trim_start().starts_with('h')
        };
        let leads = ["reset after ", "resets after ", "reset in ", "resets in ", "again in "];
        self.heads().any(|head| leads.iter().any(|lead| head.split(lead).skip(1).any(starts_with_hours)))
    }

    fn heads(&self) -> impl Iterator<Item = String> {
        self.messages.iter().map(|message| {
            let own = QUOTE_STARTS
                .iter()
                .fold(message.as_str(), |text, start| text.split(start).next().unwrap_or(text));
            own.chars().take(HEAD_CHARS).collect::<String>().to_lowercase()
        })
    }

    fn add(&mut self, body: &Value, layers: usize) {
        // Google wraps its error in a list.
        let body = body.get(0).unwrap_or(body);
        let error = if is_given(&body["error"]) { &body["error"] } else { body };
        let error = error.get(0).unwrap_or(error);
        self.has_param |= error["param"].as_str().is_some_and(|name| !["", "None", "model"].contains(&name));
        let details = error["details"].as_array().into_iter().flatten();
        let violations = details.clone().flat_map(|it| it["violations"].as_array().into_iter().flatten());
        for part in
            [error, &error["metadata"], &error["details"]].into_iter().chain(details).chain(violations)
        {
            for field in
                ["code", "type", "status", "reason", "error_type", "error_code", "quotaId", "limit_source"]
            {
                let code = part[field].as_str().map_or_else(|| part[field].to_string(), str::to_lowercase);
                match code.parse::<StatusCode>() {
                    Ok(status) if (400..600).contains(&status.as_u16()) => {
                        _ = self.status.get_or_insert(status)
                    }
                    _ if part[field].is_string() => self.codes.push(code),
                    _ => {}
                }
            }
        }
        let message = [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str);
        // FastAPI and Mistral give a list of faults in the place of a text.
        let faults =
            [&error["message"], &error["detail"]].into_iter().find(|it| it.is_array() || it.is_object());
        self.messages.extend(message.map(str::to_owned).or_else(|| faults.map(Value::to_string)));
        // OpenRouter puts its provider's reply there, as JSON, as text that holds JSON, or as plain text.
        let raw = Some(error["metadata"]["raw"].clone()).filter(|raw| raw.is_object() || raw.is_string());
        let raw = raw.map(|raw| raw.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(raw));
        for inner in message.and_then(quoted_error).into_iter().chain(raw).filter(|_| layers > 1) {
            self.add(&inner, layers - 1);
        }
    }
}

/// Some servers send an empty `error` with every good reply.
fn is_given(error: &Value) -> bool {
    match error {
        Value::String(text) => !text.is_empty(),
        Value::Object(fields) => fields.values().any(|it| !(it.is_null() || it == "" || it == 0)),
        _ => false,
    }
}

fn is_failed_finish(reason: &Value) -> bool {
    matches!(reason.as_str(), Some("error" | "network_error" | "insufficient_system_resource"))
}

/// The provider's error in a gateway's text. Other JSON there may be from the conversation, such as a tool's error.
fn quoted_error(text: &str) -> Option<Value> {
    let (lead, json) = text.split_at(text.find('{')?);
    let is_passed_on = lead.trim_matches(['[', ' ', '\n']).is_empty() || lead.contains("Exception");
    let first: Value = serde_json::Deserializer::from_str(json).into_iter().next()?.ok()?;
    (is_passed_on && is_given(&first["error"])).then_some(first)
}
