"""Each way in which Python can load a tool, and which functions a selector chooses."""

import pytest

from peer import DONE, RUN, peer  # noqa: F401

SHOP = """
    REFUNDS = []
    def refund(order, cents=5):
        REFUNDS.append(order)
        return len(REFUNDS)
"""
REFUND = ("refund", {"order": 1, "cents": 5})


@pytest.mark.parametrize(
    "selector", ["tools.shop", "tools", "shop.py", "tools/shop.py", "./tools/", "tools.shop:refund"]
)
def test_a_module_is_named_as_people_type_it(peer, selector):
    peer.write(tools__shop=SHOP, agent="from tools.shop import refund; print(refund(1))")
    assert peer.run([selector, "shop.ts", "tool.py"]).stdout == "1\n"
    assert peer.calls == [("shop.refund" if selector.strip("./") == "tools" else "refund", REFUND[1])]
    assert not peer.having("problem")
    assert [each["loaded"] for each in peer.having("loaded")] == [selector.split(":")[0]]


def test_a_name_does_not_match_a_part_of_another_package(peer):
    peer.write(other__shop=SHOP, agent="from other.shop import refund; import json.tool; refund(1)")
    peer.run(["shop", "tool"])
    assert [set(each) - {"v", "process", "answers"} for each in peer.messages] == [{"started"}]


@pytest.mark.parametrize("words", [["agent.py"], ["-m", "agent"], ["-c", "import agent; agent.refund(1)"]])
def test_tools_in_the_program_itself(peer, words):
    peer.write(agent=SHOP + "    if __name__ == '__main__': refund(1); assert __file__.endswith('agent.py')")
    peer.run(["agent"], words=words, ending=[{"observe": "agent:REFUNDS"}])
    assert peer.calls == [REFUND]
    assert peer.answers == [{"returned": 1}, {"value": [1]}]


def test_a_script_fails_and_exits_as_it_would(peer):
    peer.write(agent="def refund():\n    return {}[7]\nrefund()")
    trace = peer.run(["agent"], code=1).stderr
    assert 'agent.py", line 2, in refund' in trace and "KeyError: 7" in trace and "badday" not in trace
    assert peer.answers == [{"raised": {"types": ["KeyError", "LookupError"], "message": "7"}}]
    peer.write(agent="import sys; print(sys.argv, __name__); sys.exit(4)")
    assert peer.run(["agent"], words=["agent.py", "x"], code=4).stdout == "['agent.py', 'x'] __main__\n"


def test_a_file_that_is_loaded_by_its_path(peer):
    agent = """
        from importlib.util import module_from_spec, spec_from_file_location
        spec = spec_from_file_location("plugin_1", "tools/shop.py")
        module = module_from_spec(spec)
        spec.loader.exec_module(module)
        module.refund(1)
    """
    peer.write(tools__shop=SHOP, agent=agent)
    peer.run(["shop"], ending=[{"observe": "shop:REFUNDS"}])
    assert peer.answers == [{"returned": 1}, {"value": [1]}]


def test_tools_in_a_file_that_pytest_rewrites(peer):
    peer.write(test_shop=SHOP + "    def test_it(): assert refund(1) == 2")
    assert "assert 1 == 2" in peer.run(["test_shop"], words=["-m", "pytest", "-q"], code=1).stdout
    assert peer.calls == [REFUND]
    assert not list(peer.folder.glob("__pycache__/test_shop*"))


def test_no_pyc_is_read_or_written(peer):
    peer.write(shop=SHOP, agent="import sys; sys.dont_write_bytecode = False; import shop; shop.refund(1)")
    peer.run(["shop"])
    assert not list(peer.folder.rglob("*.pyc"))
    peer.run([])
    assert list(peer.folder.rglob("*.pyc"))
    peer.run(["shop"])
    assert peer.calls == [REFUND]


def test_a_module_that_cannot_be_wrapped_is_a_problem(peer):
    agent = """
        import os, sys, zipfile
        with zipfile.ZipFile("tools.zip", "w") as archive:
            archive.write("source/shop.py", "shop.py")
        sys.path.append("tools.zip")
        import shop
    """
    peer.write(source__shop=SHOP, agent=agent)
    peer.run(["shop"])
    assert "`shop` could not be wrapped" in peer.having("problem")[0]["problem"]


def test_the_users_sitecustomize_still_runs(peer):
    peer.write(own__sitecustomize="MINE = 1", shop=SHOP)
    peer.write(agent="import sitecustomize, shop; print(sitecustomize.MINE, shop.refund(1))")
    assert peer.run(["shop"], path=[peer.folder / "own"]).stdout == "1 1\n"
    assert peer.calls == [REFUND]


