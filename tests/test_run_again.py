"""The "run again" command, taken from each place that shows it and given to a shell."""

import html
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from junitparser import JUnitXml
from pages import AGENT, plan
from playwright.sync_api import expect


@pytest.fixture
def shell(badday, tmp_path):
    def run_line(line):
        for tally in tmp_path.glob("*.tally"):
            tally.write_text("")
        env = {**os.environ, "PATH": f"{Path(badday).parent}:{os.environ['PATH']}"}
        return subprocess.run(["sh", "-c", line], cwd=tmp_path, env=env, capture_output=True, check=False).returncode

    return run_line


def on_page(show, case):
    return show(f"#case={case}").locator(".rerun").text_content()


def suite(**gate):
    return {"suites": {"-my suite": {"cases": "cases", "trials": 4, "gate": gate}}}


@pytest.mark.parametrize(
    ("project", "flags", "patterns", "code"),
    [
        ({"defaults": {"min_pass_rate": 0.5}}, "cases --trials 2 --min-pass-rate 1", {"a": "pf"}, 1),
        ({"defaults": {"min_pass_rate": 0.5, "trials": 4}}, "cases --trials 1", {"a": "fppp"}, 1),
        ({"defaults": {"min_pass_rate": 0.1}, **suite(min_pass_rate=1)}, "", {"a": "pppf"}, 1),
        (suite(min_pass_rate=0.5, min_lower_bound=0.3), "", {"a": "pppf"}, 1),
        (suite(min_lower_bound=0.1), "", {"a": "pppf"}, 0),
        (suite(min_pass_rate=0.5, min_suite_pass_rate=0.9), "", {"a": "pppf", "b": "p"}, 1),
        (suite(min_suite_pass_rate=0.8), "", {"a": "pppf", "b": "p"}, 0),
        (suite(min_suite_pass_rate=0.8), "--trials 1 --min-pass-rate 0", {"a": "fppp", "b": "p"}, 1),
        (suite(max_p95_seconds=0.0001), "", {"a": "p"}, 1),
    ],
)
def test_it_exits_as_the_run_did(cli, show, shell, tmp_path, project, flags, patterns, code):
    plan(tmp_path, **patterns)
    (tmp_path / "badday.yaml").write_text(json.dumps(project))
    assert cli("run", *flags.split(), "--out", "out", *AGENT).returncode == code
    assert shell(on_page(show, "a")) == code


def test_it_keeps_the_gates_of_a_regrade(cli, show, shell, tmp_path):
    plan(tmp_path, a="pppf")
    for name, least in [("badday.yaml", 0.5), ("strict.yaml", 0.9)]:
        (tmp_path / name).write_text(json.dumps(suite(min_suite_pass_rate=least)))
    assert cli("run", "--config", "badday.yaml", "--out", "first", *AGENT).returncode == 0
    assert cli("regrade", "first", "--config", "strict.yaml", "--out", "out").returncode == 1
    assert shell(on_page(show, "a")) == 1


def test_it_keeps_the_settings_and_each_word_wherever_it_is_shown(cli, show, shell, tmp_path):
    plan(tmp_path, a="f")
    (tmp_path / "cases/a.yaml").rename(tmp_path / "-it's $a.yaml")
    (tmp_path / "badday.yaml").write_text("defaults: {jobs: 3, stop_early: true, min_pass_rate: 0}")
    # Its output is so long that summary.md cuts the trial.
    script = (
        "import os, sys\nif True:\n    print(('é' * 400 + '\\n') * 12)\n\n"
        "print(('é' * 400 + '\\n') * 12, file=sys.stderr)\n"
        """open(os.environ['BADDAY_USAGE'], 'w').write('{"input_tokens": 1, "output_tokens": 1}')"""
    )
    words = [sys.executable, "-c", script, "", "a\tb\r\x1b[0m\u202e", "$HOME `x` \"'\\ * ~ <&>!", "-x\n"]
    flags = ["--jobs", 1, "--stop-early=false", "--min-pass-rate", 1, "--timeout", 77, "--max-tokens", 500]
    done = cli("run", "./-it's $a.yaml", *flags, "--out", "out", "--", *words)

    page = show()
    page.locator(".tile").click()
    page.get_by_role("button", name="Copy for a bug report").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    [[test]] = JUnitXml.fromfile(tmp_path / "out/junit.xml")
    commands = [
        page.locator(".rerun").text_content(),
        re.search(r"Run again\n(.*)\n`+\n", page.evaluate("navigator.clipboard.readText()"), re.DOTALL)[1],
        re.search(r"run again (.*?-x\n')", done.stdout, re.DOTALL)[1],
        html.unescape(re.search(r"run again (.*?)</pre>", (tmp_path / "out/summary.md").read_text(), re.DOTALL)[1]),
        test.result[0].text.split("run again")[1],
    ]
    assert [shell(command) for command in commands] == [1] * 5
    first, *again = (
        json.loads(file.read_text()) for file in [tmp_path / "out/run.json", *tmp_path.glob(".badday/runs/*/run.json")]
    )
    assert [(run["agent"]["command"], run["settings"]) for run in again] == [(words, first["settings"])] * 5


def test_a_finding_fails_again_whatever_the_defaults(cli, shell, tmp_path):
    (tmp_path / "badday.yaml").write_text("defaults: {min_pass_rate: 0}")
    done = cli("explore", "billing", "--reference", "naive", "--fault", "timeout_after_accept", "--out", "out")
    assert shell(re.search("run again (.*)", done.stdout)[1]) == done.returncode == 1
