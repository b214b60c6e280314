//! Finds the error in a reply, in the shapes that providers and gateways give it.

use reqwest::StatusCode;
use serde_json::Value;

/// A gateway puts its provider's error inside its own, and may itself stand behind another.
const MOST_LAYERS: usize = 4;
/// A message says what is wrong at its start. Later it may quote the conversation.
const HEAD_CHARS: usize = 400;

#[derive(Default)]
pub(super) struct ErrorReport {
    /// The status that the error gives for itself.
    pub(super) status: Option<StatusCode>,
    /// Its types, codes and reasons, in lower case.
    pub(super) codes: Vec<String>,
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
        self.messages.iter().any(|message| {
            let head: String = message.chars().take_while(|it| *it != '{').take(HEAD_CHARS).collect();
            let head = head.to_lowercase();
            phrases.iter().any(|phrase| head.contains(phrase))
        })
    }

    fn add(&mut self, body: &Value, layers: usize) {
        // Google wraps its error in a list.
        let body = body.get(0).unwrap_or(body);
        let error = if is_given(&body["error"]) { &body["error"] } else { body };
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
        self.messages.extend(message.map(str::to_owned));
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
