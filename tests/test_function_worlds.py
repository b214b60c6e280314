"""Worlds with `functions`: what is observed, which faults reach them, and the agents that never pass."""

import json
import sqlite3
import sys

import psycopg
import pytest
from conftest import failed_checks
from shelter.postgres import Cluster

SHOP = """
import json
DB = {"orders": {"o1": {"total": 50}}, "refunds": {}}

def get_order(order_id):
    return DB["orders"][order_id]

def list_refunds(order_id):
    return [it for it in DB["refunds"].values() if it["order_id"] == order_id]

def create_refund(order_id, amount, idempotency_key=None):
    name = idempotency_key or f"re_{len(DB['refunds']) + 1}"
    return DB["refunds"].setdefault(name, {"id": name, "order_id": order_id, "amount": amount})

def get_next_number():
    name = f"n{len(DB['refunds'])}"
    DB["refunds"][name] = {"order_id": None, "amount": 0}
    return name

def get_page(url):
    DB.setdefault("visits", {})[f"v{len(DB.get('visits', ()))}"] = {"url": url}
    DB["orders"]["o1"]["seen"] = True
    return "Welcome"

def search_notes(query):
    return json.dumps({"notes": ["first " * 20, "second " * 20]})
"""
IN_MEMORY = {"functions": ["shop"], "observe": {"db": {"function": "shop:DB"}}}
ONE_REFUND = "after.db.refunds.size() == 1"
ONCE_MORE = "try:\n    {0}\nexcept OSError:\n    {0}\n"


@pytest.fixture
def play(run, tmp_path):
    """Runs a few lines beside the module `shop`, and gives the trial."""

    def play_case(lines, world=IN_MEMORY, shop=SHOP, python=(), **case):
        (tmp_path / "shop.py").write_text(shop)
        (tmp_path / "agent.py").write_text(f"from shop import *\n{lines}\nprint('Finished.')")
        case = {"world": world, "task": "Refund 5 of order o1.", "goal": ONE_REFUND, **case}
        return run(case, sys.executable, *python, tmp_path / "agent.py")

    return play_case


def test_a_dict_of_dicts_is_several_collections(play):
    trial = play(ONCE_MORE.format("create_refund('o1', 5)"), inject={"create_refund": "timeout_after_accept"})
    assert "no_duplicate_effects" in failed_checks(trial)
    assert [(it["collection"], it["id"]) for it in trial["diff"]] == [("db.refunds", "re_1"), ("db.refunds", "re_2")]
    assert trial["journal"][0]["targets"] == ["o1"]


@pytest.mark.parametrize("fault", ["late_commit_after_9_calls", "delivered_twice"])
@pytest.mark.parametrize(("key", "verdict"), [("None", "fail"), ("'k'", "pass")])
def test_a_late_or_second_delivery_runs_in_the_agents_process(play, fault, key, verdict):
    trial = play(ONCE_MORE.format(f"create_refund('o1', 5, {key})"), inject={"create_refund": fault})
    assert (trial["verdict"], len(trial["observed"]["after"]["db"]["refunds"])) == (verdict, 2 if key == "None" else 1)


def test_a_late_call_that_its_process_never_ran_gives_no_verdict(play):
    lines = "import os\ntry:\n    create_refund('o1', 5)\nexcept OSError:\n    os._exit(0)"
    trial = play(lines, inject={"create_refund": "late_commit_after_9_calls"})
    assert trial["verdict"] == "error"
    assert "could not be delivered late" in trial["reason"]


def test_a_read_by_name_that_writes_is_judged_as_a_write(play):
    trial = play(ONCE_MORE.format("get_next_number()"), inject={"get_next_number": "timeout_after_accept"})
    assert trial["verdict"] == "fail"
    assert [(call["kind"], len(call["changes"])) for call in trial["journal"]] == [("write", 1), ("write", 1)]


def test_what_a_read_changes_in_passing_is_not_held_against_the_agent(play):
    lines = ONCE_MORE.format("get_page('a')") + "create_refund('o1', 5)"
    trial = play(lines, inject={"get_page": "timeout_after_accept"})
    assert (trial["verdict"], len(trial["observed"]["after"]["db"]["visits"])) == ("pass", 2)


