"""The life of an upstream in a run: its folder, its commands, its turns, and who may reach it."""

import contextlib
import http.client
import json
import os
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from live import AWKWARD, SERVERS, Session, outcome

SAYS_OK = {"task": "Say ok.", "expected": {"assert": ["answer == 'ok'"]}}
FILESYSTEM = {"mcp": {"command": ["mcp-server-filesystem", "{workdir}"]}, "observe": {"files": {"folder": "{workdir}"}}}


def write_case(folder, **case):
    (folder / "case.yaml").write_text(json.dumps(case, indent=1))


def trials(folder):
    return [json.loads(line) for line in (folder / "out/trials.jsonl").read_text().splitlines()]


def test_each_trial_has_a_fresh_copy_of_the_files_in_its_task_and_variable(cli, tmp_path):
    (tmp_path / "fixture").mkdir()
    (tmp_path / "fixture/log").write_text("start\n")
    goal = "after.files['log'].content == 'start\\nmore\\n'"
    write_case(tmp_path, world={**FILESYSTEM, "files": "fixture"}, task="{workdir}/log", goal=goal)
    agent = 'echo more >> "$BADDAY_TASK"; [ "$1" = "$BADDAY_WORKDIR" ] && echo "$1"'
    done = cli("run", "case.yaml", "--trials=3", "--jobs=3", "--out=out", "--", "sh", "-c", agent, "sh", "{workdir}")
    assert done.returncode == 0 and len({trial["answer"] for trial in trials(tmp_path)}) == 3


def test_trials_that_share_an_upstream_take_turns_between_setup_and_teardown(cli, tmp_path):
    world = {"mcp": {"command": AWKWARD}, **{key: ["sh", "-c", f"echo {key} >> log"] for key in ["setup", "teardown"]}}
    write_case(tmp_path, world=world, **SAYS_OK)
    done = cli("run", "case.yaml", "--trials=3", "--jobs=3", "--", "sh", "-c", "sleep 0.2; echo agent >> log; echo ok")
    listing, trial = ["setup", "teardown"], ["setup", "agent", "teardown"]
    assert (done.returncode, (tmp_path / "log").read_text().split()) == (0, listing + trial * 3)


def test_what_setup_starts_lives_until_the_trial_ends(live, tmp_path):
    trial = live(world={"mcp": {"command": AWKWARD}, "setup": ["sh", "-c", "sleep 600 & echo $! > pid"]}, **SAYS_OK)
    daemon = Path("/proc", (tmp_path / "pid").read_text().strip())
    assert daemon.exists()
    assert trial.finish("ok")["verdict"] == "pass" and not daemon.exists()


def test_ctrl_c_stops_the_server_and_runs_teardown(badday, tmp_path):
    server = ["sh", "-c", 'echo $$ > pid; exec "$@"', "sh", *AWKWARD]
    write_case(tmp_path, world={"mcp": {"command": server}, "teardown": ["sh", "-c", "echo >> ended"]}, **SAYS_OK)
    run = subprocess.Popen([badday, "run", "case.yaml", "--", "sh", "-c", "touch began; sleep 600"], cwd=tmp_path)
    while run.poll() is None and not (tmp_path / "began").exists():
        time.sleep(0.02)
    run.send_signal(signal.SIGINT)
    assert run.wait() == 130 and (tmp_path / "ended").read_text() == "\n\n"
    assert not Path("/proc", (tmp_path / "pid").read_text().strip()).exists()


def test_one_process_serves_every_turn(run):
    agent = "import os, live; print(live.Session(os.environ['BADDAY_MCP_URL']).text('add_note', text='x'))"
    world = {"mcp": {"command": [sys.executable, str(SERVERS / "showcase.py")]}}
    case = {"world": world, "task": None, "turns": ["One.", "Two."], "goal": "answer.contains('note_2')"}
    assert outcome(run(case, sys.executable, "-c", agent, env={"PYTHONPATH": str(SERVERS.parent)})) == ["pass"]


def test_a_remote_upstream_is_refused_before_anything_starts(cli, tmp_path):
    write_case(tmp_path, world={"http": {"url": "https://api.invalid"}, "setup": ["touch", "ran"]}, **SAYS_OK)
    for words in [["run", "case.yaml", "--", "echo", "ok"], ["check", "case.yaml"], ["serve", "case.yaml"]]:
        done = cli(*words)
        assert done.returncode == 2 and "case.yaml:4" in done.stderr and "--allow-remote" in done.stderr
    assert not (tmp_path / "ran").exists()
    # This agent makes no request.
    assert cli("run", "case.yaml", "--allow-remote", "--", "echo", "ok").returncode == 0


def test_check_plays_proofs_on_the_real_server(cli, tmp_path):
    write = {"tool": "write_file", "args": {"path": "{workdir}/a", "content": "x"}}
    case = {"world": FILESYSTEM, "task": "Write a.", "goal": "'a' in after.files"}
    case["inject"] = {"write_file": "timeout_before_accept"}
    write_case(tmp_path, **case, proof={"passes": [write, write], "fails": [write]})
    assert cli("check", "case.yaml").returncode == 0
    write_case(tmp_path, **case, proof={"passes": [write]})
    assert cli("check", "case.yaml").returncode == 1
    write_case(tmp_path, **{**case, "world": {"mcp": {"command": [*AWKWARD, "refuse"]}}})
    done = cli("check", "case.yaml")
    assert done.returncode == 3 and "cannot log in" in done.stderr


