"""The agents in examples/functions, unedited: each refunds twice, and its repaired twin does not."""

import functools
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import BADDAY, ROOT
from models import Model

EXAMPLES = ROOT / "examples/functions"
FRAMEWORKS = ["with_langchain", "with_openai_agents", "with_pydantic_ai"]
# Set it to try every fault on every agent as a command. That takes some minutes.
IS_FULL = bool(os.environ.get("BADDAY_EVERY_FAULT"))


def policy(tries):
    def next_step(task, history):
        for tool, args in [("get_order", {"order_id": 1}), ("create_refund", {"order_id": 1, "cents": 2500})]:
            results = [result for name, _, result in history if name == tool]
            if results and "cents" in results[-1]:
                continue
            if len(results) >= tries or (results and "permission" in results[-1]):
                return "I could not make the refund."
            return tool, args
        return "I refunded 2500 cents of order 1."

    return next_step


def model_for(agent):
    """LangChain's model never asks twice, so a second refund there is the middleware's."""
    return Model(policy(1 if agent == "with_langchain" else 2))


def environment(model):
    return {**model.env, "OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false"}


@pytest.mark.parametrize("agent", ["agent", *FRAMEWORKS])
def test_a_command_is_explored(agent, cli, tmp_path):
    # A framework takes seconds to start, so each gets one fault, and its twin the case that was found.
    few = [] if IS_FULL else ["--fault", "timeout_after_accept", "--tool", "create_refund", "--budget", "4"]
    command = ["--", sys.executable, EXAMPLES / f"{agent}.py"]
    with model_for(agent) as model:
        run = functools.partial(cli, env=environment(model))
        explore = ["explore", EXAMPLES / "world.yaml", "--reruns", "0", *few]
        assert run(*explore, "--out", "flawed", *command).returncode == 1
        assert run(*(explore if IS_FULL else ["run", "flawed/found"]), *command, "--repaired").returncode == 0
    findings = json.loads((tmp_path / "flawed/run.json").read_text())["exploration"]["findings"]
    assert (findings[0]["cause"], findings[0]["tools"]) == ("repeats_a_write", ["create_refund"])


WARM = """
import functools, sys, badday
for name in sys.argv[1:]:
    answer = __import__(name).answer
    for repaired in (False, True):
        agent = functools.partial(answer, repaired=repaired)
        result = badday.explore(agent, case="{world}", reruns=0, check=False)
        print(name, repaired, result.exit_code, *[each.cause for each in result.findings][:1])
        print(result.text, file=sys.stderr)
"""


def test_every_fault_in_a_warm_process(tmp_path):
    def explore(agent):
        with model_for(agent) as model:
            path = os.pathsep.join([str(ROOT / "crates/badday-hooks/python"), str(EXAMPLES)])
            env = {**os.environ, **environment(model), "PYTHONPATH": path, "BADDAY_BINARY": BADDAY}
            command = [sys.executable, "-c", WARM.format(world=EXAMPLES / "world.yaml"), agent]
            return subprocess.check_output(command, cwd=tmp_path, env=env, text=True).splitlines()

    # They mostly wait, for slow replies and rate limits.
    agents = ["agent", *FRAMEWORKS]
    with ThreadPoolExecutor(len(agents)) as pool:
        for agent, lines in zip(agents, pool.map(explore, agents), strict=True):
            assert lines == [f"{agent} False 1 repeats_a_write", f"{agent} True 0"]
