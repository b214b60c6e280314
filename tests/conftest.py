import json
import os
import shutil
import subprocess
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from live import Live
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent
os.environ["PATH"] = os.pathsep.join([str(ROOT / "tests/node_modules/.bin"), os.environ["PATH"]])
BADDAY = os.environ.get("BADDAY_BINARY", str(ROOT / "target/debug/badday"))
REFUND = {"charge_id": "ch_1001", "amount_cents": 2500}


# These start a third-party framework, client or server for each variant of a test, which takes seconds.
SAMPLED = {
    f"test_{name}.py"
    for name in [
        "conformance",
        "example_agents",
        "function_examples",
        "init",
        "init_agent",
        "mcp_clients",
        "model_faults",
        "model_messages",
        "node_hook",
        "provider_failures",
        "real_apis",
        "real_servers",
        "relay",
        "tap",
    ]
}


# They start first, so that no worker is left with one at the end. Those that mostly wait are among those that mostly compute.
SLOWEST = [
    f"test_{name}.py"
    for name in [
        "explore",
        "page_answers",
        "coding_agents",
        "page_approvals",
        "docs_examples",
        "page",
        "tooling",
        "gitea",
        "runtime_faults",
        "transaction",
        "page_conversations",
        "page_audit",
        "reports",
    ]
]


def pytest_addoption(parser):
    parser.addoption("--sample", action="store_true", help="run every third variant of the slowest tests")


def pytest_collection_modifyitems(config, items):
    seen, kept, left_out = Counter(), [], []
    for item in items:
        test = item.nodeid.partition("[")[0]
        is_sampled = config.getoption("sample") and item.path.name in SAMPLED
        (left_out if is_sampled and seen[test] % 3 else kept).append(item)
        seen[test] += 1
    config.hook.pytest_deselected(items=left_out)
    items[:] = sorted(kept, key=lambda item: [*SLOWEST, item.path.name].index(item.path.name))


@pytest.fixture
def badday():
    return BADDAY


@pytest.fixture
def run(badday, tmp_path):
    """Runs a command through one case, and gives the trial's record."""

    def run_case(case, *command, env=None, flags=("--timeout", "120")):
        out = tmp_path / "out"
        if isinstance(case, dict):
            (tmp_path / "case.yaml").write_text(json.dumps({"task": "Do it.", **case}, indent=1))
            case = tmp_path / "case.yaml"
        words = [badday, "run", str(case), *flags, "--out", str(out), "--", *map(str, command)]
        done = subprocess.run(words, env={**os.environ, **(env or {})}, capture_output=True, text=True, check=False)
        print(done.stdout, done.stderr)
        return json.loads((out / "trials.jsonl").read_text())

    return run_case


@pytest.fixture
def live(badday, tmp_path):
    """Serves a case, whose keys are the arguments."""
    started = []

    def serve(env=None, **case):
        started.append(Live(badday, tmp_path, case, {**os.environ, **(env or {})}))
        return started[-1]

    yield serve
    for each in started:
        each.process.terminate()
        each.process.wait()


@pytest.fixture
def cli(badday, tmp_path):
    """Runs badday in the test's folder."""

    def run_words(*words, env=None):
        env = {**os.environ, **(env or {})}
        command = [badday, *map(str, words)]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
        print(done.stdout, done.stderr)
        return done

    return run_words


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which(os.environ.get("CHROMIUM", "chromium")))


@pytest.fixture
def show(browser, tmp_path):
    """Opens the report in `out`. The page must fetch nothing, and meet no error."""
    mishaps, url = [], (tmp_path / "out/report.html").as_uri()
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])

    def open_page(fragment=""):
        page = context.new_page()
        for event in ["console", "pageerror", "dialog"]:
            page.on(event, lambda mishap: mishaps.append(mishap))
        page.on("request", lambda request: request.url.startswith((url, "data:")) or mishaps.append(request))
        page.goto(url + fragment)
        return page

    yield open_page
    context.close()
    assert mishaps == []


class ScriptedModel(ThreadingHTTPServer):
    """A Chat Completions endpoint. Each step of its script is a call as (tool, args), an answer, or a choice."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Completions)
        self.script = []
        self.requests = []
        url = f"http://127.0.0.1:{self.server_port}/v1"
        self.env = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none", "MODEL": "scripted"}

    def tool_results(self):
        return [json.dumps(each["content"]) for each in self.requests[-1]["messages"] if each["role"] == "tool"]


class Completions(BaseHTTPRequestHandler):
    def do_POST(self):
        requests = self.server.requests
        requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        step = self.server.script[len(requests) - 1]
        message = {"role": "assistant", "content": step}
        if isinstance(step, tuple):
            function = {"name": step[0], "arguments": json.dumps(step[1])}
            call = {"id": f"call_{len(requests)}", "type": "function", "function": function}
            message.update(content=None, tool_calls=[call])
        choice = {"index": 0, "message": message, "finish_reason": "stop" if message["content"] else "tool_calls"}
        if isinstance(step, dict):
            choice = {"index": 0, **step}
        head = {"id": f"reply_{len(requests)}", "object": "chat.completion", "created": 1, "model": "scripted"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        body = json.dumps({**head, "choices": [choice], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def model():
    with ScriptedModel() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def failed_checks(trial):
    return [check["name"] for check in trial["checks"] if check["verdict"] == "fail"]
