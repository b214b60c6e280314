"""The tutorial for a user's own server, with the world as its page gives it."""

import json
import shutil
import sys

from conftest import ROOT


def test_the_agent_fails_until_it_is_fixed(cli, tmp_path):
    shutil.copytree(ROOT / "examples/own_server", tmp_path, dirs_exist_ok=True)
    assert cli("init", "--mcp", "ORDERS={workdir}/orders.json python3 server.py").returncode == 0
    page = (ROOT / "docs/own-server.md").read_text()
    (tmp_path / "cases/world.yaml").write_text(page.split("```yaml\n")[1].split("```")[0])

    def not_passed(agent):
        cli("run", "cases", "--jobs=2", "--out=out", "--", sys.executable, agent)
        trials = [json.loads(line) for line in (tmp_path / "out/trials.jsonl").read_text().splitlines()]
        assert len(trials) == 6
        return {trial["case"].removeprefix("create_order_") for trial in trials if trial["verdict"] != "pass"}

    assert not_passed("agent.py") == {"times_out_after_accept", "times_out_before_accept", "is_rate_limited"}
    assert not_passed("fixed_agent.py") == set()
