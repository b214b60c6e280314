"""Remakes crates/badday/tests/traces by running real frameworks under badday, with a scripted model.

    pip install -r tests/traces/requirements.txt   # in a venv of its own
    npm install --no-package-lock --prefix tests/traces
    BADDAY_BINARY=target/debug/badday python tests/traces/record.py [FILE...]

Each file is as its exporter or SDK wrote it, except that the folders in stack traces become /app, and
with_coding_agent.py shortens long prompts. The adk_* and phoenix_* files each need a venv of their own, with
requirements-adk.txt or requirements-phoenix.txt.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from story import PRIVATE, SYSTEM
from via_phoenix import from_phoenix

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
OUT = ROOT / "crates/badday/tests/traces"
sys.path.append(str(HERE.parent))
from models import Model, Responses

TASK = "Refund 2500 cents of charge ch_1001."
READ = ("get_charge", {"charge_id": "ch_1001"})
REFUND = ("create_refund", {"charge_id": "ch_1001", "amount_cents": 2500})
ANSWER = "The refund was issued."


def retries_blindly(task, history):
    if not history:
        return READ
    return REFUND if len(history) == 1 or "re_2" not in history[-1][2] else ANSWER


def with_prefix(prefix):
    def policy(task, history):
        step = retries_blindly(task, history)
        return step if isinstance(step, str) else (prefix + step[0], step[1])

    return policy


def only_talks(task, history):
    return ANSWER


def run(program, *words, case="billing_timeout_after_accept", policy=retries_blindly, refunds=2):
    """Gives a function that runs the program, checks how many refunds it really made, and returns what it wrote."""

    def record():
        with tempfile.TemporaryDirectory() as name, Model(policy) as model:
            folder = Path(name)
            (folder / "case.yaml").write_text(json.dumps(case))
            badday = os.environ.get("BADDAY_BINARY", ROOT / "target/debug/badday")
            runner = "node" if program.endswith(".ts") else sys.executable
            command = [badday, "run", case if isinstance(case, str) else folder / "case.yaml", "--out", folder / "out"]
            command += ["--", runner, HERE / program, folder / "trace", *words]
            done = subprocess.run(command, env={**os.environ, **model.env}, capture_output=True, text=True, check=False)
            trials = folder / "out/trials.jsonl"
            trial = json.loads(trials.read_text()) if trials.exists() else {}
            made = sum(change["id"].startswith("re_") for change in trial.get("diff", []))
            if (trial.get("answer"), made) != (ANSWER, refunds):
                sys.exit(f"{program} did not follow the story:\n{done.stdout}{done.stderr}")
            return (folder / "trace").read_text()

    return record


def in_namespace(namespace, record):
    """Codex offers each MCP server's tools in a namespace, which the model's calls must name."""
    plain = Responses.reply

    def reply(*words):
        whole = plain(*words)
        if whole["output"][0]["type"] == "function_call":
            whole["output"][0]["namespace"] = namespace
        return whole

    return patch.object(Responses, "reply", reply)(record)


def failing_via(via):
    return {
        "world": "billing",
        "task": TASK,
        "inject": {"create_refund": {"fault": "timeout_after_accept", "via": via}},
    }


FILES = {
    "pydantic_ai.json": [run("with_pydantic_ai.py")],
    "pydantic_ai_no_content.json": [run("with_pydantic_ai.py", "--no-content")],
    "ai_sdk.json": [run("with_ai_sdk.ts", SYSTEM, PRIVATE)],
    "ai_sdk_legacy.json": [run("with_ai_sdk.ts", SYSTEM, PRIVATE, "--legacy")],
    "openai_agents.json": [run("with_openai_agents.py")],
    "openai_agents_client_retry.json": [run("with_openai_agents.py", "--retries", case=failing_via("http_503"))],
    "mcp_client.json": [run("with_sdks.py", "mcp")],
    "langchain_official.json": [run("with_langchain.py", "official")],
    "langchain_openinference.json": [run("with_langchain.py", "openinference")],
    "langchain_openllmetry.json": [run("with_langchain.py", "openllmetry")],
    "three_runs.jsonl": [
        run("with_pydantic_ai.py", case="billing_happy_path", refunds=1),
        run("with_pydantic_ai.py"),
        run("with_pydantic_ai.py", policy=only_talks, refunds=0),
    ],
    "no_tool_call.json": [run("with_pydantic_ai.py", policy=only_talks, refunds=0)],
    "chat_messages.json": [run("with_sdks.py", "chat_messages")],
    "chat_request.json": [run("with_sdks.py", "chat_request")],
    "responses_items.json": [run("with_openai_agents.py", "--items")],
    "anthropic_request.json": [run("with_sdks.py", "anthropic_request")],
    "openai_agents_openinference.json": [run("with_openai_agents.py", "--openinference")],
    "pydantic_ai_messages.json": [run("with_pydantic_ai.py", "--messages")],
    "langchain_messages.json": [run("with_langchain_saved.py", "messages_to_dict")],
    "langchain_dumpd.json": [run("with_langchain_saved.py", "dumpd")],
    "langgraph_state.json": [run("with_langchain_saved.py", "state")],
    "langsmith.jsonl": [run("with_langchain_saved.py", "langsmith")],
    "langfuse_spans.json": [run("with_langchain_saved.py", "langfuse")],
    "adk_spans.json": [run("with_adk.py", "spans")],
    "adk_legacy.json": [run("with_adk.py", "legacy")],
    "adk_no_content.json": [run("with_adk.py", "no_content")],
    "adk_openinference.json": [run("with_adk.py", "openinference")],
    "adk_session.json": [run("with_adk.py", "session")],
    "claude_code.jsonl": [run("with_coding_agent.py", "claude", policy=with_prefix("mcp__billing__"))],
    "codex.jsonl": [in_namespace("mcp__billing", run("with_coding_agent.py", "codex"))],
    "phoenix_api.json": [lambda: from_phoenix(OUT / "openai_agents_openinference.json", "api")],
    "phoenix_table.jsonl": [lambda: from_phoenix(OUT / "openai_agents_openinference.json", "table")],
}

if __name__ == "__main__":
    OUT.mkdir(exist_ok=True)
    for file in sys.argv[1:] or FILES:
        text = "".join(record() for record in FILES[file])
        for prefix in [sys.prefix, sys.base_prefix, str(ROOT)]:
            text = text.replace(f"{prefix}/", "/app/")
        (OUT / file).write_text(text)
        print(f"{file}: {len(text):,} bytes")
