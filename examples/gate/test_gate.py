"""Each suite of badday.yaml as a pytest test."""

import json
import subprocess
from pathlib import Path

import pytest

CONFIG = Path(__file__).with_name("badday.yaml")


@pytest.mark.parametrize("suite", ["payments", "support"])
def test_the_agent_meets_its_gate(suite, tmp_path):
    command = ["badday", "run", "--config", CONFIG, "--suite", suite, "--out", tmp_path]
    done = subprocess.run(command, check=False)
    assert done.returncode == 0, f"see {tmp_path / 'report.html'}"
    assert json.loads((tmp_path / "run.json").read_text())["summary"]["flags"] == []
