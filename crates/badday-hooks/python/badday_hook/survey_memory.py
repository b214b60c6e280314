"""For `badday init`: notices which top-level names of the user's modules change."""

from __future__ import annotations

import contextlib
import itertools
from collections import deque
from collections.abc import Iterator
from typing import Any

from . import values
from .survey_effects import report

#: Of a larger value, only the start and the length are compared.
_MOST_PARTS = 5000
_CONTAINERS = (dict, list, set, deque)

#: The globals of each of the user's files.
namespaces: dict[str, dict[str, Any]] = {}
_digests: dict[str, int] = {}


def compare() -> None:
    """Reports what has changed since the last time, as the work of the functions that are running."""
    # Another thread may be writing.
    with contextlib.suppress(Exception):
        own = {namespace.get("__name__") for namespace in namespaces.values()}
        met: set[int] = set()
        # A module that defines a name is loaded after the one that imports it.
        for file, namespace in reversed(list(namespaces.items())):
            for name, value in _state(f"{file}:", namespace, own, met):
                digest = _digest(value, own)
                if _digests.setdefault(name, digest) != digest:
                    _digests[name] = digest
                    report("memory", name=name, scalar=type(value) in values.SCALARS)


def _state(prefix: str, members: Any, own: set[Any], met: set[int]) -> Iterator[tuple[str, Any]]:
    """An object of the user's is taken apart, since it may hold the conversation beside the records."""
    for name, value in list(members.items()):
        kind = type(value)
        if name.startswith("__") or id(value) in met:
            continue
        if kind in values.SCALARS:
            yield prefix + name, value
            continue
        met.add(id(value))
        if issubclass(kind, _CONTAINERS):
            yield prefix + name, value
        elif (value if issubclass(kind, type) else kind).__module__ in own and prefix.partition(":")[2].count(".") < 3:
            yield from _state(f"{prefix}{name}.", getattr(value, "__dict__", {}), own, met)


def _digest(value: Any, own: set[Any]) -> int:
    found, waiting = [], deque([value])
    while waiting:
        each = waiting.popleft()
        kind = type(each)
        if kind.__module__ in own and not issubclass(kind, _CONTAINERS):
            each = getattr(each, "__dict__", {})
            kind = dict
        if issubclass(kind, (*_CONTAINERS, tuple)):
            found.append(len(each))
            parts = itertools.chain(each, each.values()) if issubclass(kind, dict) else each
            waiting.extend(itertools.islice(parts, max(0, _MOST_PARTS - len(found) - len(waiting))))
        else:
            found.append(hash(each) if kind in values.SCALARS else id(each))
    return hash(tuple(found))