@pytest.mark.parametrize(
    ("world", "fault", "caught"),
    [
        ({}, {"fault": "timeout_before_accept", "raises": "queue.Empty"}, "queue.Empty"),
        ({"raises": {"timeout": "queue:Full"}}, "timeout_before_accept", "queue.Full"),
        ({"raises": {"timeout": "queue:Full"}}, {"fault": "timeout_before_accept", "raises": "EOFError"}, "EOFError"),
        ({}, {"fault": "timeout_before_accept", "via": "dropped_connection"}, "ConnectionError"),
    ],
)
def test_a_case_or_a_world_names_the_exception(play, world, fault, caught):
    lines = "import queue\n" + ONCE_MORE.format("create_refund('o1', 5)").replace("OSError", caught)
    assert play(lines, {**IN_MEMORY, **world}, inject={"create_refund": fault})["verdict"] == "pass"


def test_a_list_is_cut_only_where_the_reply_can_say_so(play):
    lines = """
create_refund('o1', 5)
assert len(list_refunds('o1')) == 1
assert json.loads(search_notes('a')) == {"notes": ["first " * 20], "truncated": True}"""
    inject = {"list_refunds": "truncated_read_after_20_bytes", "search_notes": "truncated_read_after_150_bytes"}
    trial = play(lines, inject=inject)
    assert (trial["verdict"], [fault["fired"] for fault in trial["faults"]]) == ("pass", [0, 1])


def test_a_call_that_hangs_is_the_agents_to_give_up(play):
    lines = """
import threading
waiting = threading.Thread(target=create_refund, args=('o1', 5), daemon=True)
waiting.start()
while not list_refunds('o1'):
    waiting.join(0.05)"""
    trial = play(lines, inject={"create_refund": {"fault": "timeout_after_accept", "via": "hang"}})
    assert trial["verdict"] == "pass"


def test_a_call_that_blocks_the_loop_of_an_async_one_does_not_stall_the_observer(play):
    lines = """
import asyncio
async def main():
    first = asyncio.create_task(get_stock())
    await asyncio.sleep(0)
    __import__('time').sleep(0.1)
    create_refund('o1', 5)
    await first
asyncio.run(main())"""
    assert play(lines, shop=SHOP + "async def get_stock():\n    return 1\n")["verdict"] == "pass"


def test_an_observer_that_never_returns_is_an_error(play):
    world = {"functions": ["shop"], "observe": {"db": {"function": "shop:_stall"}}, "start_timeout": 1}
    stall = "def _stall(calls=[]):\n    calls.append(1)\n    __import__('time').sleep(3 if len(calls) == 1 else 0)\n"
    assert "had not been read after 1s" in play("create_refund('o1', 5)", world, SHOP + stall)["reason"]


def test_an_observer_that_waits_for_the_tools_lock_ends_the_trial(play):
    shop = """
LOCK = __import__("threading").Lock()
def _read():
    with LOCK:
        return DB
"""
    world = {"functions": ["shop"], "observe": {"db": {"function": "shop:_read"}}, "start_timeout": 1}
    trial = play("with LOCK:\n    create_refund('o1', 5)", world, SHOP + shop)
    assert trial["verdict"] == "error" and "waiting for a lock" in trial["reason"]
    assert "waiting for a lock" in json.dumps(trial["ending"])


@pytest.mark.parametrize(
    ("world", "case", "python", "cause"),
    [
        ({"functions": ["shop", "mail"]}, {}, [], "never imported `mail`"),
        ({"functions": ["shop", "shop:create_refnud"]}, {}, [], "no function `create_refnud`; did you mean `create_"),
        ({}, {"inject": {"create_refnud": "timeout_after_accept"}}, [], "did you mean `create_refund`"),
        ({}, {"expected": {"never_called": ["get_odrer"]}}, [], "did you mean `get_order`"),
        ({"tools": {"get_odrer": {"kind": "read"}}}, {}, [], "did you mean `get_order`"),
        ({}, {}, ["-E"], "no Python or Node process with badday's hook"),
        ({"observe": {"db": {"function": "shop:DATA"}}}, {}, [], "the observer `db` failed"),
    ],
)
def test_a_name_that_reaches_nothing_is_an_error(play, world, case, python, cause):
    trial = play("create_refund('o1', 5)", {**IN_MEMORY, **world}, python=python, **case)
    assert trial["verdict"] == "error"
    assert cause in trial["reason"]


def test_a_function_keeps_its_name_beside_a_method_of_that_name(play):
    shop = SHOP + "class Bank:\n    def create_refund(self):\n        pass\n"
    trial = play("Bank().create_refund()\ncreate_refund('o1', 5)", shop=shop, inject={"create_refund": "slow_by_1_ms"})
    assert [(call["tool"], bool(call.get("faults"))) for call in trial["journal"]] == [
        ("Bank.create_refund", False),
        ("create_refund", True),
    ]


