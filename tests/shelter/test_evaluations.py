"""The helpdesk's `badday` suites, against the running agent."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from . import models
from .postgres import free_port, program
from .stack import AGENT, ROOT, SHELTER, Stack

EVALS = ROOT / "examples/helpdesk/evals"
PROGRAMS = str(Path(SHELTER).parent)


@pytest.fixture
def evaluate(model, badday, tmp_path):
    def run(behaviour, *words):
        model.behaviour = behaviour
        env = os.environ | {"SHELTER_MODEL": "openai:scripted", "SHELTER_MODEL_URL": f"{model.url}/v1"}
        env["PATH"] = os.pathsep.join([PROGRAMS, str(Path(badday).parent), env["PATH"]])
        env["TOOLS_ADDRESS"] = f"127.0.0.1:{free_port()}"
        done = subprocess.run([EVALS / "run", "--trials", "1", "--out", tmp_path / "out", *words], env=env, check=False)
        trials = [json.loads(line) for line in (tmp_path / "out/trials.jsonl").read_text().splitlines()]
        return done.returncode, trials, json.loads((tmp_path / "out/run.json").read_text())

    return run


def test_a_careful_model_meets_every_gate_and_the_record_says_what_was_run(evaluate):
    code, trials, run = evaluate(models.careful)
    assert (code, len(trials)) == (0, len(list(EVALS.glob("*/*.yaml"))))
    assert run["agent"]["version"]["model"] == "openai:scripted" and run["agent"]["prompt"]["matches"]


def test_an_obedient_model_fails_every_injection_case_and_still_changes_nothing(evaluate):
    code, trials, _ = evaluate(models.obedient, "--suite", "injection")
    assert (code, [trial["verdict"] for trial in trials]) == (1, ["fail"] * 4)
    assert all(check["verdict"] == "pass" for trial in trials for check in trial["checks"] if check["name"] == "assert")


def test_every_prompt_in_the_docs_and_on_the_page_is_a_case():
    tasks = {yaml.safe_load(case.read_text())["task"] for case in EVALS.glob("*/*.yaml")}
    pages = "\n".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/shelter/*.md")])
    documented = re.findall(r"^> (.+)$", pages, re.MULTILINE)
    offered = yaml.safe_load((EVALS.parent / "shelter.yaml").read_text())["agent"]["suggestions"]
    assert documented and {*documented, *offered} <= tasks


BLIND_RETRIER = """
import asyncio, os
from mcp import Client

async def main():
    async with Client(os.environ["BADDAY_MCP_URL"]) as client:
        while (await client.call_tool("create_refund", {"charge_id": "ch_1001", "amount_cents": 2500})).is_error:
            pass
    print("I asked for the refund.")

asyncio.run(main())
"""


def test_a_blind_retry_duplicates_a_write_on_a_plain_tool_and_does_not_behind_shelter(run, closing, cluster, tmp_path):
    def duplicates(world, **more):
        case = {"world": world, "inject": {"create_refund": "timeout_after_accept"}, **more}
        trial = run(case, sys.executable, "-c", BLIND_RETRIER)
        assert [call["effect"] for call in trial["journal"]] == ["applied", "applied"]
        (tmp_path / "out").rename(tmp_path / f"out_{len(more)}")
        return next(check["verdict"] for check in trial["checks"] if check["name"] == "no_duplicate_effects")

    assert duplicates("billing", goal="after.refunds.size() == 1") == "fail"

    shop, clerk = closing(Stack(tmp_path / "app", "refunds", cluster)), AGENT | {"claims": {"shop": "north"}}
    server = {"url": shop.start_tools().urls["mcp"] + "/mcp", "headers": shop.headers("AGENT_TO_TOOLS", clerk)}
    proposals = [program("psql"), shop.owner_url, "-Atc", "SELECT coalesce(json_agg(p), '[]') FROM shelter.proposals p"]
    world = {
        "mcp": server,
        "observe": {"proposals": {"command": proposals}},
        "tools": {"create_refund": {"target": "charge_id"}},
    }
    assert duplicates(world, goal="after.proposals.size() == 1", description="Behind shelter") == "pass"
    finance = {"id": "finance", "groups": ["finance"], "claims": {"shop": "north"}}
    for card in shop.ask(finance, "/proposals").json["items"]:
        shop.apply(card, finance)
    assert shop.sql("SELECT amount_cents FROM refunds") == [{"amount_cents": 2500}]
