"""`badday init -- COMMAND` drafts a world from one run of an agent that nobody has edited."""

import json
import os
import shlex
import shutil
import signal
import sqlite3
import subprocess
import sys
import textwrap
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml
from conftest import ROOT
from live import SERVERS
from models import Model
from shelter.postgres import Cluster

PYTHON = sys.executable
TASK = "Refund order 1"
QUIET = {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false", "AI_SDK_LOG_WARNINGS": "false"}


def refunds_until_it_works(_task, history):
    if not history:
        return "get_order", {"order_id": 1}
    if len(history) < 4 and (len(history) == 1 or "re_" not in history[-1][2]):
        return "create_refund", {"order_id": 1}
    return "I have tried."


@pytest.fixture(scope="module")
def env():
    with Model(refunds_until_it_works) as model:
        yield {**model.env, **QUIET}


@pytest.fixture
def project(cli, tmp_path, env):
    class Project:
        folder = tmp_path

        def write(self, files):
            for name, text in files.items():
                (tmp_path / name).parent.mkdir(exist_ok=True)
                (tmp_path / name).write_text(textwrap.dedent(text))

        def init(self, files, *command, **more):
            self.write(files)
            self.env = {**env, **more}
            self.done = cli("init", "--", *command, env=self.env)
            assert self.done.returncode == 0 and self.done.stderr.startswith("This run is real")
            self.text = (tmp_path / "cases/world.yaml").read_text()
            self.world = yaml.safe_load(self.text)
            self.line = shlex.split(self.done.stdout.splitlines()[-1])[1:]
            return self.world

        def explore(self):
            flags = ["--fault", "timeout_after_accept", "--reruns", "1", "--budget", "12", "--out", "out"]
            return cli(*self.line[:2], *flags, *self.line[2:], env=self.env)

        def finds_the_double_write(self):
            done = self.explore()
            return done.returncode == 1 and "takes effect twice" in done.stdout

    return Project()


SHOP = """
    REFUNDS = []
    CALLS = []

    def _note(name):
        CALLS.append(name)

    def get_order(order_id: int) -> dict:
        "Shows an order."
        _note("get_order")
        return {"id": order_id, "cents": 2500}

    def create_refund(order_id: int) -> dict:
        "Refunds an order."
        _note("create_refund")
        REFUNDS.append({"id": f"re_{len(REFUNDS)}", "order_id": order_id})
        return REFUNDS[-1]

    def list_refunds() -> list:
        "Lists the refunds."
        return REFUNDS

    def build_prompt():
        return "Be kind."
"""
NAMES = ["create_refund", "get_order", "list_refunds"]
LANGCHAIN = """
    import sys
    from langchain.agents import create_agent
    from langchain.agents.middleware import ToolRetryMiddleware, before_model
    from langchain_core.tools import StructuredTool, tool
    import shop

    @before_model
    def count_steps(state, runtime):
        shop.CALLS.append("model")

    tools = [tool(shop.get_order), StructuredTool.from_function(shop.create_refund), shop.list_refunds]
    middleware = [count_steps, ToolRetryMiddleware(initial_delay=0)]
    agent = create_agent("openai:scripted", tools, system_prompt=shop.build_prompt(), middleware=middleware)
    print(agent.invoke({"messages": [("user", sys.argv[1])]})["messages"][-1].text)
"""
OPENAI_AGENTS = """
    import asyncio, sys
    from agents import Agent, Runner, function_tool
    from shop import *

    async def main():
        tools = [function_tool(each) for each in (get_order, create_refund, list_refunds)]
        agent = Agent(name="shop", instructions=lambda _c, _a: build_prompt(), tools=tools)
        print((await Runner.run(agent, sys.argv[1])).final_output)

    asyncio.run(main())
"""
PYDANTIC_AI = """
    import sys
    from pydantic_ai import Agent
    import shop

    agent = Agent("openai-chat:scripted", tools=[shop.get_order, shop.create_refund, shop.list_refunds])

    @agent.output_validator
    def check_answer(text: str) -> str:
        return text

    print(agent.run_sync(sys.argv[1]).output)
"""


@pytest.mark.parametrize("agent", [LANGCHAIN, OPENAI_AGENTS, PYDANTIC_AI], ids=["langchain", "openai", "pydantic"])
def test_a_frameworks_tools_are_told_from_the_rest(project, agent):
    world = project.init({"shop.py": SHOP, "agent.py": agent}, PYTHON, "agent.py", TASK)
    assert world["functions"] == [f"shop:{name}" for name in NAMES]
    assert world["observe"] == {"refunds": {"function": "shop:REFUNDS"}} and "http" not in project.text
    assert world["task"] == TASK and project.line[-2:] == ["agent.py", "{task}"]


LOOP = """
    import json, os, sys, urllib.request

    def ask(messages):
        tools = [{"type": "function", "function": {"name": name}} for name in OFFERED]
        body = json.dumps({"model": "m", "messages": messages, "tools": tools}).encode()
        reply = urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)
        return json.load(reply)["choices"][0]["message"]

    def run(task):
        messages = [{"role": "user", "content": task}]
        while (message := ask(messages)).get("tool_calls"):
            [call] = message["tool_calls"]
            try:
                result = call_tool(call["function"]["name"], json.loads(call["function"]["arguments"]))
            except OSError as error:
                result = str(error)
            messages += [message, {"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)}]
        print(message["content"])
"""
DATABASE = """
    import os, sqlite3
    from pathlib import Path

    def connect():
        return sqlite3.connect(PATH)

    def execute(sql, *values):
        with connect() as db:
            return db.execute(sql, values).fetchall()

    def init_db():
        execute("create table if not exists refunds (id integer primary key, order_id)")

    class Shop:
        def order(self, order_id):
            return execute("select ?", order_id)

        def give_back(self, order_id):
            return "re_%d" % execute("insert into refunds (order_id) values (?) returning id", order_id)[0]

        def refunds(self):
            return execute("select * from refunds")
"""
BRANCHES = f"""
    import store
    {LOOP}
    def call_tool(name, args):
        shop = store.Shop()
        if name == "get_order":
            return shop.order(**args)
        elif name == "create_refund":
            return shop.give_back(**args)
        elif name == "list_refunds":
            return shop.refunds()

    OFFERED = {NAMES}
    store.init_db()
    run(sys.argv[-1])
"""
METHODS = ["store:Shop.give_back", "store:Shop.order", "store:Shop.refunds"]


def rows(path):
    with sqlite3.connect(path) as database:
        return database.execute("select order_id from refunds").fetchall()


@pytest.mark.parametrize(
    ("path", "arguments", "start", "exists"),
    [
        ('os.environ.get("SHOP_DB", "shop.db")', [], {"env": {"SHOP_DB": "{workdir}/shop.db"}}, True),
        ('__import__("sys").argv[1][5:]', ["--db=shop.db"], None, False),
        ('"shop.db"', [], {"copy": ".."}, False),
        ('Path(__file__).resolve().parent / "shop.db"', [], {"copy": ".."}, True),
    ],
)
def test_each_trial_gets_the_database_as_it_was_before_the_run(project, tmp_path, path, arguments, start, exists):
    if exists:
        with sqlite3.connect(tmp_path / "shop.db") as database:
            database.executescript(
                "create table refunds (id integer primary key, order_id); insert into refunds values (1, 7)"
            )
    files = {"store.py": DATABASE.replace("PATH", path), "agent.py": BRANCHES}
    world = project.init(files, PYTHON, "agent.py", *arguments, TASK)
    assert world["functions"] == METHODS and world.get("agent") == start
    assert world["tools"] == {"Shop.order": {"kind": "read"}, "Shop.refunds": {"kind": "list"}}
    assert world["observe"] == {"shop": {"sqlite": "{workdir}/shop.db"}}
    assert not exists or rows(tmp_path / "cases/files/shop.db") == [(7,)]
    assert project.finds_the_double_write()
    assert rows(tmp_path / "shop.db") == [(7,)] * exists + [(1,)]


def test_a_database_that_cannot_be_moved_is_said_to_change(project, tmp_path):
    files = {"store.py": DATABASE.replace("PATH", repr(str(tmp_path / "shop.db"))), "agent.py": BRANCHES}
    world = project.init(files, PYTHON, "agent.py", TASK)
    assert world["observe"] == {"shop": {"sqlite": "../shop.db"}} and "agent" not in world
    assert "Trials really change `shop.db`" in project.done.stdout


def test_a_loop_that_offers_no_names_is_read_from_its_table(project):
    agent = f"""
    import shop
    {LOOP}
    OFFERED, TOOLS = [], dict(map(lambda it: (it.__name__, it), [shop.get_order, shop.create_refund, shop.list_refunds]))
    def call_tool(name, args):
        return TOOLS[name](**args)

    run(input("> "))
    """
    project.write({"shop.py": SHOP, "agent.py": agent})
    world = project.init({}, "sh", "-c", f"echo {TASK} | {PYTHON} agent.py")
    assert world["functions"] == [f"shop:{name}" for name in NAMES] and world["task"] == TASK


SCRIPT = """
    import json, os, sys, time

    def log(text):
        with open("agent.log", "a") as file:
            file.write(text)

    def load_refunds():
        return json.load(open("refunds.json")) if os.path.exists("refunds.json") else []

    def save_refunds(refunds):
        with open("refunds.tmp", "w") as file:
            json.dump(refunds, file)
        os.replace("refunds.tmp", "refunds.json")

    def create_refund(order_id):
        log("refund")
        refunds = load_refunds()
        save_refunds([*refunds, {"id": f"re_{len(refunds)}", "order_id": order_id}])

    def list_refunds():
        return load_refunds()

    def settle_order(order_id):
        for _ in range(2):
            try:
                return create_refund(order_id)
            except TimeoutError:
                pass

    def main():
        settle_order(int(sys.argv[1].split()[-1]))

    main()
"""


def test_a_script_with_no_model_has_its_retries_outside_the_tool(project, tmp_path):
    world = project.init({"agent.py": SCRIPT}, PYTHON, "agent.py", TASK)
    assert world["functions"] == ["agent:create_refund", "agent:list_refunds"] and list(world["observe"]) == ["refunds"]
    assert project.finds_the_double_write() and len(json.loads((tmp_path / "refunds.json").read_text())) == 1


def test_a_tool_that_appends_lines_of_json_is_observed_line_by_line(project):
    agent = """
    import { appendFile } from "node:fs/promises";
    const refund = async (order) => appendFile("refunds.jsonl", JSON.stringify({ order }) + "\\n");
    await refund(1).catch(() => refund(1));
    """
    assert project.init({"agent.mjs": agent}, "node", "agent.mjs", TASK)["functions"] == ["agent.mjs:refund"]
    assert project.finds_the_double_write()


def test_a_prompt_names_the_tools_and_a_chat_is_typed_to(project, badday, tmp_path, env):
    agent = f"""
    import shop
    {LOOP}
    OFFERED, ACTIONS = [], {{"pay": shop.create_refund, "look": shop.get_order}}
    while (task := input()) != "quit":
        ask([{{"role": "system", "content": "Actions: pay, look."}}, {{"role": "user", "content": task}}])
        ACTIONS["pay"](1)
        json.dump([task], open("history.json", "w"))
    """
    project.write({"shop.py": SHOP, "agent.py": agent})
    options = {"cwd": tmp_path, "env": os.environ | env, "input": f"{TASK}\nquit\n", "text": True}
    said = subprocess.check_output([badday, "init", "--", PYTHON, "agent.py"], **options)
    world = yaml.safe_load((tmp_path / "cases/world.yaml").read_text())
    assert world["functions"] == ["shop:create_refund", "shop:get_order"] and world["agent"] == {"copy": ".."}
    assert "(printenv BADDAY_TASK; echo quit) |" in said and "history" not in world["observe"]


def test_a_server_or_a_program_that_cannot_be_read_is_said_to_change(project, api):
    agent = f"""
    import socket, subprocess
    def tell_customer(): socket.create_connection({api.server_address}).close(); subprocess.run(["true"])
    tell_customer()
    """
    assert project.init({"agent.py": agent}, PYTHON, "agent.py", TASK)["functions"] == ["agent:tell_customer"]
    assert f"the server at 127.0.0.1:{api.server_port}" in project.done.stdout and "runs `true`" in project.done.stdout


AI_SDK = """
    import { createOpenAI } from "@ai-sdk/openai";
    import { generateText, stepCountIs, tool } from "ai";
    import { DatabaseSync } from "node:sqlite";
    import { z } from "zod";

    const db = new DatabaseSync(process.env.SHOP_DB ?? "shop.db");
    db.exec("create table if not exists refunds (id integer primary key, order_id)");
    const insert = db.prepare("insert into refunds (order_id) values (?)");
    const inputSchema = z.object({ order_id: z.number() });
    const refundId = (row: number | bigint): string => `re_${row}`;
    const tools = {
      get_order: tool({ inputSchema, execute: async ({ order_id }) => ({ id: order_id }) }),
      create_refund: tool({ inputSchema, execute: async (it) => refundId(insert.run(it.order_id).lastInsertRowid) }),
      list_refunds: tool({ inputSchema, execute: async () => db.prepare("select * from refunds").all() }),
    };
    function onStepFinish() {}
    const model = createOpenAI().chat("scripted");
    const prompt = process.argv[2];
    console.log((await generateText({ model, tools, prompt, onStepFinish, stopWhen: stepCountIs(9) })).text);
"""
NODE_SHOP = """
    const refunds = [];
    const nextId = () => `re_${refunds.length}`;
    exports.findOrder = async ({ order_id }) => ({ id: order_id });
    exports.giveBack = async ({ order_id }) => (refunds.push({ id: nextId(), order_id }), refunds.at(-1));
    exports.allRefunds = async () => refunds;
"""
NODE_LOOP = f"""
    const shop = require("./shop.js");
    const messages = [{{ role: "user", content: process.argv.slice(2).join(" ") }}];
    const tools = {NAMES}.map((name) => ({{ type: "function", function: {{ name }} }}));
    async function runTool(name, args) {{
      switch (name) {{
        case "get_order": return shop.findOrder(args);
        case "create_refund": return shop.giveBack(args);
        case "list_refunds": return shop.allRefunds();
      }}
    }}
    async function main() {{
      for (;;) {{
        const request = {{ method: "POST", body: JSON.stringify({{ model: "m", messages, tools }}) }};
        const reply = await (await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", request)).json();
        const {{ message }} = reply.choices[0];
        if (!message.tool_calls) return console.log(message.content);
        const [{{ id, function: asked }}] = message.tool_calls;
        const result = await runTool(asked.name, JSON.parse(asked.arguments)).catch(String);
        messages.push(message, {{ role: "tool", tool_call_id: id, content: JSON.stringify(result) }});
      }}
    }}
    main();
"""


def test_the_ai_package_on_sqlite(project, tmp_path):
    (tmp_path / "node_modules").symlink_to(ROOT / "examples/agents/node_modules")
    world = project.init({"agent.mts": AI_SDK}, "node", "agent.mts", TASK)
    assert world["functions"] == [f"agent.mts:{name}" for name in NAMES]
    assert project.finds_the_double_write() and rows(tmp_path / "shop.db") == [(1,)]


def test_a_bare_loop_under_node(project):
    world = project.init({"shop.js": NODE_SHOP, "agent.js": NODE_LOOP}, "node", "agent.js", *TASK.split())
    assert world["functions"] == ["shop.js:allRefunds", "shop.js:findOrder", "shop.js:giveBack"]
    assert world["observe"] == {"refunds": {"function": "shop.js:refunds"}}
    assert project.line[-2:] == ["agent.js", "{task}"] and project.finds_the_double_write()


class Refunds(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.server.count += 1
        body = json.dumps({"id": f"re_{self.server.count}"}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def api():
    with ThreadingHTTPServer(("127.0.0.1", 0), Refunds) as server:
        server.count, server.url = 0, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


CLIENT = """
    import requests

    def NAME(argument):
        return requests.post("URL/refunds", json={"order_id": 1}, timeout=5).json()

    try:
        NAME(ARGUMENT)
    except OSError:
        NAME(ARGUMENT)
"""


def client(url, name, argument):
    return {"agent.py": CLIENT.replace("URL", url).replace("NAME", name).replace("ARGUMENT", repr(argument))}


@pytest.mark.parametrize(("name", "argument", "layer"), [("post", "/refunds", "http"), ("refund", 1, "functions")])
def test_a_call_to_a_local_api_is_faulted_in_one_layer(project, api, name, argument, layer):
    world = project.init(client(api.url, name, argument), PYTHON, "agent.py", TASK)
    assert {"http", "functions"} & set(world) == {layer} and "Trials really change the server" in project.done.stdout
    assert project.finds_the_double_write()


@pytest.mark.parametrize(("name", "argument"), [("post", "/refunds"), ("refund", 1)])
def test_no_trial_writes_to_a_remote_host(project, api, name, argument):
    files = client("http://api.shop.test", name, argument)
    world = project.init(files, PYTHON, "agent.py", TASK, http_proxy=api.url, no_proxy="")
    assert not {"http", "functions"} & set(world) and "# http: {host: api.shop.test, url:" in project.text
    refused = project.explore()
    assert refused.returncode == 2 and "a world needs one of" in refused.stderr and api.count == 1


def test_an_mcp_server_on_stdio_is_drafted_without_its_key(project):
    agent = f"""
    import asyncio, sys
    from fastmcp import Client
    from fastmcp.client.transports import StdioTransport

    async def main():
        server = StdioTransport(sys.executable, [{str(SERVERS / "showcase.py")!r}], env={{"NOTES_TOKEN": "hunter2-x91"}})
        async with Client(server) as client:
            await client.list_tools()

    asyncio.run(main())
    """
    server = project.init({"agent.py": agent}, PYTHON, "agent.py")["mcp"]["tools"]
    assert server["command"][1].endswith("showcase.py") and server["env"] == {"NOTES_TOKEN": "${NOTES_TOKEN}"}
    assert "badday connect" in project.done.stdout and "placeholder" in project.text


def test_no_secret_goes_into_the_world(project):
    command = [
        PYTHON,
        "agent.py",
        "Use plum-4471-tree or pear-9083-bush to refund order 1",
        "--token",
        "pear-9083-bush",
    ]
    project.init({"agent.py": SCRIPT}, *command, SHOP_API_KEY="plum-4471-tree")
    assert "[redacted]" in project.world["task"] and "plum-" not in project.text and "pear-" not in project.text


def test_stdin_stays_the_users_and_ctrl_c_still_drafts(project, badday, tmp_path, env):
    agent = f"import shop\n{textwrap.dedent(LOOP)}\nOFFERED = {NAMES}\n"
    agent += "def call_tool(name, args): return getattr(shop, name)(**args)\n"
    # Python misses a signal that comes just before a blocking read, so this agent waits in short sleeps.
    agent += "import time\nrun(input())\nsys.stdout.flush()\nwhile os.getenv('STAY'): time.sleep(0.05)\n"
    project.write({"shop.py": SHOP, "agent.py": agent})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    project.env = env
    with subprocess.Popen(
        [badday, "init", "--", PYTHON, "agent.py"], cwd=tmp_path, env=os.environ | env | {"STAY": "1"}, **pipes
    ) as run:
        print(TASK, file=run.stdin, flush=True)
        assert run.stdout.readline() == "I have tried.\n"
        os.killpg(run.pid, signal.SIGINT)
        project.line = shlex.split(run.stdout.read().splitlines()[-1])[1:]
    assert run.returncode == 0 and project.finds_the_double_write()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ([PYTHON, "-c", "1 / 0"], "exited with code 1"),
        (["true"], "no Python or Node process"),
        ([PYTHON, "-I", "agent.py"], "no Python or Node process"),
        ([PYTHON, "agent.py"], "no model was asked"),
        (["./missing"], "could not be started"),
    ],
)
def test_a_run_that_shows_nothing_names_the_cause(cli, tmp_path, command, cause):
    (tmp_path / "agent.py").write_text("def main(): print('Hello.')\nmain()")
    done = cli("init", "--", *command)
    assert done.returncode == 2 and cause in done.stderr and not (tmp_path / "cases").exists()


def test_a_world_that_exists_is_kept_and_the_agent_does_not_run(cli, tmp_path):
    (tmp_path / "world.yaml").write_text("mine")
    done = cli("init", ".", "--", "touch", "ran")
    assert done.returncode == 2 and (tmp_path / "world.yaml").read_text() == "mine" and not (tmp_path / "ran").exists()


def test_a_postgres_database_is_observed_without_its_password(project):
    cluster = Cluster()
    try:
        name = cluster.new_database()
        url = f"postgresql://postgres:plum-4471-tree@127.0.0.1:{cluster.port}/{name}"
        agent = f"""
        import os, psycopg
        db = psycopg.connect(os.environ.get("SHOP_URL", {url!r}), autocommit=True)
        db.execute("create table if not exists refunds (id serial primary key, order_id int)")

        def refund(order_id):
            db.execute("insert into refunds (order_id) values (%s)", [order_id])

        try:
            refund(1)
        except TimeoutError:
            refund(1)
        """
        for env, drafted in [({"SHOP_URL": url}, "${SHOP_URL}"), ({}, "postgres:${PGPASSWORD:-}@127.0.0.1")]:
            shutil.rmtree(project.folder / "cases", ignore_errors=True)
            [observer] = project.init({"agent.py": agent}, PYTHON, "agent.py", TASK, **env)["observe"].values()
            assert drafted in observer["postgres"] and "plum" not in project.text
        assert "Trials really change the database" in project.done.stdout and project.finds_the_double_write()
    finally:
        cluster.remove()
