"""Puts back what the agent and its tools can reach in memory, so that each trial starts as a new process would.

Each object is restored in place, since other objects refer to it. A library's objects, such as clients, are left alone.
"""

from __future__ import annotations

import contextlib
import functools
import sqlite3
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from types import CellType, CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, Callable

from badday_hook.values import SCALARS, is_from_library, is_record

_ABSENT = object()
# These add no state of their own to a class.
_NEUTRAL = {"builtins", "abc", "typing", "collections", "collections.abc"}


class Memory:
    def __init__(self) -> None:
        self.seen: dict[int, object] = {}
        self.steps: list[Callable[[], object]] = []
        #: The globals and attributes that hold each object, by its id.
        self.places: dict[int, list[tuple[dict[str, Any], str]]] = {}
        self.names: set[tuple[int, str]] = set()
        self.copies: list[sqlite3.Connection] = []

    def add(self, roots: Iterable[object], is_state: bool = False) -> None:
        """Records in a state are restored even where a library defines their class."""
        waiting = list(roots)
        while waiting:
            value = waiting.pop()
            if type(value) not in SCALARS and id(value) not in self.seen:
                self.seen[id(value)] = value
                waiting.extend(self._keep(value, is_state))

    def restore(self) -> None:
        for step in self.steps:
            step()

    def close(self) -> None:
        for each in self.copies:
            each.close()

    def _keep(self, value: Any, is_state: bool) -> Iterator[object]:
        """Notes how to restore the value, and gives what it refers to."""
        kind: Any = type(value)
        if issubclass(kind, dict):
            items = dict(value)
            self.steps.append(functools.partial(_restore_dict, value, items))
            yield from items.values()
        elif issubclass(kind, (list, deque, set, bytearray)):
            self.steps.append(functools.partial(_restore_items, value, list(value)))
            yield from value
        elif issubclass(kind, (tuple, frozenset)):
            yield from value
        elif kind is FunctionType:
            yield from self._keep_function(value)
        elif kind is CellType:
            with contextlib.suppress(ValueError):
                self.steps.append(functools.partial(setattr, value, "cell_contents", value.cell_contents))
                yield value.cell_contents
        elif kind is functools.partial:
            yield from (value.func, *value.args, *value.keywords.values())
        elif kind in (MethodType, staticmethod, classmethod):
            yield from (value.__func__, getattr(value, "__self__", None))
        elif kind is type(len):
            yield value.__self__
        elif issubclass(kind, sqlite3.Connection):
            self._keep_database(value)
        elif issubclass(kind, type):
            yield from self._keep_class(value)
        if kind.__module__ != "builtins" and not issubclass(kind, type) and _is_restorable(kind, is_state):
            yield from self._keep_attributes(value)

    def _keep_function(self, function: FunctionType) -> Iterator[object]:
        yield getattr(function, "__wrapped__", None)
        if is_from_library(function):
            return
        yield from (*(function.__closure__ or ()), *(function.__defaults__ or ()))
        names = set(_names(function.__code__))
        spaces = [function.__globals__]
        for space in spaces:
            for name in names:
                value = space.get(name, _ABSENT)
                if type(value) is ModuleType:
                    # `shop.REFUNDS` uses both names.
                    if not is_from_library(value) and not any(each is vars(value) for each in spaces):
                        spaces.append(vars(value))
                elif value is not _ABSENT and not name.startswith("__") and (id(space), name) not in self.names:
                    self.names.add((id(space), name))
                    self.places.setdefault(id(value), []).append((space, name))
                    self.steps.append(functools.partial(space.__setitem__, name, value))
                    yield value

    def _keep_class(self, kind: type) -> Iterator[object]:
        if is_from_library(kind):
            return
        yield from kind.__bases__
        for name, value in vars(kind).items():
            if isinstance(value, (FunctionType, staticmethod, classmethod)):
                yield value
            elif not name.startswith(("__", "_abc")) and _is_restorable(kind, False) and type(kind) in _plain_types():
                self.steps.append(functools.partial(_restore_class, kind, name, value))
                yield value

    def _keep_attributes(self, value: Any) -> Iterator[object]:
        kind = type(value)
        yield kind
        if hasattr(kind, "__dictoffset__") and kind.__dictoffset__:
            for name, part in vars(value).items():
                self.places.setdefault(id(part), []).append((vars(value), name))
            yield vars(value)
        for slot in (it for each in kind.__mro__ for it in vars(each).values() if type(it) is MemberDescriptorType):
            with contextlib.suppress(AttributeError):
                part = slot.__get__(value)
                slot.__set__(value, part)
                self.steps.append(functools.partial(slot.__set__, value, part))
                yield part

    def _keep_database(self, database: sqlite3.Connection) -> None:
        # A file may be someone's real data, and is never overwritten.
        with contextlib.suppress(sqlite3.Error):
            if not any(row[2] for row in _plain_cursor(database).execute("pragma database_list")):
                # A copy cannot be taken in the middle of a transaction.
                database.commit()
                copy = sqlite3.connect(":memory:", check_same_thread=False)
                self.copies.append(copy)
                database.backup(copy)
                self.steps.append(functools.partial(_restore_database, database, copy))


def _plain_types() -> tuple[type, type]:
    return type, sys.modules["abc"].ABCMeta


@functools.lru_cache(maxsize=1024)
def _is_restorable(kind: type, is_state: bool) -> bool:
    if is_record(kind):
        return is_state or not is_from_library(kind)
    if kind.__module__ == "collections" or kind.__name__ == "SimpleNamespace":
        return True
    return all(each.__module__ in _NEUTRAL or not is_from_library(each) for each in kind.__mro__)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _names(each)


def _restore_dict(target: dict[Any, Any], items: dict[Any, Any]) -> None:
    # One that is as it was is not touched, since another thread may be reading it.
    if len(target) != len(items) or any(
        a is not c or b is not d for (a, b), (c, d) in zip(target.items(), items.items())
    ):
        target.clear()
        for key, value in items.items():
            target[key] = value


def _restore_items(target: Any, items: list[Any]) -> None:
    if len(target) != len(items) or any(now is not then for now, then in zip(target, items)):
        target.clear()
        (target.update if isinstance(target, set) else target.extend)(items)


def _restore_class(kind: type, name: str, value: object) -> None:
    if vars(kind).get(name) is not value:
        setattr(kind, name, value)


def _restore_database(database: sqlite3.Connection, copy: sqlite3.Connection) -> None:
    # The agent may have closed it.
    with contextlib.suppress(sqlite3.ProgrammingError):
        database.rollback()
        copy.backup(database)


def _plain_cursor(database: sqlite3.Connection) -> sqlite3.Cursor:
    cursor = database.cursor()
    cursor.row_factory = None
    return cursor


def tables(database: sqlite3.Connection) -> dict[str, list[dict[str, object]]]:
    cursor = _plain_cursor(database)
    names = cursor.execute(
        "select name from sqlite_master where type = 'table' and name not glob 'sqlite_*'"
    ).fetchall()
    found = {}
    for (name,) in names:
        rows = cursor.execute('select * from "{}"'.format(name.replace('"', '""'))).fetchall()
        found[name] = [dict(zip((column[0] for column in cursor.description), row)) for row in rows]
    return found
