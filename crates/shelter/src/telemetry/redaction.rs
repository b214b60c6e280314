//! The second layer: whatever a log line or a span holds is redacted as it leaves the process.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use badday_redact::{SECRET_LABEL, may_be_credential, redact, replace_in_json};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{SpanData, SpanExporter};
use serde_json::Value;

/// Shorter ones would be found in ordinary words.
const SHORTEST_SECRET: usize = 8;

/// Knows this process's own secrets, which may have no shape that a pattern would find.
#[derive(Clone)]
pub(super) struct Redactor(Arc<[String]>);

impl fmt::Debug for Redactor {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("Redactor")
    }
}

impl Redactor {
    pub(super) fn new(secrets: Vec<String>) -> Self {
        Self(secrets.into_iter().filter(|secret| secret.len() >= SHORTEST_SECRET).collect())
    }

    fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let shown = self.0.iter().filter(|secret| text.contains(*secret));
        redact(shown.fold(Cow::from(text), |text, secret| text.replace(secret, SECRET_LABEL).into()))
    }

    /// JSON stays JSON, and its escapes hide nothing.
    fn document(&self, text: &str) -> String {
        match serde_json::from_str(text) {
            Ok(mut value @ (Value::Object(_) | Value::Array(_))) => {
                blank_secret_fields(&mut value);
                replace_in_json(&mut value, |text| self.text(text));
                value.to_string()
            }
            _ => self.text(text).into_owned(),
        }
    }
}

fn blank_secret_fields(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(blank_secret_fields),
        Value::Object(fields) => {
            for (name, field) in fields {
                if field.is_string() && may_be_credential(name) {
                    *field = SECRET_LABEL.into();
                }
                blank_secret_fields(field);
            }
        }
        _ => {}
    }
}

#[derive(Clone)]
pub(super) struct RedactedLog(pub(super) Redactor);

impl io::Write for RedactedLog {
    /// The subscriber writes each line in one piece.
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let redacted = self.0.document(String::from_utf8_lossy(line).trim_end()) + "\n";
        io::stderr().write_all(redacted.as_bytes()).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}

#[derive(Debug)]
pub(super) struct RedactedSpans {
    pub(super) exporter: opentelemetry_otlp::SpanExporter,
    pub(super) redactor: Redactor,
}

impl SpanExporter for RedactedSpans {
    async fn export(&self, mut batch: Vec<SpanData>) -> OTelSdkResult {
        for span in &mut batch {
            span.name = self.redactor.text(&span.name).into_owned().into();
            for attribute in &mut span.attributes {
                if let opentelemetry::Value::String(text) = &attribute.value {
                    attribute.value = self.redactor.document(text.as_str()).into();
                }
            }
        }
        let outcome = self.exporter.export(batch).await;
        outcome.inspect_err(|error| tracing::warn!(%error, "spans could not be sent"))
    }

    fn shutdown_with_timeout(&self, timeout: Duration) -> OTelSdkResult {
        self.exporter.shutdown_with_timeout(timeout)
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.exporter.set_resource(resource);
    }
}

#[cfg(test)]
mod tests {
    use super::Redactor;

    #[test]
    fn a_log_line_loses_a_key_of_any_format() {
        let redactor = Redactor::new(Vec::new());
        for key in badday_redact::samples::keys() {
            let line = redactor.document(&serde_json::json!({"cause": format!("refused {key}")}).to_string());
            assert!(
                line.contains("refused [secret]") && !line.contains(badday_redact::samples::MARK),
                "{line}"
            );
        }
    }

    #[test]
    fn a_document_loses_secrets_by_value_name_and_shape_and_stays_json() {
        let redactor = Redactor::new(vec!["plain words".into()]);
        let document =
            r#"{"a":"the plain words","db_password":"x","b":["to:\nops@example.com",4242424242424242,7]}"#;
        let redacted =
            r#"{"a":"the [secret]","db_password":"[secret]","b":["to:\n[email]","[card number]",7]}"#;
        assert_eq!(redactor.document(document), redacted);
    }
}