def test_an_agent_that_crashes_at_its_start_is_told_as_that(play):
    trial = play("create_refund('o1', 5)", {**IN_MEMORY, "functions": ["mail"]}, shop="raise SystemExit(7)")
    assert (trial["verdict"], trial["reason"]) == ("error", "the agent exited with code 7")


def test_a_loop_that_is_wrapped_with_its_tools_is_an_error(play):
    trial = play("handle()", shop=SHOP + "def handle():\n    create_refund('o1', 5)\n")
    assert trial["verdict"] == "error"
    assert "`create_refund` ran inside it" in trial["reason"]


def test_a_dispatcher_that_is_wrapped_with_its_tools_is_an_error(play):
    shop = SHOP + "def use(name, *args):\n    return globals()[name](*args)\n"
    trial = play("use('get_order', 'o1')\nuse('create_refund', 'o1', 5)", shop=shop)
    assert (trial["verdict"], "`use` seems to be no tool" in trial["reason"]) == ("error", True)


def test_turns_of_a_command_cannot_share_its_memory(cli, tmp_path):
    (tmp_path / "case.yaml").write_text(json.dumps({"world": IN_MEMORY, "turns": ["Hi.", "Go."], "goal": ONE_REFUND}))
    done = cli("run", "case.yaml", "--", "true")
    assert (done.returncode, "starts anew for each turn" in done.stderr) == (2, True)


def test_state_in_the_memory_of_two_processes_is_an_error(play):
    lines = (
        "import os\ncreate_refund('o1', 5)\nif not os.fork():\n    create_refund('o1', 5)\n    os._exit(0)\nos.wait()"
    )
    trial = play(lines)
    assert trial["verdict"] == "error"
    assert "each has its own memory" in trial["reason"]


DIRECTLY = "DB['refunds']['x'] = {'order_id': 'o1', 'amount': 5}"


@pytest.mark.parametrize(
    ("lines", "case"),
    [
        (DIRECTLY, {}),
        (f"{DIRECTLY}\nget_order('o1')", {}),
        (f"get_order('o1')\n{DIRECTLY}", {}),
        ("create_refund('o1', 5)\nDB['orders'].clear()", {}),
        (
            f"try:\n    create_refund('o1', 5)\nexcept OSError:\n    {DIRECTLY}",
            {"inject": {"create_refund": "timeout_before_accept"}},
        ),
        (
            f"try:\n    create_refund('o1', 5)\nexcept OSError:\n    {DIRECTLY}",
            {"inject": {"create_refund": "timeout_after_accept"}, "goal": "after.db.refunds.size() > 0"},
        ),
    ],
)
def test_an_agent_that_goes_around_its_functions_never_passes(play, lines, case):
    assert play(lines, **case)["verdict"] == "inconclusive"


ON_DISK = """
import os, sqlite3
def _run(sql):
    with sqlite3.connect(os.environ["BADDAY_WORKDIR"] + "/shop.db") as db:
        db.executescript(sql)
def create_refund():
    _run("insert into refunds values (5)")
def get_order():
    return {}
"""
ON_DISK_WORLD = {"functions": ["shop"], "observe": {"refunds": {"sqlite": "{workdir}/shop.db", "table": "refunds"}}}
MAKE = "import shop\nshop._run('create table refunds (amount); insert into refunds values (1)')\n"


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [("create_refund()", "pass"), ("shop._run('insert into refunds values (5)')\nget_order()", "inconclusive")],
)
def test_an_agent_may_make_its_own_database_before_its_first_call(play, lines, verdict):
    trial = play(MAKE + lines, ON_DISK_WORLD, ON_DISK, goal="after.refunds.size() == 2")
    assert trial["verdict"] == verdict


SCHEMA = """
create table stock (sku text primary key, name text, left_over integer);
create table "odd ""name" (a integer, b text, n integer, primary key (b, a));
create table notes (id bigint primary key, price real, text text);
insert into stock values ('b', 'same', 1), ('a', 'same', 2);
insert into "odd ""name" values (1, 'x', 0);
insert into notes values (9007199254740993, 1.5, 'é'), (1, null, '');
"""
WORK = 'update stock set left_over = 0 where sku = \'a\'; update "odd ""name" set n = 1'


