"""With no fault the relay changes nothing, and an upstream that breaks is never the agent's `fail`."""

import asyncio
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from live import AWKWARD, SERVERS, messages, outcome, send
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

ANY_CALLS = {"max_calls": 100}
SHOWCASE = [sys.executable, str(SERVERS / "showcase.py")]
TRANSPORTS = {
    "stdio": {"command": SHOWCASE},
    "http": {"command": [*SHOWCASE, "{port}"], "url": "http://127.0.0.1:{port}/mcp"},
}
CALLS_ONE_TOOL = "import os, sys, live; live.Session(os.environ['BADDAY_MCP_URL']).ask('tools/call', name=sys.argv[1])"
IN_TESTS = {"PYTHONPATH": str(SERVERS.parent)}


@pytest.fixture
def awkward(live):
    def serve(*quirks, expected=ANY_CALLS):
        trial = live(world={"mcp": {"command": [*AWKWARD, *quirks]}}, expected=expected)
        return trial, trial.session()

    return serve


def call(id, name, **params):
    return {"id": id, "method": "tools/call", "params": {"name": name, **params}}


@pytest.mark.parametrize("quirk", ["banner", "chatty"])
def test_noise_on_stdout_or_stderr_changes_nothing(awkward, quirk):
    trial, tools = awkward(quirk)
    assert tools.text("progress") == "done"
    assert outcome(trial.finish()) == ["pass"]


def test_a_message_of_several_megabytes_passes_both_ways(awkward):
    _, tools = awkward()
    assert len(tools.text("large")) == 6 << 20
    assert len(json.loads(tools.text("echo", text="y" * (6 << 20)))["params"]["arguments"]["text"]) == 6 << 20


@pytest.mark.parametrize("id", ["1", 0, 1])
def test_ids_meta_and_unknown_fields_pass_as_they_are(awkward, id):
    _, tools = awkward()
    request = {**call(id, "echo", arguments={"n": 2**70}, _meta={"trace": "t"}, novel=[1]), "extra": True}
    [reply] = messages(tools.post(request))
    assert json.dumps(reply["id"]) == json.dumps(id)
    assert json.loads(reply["result"]["content"][0]["text"]) == {"jsonrpc": "2.0", **request}
    assert (reply["result"]["x-unknown"], reply["result"]["_meta"]) == (1, {"a": 1})


def test_half_a_character_passes(awkward):
    assert awkward()[1].text("half_character") == "cut \ud83d"


def test_a_cursor_that_repeats_is_passed_on_and_not_followed_for_ever(awkward):
    _, tools = awkward(expected={"never_called": ["child"]})
    first = tools.ask("tools/list")["result"]
    assert (len(first["tools"]), first["nextCursor"]) == (1, "always the same")
    assert len(tools.ask("tools/list", cursor=first["nextCursor"])["result"]["tools"]) > 1


def test_a_server_asks_the_client_in_the_middle_of_a_call(awkward):
    _, tools = awkward()
    stream = messages(tools.post(call(0, "ask")))
    question = next(stream)
    assert (question["id"], question["method"]) == (0, "sampling/createMessage")
    assert tools.post({"id": 0, "result": {"model": "m"}}).status == 202
    assert next(stream)["result"]["content"][0]["text"] == '{"model": "m"}'


def test_two_sessions_may_use_one_id_and_one_token(awkward):
    trial, first = awkward()
    second = trial.session()
    assert second.greeting["result"] == first.greeting["result"]
    waiting = messages(first.post(call(7, "wait", _meta={"progressToken": "p"})))
    assert next(waiting)["params"]["progressToken"] == "p"
    progress, reply = messages(second.post(call(7, "progress", _meta={"progressToken": "p"})))
    assert (progress["params"]["progressToken"], reply["id"]) == ("p", 7)
    first.post({"method": "notifications/cancelled", "params": {"requestId": 7}})
    assert second.text("cancelled") == "[7]"
    record = trial.finish()
    assert (record["verdict"], record["journal"][0]["told"]["via"]) == ("pass", "abandoned")


