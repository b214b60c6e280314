"""`badday init --from` starts each server as the user's editor would, and so does the world that it drafts."""

import json
import shlex
import sys

import pytest
from live import AWKWARD

NOTES_ITS_START = f"""
import json, os, sys
env = {{name: value for name, value in os.environ.items() if name.startswith("SHOP_")}}
with open(os.environ["STARTS"], "a") as file:
    print(json.dumps({{"args": sys.argv[1:], "cwd": os.getcwd(), "env": env}}), file=file)
if "--needs-key" in sys.argv and "SHOP_KEY" not in env:
    sys.exit("no key")
os.execv(sys.executable, {AWKWARD!r})
"""


@pytest.fixture
def client(cli, tmp_path):
    class Client:
        def server(self, *args, **settings):
            return {"command": sys.executable, "args": [str(tmp_path / "server.py"), *args], **settings}

        def run(self, *words, **env):
            (tmp_path / "starts").write_text("")
            return cli(*words, env={"STARTS": str(tmp_path / "starts"), **env})

        def init(self, servers, inputs=(), file=".vscode/mcp.json", **env):
            (tmp_path / file).parent.mkdir(exist_ok=True, parents=True)
            (tmp_path / file).write_text(json.dumps({"servers": servers, "inputs": inputs}))
            return self.run("init", "--from", file, **env)

        def start(self):
            return json.loads((tmp_path / "starts").read_text().splitlines()[-1])

        def start_from_the_draft(self, **env):
            assert self.run("check", "cases/happy_path.yaml", **env).returncode == 0
            return self.start()

        def world(self):
            return (tmp_path / "cases/world.yaml").read_text()

    (tmp_path / "server.py").write_text(NOTES_ITS_START)
    return Client()


def test_an_input_comes_from_the_variable_of_its_name_wherever_it_stands(client):
    args = ["--key=${input:api-key}", "${input:tenant}", "${userHome}${/}x", "-t=${env:TIER}", "a ${SHOP_ID}"]
    env = {"SHOP_ID": "id-${input:tenant}", "SHOP_REGION": "${input:region}", "SHOP_PORT": 8, "SHOP_NONE": None}
    given = {"API_KEY": "k3y-value", "tenant": "77", "HOME": "/home/me", "TIER": "gold"}
    inputs = [{"id": "region", "type": "pickString", "default": "eu"}]
    assert client.init({"shop": client.server(*args, env=env)}, inputs, **given).returncode == 0
    start = client.start()
    assert start["args"] == ["--key=k3y-value", "77", "/home/me/x", "-t=gold", "a ${SHOP_ID}"]
    assert start["env"] == {"SHOP_ID": "id-77", "SHOP_REGION": "eu", "SHOP_PORT": "8"}
    assert client.start_from_the_draft(**given) == start and "k3y-value" not in client.world()


def test_a_shell_keeps_its_own_variables(client):
    script = 'word=x; exec "$0" "$1" "${word}-${PWD##*/cases}-${input:tier}"'
    server = {"command": "sh", "args": ["-c", script, sys.executable, "server.py"]}
    assert client.init({"shop": server}, TIER="gold").returncode == 0
    assert client.start()["args"] == [f"x-{client.start()['cwd']}-gold"]


def test_an_input_that_is_not_set_is_named_and_never_handed_over(client):
    done = client.init({"shop": client.server(env={"SHOP_KEY": "${input:shop-token}"})})
    assert done.returncode == 0 and "Set SHOP_TOKEN" in done.stdout and client.start()["env"] == {}
    assert "`SHOP_TOKEN` is not set" in client.run("check", "cases").stderr
    assert client.start_from_the_draft(SHOP_TOKEN="t")["env"]["SHOP_KEY"] == "t"


@pytest.mark.parametrize("args", [["--needs-key"], ["--key=${input:shop-token}"]])
def test_a_server_that_cannot_start_without_an_input_names_it(client, tmp_path, args):
    done = client.init({"shop": client.server(*args, env={"SHOP_KEY": "${input:shop-token}"})})
    assert done.returncode and "`SHOP_TOKEN`" in done.stderr and not (tmp_path / "cases").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_env_file_is_loaded_and_not_copied(client, tmp_path, encoding):
    (tmp_path / "app/sub").mkdir(parents=True)
    text = "# Mine\r\nSHOP_MODE=sandbox\r\nSHOP_TIER=free\r\nexport SHOP_PASSWORD=pa$word-99\r\n"
    (tmp_path / "app/.env").write_bytes(text.encode(encoding))
    paths = {"cwd": "${workspaceFolder}/sub", "envFile": "${workspaceFolder}/.env"}
    server = client.server("${workspaceFolder}/a.db", "src=${workspaceFolder}", env={"SHOP_TIER": "gold"}, **paths)
    assert client.init({"shop": server}, file="app/.vscode/mcp.json").returncode == 0
    env = {"SHOP_MODE": "sandbox", "SHOP_TIER": "gold", "SHOP_PASSWORD": "pa$word-99"}
    assert client.start() == {"args": ["../a.db", f"src={tmp_path}/app"], "cwd": str(tmp_path / "app/sub"), "env": env}
    assert client.start() == client.start_from_the_draft() and "word-99" not in client.world()
    done = client.run("run", "cases/happy_path.yaml", "--out", "out", "--", "cat", "app/.env")
    stored = [path.read_text() for path in (tmp_path / "out").iterdir() if path.is_file()]
    assert done.returncode == 1 and not any("pa$word-99" in text for text in [done.stdout, *stored])


def test_a_broken_env_file_is_named_without_its_text(client, tmp_path):
    (tmp_path / ".env").write_text('A=1\nSHOP_PASSWORD="open-secret\n')
    done = client.init({"shop": client.server(envFile=".env")})
    assert done.returncode == 2 and "line 2 of" in done.stderr and "open-secret" not in done.stderr


def test_each_server_that_cannot_be_used_is_named_and_the_others_are_drafted(client):
    unusable = {
        "old": ({"type": "sse", "url": "http://127.0.0.1:1/sse"}, "old SSE transport"),
        "remote": ({"type": "http", "url": "https://mcp.invalid"}, "--allow-remote"),
        "absent": ({"command": "no-such-server"}, "`no-such-server`"),
        "editor": (client.server("${command:pickProcess}"), "${command:pickProcess}"),
        "no-file": (client.server(envFile="none.env"), "none.env"),
        "refuses": ({"command": "sh", "args": ["-c", shlex.join([*AWKWARD, "refuse"])]}, "`refuses`"),
    }
    servers = {name: server for name, (server, _) in unusable.items()}
    done = client.init(servers)
    assert done.returncode == 2 and all(cause in done.stderr for _, cause in unusable.values())
    done = client.init({**servers, "shop": client.server()})
    assert done.returncode == 0 and "cannot log in" in done.stdout
    for name, (_, cause) in unusable.items():
        assert any(line.startswith(f"`{name}` is left out") and cause in line for line in done.stdout.splitlines())
    assert client.start_from_the_draft()["args"] == []