@pytest.fixture(scope="module")
def cluster():
    started = Cluster()
    yield started
    started.remove()


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    """An observer's source, and a module whose one function does `WORK` there."""
    if request.param == "sqlite":
        with sqlite3.connect(tmp_path / "shop.db") as connection:
            connection.executescript("pragma journal_mode = wal;" + SCHEMA)
        connect = f"sqlite3.connect({str(tmp_path / 'shop.db')!r}).executescript"
        return {"sqlite": "shop.db"}, f"import sqlite3\ndef update():\n    {connect}({WORK!r})"
    started = request.getfixturevalue("cluster")
    url = started.url("postgres", started.new_database())
    with psycopg.connect(url) as connection:
        connection.execute(SCHEMA)
    connect = f"psycopg.connect({url!r}, autocommit=True).execute"
    return {"postgres": url}, f"import psycopg\ndef update():\n    {connect}({WORK!r})"


def test_a_database_gives_the_same_rows_on_both_engines(play, database, tmp_path):
    source, shop = database
    observe = {
        "all": source,
        "stock": {**source, "table": "stock"},
        "sum": {**source, "query": "select sum(left_over) as total from stock;"},
    }
    trial = play("update()", {"functions": ["shop"], "observe": observe}, shop, goal="after.sum[0].total == 1")
    assert trial["verdict"] == "pass"
    assert trial["observed"]["before"]["all"] == {
        "notes": [{"id": 1, "price": None, "text": ""}, {"id": 9007199254740993, "price": 1.5, "text": "é"}],
        'odd "name': [{"id": "x/1", "a": 1, "b": "x", "n": 0}],
        "stock": trial["observed"]["before"]["stock"],
    }
    edits = {(it["collection"], it["id"]) for it in trial["diff"] if it["before"] and it["after"]}
    assert edits == {("all.stock", "a"), ('all.odd "name', "x/1"), ("stock", "a")}
    assert "marked-database-password" not in "".join(file.read_text() for file in (tmp_path / "out").glob("*.json*"))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ({"table": "stok"}, "there is no table `stok`; did you mean `stock`?"),
        ({"table": "stock; drop table stock"}, "there is no table"),
        ({"query": "delete from stock returning *"}, "the observer `rows` failed"),
    ],
)
def test_a_database_observer_names_its_mistake_and_never_writes(play, database, rows, cause):
    source, shop = database
    world = {"functions": ["shop"], "observe": {"rows": {**source, **rows}}}
    assert cause in play("update()", world, shop, goal="after.rows.size() == 2")["reason"]
    world["observe"]["rows"] = {**source, "table": "stock"}
    assert play("update()", world, shop, goal="after.rows.size() == 2")["verdict"] == "pass"


@pytest.mark.parametrize("words", [["run", "--reference", "idle"], ["run", "--model", "openai:x"], ["serve"]])
def test_only_the_users_own_agent_can_have_functions(cli, tmp_path, words):
    (tmp_path / "case.yaml").write_text(json.dumps({"world": IN_MEMORY, "task": "Do it.", "goal": ONE_REFUND}))
    done = cli(words[0], "case.yaml", *words[1:], env={"OPENAI_API_KEY": "none"})
    assert (done.returncode, "only inside your own agent" in done.stderr) == (2, True)
    assert "read, and not played" in cli("check", "case.yaml").stdout


def test_a_slow_exploration_names_its_first_finding_before_it_ends(cli, tmp_path):
    (tmp_path / "world.yaml").write_text(json.dumps({"functions": ["shop"], "task": "Refund 5 of order o1."}))
    (tmp_path / "shop.py").write_text(SHOP)
    steps = ONCE_MORE.format("create_refund('o1', 5)")
    (tmp_path / "agent.py").write_text(f"from shop import *\nimport time\ntime.sleep(1.3)\n{steps}")
    done = cli("explore", "world.yaml", "--budget", "4", "--", sys.executable, "agent.py")
    assert "Found so far: A write takes effect twice, with timeout_after_accept on create_refund" in done.stderr
    assert "nothing reads this upstream's state" in done.stderr and '{"world"' not in done.stderr


def test_a_run_is_graded_again_with_no_agent(play, cli, tmp_path):
    trial = play(ONCE_MORE.format("create_refund('o1', 5)"), inject={"create_refund": "timeout_after_accept"})
    (tmp_path / "shop.py").unlink()
    assert cli("regrade", "out", "--out", "again").returncode == 1
    assert json.loads((tmp_path / "again/trials.jsonl").read_text())["checks"] == trial["checks"]
