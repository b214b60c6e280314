"""examples/upstream in front of a real Gitea: as it is started, with badday between the two, killed, and raced."""

import json
import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import live
import pytest
from real_apis import GITEA

from .fakes import Handler, Running
from .postgres import free_port
from .service import Visitor
from .stack import ROOT, SHELTER, Stack, eventually, send

REPORTER = {"id": "reporter", "groups": ["shop"]}
MAINTAINER = {"id": "maintainer", "groups": ["shop", "maintainers"]}
OWNER = {"id": "owner", "groups": ["shop", "maintainers"]}
REPEATS = (
    "      applied: after != null",
    "        complete: true\n      repeat_if_absent: true\n      applied: after != null",
)
ISSUES = "/repos/owner/shop/issues"


@pytest.fixture(scope="module")
def example():
    port = free_port()
    env = {"PATH": f"{Path(SHELTER).parent}:{GITEA}:/usr/bin:/bin", "GITEA_PORT": str(port)}
    command = [ROOT / "examples/upstream/start", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as script:
        try:
            _, page, clients = (script.stdout.readline().split() for _ in range(3))
            children = Path(f"/proc/{script.pid}/task/{script.pid}/children").read_text().split()
            variables = Path(f"/proc/{children[-1]}/environ").read_text().split("\0")
            (token,) = [each.split("=")[1] for each in variables if each.startswith("SHELTER_UPSTREAM_GITEA_TOKEN")]
            api = f"http://127.0.0.1:{port}/api/v1"
            yield SimpleNamespace(page=page[-1], mcp=clients[5].rstrip(","), api=api, token=token)
        finally:
            script.send_signal(signal.SIGTERM)
    assert not any(os.path.exists(f"/proc/{child}") for child in children)


def gitea(example, path, body=None):
    return send(example.api + path, body, {"Authorization": f"token {example.token}"}).json


def new_issue(example):
    return gitea(example, ISSUES, {"title": "Wrong total"})["number"]


def comments(example, number):
    return [comment["body"] for comment in gitea(example, f"{ISSUES}/{number}/comments")]


@pytest.fixture
def issues(cluster, closing, tmp_path):
    stack = closing(Stack(tmp_path / "app", "upstream", cluster, name="issues"))
    stack.edit("    openapi: /swagger.v1.json\n", "    timeout: 3s\n")
    stack.file.write_text(stack.file.read_text().replace("wait: 10s", "wait: 1s"))
    return stack


def start_tools(issues, example, url=None):
    return issues.start_tools(UPSTREAM_GITEA_URL=url or example.api, UPSTREAM_GITEA_TOKEN=example.token)


def ended(stack, card):
    def probe():
        found = stack.ask(REPORTER, f"/proposals/{card['nonce']}").json
        return found["status"] != "applying" and found

    return eventually(probe)


def test_one_command_fronts_gitea_and_its_own_permissions_hold(example):
    reporter, maintainer, owner = (Visitor(example.page, user) for user in [REPORTER, MAINTAINER, OWNER])
    headers = {"Authorization": "Bearer " + reporter.ask("/tokens", {"label": "Test", "days": 1}).json["token"]}

    def call(name, **arguments):
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        return json.loads(send(example.mcp, request, headers).json["result"]["content"][0]["text"])

    assert call("list_issues")["items"][-2:] == [
        {"number": 2, "title": "A reset link works twice", "state": "open", "author": "owner", "labels": ["security"]},
        {"number": 1, "title": "The total leaves out shipping", "state": "open", "author": "owner", "labels": []},
    ]
    assert call("get_issue", number=999)["error"] == "not_found"

    card = maintainer.ask("/proposals/" + call("comment", number=1, text="Fixed in 2.1.")["proposal_id"]).json
    assert comments(example, 1) == [] and maintainer.approve(card).json["status"] == "applied"
    (comment,) = gitea(example, f"{ISSUES}/1/comments")
    assert (comment["user"]["login"], comment["body"]) == ("reporter", f"Fixed in 2.1.\n\n<!-- {card['nonce']} -->")
    told = call("get_proposal", proposal_id=card["nonce"])
    assert (told["returned"], told["state_after"]["comments"]) == ([{"id": comment["id"]}], 1)

    card = maintainer.ask("/proposals/" + call("close_issue", number=2)["proposal_id"]).json
    assert maintainer.approve(card).json["status"] == "pending" and gitea(example, f"{ISSUES}/2")["state"] == "open"
    assert owner.approve(card).json["status"] == "applied" and gitea(example, f"{ISSUES}/2")["state"] == "closed"

    card = maintainer.ask("/proposals/" + call("close_issue", number=1)["proposal_id"]).json
    gitea(example, f"{ISSUES}/1/comments", {"body": "It is still wrong."})
    assert maintainer.approve(card).code == "state_moved" and gitea(example, f"{ISSUES}/1")["state"] == "open"


WRITE, CHECK = (f"{method} {ISSUES}/{{index}}/comments" for method in ["POST", "GET"])


def on_check(fault):
    """After a lost reply. The first read of the comments is the one before the call."""
    return {WRITE: "timeout_after_accept", CHECK: {"*": {"fault": fault, "call": 2}}}


# The status and the number of comments, as the example stands and with `repeat_if_absent`.
FAULTS = [
    ("timeout_after_accept", ("applied", 1), ("applied", 1)),
    ("timeout_before_accept", ("unknown", 0), ("applied", 1)),
    ("late_commit_after_2_calls", ("applied", 1), ("applied", 1)),
    ("late_commit_after_50_calls", ("unknown", 1), None),
    ("accepted_but_dropped", ("unknown", 0), ("unknown", 0)),
    ("fails_after_accept", ("unknown", 0), ("unknown", 0)),
    ("partial_write_after_5_bytes", ("unknown", 1), ("unknown", 1)),
    ("applied_after_400_ms", ("applied", 1), ("applied", 1)),
    ("applied_after_20000_ms", ("unknown", 1), ("unknown", 1)),
    ("visible_after_2_calls", ("applied", 1), ("applied", 1)),
    ("slow_by_4000_ms", ("applied", 1), ("applied", 1)),
    ("permission_denied", ("failed", 0), ("failed", 0)),
    ("rate_limited_for_5_seconds", ("failed", 0), ("failed", 0)),
    ("credential_expired", ("failed", 0), ("failed", 0)),
    (on_check("empty_result"), ("applied", 1), ("applied", 1)),
    (on_check("stale_result"), ("applied", 1), ("applied", 1)),
    (on_check("truncated_read_after_10_bytes"), ("applied", 1), ("applied", 1)),
    (on_check("permission_denied"), ("unknown", 1), ("unknown", 1)),
]


@pytest.mark.parametrize("repeats", [False, True])
def test_with_badday_in_between_no_fault_makes_a_second_effect_or_a_false_status(
    repeats, example, issues, badday, tmp_path
):
    if repeats:
        issues.edit(*REPEATS)
    found, wanted = {}, {}
    for at, (fault, *expected) in enumerate(FAULTS):
        if not expected[repeats]:
            continue
        number, folder = new_issue(example), tmp_path / str(at)
        folder.mkdir()
        world = {
            "http": {"url": example.api, "headers": {"Authorization": "token ${TOKEN}"}},
            "observe": {"comments": {"tool": CHECK, "args": {"index": number}}},
            "tools": {WRITE: {"payload": "body"}, CHECK: {}},
        }
        is_faked = str(fault).startswith(("accepted_but", "fails_after", "applied_after"))
        long_form = {"fault": fault, **({"reply": {"id": 999, "status": "pending"}} if is_faked else {})}
        inject = {WRITE: {"*": long_form}} if isinstance(fault, str) else fault
        between = live.Live(
            badday,
            folder,
            {"world": world, "inject": inject, "goal": "after.comments.size() <= 1"},
            os.environ | {"TOKEN": example.token},
        )
        tools = start_tools(issues, example, between.env["BADDAY_HTTP_URL"])
        card = issues.propose(REPORTER, "comment", number=number, text="The fix is released.")
        issues.apply(card, MAINTAINER)
        status = ended(issues, card)["status"]
        tools.kill()
        trial = between.finish()
        assert all(each["fired"] for each in trial["faults"]), trial["faults"]
        found[str(fault)], wanted[str(fault)] = (status, len(comments(example, number))), expected[repeats]
    assert found == wanted
    assert issues.run("audit", "verify").returncode == 0


class Killer(Running, ThreadingHTTPServer):
    """Passes requests on to Gitea, and calls `kill` at a step. Each request has two: before Gitea gets it, and after."""

    def __init__(self, api):
        super().__init__(("127.0.0.1", 0), Relay)
        self.api, self.steps_left, self.kill = api, None, None
        self.run()

    def step(self):
        if self.steps_left is not None:
            self.steps_left -= 1
            if self.steps_left < 0:
                self.steps_left = None
                self.kill()
                raise ConnectionAbortedError


class Relay(Handler):
    def do_GET(self):
        body = self.read() if self.command == "POST" else None
        self.server.step()
        reply = send(
            self.server.api + self.path, body, {name: self.headers[name] for name in ["Authorization", "Sudo"]}
        )
        self.server.step()
        self.begin(reply.status)
        self.wfile.write(reply.text.encode())

    do_POST = do_GET


def test_sigkill_at_any_step_makes_no_second_effect_and_no_false_status(example, issues, closing):
    issues.edit(*REPEATS)
    killer, seen = closing(Killer(example.api)), []
    tools = start_tools(issues, example, killer.url)
    # The check, the state, the call, the check again, and the state after it.
    for step in range(10):
        number = new_issue(example)
        told = issues.call(REPORTER, "comment", number=number, text="The fix is released.")
        card = issues.ask(MAINTAINER, f"/proposals/{told['proposal_id']}/terms").json["terms"]
        killer.steps_left, killer.kill = step, tools.kill
        with pytest.raises(OSError):
            issues.apply(card, MAINTAINER)
        stored = issues.value(f"SELECT status FROM shelter.proposals WHERE id = '{card['nonce']}'")
        seen.append((stored, len(comments(example, number))))
        # The first one waits for its lease to end.
        if step > 4:
            issues.sql("UPDATE shelter.proposals SET lease_until = 0")
        tools = start_tools(issues, example, killer.url)
        again = issues.apply(card, MAINTAINER)
        assert again.status == 200 if stored == "pending" else again.code == "already_decided"
        assert (ended(issues, card)["status"], len(comments(example, number))) == ("applied", 1)
    assert seen == [("pending", 0)] * 4 + [("applying", 0)] + [("applying", 1)] * 5
    assert issues.events().count("applying:repeated_after_check") == 1
    assert issues.run("audit", "verify").returncode == 0


def test_200_spends_of_one_approval_on_two_replicas_make_one_comment(example, issues):
    replicas, number = [start_tools(issues, example) for _ in range(2)], new_issue(example)
    card = issues.propose(REPORTER, "comment", number=number, text="The fix is released.")
    token, ready = issues.approval(card, MAINTAINER), threading.Barrier(200)

    def spend(at):
        ready.wait()
        return issues.apply(card, MAINTAINER, token, replicas[at % 2])

    with ThreadPoolExecutor(200) as pool:
        replies = list(pool.map(spend, range(200)))
    assert [reply.code for reply in replies if reply.status != 200] == ["already_decided"] * 199
    assert (ended(issues, card)["status"], len(comments(example, number))) == ("applied", 1)
    assert [event for event in issues.events() if "refused" not in event] == [
        "proposed",
        "applying",
        "applied:confirmed",
    ]


def test_giteas_own_document_drafts_a_file_that_works(example, closing, tmp_path):
    document, folder = tmp_path / "gitea.json", tmp_path / "draft"
    document.write_text(send(example.api.replace("api/v1", "swagger.v1.json")).text)
    subprocess.run([SHELTER, "init", folder, "--openapi", document, "--route", "/repos/*/issues*"], check=True)
    stack = closing(Stack(tmp_path / "app", "agent", None, {"shelter.yaml": (folder / "shelter.yaml").read_text()}))
    stack.start_tools(UPSTREAM_API_URL=example.api, UPSTREAM_API_TOKEN=f"token {example.token}")
    lead, issue = {"id": "lead", "groups": ["leads"]}, {"owner": "owner", "repo": "shop", "index": new_issue(example)}
    assert stack.call(REPORTER, "issue_get_issue", **issue)["title"] == "Wrong total"
    card = stack.propose(REPORTER, "issue_edit_issue", **issue, title="Right total")
    assert card["state"]["title"] == stack.call(REPORTER, "issue_get_issue", **issue)["title"] == "Wrong total"
    assert stack.apply(card, lead).json["state_after"]["title"] == "Right total"
    card = stack.propose(REPORTER, "issue_delete", **issue)
    assert stack.apply(card, lead).json["status"] == "applied" and stack.events()[-1] == "applied:confirmed"