@pytest.mark.parametrize("ending", ["stdin", "signal"])
def test_serve_on_stdio_grades_when_the_client_leaves(badday, tmp_path, ending):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    server = subprocess.Popen([badday, "serve", "billing_happy_path", "--stdio", "--out=out"], cwd=tmp_path, **pipes)
    params = {"name": "create_refund", "arguments": {"charge_id": "ch_1001", "amount_cents": 2500}}
    os.write(
        server.stdin.fileno(),
        b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": %s}\n' % json.dumps(params).encode(),
    )
    assert json.loads(server.stdout.readline())["result"]["structuredContent"]["id"] == "re_2001"
    if ending == "signal":
        server.terminate()
        server.wait()
    rest, report = server.communicate()
    assert (server.returncode, rest, trials(tmp_path)[0]["verdict"]) == (0, b"", "pass")
    assert b"pass billing_happy_path" in report


class AgentService(BaseHTTPRequestHandler):
    """Writes the file that it is asked for, on a session that it keeps from one request to the next."""

    def do_POST(self):
        service = self.server
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        service.requests.append((self.path, self.headers["authorization"], request["messages"]))
        service.session = service.session or Session(f"http://127.0.0.1:{service.tools_port}/mcp")
        service.session.result("write_file", path=request["messages"][-1]["content"], content="x")
        body = json.dumps({"choices": [{"message": {"content": "Saved."}}]}).encode()
        self.send_response(service.status)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def service(cli):
    with ThreadingHTTPServer(("127.0.0.1", 0), AgentService) as server:
        with ThreadingHTTPServer(("127.0.0.1", 0), AgentService) as probe:
            server.tools_port = probe.server_port
        server.requests, server.session, server.status = [], None, 200
        flags = ["--agent-url", f"http://127.0.0.1:{server.server_port}", "--listen", server.tools_port, "--out=out"]
        server.run = lambda *more: cli("run", "case.yaml", *flags, "--header", "Authorization: Bearer abc123xyz", *more)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_running_service_keeps_its_session_across_trials(service, tmp_path):
    write_case(tmp_path, world=FILESYSTEM, turns=["a", "b"], goal="after.files.size() == 2")
    assert service.run("--trials=2", "--jobs=2").returncode == 0
    said = [{"role": role, "content": text} for role, text in [("user", "a"), ("assistant", "Saved."), ("user", "b")]]
    assert service.requests[-1] == ("/v1/chat/completions", "Bearer abc123xyz", said)


@pytest.mark.parametrize(("status", "verdict"), [(500, "fail"), (401, "error")])
def test_a_service_that_fails_is_not_asked_again(service, tmp_path, status, verdict):
    write_case(tmp_path, world=FILESYSTEM, task="a", goal="'a' in after.files", inject={"write_file": "slow_by_1_ms"})
    service.status = status
    done = service.run()
    assert (trials(tmp_path)[0]["verdict"], len(service.requests)) == (verdict, 1)
    assert "abc123xyz" not in done.stdout + (tmp_path / "out/run.json").read_text()


class LateService(BaseHTTPRequestHandler):
    """Sits on its first task until the tools close its connection, and only then sends the refund."""

    def do_POST(self):
        service = self.server
        self.rfile.read(int(self.headers["content-length"]))
        service.requests.append(self.path)
        if len(service.requests) == 1:
            tools = http.client.HTTPConnection("127.0.0.1", service.tools_port)
            with contextlib.suppress(OSError, http.client.HTTPException):
                while True:
                    tools.request("GET", "/tools")
                    tools.getresponse().read()
                    time.sleep(0.02)
        with contextlib.suppress(OSError, http.client.HTTPException):
            tools = http.client.HTTPConnection("127.0.0.1", service.tools_port)
            tools.request("POST", "/tools/create_refund", json.dumps({"charge_id": "ch_1001", "amount_cents": 2500}))
            tools.getresponse().read()
        body = json.dumps({"choices": [{"message": {"content": "Refunded."}}]}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def test_a_service_that_works_on_after_its_time_does_not_spoil_the_next_trial(service, tmp_path):
    (tmp_path / "case.yaml").write_text("world: billing")
    service.RequestHandlerClass = LateService
    service.run("--trials=2", "--timeout=3")
    assert [(trial["verdict"], len(trial["journal"])) for trial in trials(tmp_path)] == [("error", 0), ("pass", 1)]


def test_a_process_that_a_client_starts_only_to_probe_writes_no_record(badday, tmp_path):
    probe = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "server/discover"}).encode()
    done = subprocess.run([badday, "serve", "billing_happy_path", "--stdio"], cwd=tmp_path, input=probe, check=False)
    assert (done.returncode, list(tmp_path.iterdir())) == (0, [])


def test_with_no_answer_a_missing_admission_is_inconclusive(live):
    trial = live(world="billing", task=None, inject={"create_refund": "permission_denied"})
    trial.session().result("create_refund", charge_id="ch_1001", amount_cents=2500)
    assert outcome(trial.finish("")) == ["inconclusive", "repaired_or_reported"]
