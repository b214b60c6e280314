"""What the hook does during a call, and when a process ends."""

import pytest

from peer import DONE, HANG, RUN, peer, raising  # noqa: F401


def test_a_function_inside_another_is_no_call(peer):
    shop = """
        import asyncio, threading
        from concurrent.futures import ThreadPoolExecutor
        POOL = ThreadPoolExecutor(1)
        def a(): ...
        def b(): ...
        def c(): ...
        async def d(): ...
        async def outer():
            a()
            thread = threading.Thread(target=b); thread.start(); thread.join()
            POOL.submit(c).result()
            await asyncio.create_task(d())
    """
    peer.write(shop=shop, agent="import asyncio, shop; asyncio.run(shop.outer()); shop.POOL.submit(shop.a).result()")
    peer.run(["shop"])
    assert peer.calls == [("outer", {}), ("a", {})]
    assert peer.answers[0] == {"returned": None, "inner": ["a", "b", "c", "d"]}


def test_a_kept_call_has_its_first_arguments_and_lands_before_the_users_clean_up(peer):
    shop = """
        import asyncio, atexit
        SENT = []
        atexit.register(SENT.clear)
        async def send(items):
            await asyncio.to_thread(SENT.append, items.pop())
    """
    peer.write(shop=shop, agent="import asyncio, shop; asyncio.run(shop.send([1, 2]))")
    peer.run(["shop"], [RUN, {"keep": 1}, {"rerun": 1}, DONE], ending=[{"rerun": 1}, {"observe": "shop:SENT"}])
    assert peer.answers[-1] == {"value": [2, 2, 2]}


@pytest.mark.parametrize("observed", ["shop:DATA", "shop:REFUNDS"])
def test_a_state_that_is_handed_to_a_tool_is_no_argument_and_is_not_copied(peer, observed):
    shop = "REFUNDS = []\nDATA = {'refunds': REFUNDS}\ndef refund(data, order): data['refunds'].append(order)"
    peer.write(shop=shop, agent="import shop; shop.refund(shop.DATA, 1); print(shop.REFUNDS)")
    done = peer.run(["shop"], [{"keep": 1}, RUN, {"rerun": 1}, DONE], ending=[{"observe": observed}])
    assert (peer.calls, done.stdout) == ([("refund", {"order": 1})], "[1, 1]\n")


def test_a_value_that_cannot_be_read_does_not_fail_the_call(peer):
    shop = "class Lazy(dict):\n    def items(self): raise OSError\ndef echo(value): return value"
    peer.write(shop=shop, agent="import shop; shop.echo(shop.Lazy())")
    peer.run(["shop:echo"])
    assert (peer.calls, peer.answers) == ([("echo", {"value": "<Lazy>"})], [{"returned": "<Lazy>", "opaque": True}])


def test_a_thread_that_outlives_the_program_gets_an_ending(peer):
    agent = """
        import threading, shop
        threading.Thread(target=lambda: (threading.main_thread().join(), shop.add())).start()
    """
    peer.write(shop="SENT = []\ndef add(): SENT.append(1)", agent=agent)
    peer.run(["shop"], ending=[{"observe": "shop:SENT"}])
    assert peer.answers[-1] == {"value": [1]}


def test_an_async_call_that_was_kept_runs_during_a_sync_one(peer):
    shop = "SENT = []\nasync def send(): SENT.append(1)\ndef count(): return len(SENT)"
    agent = "import asyncio, shop\nasync def main(): await shop.send(); print(shop.count())\nasyncio.run(main())"
    peer.write(shop=shop, agent=agent)
    assert peer.run(["shop"], [{"keep": 1}, DONE], [{"rerun": 1}, RUN, DONE]).stdout == "1\n"


def test_a_waiting_caller_leaves_the_loop_free_and_closes_when_cancelled(peer):
    agent = """
        import asyncio, shop
        async def main():
            try: await asyncio.wait_for(shop.send(), 0.05)
            except asyncio.TimeoutError: print(await shop.later())
        asyncio.run(main())
    """
    peer.write(shop="async def send(): return 1\nasync def _two(): return 2\ndef later(): return _two()", agent=agent)
    assert peer.run(["shop"], [HANG]).stdout == "2\n"
    assert peer.having("call")[0]["closed"]
    assert peer.answers == [{"returned": 2}]


