"""`badday init` drafts cases for a user's own servers."""

import json
import shlex
import sys

import pytest
from live import AWKWARD, SERVERS

DOES_AS_TOLD = """
import json, os, live
_, tool, *_, args = os.environ["BADDAY_TASK"].split(" ", 5)
live.Session(os.environ["BADDAY_MCP_URL"]).result(tool, **json.loads(args))
"""


@pytest.mark.parametrize(
    ("command", "guess", "case"),
    [
        ("mcp-server-filesystem data", "target: path, payload: content}  # guess", "write_file_stops_halfway"),
        ("MEMORY_FILE_PATH={workdir}/m mcp-server-memory", "batch: entities}  # guess", "create_entities_is_slow"),
        (
            shlex.join([sys.executable, str(SERVERS / "showcase.py")]),
            "{tool: list_notes}  # guess",
            "add_note_is_denied",
        ),
    ],
)
def test_the_draft_for_a_server_runs_as_it_stands(cli, tmp_path, command, guess, case):
    (tmp_path / "data").mkdir()
    assert cli("init", "--mcp", command).returncode == 0
    assert guess in (tmp_path / "cases/world.yaml").read_text() and (tmp_path / f"cases/{case}.yaml").exists()
    assert "0 errors, 0 warnings" in cli("check", "cases").stdout
    agent = [sys.executable, "-c", DOES_AS_TOLD]
    done = cli("run", "cases/happy_path.yaml", "--out=out", "--", *agent, env={"PYTHONPATH": str(SERVERS.parent)})
    assert done.returncode == 0 and json.loads((tmp_path / "out/trials.jsonl").read_text())["diff"]
    assert list((tmp_path / "data").iterdir()) == []


def test_a_client_file_gives_each_server_and_none_of_its_credentials(cli, tmp_path):
    servers = {
        "my notes": {
            "command": AWKWARD[0],
            "args": [AWKWARD[1], "--api-key", "flag-secret"],
            "env": {"A_TOKEN": "env-secret"},
        },
        "memory": {"command": "mcp-server-memory", "env": {"MEMORY_FILE_PATH": "{workdir}/m"}},
        "off": {"command": "no-such-server", "disabled": True},
    }
    text = f'\ufeff{{\r\n// As an editor saves it.\r\n"servers": {json.dumps(servers)},\r\n}}'
    (tmp_path / "mcp.json").write_text(text)
    done = cli("init", "--from", "mcp.json")
    assert done.returncode == 0 and "Set A_TOKEN" in done.stdout
    assert "-secret" not in (tmp_path / "cases/world.yaml").read_text()
    assert (tmp_path / "cases/world.yaml").read_text().count("Faults really happen") == 1
    assert "has a world already" in cli("init", "--from", "mcp.json").stderr
    assert "is not set" in cli("check", "cases").stderr
    assert cli("check", "cases/happy_path.yaml", env={"A_TOKEN": "a", "MY_NOTES_ARGUMENT_3": "b"}).returncode == 0


@pytest.mark.parametrize(
    ("words", "content", "code", "cause"),
    [
        (["--mcp", shlex.join([*AWKWARD, "refuse"])], "", 3, "cannot log in"),
        (["--mcp", "no-such-server"], "", 3, "`no-such-server`"),
        (["--mcp", "cd there && server"], "", 2, "no shell"),
        (["--mcp", "python3", "mcp.json"], "", 2, "in quotes"),
        (["--mcp", "server 'open"], "", 2, "open quote"),
        (["--mcp", "https://mcp.invalid"], "", 2, "--allow-remote"),
        (["--from", "mcp.json"], "{", 2, "not JSON"),
        (["--from", "mcp.json"], "{}", 2, "names no server"),
        (["--from", "mcp.json"], '{"mcpServers": {"a": {"type": "sse", "url": "x"}}}', 2, "old SSE transport"),
        (["--from", "mcp.json"], '{"mcpServers": {"a": 1}}', 2, "`command` or `url`"),
    ],
)
def test_a_server_that_cannot_be_read_writes_nothing(cli, tmp_path, words, content, code, cause):
    (tmp_path / "mcp.json").write_text(content)
    done = cli("init", *words)
    assert (done.returncode, cause in done.stderr, (tmp_path / "cases").exists()) == (code, True, False)
