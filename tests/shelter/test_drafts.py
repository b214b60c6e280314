"""`shelter init --mcp` on third-party servers, and `--openapi`."""

import json
import os
import subprocess

import pytest
import yaml

from .fakes import Receiver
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


def test_a_check_can_look_for_a_file_that_is_not_there_yet(drafted, tmp_path):
    stack, file = drafted("--mcp", f"mcp-server-filesystem {tmp_path}")
    read = {
        "tool": "read_text_file",
        "args": {"path": "{args.path_value}"},
        "fields": ["content"],
        "not_found": "ENOENT",
    }
    file["actions"]["write_file"]["check"] = {"read": read, "applied": "after != null && after.content == args.content"}
    stack.file.write_text(yaml.dump(file))
    stack.start_tools(PATH=os.environ["PATH"])
    stack.apply(stack.propose(MEMBER, "write_file", path_value=f"{tmp_path}/a.txt", content="Hello"), LEAD)
    assert stack.events()[-1] == "applied:confirmed"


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


def test_a_drafted_route_sends_what_its_document_says_and_shows_no_credential(closing, tmp_path):
    def content(**properties):
        return {"content": {"application/json": {"schema": {"type": "object", "properties": properties}}}}

    text = {"type": "string"}
    ids = {"name": "ids", "in": "query", "required": True, "explode": False, "schema": {"type": "array", "items": text}}
    users = {"type": "array", "items": {"type": "object", "properties": {"name": text, "password": text}}}
    item = {
        "get": {
            "operationId": "list",
            "responses": {"200": content(results=users, next_page_token=text, secret_key=text)},
        },
        "post": {
            "operationId": "pay",
            "parameters": [ids],
            "requestBody": content(card={"properties": {"last4": text}}, meta={}),
        },
    }
    (tmp_path / "api.json").write_text(json.dumps({"openapi": "3.0.0", "paths": {"/items": item}}))
    subprocess.run([SHELTER, "init", tmp_path, "--openapi", tmp_path / "api.json"], check=True)
    draft, api = (tmp_path / "shelter.yaml").read_text(), closing(Receiver())
    assert yaml.safe_load(draft)["tools"]["list"]["call"]["fields"] == ["results.name", "next_page_token"]
    assert "none of these optional arguments: meta." in draft
    stack = closing(Stack(tmp_path / "app", "agent", None, {"shelter.yaml": draft}))
    stack.start_tools(UPSTREAM_API_URL=api.url)
    assert [stack.call(MEMBER, "pay", ids=ids)["error"] for ids in [[], ["a,b"]]] == ["invalid_arguments"] * 2
    for given in [{}, {"last4": "4242"}]:
        stack.apply(stack.propose(MEMBER, "pay", ids=["a", "b"], **given), LEAD)
    assert [json.loads(body) for _, body in api.received] == [{}, {"card": {"last4": "4242"}}]
    assert api.paths == ["/items?ids=a%2Cb"] * 2