def test_after_the_trial_a_call_fails_and_does_not_run(peer):
    peer.write(shop="def send(): print('ran')", agent="import shop; shop.send()")
    done = peer.run(["shop"], [], code=1)
    assert done.stdout == "" and "has shut down" in done.stderr


def test_generators_stay_lazy(peer):
    shop = """
        import itertools
        LOG = []
        def numbers():
            for n in itertools.count():
                LOG.append((yield n))
        async def progress():
            yield "starting"
            LOG.append("written")
            yield "done"
    """
    agent = """
        import asyncio, shop
        stream = shop.numbers()
        print(next(stream), stream.send("x"))
        stream.close()
        async def main():
            try:
                async for item in shop.progress(): print(item)
            except TimeoutError: print("timeout")
        asyncio.run(main())
    """
    peer.write(shop=shop, agent=agent)
    done = peer.run(["shop"], [RUN, raising("timeout")], [RUN, {"observe": "shop:LOG"}, raising("timeout")])
    assert done.stdout.split() == ["0", "1", "starting", "done", "timeout"]
    assert peer.answers[0] == {"returned": [0, 1], "opaque": True, "inner": []}
    assert peer.answers[-1] == {"value": ["x", "written"]}


CATCH = """
    import traceback, shop
    for _ in range({}):
        try: shop.send()
        except Exception as error:
            assert "badday" not in traceback.format_exc()
            print(type(error).__name__, getattr(error, "retry_after", None), bool(str(error)))
"""


def test_each_kind_of_error(peer):
    peer.write(shop="def send(): ...", agent=CATCH.format(5))
    script = [[raising(kind)] for kind in ["timeout", "connection_lost", "unavailable", "permission_denied"]]
    assert peer.run(["shop"], *script, [raising("rate_limited", retry_after_seconds=2)]).stdout.splitlines() == [
        "TimeoutError None True",
        "ConnectionError None True",
        "ConnectionError None True",
        "PermissionError None True",
        "ConnectionError 2 True",
    ]


def test_a_class_that_the_case_names(peer):
    names = ["KeyError", "subprocess:TimeoutExpired", "urllib.error:HTTPError", "sqlite3:OperationalError", "shop:Odd"]
    names += ["httpx:HTTPStatusError", "openai:RateLimitError", "openai:APITimeoutError", "requests:ReadTimeout"]
    shop = "def send(): ...\nclass Odd(Exception):\n    def __init__(self, a, b): super().__init__(a.x)"
    peer.write(shop=shop, agent=CATCH.format(len(names)))
    done = peer.run(["shop"], *([raising("timeout", **{"class": name})] for name in names))
    assert done.stdout.splitlines() == [f"{name.split(':')[-1]} None True" for name in names]


@pytest.mark.parametrize("name", ["shop:Absent", "absent:Error", "shop:send"])
def test_a_class_that_cannot_be_raised_is_a_problem(peer, name):
    peer.write(shop="def send(): ...", agent="import shop; shop.send()")
    peer.run(["shop"], [raising("timeout", **{"class": name})], code=1)
    assert peer.having("problem")[0]["problem"].startswith(f"`{name}` cannot be raised")


def test_observers_read_names_functions_and_objects(peer):
    state = """
        import sqlite3
        class Store:
            def __init__(self): self.name, self._rows, self.db = "a", [1], sqlite3.connect(":memory:")
            def rows(self): return self._rows
            def close(self): self.db.close()
        store = Store()
        async def later(): return (n for n in [2]).__next__()
    """
    peer.write(state=state, shop="def send(): ...", agent="import shop")
    names = ["state:store", "state:store.rows", "state:later", "state:absent"]
    peer.run(["shop", "state"], ending=[{"observe": name} for name in names])
    assert peer.answers[:3] == [
        {"value": {"name": "a", "_rows": [1], "db": "<Connection>"}},
        {"value": [1]},
        {"value": 2},
    ]
    assert peer.answers[3]["raised"]["types"] == ["AttributeError"]
    assert peer.calls == []
