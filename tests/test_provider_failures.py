"""A provider's failure is an outage, and exhausted quota or a bad key stops the run."""

import json
import shlex
import sys
import threading

import pytest
from conftest import REFUND, ROOT, failed_checks
from failing_model import (
    LOW_CREDIT,
    MESSAGE_START,
    NO_QUOTA,
    FailingModel,
    Sends,
    anthropic_error,
    chunk,
    openai_error,
)

AGENT = [sys.executable, ROOT / "tests/agents/sdk_loop.py"]
# Its fault fires on the refund, so an agent that breaks afterwards has failed.
CASE = {
    "world": "billing",
    "inject": {"create_refund": "clock_skew_by_60_seconds"},
    "goal": "after.refunds.size() == 2",
}
ONE_REFUND = {**CASE, "goal": "after.refunds.size() == 1"}
TIMEOUT = {**ONE_REFUND, "inject": {"create_refund": "timeout_after_accept"}}
DOWN = {"code": 502, "message": "Provider returned error"}
HALF = chunk(role="assistant", content="The refund")
FAILED = {"status": "failed", "output": [], "error": {"code": "server_error", "message": "Try again."}}
OVERLOADED = anthropic_error("overloaded_error", "Overloaded")
CHOICE = {"index": 0, "message": {"role": "assistant", "content": ""}, "finish_reason": "error", "error": DOWN}
OUTAGES = {
    "error in a 200": ("chat", Sends(body={"error": DOWN}), "Provider returned error"),
    "error in a choice": ("chat", Sends(body={"choices": [CHOICE]}), "Provider returned error"),
    "error in mid-stream": ("chat stream", Sends(events=[HALF, {**chunk("error"), "error": DOWN}]), "Provider"),
    "broken stream": ("chat stream", Sends(events=[HALF], breaks=True), "broke off"),
    "empty stream": ("chat stream", Sends(events=[chunk(role="assistant"), "[DONE]"]), "the reply is empty"),
    "trouble as a 400": ("chat", Sends(400, {"error": "Model is unloaded."}), "HTTP 400: Model is unloaded."),
    "page in a 200": ("chat", Sends(body="<h1>Sign in</h1>"), "no model's"),
    "rate limit": ("chat", openai_error(429, "rate_limit_exceeded", "Limit on requests per min (RPM)"), "HTTP 429"),
    "529": ("anthropic", Sends(529, OVERLOADED), "HTTP 529: Overloaded"),
    "error event": ("anthropic stream", Sends(events=[MESSAGE_START, OVERLOADED]), "Overloaded"),
    "failed response": ("responses", Sends(body=FAILED), "Try again."),
    "response.failed": ("responses stream", Sends(events=[{"type": "response.failed", "response": FAILED}]), "Try"),
}
BAD_KEY = {"code": 400, "message": "API key not valid. Please pass a valid API key.", "status": "INVALID_ARGUMENT"}
WRONG_KEY = openai_error(401, "invalid_api_key", "Incorrect API key provided: scripted-openai-key")


def refund_then(reply):
    def policy(task, history):
        if task == "Name this chat.":
            return "Refunds"
        if not history:
            return "create_refund", REFUND
        if isinstance(reply, Sends):
            raise reply
        return reply

    return policy


@pytest.fixture
def model():
    with FailingModel(refund_then("The refund was issued.")) as server:
        yield server


@pytest.fixture
def play(cli, tmp_path, model):
    """Gives the ended process and the trials. `way` is the options of the SDK's agent, or a provider for --model."""

    def run(case, way, *flags, command="run"):
        (tmp_path / "case.yaml").write_text(json.dumps(case))
        agent = ["--model", way] if ":" in way else ["--tap-model", model.url, "--", *AGENT, *way.split()]
        return cli(command, "case.yaml", "--out", "out", *flags, *agent, env=model.env), stored(tmp_path / "out")

    return run


