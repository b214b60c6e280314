"""The benchmarks still run, and the release's files are sound."""

import subprocess
from pathlib import Path

from conftest import BADDAY, ROOT


def test_each_benchmark_does_its_work():
    programs = Path(BADDAY).parent
    table = subprocess.check_output([programs / "xtask", "bench", "--smoke", "--programs", programs], text=True)
    assert "none failed or lost" in table


def test_the_release_workflow_passes_actionlint():
    subprocess.run(["actionlint", ROOT / ".github/workflows/release.yaml"], check=True)