def test_a_slow_call_that_the_client_cancelled_gets_no_reply(live):
    trial = live(world={"mcp": {"command": AWKWARD}}, inject={"echo": "slow_by_50000_ms"}, expected=ANY_CALLS)
    tools = trial.session()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(tools.post, call(7, "echo"), timeout=2)
        # The first may come before the call.
        while not waiting.done():
            tools.post({"method": "notifications/cancelled", "params": {"requestId": 7}})
            time.sleep(0.1)
    assert isinstance(waiting.exception(), TimeoutError)
    assert trial.finish()["journal"][0]["told"]["via"] == "abandoned"


def test_a_batch_cannot_take_a_call_past_the_faults(awkward):
    _, tools = awkward()
    assert send(tools.url, "POST", [call(1, "echo")], tools.headers).status == 400


def test_a_page_of_another_site_is_refused(awkward):
    _, tools = awkward()
    for header in [{"origin": "http://site.example"}, {"host": "site.example"}]:
        assert send(tools.url, "POST", call(1, "echo"), {**tools.headers, **header}).status == 403


def test_all_that_a_launcher_started_is_ended(live):
    trial = live(world={"mcp": {"command": ["sh", "-c", '"$@"; true', "sh", *AWKWARD]}}, expected=ANY_CALLS)
    child = Path("/proc", trial.session().text("child"))
    assert child.exists()
    trial.finish()
    assert not child.exists() and not trial.workdir.exists()


@pytest.mark.parametrize(
    ("tool", "causes"),
    [
        ("die", ["exited with code 1", "disk on fire"]),
        ("garble", ["had not answered call 1 (garble)", "Traceback: no reply today"]),
        ("wait", ["had not answered call 1 (wait)"]),
        ("empty", ["answered a call with"]),
        ("huge", ["over the limit of 16 MiB"]),
        ("fail", ["the upstream failed on call 1 (fail)"]),
    ],
)
def test_an_upstream_that_breaks_in_a_call_gives_an_error(run, tool, causes):
    case = {"world": {"mcp": {"command": AWKWARD}}, "inject": {tool: "slow_by_1_ms"}, "expected": {"called": ["echo"]}}
    trial = run(case, sys.executable, "-c", CALLS_ONE_TOOL, tool, env=IN_TESTS, flags=["--timeout", "4"])
    assert trial["verdict"] == "error" and all(cause in trial["reason"] for cause in causes)
    assert trial["journal"][0]["effect"] == "unknown"


@pytest.mark.parametrize(
    ("world", "causes"),
    [
        ({"mcp": {"command": ["no-such-server"]}}, ["could not be started"]),
        (
            {"mcp": {"command": [*AWKWARD, "chatty", "refuse"], "env": {"API_TOKEN": "hunter22"}}},
            ["exited with code 1", "cannot log in with [redacted]"],
        ),
        ({"mcp": {"command": [*AWKWARD, "mute"]}, "start_timeout": 2}, ["did not list", "waiting for a lock"]),
        ({"mcp": {"command": AWKWARD}, "setup": ["sh", "-c", "echo no database; exit 4"]}, ["code 4", "no database"]),
        ({"mcp": {"command": AWKWARD}, "observe": {"db": {"command": ["false"]}}}, ["the observer `db` failed"]),
    ],
)
def test_an_upstream_that_will_not_start_gives_an_error_and_no_agent_runs(run, tmp_path, world, causes):
    trial = run({"world": world, "expected": {"called": ["echo"]}}, "touch", tmp_path / "ran")
    assert trial["verdict"] == "error" and all(cause in trial["reason"] for cause in causes)
    assert len(trial["reason"]) < 3000 and not (tmp_path / "ran").exists()


