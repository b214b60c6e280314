"""What a test names as its state: how it is observed, and that each trial starts from the same."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Callable

from badday_hook import observers, scope
from badday_hook.values import SCALARS, encode

from ._memory import Memory, tables
from ._results import Error

_WORKDIR = "{workdir}"


@dataclass(frozen=True)
class Observer:
    """An entry under `observe` in a world, which badday reads itself."""

    keys: Mapping[str, object]


def _path(path: str | os.PathLike[str]) -> str:
    # Relative, so that a case that is kept works in another checkout.
    return os.fspath(path) if os.fspath(path).startswith(_WORKDIR) else os.path.relpath(path)


def sqlite(path: str | os.PathLike[str], table: str | None = None, *, query: str | None = None) -> Observer:
    """The rows of a table or a query, or of all tables. The path may start with `{workdir}`."""
    keys = {"sqlite": _path(path), "table": table, "query": query}
    return Observer({name: value for name, value in keys.items() if value is not None})


def folder(path: str | os.PathLike[str]) -> Observer:
    """The files in a folder. The path may start with `{workdir}`."""
    return Observer({"folder": _path(path)})


class State:
    def __init__(self, named: object, roots: list[object], has_setup: bool, is_repeated: bool) -> None:
        reached = Memory()
        reached.add(roots if isinstance(named, dict) else ())
        reached.close()
        # A dict may be the state itself, or give names to its parts.
        gives_names = isinstance(named, dict) and named and id(named) not in reached.seen
        self.parts: dict[str, Any] = {} if named is None else named if gives_names else {"state": named}  # type: ignore[assignment]
        self.roots = roots
        self.observers: dict[str, object] = {}
        self.readers: dict[str, Callable[[], object]] = {}
        self.first: dict[str, object] | None = None
        for name, part in self.parts.items():
            if type(part) in SCALARS or isinstance(part, os.PathLike):
                raise Error(
                    f"the state `{name}` is a {type(part).__name__}, which cannot change; give a function that "
                    "reads it, or `badday.sqlite(PATH)` or `badday.folder(PATH)`"
                )
            if not isinstance(part, Observer):
                self.observers[name] = {"function": f"test:{name}"}
                continue
            self.observers[name] = dict(part.keys)
            if is_repeated and not has_setup and _WORKDIR not in str(part.keys):
                raise Error(f"the state `{name}` is outside this process; give `setup`, to reset it before each trial")

    @contextlib.contextmanager
    def observed(self) -> Iterator[None]:
        self.memory = Memory()
        inside = {name: part for name, part in self.parts.items() if not isinstance(part, Observer)}
        self.memory.add(inside.values(), is_state=True)
        self.memory.add(self.roots)
        for name, part in inside.items():
            is_reader = callable(part) and not isinstance(part, sqlite3.Connection)
            self.readers[name] = part if is_reader else functools.partial(self._read, part)
            observers.given[f"test:{name}"] = self.readers[name]
            observers.given_objects.add(id(part))
        try:
            yield
        finally:
            self.memory.restore()
            self.memory.close()
            observers.given.clear()
            observers.given_objects.clear()

    def _read(self, part: object) -> object:
        """Follows a global or an attribute that was given a new object, as by `REFUNDS = [*REFUNDS, new]`."""
        now = (space.get(name, part) for space, name in self.memory.places.get(id(part), []))
        part = next((each for each in now if each is not part and isinstance(each, type(part))), part)
        return tables(part) if isinstance(part, sqlite3.Connection) else part

    def check_is_as_at_first(self, finish: Callable[[object], object]) -> None:
        now = {}
        before = scope.inner.set([])
        try:
            for name, reader in self.readers.items():
                try:
                    value = finish(reader())
                    now[name] = encode(list(value) if inspect.isgenerator(value) else value, private=True)
                except Exception as error:
                    raise Error(f"the state `{name}` cannot be read: {type(error).__name__}: {error}") from error
        finally:
            scope.inner.reset(before)
        self.first = self.first or now
        for name, value in now.items():
            if value != self.first[name]:
                raise Error(f"the state `{name}` is not as in the first trial; give `setup`, to reset it before each")
