"""The model's messages in a trial's record."""

import json
import sys

import pytest
from conftest import REFUND
from failing_model import MESSAGE_START, FailingModel, Sends, chunk

CASE = {"world": "billing", "goal": "after.refunds.size() == 1"}
# It asks the model, makes the refund, and asks again. Only then does it show that a word was a secret.
AGENT = """
import os, sys
from urllib.request import Request, urlopen
def post(url, body):
    return urlopen(Request(url, body.encode(), {"x-api-key": "scripted-anthropic-key"})).read()
path, first, refund, second = open("steps").read().splitlines()
post(os.environ["BADDAY_MODEL_URL"] + path, first)
post(os.environ["BADDAY_TOOLS_URL"] + "/create_refund", refund)
post(os.environ["BADDAY_MODEL_URL"] + path, second)
print("DB_PASSWORD=tiger-lily-pond", file=sys.stderr)
"""
PATHS = {"chat": "/chat/completions", "responses": "/responses", "anthropic": "/v1/messages"}
THOUGHT, SAID, LAST = "The password is tiger-lily-pond, so", "I will refund it.", "It is do"
EXPECTED = [
    {"turn": 1, "after_call": 0, "text": SAID, "reasoning": "The password is [redacted], so", "remark": True},
    {"turn": 1, "after_call": 1, "text": LAST, "stop": "cut"},
]


def chat(thought, text, is_first, is_streamed):
    calls = [{"index": 0, "id": "1", "function": {"name": "create_refund", "arguments": "{}"}}] if is_first else []
    end = "tool_calls" if is_first else "length"
    if is_streamed:
        thinking = [chunk(reasoning_content=piece) for piece in (thought[:22], thought[22:])]
        return Sends(events=[*thinking, chunk(content=text, tool_calls=calls), chunk(end), "[DONE]"])
    message = {"content": text, "reasoning": thought, "tool_calls": calls}
    return Sends(body={"choices": [{"message": message, "finish_reason": end}]})


def responses(thought, text, is_first, is_streamed):
    output = [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": thought}]},
        {"type": "message", "content": [{"type": "output_text", "text": text}]},
        *[{"type": "function_call", "name": "create_refund", "arguments": "{}"}] * is_first,
    ]
    status = "completed" if is_first else "incomplete"
    whole = {"status": status, "output": output, "incomplete_details": {"reason": "max_output_tokens"}}
    return Sends(events=[{"type": f"response.{status}", "response": whole}]) if is_streamed else Sends(body=whole)


def anthropic(thought, text, is_first, is_streamed):
    blocks = [{"type": "thinking", "thinking": thought}, {"type": "text", "text": text}]
    blocks += [{"type": "tool_use", "id": "1", "name": "create_refund", "input": {}}] * is_first
    end = {"stop_reason": "tool_use" if is_first else "max_tokens"}
    if not is_streamed:
        return Sends(body={"content": blocks, **end})
    events = [MESSAGE_START]
    for index, block in enumerate(blocks):
        kind, whole = block["type"], block.get(block["type"], "")
        events.append({"type": "content_block_start", "index": index, "content_block": {**block, kind: ""}})
        for piece in filter(None, [whole[:22], whole[22:]]):
            delta = {"type": f"{kind}_delta", kind: piece}
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
    return Sends(events=[*events, {"type": "message_delta", "delta": end}, {"type": "message_stop"}])


@pytest.fixture
def play(cli, tmp_path):
    def run(dialect, *flags, is_streamed=False, thought=THOUGHT, case=CASE):
        def policy(task, _):
            is_first = task == "first"
            raise globals()[dialect](thought * is_first, SAID if is_first else LAST, is_first, is_streamed)

        (tmp_path / "case.yaml").write_text(json.dumps(case))
        (tmp_path / "agent.py").write_text(AGENT)
        key = "input" if dialect == "responses" else "messages"
        first, second = (json.dumps({key: [{"role": "user", "content": text}]}) for text in ["first", THOUGHT])
        (tmp_path / "steps").write_text("\n".join([PATHS[dialect], first, json.dumps(REFUND), second]))
        agent = [sys.executable, "agent.py"]
        with FailingModel(policy) as model:
            # A run that is resumed must have the same URL.
            for each in flags or [[]]:
                tap = [] if "--replay-model" in each else ["--tap-model", model.url]
                done = cli(
                    "run", "case.yaml", *([] if "--out" in each else ["--out", "out"]), *each, *tap, "--", *agent
                )
        return done

    return run


def messages(folder):
    return [json.loads(line)["model_messages"] for line in (folder / "trials.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize("dialect", PATHS)
def test_text_reasoning_and_stop_are_kept_without_secrets_live_and_replayed(play, tmp_path, dialect, is_streamed):
    replay = ["--replay-model", "tapes", "--out", "replayed"]
    play(dialect, ["--record-model", "tapes"], replay, is_streamed=is_streamed)
    assert messages(tmp_path / "out") == messages(tmp_path / "replayed") == [EXPECTED]
    assert not any("tiger-lily" in path.read_text() for path in [*tmp_path.glob("out/*.*"), *tmp_path.glob("tapes/*")])


def test_a_long_text_is_shortened_with_a_mark_and_leaves_no_piece_of_a_secret(play, tmp_path):
    play("chat", thought="é" * 7993 + ":tiger-lily-pond and more")
    assert messages(tmp_path / "out")[0][0]["reasoning"] == "é" * 7993 + ":[redacted] [the rest is left out]"


def test_they_survive_shards_resume_merge_and_regrade(play, cli, tmp_path):
    shards = [["--trials", "2", "--shard", f"{number}/2", "--out", f"shard{number}"] for number in (1, 2)]
    play("chat", *shards, [*shards[0], "--resume"])
    cli("merge", "shard1", "shard2", "--out", "whole")
    (tmp_path / "case.yaml").write_text(json.dumps({**CASE, "expected": {"max_calls": 0}}))
    regraded = cli("regrade", "whole", "--out", "regraded")
    assert messages(tmp_path / "whole") == messages(tmp_path / "regraded") == [EXPECTED] * 2
    # A secret in the reasoning alone is nothing that a check could have read.
    assert "2 trials from pass to fail" in regraded.stdout


def test_the_terminal_shows_them_between_the_calls(play):
    lines = play("chat", case={**CASE, "expected": {"max_calls": 0}}).stdout.splitlines()
    parts = ["model thinks │ The password is [redacted]", f"model says │ {SAID}", "1 create_refund(", "was cut off"]
    places = [next(at for at, line in enumerate(lines) if part in line) for part in parts]
    assert places == sorted(places)