MANY = """
    import contextlib, dataclasses, enum
    def refund(): ...
    def main(): ...
    def _connect(): ...
    @contextlib.contextmanager
    def transaction(): yield
    def make():
        def nested(): ...
    if True:
        async def notify(): ...
    class Base:
        def ping(self): ...
    @dataclasses.dataclass
    class Shop(Base):
        def order(self): ...
        @staticmethod
        def price(): ...
        @property
        def total(self): ...
        def to_dict(self): ...
        @classmethod
        def from_row(cls): ...
        def _save(self): ...
    class Colour(enum.Enum):
        def label(self): ...
    class _Hidden:
        def go(self): ...
"""


@pytest.mark.parametrize(
    ("selectors", "more", "wrapped"),
    [
        (["shop"], "", ["refund", "make", "notify", "Base.ping", "Shop.order", "Shop.price"]),
        (["shop"], "__all__ = ['refund']; __all__ += ('Base',)", ["refund", "Base.ping"]),
        (["shop:nested", "shop:_connect", "shop:go"], "", ["_connect", "nested", "_Hidden.go"]),
        (["shop:Shop"], "", ["Base.ping", "Shop.order", "Shop.price"]),
        (["shop:Shop._save", "shop:Shop.ping", "shop:absent"], "", ["Base.ping", "Shop._save"]),
    ],
)
def test_what_a_selector_chooses(peer, selectors, more, wrapped):
    peer.write(shop=f"{MANY}    {more}", agent="import shop")
    peer.run(selectors)
    assert peer.wrapped == wrapped
    assert "main" in peer.having("loaded")[0]["others"]


def test_a_function_looks_as_it_did(peer):
    shop = '''
        from __future__ import annotations
        class Base:
            def pay(self, cents): return cents
        class Shop(Base):
            def pay(self, cents): return super().pay(cents) + 1
            @staticmethod
            def price(item): return 2
            @classmethod
            def named(cls, name): return cls.__name__
        async def refund(order: Shop, /, cents: int = 5, *more, why: str = "x", **rest) -> dict:
            """Refunds."""
            return order, cents, more, why, rest
        def lines(): yield 1
        async def events(): yield 1
    '''
    agent = """
        import asyncio, inspect, pickle, typing, shop
        for f in (shop.refund, shop.lines, shop.events, shop.Shop.pay, shop.Shop.price):
            assert pickle.loads(pickle.dumps(f)) is f
            print(inspect.getfullargspec(f), typing.get_type_hints(f), f.__doc__, vars(f), f.__qualname__)
            print(inspect.getsourcelines(f), inspect.iscoroutinefunction(f), inspect.isgeneratorfunction(f))
            print(inspect.isasyncgenfunction(f))
        print(asyncio.run(shop.refund(1, 2, 3, extra=4)), shop.Shop().pay(1), shop.Shop.price("a"), shop.Shop.named("b"))
        try: shop.Shop.price()
        except TypeError as error: print(error)
    """
    peer.write(shop=shop, agent=agent)
    assert peer.run([]).stdout == peer.run(["shop"]).stdout
    assert peer.calls == [
        ("refund", {"order": 1, "cents": 2, "why": "x", "more": [3], "extra": 4}),
        ("Shop.pay", {"cents": 1}),
        ("Shop.price", {"item": "a"}),
        ("Shop.named", {"name": "b"}),
    ]


def test_the_hook_lies_beneath_decorators(peer):
    shop = """
        TOOLS = {}
        def tool(function):
            def retrying(*args):
                try: return function(*args)
                except TimeoutError: return function(*args)
            TOOLS[function.__name__] = retrying
        @tool
        def refund(order): return order
        TOOLS["refund"](0)
    """
    peer.write(shop=shop, agent="import shop; shop.TOOLS['refund'](1)")
    peer.run(["shop"], [RUN, {"raise": {"kind": "timeout"}}], [RUN, DONE])
    assert peer.calls == [("refund", {"order": 1})] * 2


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_children_report_their_calls_and_end(peer, method):
    main = f"""
    if __name__ == "__main__":
        import multiprocessing
        child = multiprocessing.get_context("{method}").Process(target=refund, args=[1])
        child.start()
        child.join()
    """
    peer.write(agent=SHOP + main)
    peer.run(["agent"], ending=[{"observe": "agent:REFUNDS"}])
    [call] = peer.having("call")
    child, *_, parent = peer.having("ending")
    assert call["process"] == child["process"] != parent["process"]
    assert child["answers"] == [{"value": [1]}]
