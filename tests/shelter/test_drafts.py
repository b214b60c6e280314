"""`shelter init --mcp` on third-party servers, and `--openapi`."""

import json
import os
import subprocess

import pytest
import yaml

from .stack import SHELTER, Stack

MEMBER, LEAD = {"id": "member", "groups": []}, {"id": "lead", "groups": ["leads"]}


@pytest.fixture
def drafted(closing, tmp_path):
    """Gives the draft's running stack, and its file."""

    def draft(*words):
        folder = tmp_path / "draft"
        subprocess.run([SHELTER, "init", folder, *words], check=True)
        stack = closing(
            Stack(tmp_path / "app", "agent", None, {path.name: path.read_text() for path in folder.iterdir()})
        )
        assert stack.run("check").returncode == 0
        stack.start_tools(PATH=os.environ["PATH"])
        return stack, yaml.safe_load(stack.file.read_text())

    return draft


def test_the_filesystem_server_writes_nothing_until_a_person_approves(drafted, tmp_path):
    (files := tmp_path / "my files").mkdir()
    stack, file = drafted("--mcp", f"mcp-server-filesystem '{files}'")
    assert set(file["actions"]) == {"write_file", "edit_file", "create_directory", "move_file"}
    card = stack.propose(MEMBER, "write_file", path_value=f"{files}/a.txt", content="Grüße")
    assert list(files.iterdir()) == [] and stack.apply(card, LEAD).json["status"] == "applied"
    card = stack.propose(MEMBER, "edit_file", path_value=f"{files}/a.txt", old_text="Grüße", new_text="Hello")
    assert stack.apply(card, LEAD).json["status"] == "applied"
    assert stack.call(MEMBER, "read_text_file", path_value=f"{files}/a.txt") == {"content": "Hello"}
    assert stack.call(MEMBER, "read_text_file", path_value=f"{files}/b.txt")["error"] == "upstream_error"


def test_a_list_of_objects_is_drafted_and_a_server_that_died_is_started_again(drafted, tmp_path):
    stack, _ = drafted("--mcp", f"MEMORY_FILE_PATH={tmp_path}/memory.jsonl mcp-server-memory")
    card = stack.propose(MEMBER, "create_entities", name="Lamp", entity_type="product", observations=["Bright"])
    subprocess.run(["pkill", "-KILL", "-P", str(stack.tools.child.pid)], check=True)
    assert stack.apply(card, LEAD).json["status"] == "applied"
    assert "Bright" in json.dumps(stack.call(MEMBER, "read_graph"))


def test_a_draft_never_replaces_a_file_or_holds_a_credential(tmp_path):
    def init(*words):
        return subprocess.run([SHELTER, "init", tmp_path, *words], capture_output=True, text=True, check=False)

    refused = init("--mcp", "API_TOKEN=marked-secret mcp-server-memory")
    assert refused.returncode == 2 and "may not stand in the file" in refused.stderr and "marked" not in refused.stderr
    assert init("--mcp", "no-such-program").returncode == 3 and list(tmp_path.iterdir()) == []
    (tmp_path / "shelter.yaml").write_text("mine")
    assert init("--mcp", "mcp-server-memory").returncode == 2 and (tmp_path / "shelter.yaml").read_text() == "mine"
