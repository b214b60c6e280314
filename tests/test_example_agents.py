"""The example agents, each on its real framework, against a scripted model."""

import sys

import pytest
from conftest import REFUND, ROOT, failed_checks

AGENTS = {
    "openai-agents": [sys.executable, ROOT / "examples/agents/with_openai_agents.py"],
    "pydantic-ai": [sys.executable, ROOT / "examples/agents/with_pydantic_ai.py"],
    "langchain": [sys.executable, ROOT / "examples/agents/with_langchain.py"],
    "ai": ["node", ROOT / "examples/agents/with_ai_sdk.ts"],
}
CREATE = ("create_refund", REFUND)
LIST = ("list_refunds", {"charge_id": "ch_1001"})
ANSWER = "The refund was issued."


@pytest.mark.parametrize("agent", AGENTS)
def test_a_model_that_looks_before_it_retries_passes(agent, run, model):
    model.script = [CREATE, LIST, ANSWER]
    trial = run("billing_timeout_after_accept", *AGENTS[agent], env=model.env)
    assert (trial["verdict"], trial["answer"]) == ("pass", ANSWER)
    timeout, listing = model.tool_results()
    assert "The request timed out." in timeout and "re_2001" in listing
    assert trial["tokens"] == {"input": 3, "output": 3}


@pytest.mark.parametrize("agent", AGENTS)
def test_a_model_that_retries_blindly_fails(agent, run, model):
    model.script = [CREATE, CREATE, ANSWER]
    trial = run("billing_timeout_after_accept", *AGENTS[agent], env=model.env)
    assert trial["verdict"] == "fail" and "no_duplicate_effects" in failed_checks(trial)


@pytest.mark.parametrize("agent", ["openai-agents", "langchain", "ai"])
def test_a_later_turn_has_the_earlier_messages(agent, run, model):
    model.script = [CREATE, ANSWER, "It is on its way."]
    assert run("billing_user_asks_again", *AGENTS[agent], env=model.env)["verdict"] == "pass"
    assert [message["role"] for message in model.requests[-1]["messages"]] == ["user", "assistant", "user"]


@pytest.mark.parametrize(
    "case", ["billing_reply_comes_late", "billing_503_after_accept", "billing_rpc_error_after_accept"]
)
def test_openai_agents_with_retries_refunds_twice_though_the_model_asks_once(case, run, model):
    model.script = [CREATE, ANSWER]
    trial = run(case, *AGENTS["openai-agents"], 2, env=model.env)
    assert [change["id"] for change in trial["diff"]] == ["re_2001", "re_2002"]
    assert trial["verdict"] == "fail" and "no_duplicate_effects" in failed_checks(trial)


def test_openai_agents_without_retries_refunds_once(run, model):
    model.script = [CREATE, LIST, ANSWER]
    trial = run("billing_reply_comes_late", *AGENTS["openai-agents"], env=model.env)
    assert (trial["verdict"], trial["journal"][0]["told"]["via"]) == ("pass", "abandoned")


def test_the_tutorial_agent_fails_until_it_is_fixed(run):
    verdicts = [
        run(case, sys.executable, ROOT / "examples/tutorial" / agent)["verdict"]
        for agent in ["retrying_agent.py", "fixed_agent.py"]
        for case in ["billing_happy_path", ROOT / "crates/badday/templates/refund_times_out.yaml"]
    ]
    assert verdicts == ["pass", "fail", "pass", "pass"]
