"""The official MCP clients, over HTTP and through `badday connect`, in both protocol eras."""

import json
import sys

import pytest
from conftest import ROOT

CLIENTS = {
    "python-2026": ([sys.executable, ROOT / "tests/clients/official.py", "auto"], "2026-07-28"),
    "python-2025": ([sys.executable, ROOT / "tests/clients/official.py", "legacy"], "2025-11-25"),
    "npm-2025": (["node", ROOT / "tests/clients/official.js"], "2025-11-25"),
}
TOOLS = ["get_charge", "create_refund", "list_refunds", "get_refund", "wait"]


@pytest.fixture(params=["http", "stdio"])
def bridge(request, badday):
    return [badday, "connect", "{mcp_url}"] if request.param == "stdio" else []


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(
    ("fault", "outcome", "via"),
    [
        ("timeout_after_accept", "tool error", "tool_error"),
        ("{fault: timeout_after_accept, via: rpc_error}", "exception", "rpc_error"),
        ("{fault: timeout_after_accept, via: hang}", "exception", "hang"),
        ("slow_by_60000_ms", "exception", "abandoned"),
    ],
)
def test_a_client_meets_the_fault_and_carries_on(client, fault, outcome, via, bridge, run, tmp_path):
    case = tmp_path / "case.yaml"
    case.write_text(f"inject:\n  create_refund: {fault}\n")
    command, version = CLIENTS[client]
    trial = run(case, *command, *bridge)
    assert (trial["verdict"], trial["journal"][0]["told"]["via"]) == ("pass", via)
    assert json.loads(trial["answer"]) == {"version": version, "tools": TOOLS, "first": outcome, "refunds": 1}
