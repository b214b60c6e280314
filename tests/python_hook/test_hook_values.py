"""Python's values as JSON, and back."""

import collections
import copy
import dataclasses
import datetime
import decimal
import enum
import io
import json
import pathlib
import random
import sqlite3
import sys
import typing
import uuid

import attrs
import pydantic
import pytest

from peer import DONE, HOOK, RUN, peer  # noqa: F401

sys.path.insert(0, str(HOOK))
from badday_hook.rebuild import is_exact, rebuild
from badday_hook.values import encode, returned


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Line(pydantic.BaseModel, frozen=True):
    text: str
    at: datetime.datetime


@dataclasses.dataclass(frozen=True)
class Order:
    lines: list[Line]
    colour: Colour


@attrs.frozen
class Note:
    text: str


class Pair(typing.NamedTuple):
    text: str
    price: decimal.Decimal


class Plain:
    def __init__(self, text):
        self.text = text

    def __eq__(self, other):
        return vars(self) == vars(other)


def row(text):
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    return database.execute("select 1 as id, ? as text", [text]).fetchone()


NOON = datetime.datetime(2025, 1, 2, 12, tzinfo=datetime.UTC)
LATER = NOON + datetime.timedelta(hours=1)
CYCLE = [1]
CYCLE.append(CYCLE)


@pytest.mark.parametrize(
    ("value", "data"),
    [
        (
            Order([Line(text="a", at=NOON)], Colour.RED),
            {"lines": [{"text": "a", "at": NOON.isoformat()}], "colour": "red"},
        ),
        (Pair("a", decimal.Decimal("2.50")), {"text": "a", "price": 2.5}),
        (decimal.Decimal("0.12345678901234567890123"), "0.12345678901234567890123"),
        (row("a"), {"id": 1, "text": "a"}),
        (
            {(1, 2): {10, 9}, 3: pathlib.Path("a/b"), None: uuid.UUID(int=0)},
            {"[1, 2]": [9, 10], "3": "a/b", "null": str(uuid.UUID(int=0))},
        ),
        ([float("nan"), float("-inf"), 10**30, "\ud800é"], ["NaN", "-Infinity", str(10**30), "\\ud800é"]),
        ('{"a": 1}', '{"a": 1}'),
        (CYCLE, [1, "<list>"]),
        ([object(), len, pydantic.SecretStr("x")], ["<object>", "<builtin_function_or_method>", "**********"]),
        (pydantic.RootModel[list[int]]([1]), [1]),
    ],
)
def test_values_as_json(value, data):
    assert json.dumps(encode(value)) == json.dumps(data)


def test_reading_consumes_nothing():
    items, file = iter([1]), io.StringIO("a")
    assert returned(items) == {"returned": "<list_iterator>", "opaque": True}
    assert returned(file)["opaque"] and returned(b"a")["opaque"]
    assert (list(items), file.read()) == ([1], "a")
    assert returned(Note("a")) == {"returned": {"text": "a"}, "closed": True}


MAKERS = [
    (lambda text: Order([Line(text=text, at=NOON if text == "ab" else LATER)], Colour.RED), Order),
    (Note, Note | None),
    (lambda text: {7: (Pair(text, decimal.Decimal(len(text))),)}, dict[int, tuple[Pair, ...]]),
    (lambda text: {uuid.UUID(int=len(text))}, set[uuid.UUID]),
    (lambda text: json.dumps({"text": text}), str),
    (lambda text: collections.OrderedDict(a=[pathlib.Path(text)]), None),
    (row, None),
    (Plain, None),
]


@pytest.mark.parametrize(("make", "hint"), MAKERS)
def test_an_edited_value_keeps_its_type(make, hint):
    real, edited = make("ab"), make("a")
    for rebuilt in [rebuild(encode(edited), real), *([rebuild(encode(edited), None, hint)] if hint else [])]:
        assert (type(rebuilt), rebuilt) == (type(edited), edited)
    assert real == make("ab")
    assert (is_exact(real, hint), is_exact(real, None)) == (hint is not None, hint is str)


def any_value(chance, depth):
    leaves = [None, True, 3, 2.5, "é\ud800", NOON, Colour.BLUE, b"x", Note("a"), float("inf")]
    if depth == 0:
        return chance.choice(leaves)
    parts = [any_value(chance, chance.randrange(depth)) for _ in range(chance.randrange(4))]
    return chance.choice([list, tuple, lambda parts: dict(enumerate(parts)), Plain, Note])(parts)


def test_whatever_is_rebuilt_the_sample_is_unchanged():
    chance = random.Random(1)
    for _ in range(2000):
        like, other = any_value(chance, 4), any_value(chance, 4)
        before = copy.deepcopy(like)
        data = json.loads(json.dumps(encode(like), ensure_ascii=False, allow_nan=False).encode())
        assert rebuild(data, like) is like
        rebuild(encode(other), like)
        assert like == before


def test_replies_and_arguments_are_rebuilt_in_a_call(peer):
    shop = """
        from dataclasses import dataclass
        @dataclass
        class Note:
            text: str
        def save(note, **more): return [note, more]
        def hinted() -> "list[Note]": ...
    """
    agent = "from shop import *; print(save(Note('abcd')), save(Note('x')), save(1, tags=(1, 2)), hinted(), sep='\\n')"
    peer.write(shop=shop, agent=agent)
    done = peer.run(
        ["shop"],
        [{**RUN, "replace": {"pointer": "/note/text", "value": "ab"}}, DONE],
        [{"return": [{"text": "old"}]}],
        [{**RUN, "replace": {"pointer": "/tags", "value": [1]}}, DONE],
        [{"return": [{"text": "a"}]}],
    )
    assert done.stdout.splitlines() == [
        "[Note(text='ab'), {}]",
        "[Note(text='old')]",
        "[1, {'tags': (1,)}]",
        "[Note(text='a')]",
    ]


@pytest.mark.parametrize("future", ["", "from __future__ import annotations"])
def test_what_a_framework_supplies_is_no_argument(peer, future):
    shop = f"""
        {future}
        from typing import Annotated, Optional
        from langchain_core.runnables.config import RunnableConfig
        class Depends: ...
        class InjectedState: ...
        def send(
            db, callback, tool_call_id, config: Optional[RunnableConfig], inbox: Annotated[dict, Depends()],
            state: Annotated[dict, InjectedState], to: Annotated[str, "Depends on the Injected name"], user=Depends(),
        ): ...
    """
    agent = "import shop, sqlite3; shop.send(sqlite3.connect(':memory:'), print, 'call_1', {}, {}, {}, 'me', 7)"
    peer.write(shop=shop, agent=agent)
    peer.run(["shop"])
    assert peer.calls == [("send", {"to": "me"})]
