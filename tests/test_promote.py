"""From a real framework's trace to a case. `crates/badday/tests/cli/promoting.rs` has the recorded traces."""

import sys

from conftest import REFUND, ROOT
from models import Model

TUTORIAL = ROOT / "examples/tutorial"


def retry_blindly(_, history):
    return ("create_refund", REFUND) if not history or "timeout" in history[-1][2] else "The refund was issued."


def test_an_otlp_trace_of_a_double_refund_becomes_a_case_that_tells_the_agents_apart(cli, tmp_path):
    with Model(retry_blindly) as model:
        agent = [sys.executable, ROOT / "tests/traces/with_pydantic_ai.py", "trace.json"]
        assert cli("run", "billing_timeout_after_accept", "--", *agent, env=model.env).returncode == 1
    assert "PLANTED" in (tmp_path / "trace.json").read_text()

    for world in [[], ["--world", "billing"]]:
        done = cli("promote", "trace.json", "--to", "case.yaml", "--force", *world)
        assert done.returncode == 0 and "PLANTED" not in done.stdout + (tmp_path / "case.yaml").read_text()
        assert cli("run", "case.yaml", "--", sys.executable, TUTORIAL / "retrying_agent.py").returncode == 1
        assert cli("run", "case.yaml", "--", sys.executable, TUTORIAL / "fixed_agent.py").returncode == 0
