//! Spans, and the context that joins them across processes.

use std::collections::HashMap;

use axum::http::{HeaderMap, HeaderValue};
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{SpanKind, Status, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue, global};
use opentelemetry_sdk::propagation::TraceContextPropagator;

use super::Capture;

const TRACEPARENT: &str = "traceparent";

/// A place in a trace, under which spans are started.
#[derive(Clone, Default)]
pub struct Trace(Context);

/// Ends when it is dropped.
pub struct Span(Trace);

impl Trace {
    pub fn from_parent(traceparent: Option<&str>) -> Option<Self> {
        let carrier = HashMap::from([(TRACEPARENT.to_owned(), traceparent?.to_owned())]);
        let context = TraceContextPropagator::new().extract_with_context(&Context::new(), &carrier);
        context.span().span_context().is_valid().then(|| Self(context.clone()))
    }

    pub fn from_headers(headers: &HeaderMap) -> Option<Self> {
        Self::from_parent(headers.get(TRACEPARENT)?.to_str().ok())
    }

    pub fn traceparent(&self) -> Option<String> {
        let mut carrier = HashMap::new();
        TraceContextPropagator::new().inject_context(&self.0, &mut carrier);
        carrier.remove(TRACEPARENT)
    }

    pub fn headers(&self) -> HeaderMap {
        let value = self.traceparent().and_then(|text| HeaderValue::try_from(text).ok());
        value.into_iter().map(|value| (axum::http::HeaderName::from_static(TRACEPARENT), value)).collect()
    }

    pub fn id(&self) -> Option<String> {
        let span = self.0.span();
        span.span_context().is_valid().then(|| span.span_context().trace_id().to_string())
    }

    pub fn span(&self, name: impl Into<String>) -> Span {
        self.span_of_kind(name, SpanKind::Internal)
    }

    pub fn span_of_kind(&self, name: impl Into<String>, kind: SpanKind) -> Span {
        let tracer = global::tracer("shelter");
        let span = tracer.span_builder(name.into()).with_kind(kind).start_with_context(&tracer, &self.0);
        Span(Self(self.0.with_span(span)))
    }

    pub fn set(&self, key: &'static str, value: impl Into<opentelemetry::Value>) {
        self.0.span().set_attribute(KeyValue::new(key, value));
    }

    /// Records content only if the operator asked for that kind.
    pub fn capture(&self, kind: Capture, key: &'static str, content: impl FnOnce() -> String) {
        if kind.is_on() {
            self.set(key, content());
        }
    }

    /// `code` is one of shelter's own words.
    pub fn fail(&self, code: &str) {
        self.set("error.type", code.to_owned());
        self.0.span().set_status(Status::error(code.to_owned()));
    }
}

impl std::ops::Deref for Span {
    type Target = Trace;

    fn deref(&self) -> &Trace {
        &self.0
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        self.0.0.span().end();
    }
}
