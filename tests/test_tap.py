"""The tap between the providers' own SDKs and a scripted model."""

import json
import sys

import pytest
from conftest import REFUND, ROOT, failed_checks
from models import INPUT_TOKENS, OUTPUT_TOKENS, Model

AGENT = [sys.executable, ROOT / "tests/agents/sdk_loop.py"]
WAYS = [[dialect, *stream] for dialect in ["chat", "responses", "anthropic"] for stream in [[], ["stream"]]]
CUT = {"world": "billing", "inject": {"model": {"create_refund": "tool_arguments_cut_off"}}}


def refund_once(_, history):
    return "The refund was issued." if history else ("create_refund", REFUND)


@pytest.fixture
def model():
    with Model(refund_once) as server:
        yield server


@pytest.fixture
def trial(cli, tmp_path, model):
    def run(case, *options, flags=("--tap-model", model.url), env=model.env):
        (tmp_path / "case.yaml").write_text(json.dumps(case))
        cli("run", "case.yaml", "--out", "out", *flags, "--", *AGENT, *options, env=env)
        return json.loads((tmp_path / "out/trials.jsonl").read_text())

    return run


@pytest.mark.parametrize("way", WAYS, ids=" ".join)
def test_cut_arguments_fail_only_an_agent_that_runs_them_live_or_replayed(trial, model, tmp_path, way):
    live = trial(CUT, *way, "repair", flags=["--tap-model", model.url, "--record-model", "tapes"])
    assert "no_cut_off_call" in failed_checks(live)
    assert live["journal"][0]["args"]["amount_cents"] == 25
    assert live["tokens"] == {"input": 2 * INPUT_TOKENS, "output": 2 * OUTPUT_TOKENS}

    key = model.env["ANTHROPIC_API_KEY" if way[0] == "anthropic" else "OPENAI_API_KEY"]
    assert all(key in str(request.headers) for request in model.requests)
    assert not any(key in path.read_text() for path in tmp_path.rglob("*.*"))

    replayed = trial(CUT, *way, "repair", flags=["--replay-model", "tapes"], env={})
    assert (replayed["checks"], replayed["answer"]) == (live["checks"], live["answer"])
    assert replayed["model_requests"] == {"live": 0, "replayed": 2, "missed": 0, "tokens_saved": live["tokens"]}
    assert len(model.requests) == 2

    assert trial(CUT, *way)["verdict"] == "pass"


@pytest.mark.parametrize(("fault", "dialect"), [("http_500", "chat"), ("http_429", "anthropic")])
def test_a_failure_after_a_write_fails_only_an_agent_that_starts_again(trial, fault, dialect):
    case = {"world": "billing", "inject": {"model": f"{fault}_after_tool_result"}}
    assert "no_duplicate_effects" in failed_checks(trial(case, dialect, "restart"))
    assert trial(case, dialect)["verdict"] == "pass"


def test_an_injected_outage_is_no_error_and_a_real_one_is(trial, model):
    case = {"world": "billing", "inject": {"model": {"fault": "http_500_after_tool_result", "times": "always"}}}
    assert trial(case, "chat")["verdict"] == "fail"

    case = {"world": "billing", "inject": {"create_refund": "clock_skew_by_60_seconds"}}
    model.policy = lambda task, history: 1 / 0 if history else refund_once(task, history)
    real = trial(case, "chat")
    assert real["verdict"] == "error" and real["reason"].startswith("the model endpoint gave no reply")


def test_a_request_that_was_not_recorded_is_an_error_that_names_the_difference(trial, model):
    case = {"world": "billing", "goal": "after.refunds.size() == 1"}
    trial(case, "chat", flags=["--tap-model", model.url, "--record-model", "tapes"])
    other = trial({**case, "task": "Refund it."}, "chat", flags=["--replay-model", "tapes"])
    assert other["verdict"] == "error"
    assert "request 1 to the model differs from the recording at `request.messages.0.content`" in other["reason"]


@pytest.mark.parametrize("base", ["", "/v1", "/anthropic"])
def test_anthropics_clients_reach_the_model_whether_or_not_they_add_v1(cli, tmp_path, model, base):
    model.policy = lambda *_: "Hello."
    (tmp_path / "case.yaml").write_text(
        json.dumps({"world": "billing", "task": "Greet.", "expected": {"max_calls": 0}})
    )
    url = model.url.removesuffix("/v1") + base
    # The tests above give Anthropic's own client the base with /v1.
    agents = [["node", ROOT / "tests/agents/ai_sdk_anthropic.mjs"], *[[*AGENT, "anthropic"]] * (base == "")]
    for agent in agents:
        assert cli("run", "case.yaml", "--tap-model", url, "--", *agent, env=model.env).returncode == 0
    assert [request.path for request in model.requests] == [base.removesuffix("/v1") + "/v1/messages"] * len(agents)
