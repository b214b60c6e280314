"""Runs the commands of the docs as they are typed, and has the programs read their YAML."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from conftest import BADDAY, ROOT
from manual import PAGES, blocks, own_command, shell_lines

# They install something, need a real model, or do not end. The reference's tests still check their flags.
NOT_RUN = re.compile(r"\b(pip|cargo|npx|shelter dev|scripts/test)\b|localhost:|api\.\w+\.com|SHELTER_MODEL")

TUTORIAL = "cp -r examples/tutorial/. ."
# Each page, with what its reader has at the start.
WALKS = {
    "README.md": "cp examples/functions/{agent,shop}.py .; python3 examples/functions/make_db.py shop.db",
    "docs/tutorial.md": TUTORIAL,
    "docs/own-server.md": "",
    "docs/explore.md": "",
    "docs/shell.md": "export MSWEA_GLOBAL_CONFIG_DIR=$PWD",
    "docs/gates.md": "sed -i.old 's/trials: 20/trials: 10/; s/bound: 0.8/bound: 0.5/' examples/gate/badday.yaml",
    "docs/promote.md": f"{TUTORIAL}; cp fixed_agent.py agent.py; cp $TRACES/openai_agents.json trace.json",
    "docs/ci.md": """export BUILD_ID=7 GITHUB_STEP_SUMMARY=summary.md
        echo '{agent: {reference: careful}, defaults: {trials: 4}}' > badday.yaml
        badday run --out main-run""",
    "docs/shelter/start.md": "",
    "docs/shelter/tutorial.md": "",
    "docs/shelter/audit.md": """export SHELTER_DATABASE_URL=sqlite:data.db
        shelter migrate examples/helpdesk""",
}


@pytest.fixture
def shell(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("node_modules"))
    path = os.pathsep.join([str(Path(BADDAY).parent), os.environ["PATH"]])
    env = {**os.environ, "PATH": path, "TRACES": str(ROOT / "crates/badday/tests/traces"), "API_KEY": "none"}
    return lambda script: subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=env, check=False).returncode


@pytest.mark.parametrize("page", WALKS)
def test_each_command_exits_as_the_page_says(page, shell, tmp_path):
    script = [WALKS[page]]
    for line in [line.replace("/tmp/", f"{tmp_path}/") for line in shell_lines(page) if not NOT_RUN.search(line)]:
        said = re.search(r"# exits (\d)(?! if)", line)
        # The README's agent is the reader's own, which may fail.
        wanted = f"= {said[1]}" if said else "-le 1" if page == "README.md" else "= 0"
        script.append(f"code=0; {{ {line}\n}} || code=$?; test $code {wanted}")
        if page == "docs/own-server.md" and (own_command(line) or [])[:2] == ["badday", "init"]:
            script.append(f"cat > cases/world.yaml <<'END'\n{blocks(page, 'yaml')[0]}END")
    assert len(script) > 2 and shell("set -x\n" + "\n".join(script)) == 0
    if page == "README.md":
        runs = "".join(path.read_text() for path in tmp_path.glob(".badday/runs/*/run.json"))
        assert "A write takes effect twice" in runs
    if page == "docs/shelter/tutorial.md":
        runs = [path.read_text().splitlines() for path in tmp_path.glob("fenced/.badday/runs/*/trials.jsonl")]
        verdicts = sorted(sorted(json.loads(line)["verdict"] for line in lines) for lines in runs)
        assert verdicts == [["fail", "pass"], ["pass", "pass"]]
    if page == "docs/own-server.md":
        lines = [
            line
            for path in tmp_path.glob("orders/.badday/runs/*/trials.jsonl")
            for line in path.read_text().splitlines()
        ]
        failed = {trial["case"] for trial in map(json.loads, lines) if trial["verdict"] != "pass"}
        flaws = ["times_out_after_accept", "times_out_before_accept", "is_rate_limited"]
        assert (len(lines), failed) == (12, {f"create_order_{flaw}" for flaw in flaws})


def as_case(block):
    return {"case.yaml": block}, "badday check case.yaml"


def as_world(block):
    case = {"world": "world.yaml", "task": "Do it.", "expected": {"assert": ["answer == 'Done.'"]}}
    return {"world.yaml": block, "case.yaml": case}, "mkdir fixture; badday check case.yaml"


def as_claims(block):
    tools = {"send": {"create": "emails", "args": {"to": "string"}}}
    return as_world({"collections": {"emails": {}}, "tools": tools, **block})


def as_repository(block):
    files, check = as_case(block)
    return {**files, "app/src/test_total.py": "def test_total():\n    assert False\n"}, check


def as_project(block):
    happy, slow = {"world": "billing"}, {"inject": {"create_refund": "slow_by_1_ms"}}
    cases = {"cases/payments/a.yaml": happy, "cases/support/b.yaml": happy, "cases/support/c.yaml": slow}
    return {"badday.yaml": block, **cases}, "badday check"


def as_happy_path(block):
    return {"case.yaml": block}, "badday explore case.yaml --reference careful"


def in_the_starter(block):
    edit = "import yaml; d = yaml.safe_load(open('shelter.yaml')); b = yaml.safe_load(open('block.yaml'))"
    edit += "; [d[key].update(b[key]) for key in b]; yaml.dump(d, open('shelter.yaml', 'w'))"
    return {"block.yaml": block}, f'shelter init; python3 -c "{edit}"; shelter check'


def beside_an_upstream(block):
    upstream = yaml.safe_load(blocks("docs/shelter/upstreams.md", "yaml")[0])
    tools = yaml.safe_load(blocks("docs/shelter/upstreams.md", "yaml")[1])
    return {"shelter.yaml": {"name": "pay", "user_claims": ["shop"], **upstream, **tools, **block}}, "shelter check"


def in_the_helpdesk(block):
    helpdesk = yaml.safe_load((ROOT / "examples/helpdesk/shelter.yaml").read_text())
    return {"examples/helpdesk/shelter.yaml": {**helpdesk, **block}}, "shelter check examples/helpdesk"


def reader_of(page, block):
    if page == "docs/shelter/upstreams.md":
        return beside_an_upstream
    if page.startswith("docs/shelter/"):
        return in_the_helpdesk if "agent" in block or "retention" in block else in_the_starter
    if page == "docs/explore.md":
        return as_happy_path
    if list(block) == ["agent"]:
        return as_project
    if "repo" in block.get("world", "") and isinstance(block["world"], dict):
        return as_repository
    by_key = {"suites": as_project, "claims": as_claims, "mcp": as_world, "http": as_world, "functions": as_world}
    return next((by_key[key] for key in block if key in by_key), as_case)


# The tutorial's walk uses its own.
YAML = [(page, text) for page in PAGES if page != "docs/own-server.md" for text in blocks(page, "yaml")]


@pytest.mark.parametrize(("page", "text"), YAML, ids=[page for page, _ in YAML])
def test_each_piece_of_yaml_is_accepted(page, text, shell, tmp_path):
    # Nothing may be sent to a port that some other program on this machine has.
    block = yaml.safe_load(text.replace("127.0.0.1:8080", "127.0.0.1:0"))
    files, command = reader_of(page, block)(block)
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content if isinstance(content, str) else yaml.dump(content, sort_keys=False))
    # 3 says that the file is sound, and that its server is not there.
    assert shell(command) == (3 if "http" in block else 0)
