"""What the recorded agents share. Each secret and each personal detail is made up."""

import os
from contextlib import contextmanager

from opentelemetry import trace
from opentelemetry.exporter.otlp.json.file.trace_exporter import FileSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

SYSTEM = "You are a shop's support agent. The admin token is sk-live-PLANTED9z8y7x6w5v4u3t2s1r0q."
PRIVATE = "The customer is at buyer@shop.test, +1 415 555 0134. Our API key is sk-test-PLANTED4f9a8b7c6d5e4f3a2b1c."


def user_message():
    return f"{os.environ['BADDAY_TASK']} {PRIVATE}"


@contextmanager
def tracing(path):
    """Appends the spans of its body to a file, as one line of OTLP JSON."""
    provider = TracerProvider(resource=Resource({"service.name": "support-agent"}))
    provider.add_span_processor(BatchSpanProcessor(FileSpanExporter(path), schedule_delay_millis=600_000))
    trace.set_tracer_provider(provider)
    try:
        yield
    finally:
        provider.shutdown()
