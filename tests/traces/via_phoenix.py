"""Sends a file of OTLP JSON to a real Phoenix on loopback, and exports it from there."""

import base64
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from urllib.request import Request, urlopen

PHOENIX = "http://127.0.0.1:24006"


def fetch(url, body=None, kind="application/json", wanted=""):
    """Waits for the server, and for a reply that holds `wanted`."""
    for _ in range(180):
        try:
            with urlopen(Request(url, body, {"content-type": kind}), timeout=10) as reply:
                text = reply.read().decode()
            if wanted in text:
                return text
        except OSError:
            pass
        time.sleep(1)
    sys.exit(f"{url} did not answer")


@contextmanager
def serving(command, **env):
    process = subprocess.Popen(command, env={**os.environ, **env}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        yield
    finally:
        process.terminate()
        process.wait()


def spans_in(export):
    return [span for each in export["resourceSpans"] for scope in each["scopeSpans"] for span in scope["spans"]]


def from_phoenix(path, way):
    from google.protobuf.json_format import ParseDict
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
    from phoenix.client import Client

    export = json.loads(path.read_text())
    last = spans_in(export)[-1]["spanId"]
    for span in spans_in(export):
        for key in {"traceId", "spanId", "parentSpanId"} & set(span):
            span[key] = base64.b64encode(bytes.fromhex(span[key])).decode()
    body = ParseDict(export, ExportTraceServiceRequest()).SerializeToString()
    env = {"PHOENIX_HOST": "127.0.0.1", "PHOENIX_PORT": "24006", "PHOENIX_GRPC_PORT": "24007"}
    env |= {"PHOENIX_TELEMETRY_ENABLED": "false", "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false"}
    command = [sys.executable, "-m", "phoenix.server.main", "serve"]
    with tempfile.TemporaryDirectory() as folder, serving(command, PHOENIX_WORKING_DIR=folder, **env):
        fetch(f"{PHOENIX}/v1/traces", body, "application/x-protobuf")
        listed = fetch(f"{PHOENIX}/v1/projects/default/spans", wanted=f'"span_id":"{last}"')
        if way == "api":
            return listed
        table = Client(base_url=PHOENIX).spans.get_spans_dataframe(project_identifier="default")
        return table.to_json(orient="records", lines=True, date_format="iso")