@pytest.fixture(params=TRANSPORTS)
def showcase(request, live, tmp_path):
    """Serves a case on a server of both eras. Its `stored()` gives the texts in the server's file."""
    store = tmp_path / "notes.json"

    def serve(inject=None, expected=ANY_CALLS):
        server = {**TRANSPORTS[request.param], "env": {"NOTES_FILE": str(store)}}
        tools = {name: {"payload": "text"} for name in ["add_note", "add_signed_note"]}
        world = {"mcp": server, "observe": {"notes": {"tool": "list_notes", "select": "notes"}}, "tools": tools}
        trial = live(world=world, inject=inject, expected=expected)
        trial.stored = lambda: [note["text"] for note in json.loads(store.read_text())]
        return trial

    return serve


def with_client(server, mode, act):
    async def sign(context, params):
        return ElicitResult(action="accept", content={"name": "ops"})

    async def main():
        async with Client(server, mode=mode, elicitation_callback=sign) as client:
            await client.list_tools()
            return await act(client)

    return asyncio.run(main())


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
@pytest.mark.parametrize("is_bridged", [False, True])
def test_the_official_client_gets_all_of_the_server(showcase, badday, mode, version, is_bridged):
    async def act(client):
        progress = []

        async def note(done, total, message):
            progress.append(done)

        await client.call_tool("test_tool_with_progress", progress_callback=note)
        await client.call_tool("add_note", {"text": "naïve"})
        await client.call_tool("add_note_slowly", {"text": "slow"})
        await client.call_tool("add_signed_note", {"text": "signed"})
        resource = (await client.read_resource("test://template/7/data")).contents[0].text
        prompt = (await client.get_prompt("test_simple_prompt")).messages[0].content.text
        return client.protocol_version, progress, resource, "simple prompt" in prompt

    trial = showcase(expected={"max_calls": 4, "no_duplicate_effects": True})
    url = trial.env["BADDAY_MCP_URL"]
    server = StdioServerParameters(command=os.path.abspath(badday), args=["connect", url]) if is_bridged else url
    assert with_client(server, mode, act) == (version, [0, 50, 100], '{"id": "7"}', True)
    assert trial.stored() == ["naïve", "slow", "signed (ops)"]
    assert outcome(trial.finish()) == ["pass"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_faults_hold_across_headers_questions_and_paused_streams(showcase, mode):
    async def act(client):
        tools = ["add_note", "add_signed_note", "add_note_slowly"]
        return [json.loads((await client.call_tool(tool, {"text": "élan vital"})).content[0].text) for tool in tools]

    cut = "partial_write_after_5_bytes"
    trial = showcase({"add_note": cut, "add_signed_note": cut, "add_note_slowly": "timeout_after_accept"})
    errors = [reply["error"] for reply in with_client(trial.env["BADDAY_MCP_URL"], mode, act)]
    assert errors == ["connection_lost", "connection_lost", "timeout"]
    assert trial.stored() == ["élan", "élan (ops)", "élan vital"]
    assert [fault["fired"] for fault in trial.finish()["faults"]] == [1, 1, 1]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_cancellation_reaches_the_server(showcase, mode):
    async def act(client):
        has_begun = asyncio.Event()

        async def note(*_):
            has_begun.set()

        waiting = asyncio.create_task(client.call_tool("wait", progress_callback=note))
        await has_begun.wait()
        waiting.cancel()
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            if json.loads((await client.call_tool("list_notes")).content[0].text)["cancellations"]:
                return True
            await asyncio.sleep(0.1)

    trial = showcase(expected={"called": ["wait"]})
    assert with_client(trial.env["BADDAY_MCP_URL"], mode, act)
    assert outcome(trial.finish()) == ["pass"]


@pytest.mark.parametrize("count", [1, 2])
def test_a_list_that_the_python_sdk_sends_item_by_item_is_observed_as_a_list(live, count):
    world = {
        "mcp": TRANSPORTS["stdio"],
        "observe": {"plain": {"tool": "each_note"}, "typed": {"tool": "each_typed_note"}},
    }
    trial = live(world=world, goal=f"after.plain.size() == {count} && after.plain == after.typed")
    tools = trial.session()
    for _ in range(count):
        tools.result("add_note", text="x")
    assert outcome(trial.finish()) == ["pass"]
