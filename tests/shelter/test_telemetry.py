"""Traces, logs and metrics."""

import json

import pytest
import yaml

from . import models
from .service import RAILS_OFF, Visitor, set_rails, start_site
from .stack import AGENT, send

PLANTED = ["4242 4242", "accounts@customer.example", "555 0142", "4f9a1c7e", "marked-", "eyJ"]


@pytest.fixture
def traced(postgres_desk, model, receiver):
    """Runs some chats with secrets all around, and gives the spans and everything that left the processes."""

    def run(**settings):
        desk, model.behaviour = postgres_desk, models.careful
        set_rails(desk, RAILS_OFF)
        visitor = Visitor(start_site(desk, model, OTEL_EXPORTER_OTLP_ENDPOINT=receiver.url, **settings), AGENT)
        headers = {"Authorization": "Bearer marked-bearer", "User_Agent": "marked-agent", "X_Api_Key": "marked-key"}
        headers["traceparent"] = f"00-{'ab' * 16}-{'cd' * 8}-01"
        assert "4242 4242" in visitor.say("Quote TKT-1006 for accounts@customer.example", **headers)["said"]
        assert "4f9a1c7e" in visitor.say(f"Quote TKT-1007 with {desk.keys['AGENT_TO_TOOLS']}", **headers)["said"]
        visitor.approve(visitor.say("Set the priority of TKT-1002 to high.")["proposals"][0])
        visitor.ask("/marked-path?token=marked-query")
        metrics = "".join(send(process.urls["ops"] + "/metrics").text for process in desk.processes)
        assert [process.stop() for process in reversed(desk.processes)] == [0, 0, 0]
        exports = [json.loads(body) for _, body in receiver.received]
        everything = json.dumps(exports) + (desk.folder / "log").read_text() + metrics
        secrets = [*PLANTED, *desk.keys.values(), visitor.cookie.split("=", 1)[1], visitor.csrf]
        assert [secret for secret in secrets if secret in everything] == []
        return exports, everything

    return run


def spans_of(exports):
    for resource in (resource for export in exports for resource in export["resourceSpans"]):
        attributes = {each["key"]: each["value"].get("stringValue") for each in resource["resource"]["attributes"]}
        for scope in resource["scopeSpans"]:
            yield from ({**span, "service": attributes["service.name"]} for span in scope["spans"])


def test_one_trace_crosses_the_three_processes_and_holds_no_secret_or_personal_data(traced):
    exports, everything = traced()
    assert "billing-agent" not in everything and "Quote" not in everything and "declined" not in everything
    spans = list(spans_of(exports))

    def lineage(name):
        by_id, span = {span["spanId"]: span for span in spans}, next(span for span in spans if span["name"] == name)
        chain = [span]
        while chain[-1].get("parentSpanId"):
            chain.append(by_id[chain[-1]["parentSpanId"]])
        assert {each["traceId"] for each in chain} == {span["traceId"]} != {"ab" * 16}
        return [f"{each['service'].removeprefix('shelter-')}: {each['name']}" for each in reversed(chain)]

    in_agent = ["gateway: POST /api/messages", "agent: POST /v1/chat/completions", "agent: invoke_agent"]
    assert lineage("tool get_ticket") == [*in_agent, "agent: execute_tool get_ticket", "tools: tool get_ticket"]
    for name in ["chat scripted", "rail input_patterns", "rail output"]:
        assert lineage(name) == [*in_agent, f"agent: {name}"]
    assert lineage("approval")[:2] == ["gateway: POST /api/proposals/{id}/approve", "tools: POST /proposals/{id}/apply"]
    assert 'shelter_proposal_events_total{action="set_ticket_priority",event="applied"} 1' in everything


def test_captured_content_is_redacted_and_promote_reads_it(traced, cli, tmp_path):
    exports, everything = traced(CAPTURE="users,tools,messages")
    assert "billing-agent" in everything and "Card [card number] was declined" in everything
    (tmp_path / "traces.jsonl").write_text("\n".join(map(json.dumps, exports)))
    trace = next(span for span in spans_of(exports) if span["name"] == "execute_tool set_ticket_priority")["traceId"]
    assert cli("promote", "traces.jsonl", "--run", trace, "--to", "case.yaml").returncode == 0
    case = (tmp_path / "case.yaml").read_text()
    assert yaml.safe_load(case)["task"] == "Set the priority of TKT-1002 to high." and "set_ticket_priority" in case