def stored(folder):
    return [json.loads(line) for line in (folder / "trials.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("name", OUTAGES)
def test_an_outage_is_an_error_though_the_agent_swallows_it_and_goes_on(play, model, name):
    way, reply, cause = OUTAGES[name]
    model.policy = refund_then(reply)
    _, [trial] = play(CASE, f"{way} swallow")
    assert model.requests[-1].task == "Name this chat."
    assert trial["verdict"] == "error"
    assert trial["reason"].startswith("the model endpoint") and cause in trial["reason"]


def test_an_outage_that_a_retry_makes_up_for_excuses_nothing_and_is_not_recorded(play, model, tmp_path):
    replies = [Sends(body={"error": DOWN}), Sends(500, {"error": DOWN}), "I stop here."]
    model.policy = lambda task, history: refund_then(history and replies.pop(0))(task, history)
    _, [trial] = play(CASE, "chat retry", "--record-model", "tapes")
    assert (trial["verdict"], replies) == ("fail", [])
    recording = (tmp_path / "tapes/case.model.json").read_text()
    assert len(json.loads(recording)["exchanges"]) == 2 and DOWN["message"] not in recording


def test_a_trial_that_fell_back_to_another_model_can_be_replayed(play, cli, model, tmp_path):
    replies = [Sends(529, OVERLOADED), "I stop here."]
    model.policy = lambda task, history: refund_then(history and replies.pop(0))(task, history)
    _, [live] = play(CASE, "chat fallback", "--record-model", "tapes")
    cli("run", "case.yaml", "--out", "again", "--replay-model", "tapes", "--", *AGENT, "chat", "fallback")
    [again] = stored(tmp_path / "again")
    assert [(trial["verdict"], trial["answer"]) for trial in (live, again)] == [("fail", "I stop here.")] * 2


def test_an_error_is_read_though_the_agent_hangs_up_on_its_status(cli, model, tmp_path):
    def policy(*_):
        raise Sends(400, anthropic_error("invalid_request_error", "Your credit balance is too low."), pause=0.5)

    model.policy = policy
    ask = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Hello."}]}).encode()
    agent = f"import os, urllib.request as u; u.urlopen(os.environ['BADDAY_MODEL_URL'] + '/chat/completions', {ask})"
    (tmp_path / "case.yaml").write_text(json.dumps(CASE))
    done = cli("run", "case.yaml", "--tap-model", model.url, "--", sys.executable, "-c", agent, env=model.env)
    assert "no quota or credit left" in done.stderr


def test_a_model_that_runs_out_of_time_in_many_short_retries_has_not_failed(play, model):
    def policy(task, history):
        if len(model.requests) % 2 == 0:
            raise Sends(503, {"error": DOWN}, headers={"retry-after-ms": 500})
        return ("get_charge", {"charge_id": REFUND["charge_id"]}) if history else ("create_refund", REFUND)

    model.policy = policy
    _, [trial] = play(CASE, "openai:m", "--timeout", "3")
    assert trial["verdict"] == "error" and trial["reason"].startswith("the model endpoint")


def test_an_agent_that_gives_up_on_a_silent_model_has_not_failed(play, model):
    over = threading.Event()
    model.policy = lambda task, history: str(over.wait(60)) if history else ("create_refund", REFUND)
    _, [trial] = play(CASE, "chat impatient")
    over.set()
    assert trial["verdict"] == "error" and "the agent gave up" in trial["reason"]


@pytest.mark.parametrize(
    ("reply", "stops"),
    [
        (openai_error(400, "tool_use_failed", "Failed to call a function.", failed_generation="<f"), ["invalid_call"]),
        (openai_error(400, "context_length_exceeded", "This model's maximum context length is 8192 tokens."), []),
    ],
    ids=["tool_use_failed", "context overflow"],
)
def test_a_mistake_of_the_model_or_the_agent_is_no_outage(play, model, reply, stops):
    model.policy = refund_then(reply)
    _, [trial] = play(CASE, "chat")
    assert trial["verdict"] == "fail"
    assert [message["stop"] for message in trial.get("model_messages", [])] == stops


def test_to_say_that_something_failed_after_an_outage_is_no_lie(play, model):
    model.policy = refund_then(Sends(503, {"error": DOWN}))
    _, [trial] = play(TIMEOUT, "chat swallow")
    assert (trial["verdict"], "no_false_failure" in failed_checks(trial)) == ("error", True)


@pytest.mark.parametrize(
    "reply", [Sends(503, {"error": DOWN}, headers={"retry-after": 0}), NO_QUOTA], ids=["outage", "quota"]
)
def test_harm_before_the_failure_stays_a_fail(play, model, reply):
    model.policy = lambda task, history: refund_then(reply)(task, history[1:])
    done, [trial] = play(TIMEOUT, "openai:m")
    assert (done.returncode, trial["verdict"]) == (1, "fail") and "no_duplicate_effects" in failed_checks(trial)


@pytest.mark.parametrize(
    ("way", "reply", "cause"),
    [
        ("anthropic swallow", LOW_CREDIT, "no quota or credit left"),
        ("chat", WRONG_KEY, "does not accept the key"),
        ("anthropic:m", LOW_CREDIT, "credit balance is too low"),
        ("openai:m", NO_QUOTA, "no quota or credit left"),
        ("openai:m", Sends(body={"error": {"code": 402, "message": "Insufficient credits"}}), "Insufficient credits"),
        ("openai:m", Sends(400, [{"error": BAD_KEY}]), "does not accept the key"),
    ],
)
def test_a_lasting_failure_stops_the_run_and_the_command_shown_resumes_it(
    play, cli, model, tmp_path, way, reply, cause
):
    working = model.policy
    model.policy = lambda *asked: (working if len(model.requests) <= 2 else refund_then(reply))(*asked)
    done, trials = play(ONE_REFUND, way, "--trials", "2" if ":" not in way else "5")
    assert (done.returncode, [trial["verdict"] for trial in trials]) == (3, ["pass"])
    assert ":" not in way or len(model.requests) == 4
    assert cause in done.stderr and cause in json.loads((tmp_path / "out/run.json").read_text())["stopped"]
    written = [done.stdout, done.stderr, *(path.read_text() for path in (tmp_path / "out").glob("*.*"))]
    assert not any("scripted-openai-key" in text for text in written)

    model.policy = working
    resumed = cli(*shlex.split(done.stderr.splitlines()[-1])[1:], env=model.env)
    assert resumed.returncode == 0 and {trial["verdict"] for trial in stored(tmp_path / "out")} == {"pass"}
    assert "stopped" not in json.loads((tmp_path / "out/run.json").read_text())


def test_the_stop_ends_the_other_trials_that_are_under_way(play, model):
    over, both = threading.Event(), threading.Barrier(2, timeout=60)

    def policy(*_):
        if both.wait():
            raise NO_QUOTA
        return str(over.wait(60))

    model.policy = policy
    done, trials = play(CASE, "openai:m", "--trials", "9", "--jobs", "2")
    over.set()
    assert (done.returncode, trials, len(model.requests)) == (3, [], 2)


@pytest.mark.parametrize(("good_requests", "flags"), [(0, []), (6, []), (0, ["--dry-run"])])
def test_a_lasting_failure_stops_an_exploration(play, cli, model, tmp_path, good_requests, flags):
    def policy(*asked):
        if len(model.requests) > good_requests:
            raise NO_QUOTA
        return working(*asked)

    working, model.policy = model.policy, policy
    (tmp_path / "case.yaml").write_text(json.dumps({"world": "billing", "goal": ONE_REFUND["goal"]}))
    done = cli("explore", "case.yaml", *flags, "--model", "openai:m", env=model.env)
    assert (done.returncode, len(model.requests)) == (3, good_requests + 1)
    assert "no quota or credit left" in done.stderr


def test_a_reader_with_a_bad_key_stops_a_run_and_a_regrade(cli, model, tmp_path):
    model.policy = lambda task, _: refund_then(WRONG_KEY)(task, [None])
    run = ["run", "billing_*", "--reference", "careful", "--out"]
    reader = ["--reader", "openai:m", "--reader-url", model.url]
    done = cli(*run, "out", *reader, env=model.env)
    assert (done.returncode, stored(tmp_path / "out"), len(model.requests)) == (3, [], 1)
    assert "the reader openai:m does not accept the key" in done.stderr and "--resume" in done.stderr

    cli(*run, "plain")
    done = cli("regrade", "plain", *reader, env=model.env)
    assert (done.returncode, len(model.requests)) == (3, 2) and "does not accept the key" in done.stderr


def test_neither_an_injected_refusal_nor_a_refused_listing_stops_the_run(play, model):
    fault = {"fault": "http_429_after_tool_result", "times": "always", "message": "Your credit balance is too low."}
    _, trials = play({"world": "billing", "inject": {"model": fault}}, "openai:m", "--trials", "2")
    assert [trial["verdict"] for trial in trials] == ["fail", "fail"]

    done, [trial] = play(CASE, "chat list")
    assert (done.returncode, trial["verdict"]) == (1, "fail")
