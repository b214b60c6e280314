"""An MCP server's redirects are followed by badday, so that no call goes around the faults."""

import json
import sys

import pytest
from live import SERVERS


def world(path):
    command = [sys.executable, str(SERVERS / "mounted.py"), "{port}"]
    return {"mcp": {"command": command, "url": "http://127.0.0.1:{port}" + path}}


@pytest.mark.parametrize("path", ["/mcp", "/old", "/proxied"])
def test_a_redirected_call_runs_once_and_meets_its_fault(live, path):
    trial = live(world=world(path), inject={"add_note": "timeout_after_accept"}, expected={"called": ["add_note"]})
    tools = trial.session()
    assert tools.error("add_note", text="a") == "timeout"
    assert tools.text("add_note", text="b") == "note_2"
    assert [call["effect"] for call in trial.finish()["journal"]] == ["applied"] * 2


@pytest.mark.parametrize(
    ("path", "cause"),
    [("/away", "redirects to http://127.0.0.1:1/mcp;"), ("/login", "/mcp/; if that is"), ("/circle", "in a circle")],
)
def test_any_other_redirect_is_named(cli, tmp_path, path, cause):
    case = {"world": world(path), "task": "Do it.", "expected": {"max_calls": 0}}
    (tmp_path / "case.yaml").write_text(json.dumps(case))
    done = cli("check", "case.yaml")
    assert done.returncode == 3 and cause in done.stdout + done.stderr and "a-secret" not in done.stdout + done.stderr
