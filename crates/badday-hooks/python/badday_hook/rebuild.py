"""Turns JSON that a fault has edited or made up into the type that the code expects."""

from __future__ import annotations

import copy
import datetime
import enum
import functools
import json
import math
import os
import typing
from collections import abc
from typing import Any

from .values import SCALARS, SEQUENCES, encode, fields, is_a, is_model, is_record, is_union, key_text, scalar


def rebuild(data: Any, like: Any, hint: Any = None) -> Any:
    """`like` is a real value from the same place, and is never changed. `hint` is the annotation, if there is none."""
    if data is None:
        return None
    try:
        return _as_hinted(data, hint) if like is None else _as_sample(data, like, hint)
    except Exception:
        # It does not fit the type, which is also what a broken service would give.
        return data


def _as_sample(data: Any, like: Any, hint: Any) -> Any:
    kind: Any = type(like)
    if encode(like) == data:
        return like
    if getattr(kind, "__pydantic_root_model__", False):
        return with_fields(like, {"root": rebuild(data, like.root)})
    if isinstance(like, (str, int, float, enum.Enum)) or not isinstance(data, (dict, list)):
        return _scalar(data, kind)
    inner = (typing.get_args(hint) or [None])[-1 if isinstance(data, dict) else 0]
    if isinstance(data, list):
        return _sequence(data, like, inner) if isinstance(like, (*SEQUENCES, abc.Set)) else data
    if (parts := fields(like)) is not None:
        hints = _hints(kind)
        new = {name: rebuild(data[name], part, hints.get(name)) for name, part in parts.items() if name in data}
        # A record cannot lack a field, so one that was cut off is empty.
        cut = {name: type(part)() for name, part in parts.items() if type(part) in (str, list, dict)}
        return with_fields(like, {**parts, **cut, **new})
    if not isinstance(like, abc.Mapping):
        return data
    keys = {key_text(key): key for key in like}
    items = {
        keys.get(text, text): rebuild(part, like[keys[text]] if text in keys else None, inner)
        for text, part in data.items()
    }
    if not isinstance(like, dict):
        return kind(items)
    mapping = copy.copy(like)
    mapping.clear()
    for key, part in items.items():
        mapping[key] = part
    return mapping


def _sequence(data: list[Any], like: Any, hint: Any) -> Any:
    samples = list(like)
    same = {json.dumps(encode(each), sort_keys=True): each for each in samples}
    items = []
    for index, item in enumerate(data):
        nearest = samples[min(index, len(samples) - 1)] if samples else None
        items.append(rebuild(item, same.get(json.dumps(item, sort_keys=True), nearest), hint))
    return items if isinstance(like, abc.MappingView) else type(like)(items)


def with_fields(like: Any, parts: dict[str, Any]) -> Any:
    kind = type(like)
    if isinstance(like, tuple):
        return kind._make(parts.values())
    if is_a(kind, "sqlite3", "Row"):
        return _row(parts)
    new = copy.copy(like)
    extra = getattr(new, "__pydantic_extra__", None) or {}
    for name, part in parts.items():
        if name in extra:
            extra[name] = part
        elif name in getattr(new, "__dict__", ()):
            vars(new)[name] = part
        else:
            object.__setattr__(new, name, part)
    return new


def _row(parts: dict[str, Any]) -> Any:
    """Only a query can make a `sqlite3.Row`."""
    import sqlite3

    database = sqlite3.connect(":memory:")
    try:
        database.row_factory = sqlite3.Row
        columns = ", ".join('? as "{}"'.format(name.replace('"', '""')) for name in parts)
        return database.execute(f"select {columns}", list(parts.values())).fetchone()
    finally:
        database.close()


def _scalar(data: Any, kind: Any) -> Any:
    if issubclass(kind, enum.Enum):
        return kind(data)
    if issubclass(kind, str):
        return kind(data if isinstance(data, str) else json.dumps(data))
    if issubclass(kind, (datetime.date, datetime.time)):
        return kind.fromisoformat(data.replace("Z", "+00:00"))
    if issubclass(kind, datetime.timedelta):
        return kind(seconds=data)
    if issubclass(kind, os.PathLike) or is_a(kind, "decimal", "Decimal") or is_a(kind, "uuid", "UUID"):
        return kind(str(data))
    if kind is bytes and isinstance(data, str):
        return data.encode()
    return float(data) if kind is float else data


@functools.lru_cache(maxsize=256)
def _hints(kind: type) -> dict[str, Any]:
    try:
        return typing.get_type_hints(kind)
    except Exception:
        return {}


def _as_hinted(data: Any, hint: Any) -> Any:
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if hasattr(hint, "__metadata__"):
        return _as_hinted(data, hint.__origin__)
    if is_union(origin):
        if any((typing.get_origin(each) or each) is type(data) and type(data) in SCALARS for each in inner):
            return data
        # Text takes anything, so it is tried last.
        tries = (rebuild(data, None, each) for each in sorted(inner, key=lambda each: each is str))
        return next((each for each in tries if each is not data), data)
    kind: Any = origin or hint
    if not isinstance(kind, type):
        return data
    return _as_class(data, kind, inner)


def _as_class(data: Any, kind: Any, inner: tuple[Any, ...]) -> Any:
    if is_model(kind):
        try:
            return getattr(kind, "model_validate", kind.parse_obj)(data)
        except ValueError:
            if not isinstance(data, dict):
                raise
    if isinstance(data, dict) and (is_record(kind) or hasattr(kind, "_fields")):
        hints = _hints(kind)
        parts = {name: rebuild(part, None, hints[name]) for name, part in data.items() if name in hints}
        return getattr(kind, "model_construct", kind)(**parts)
    if isinstance(data, dict) and issubclass(kind, abc.Mapping):
        keys, parts_hint = inner if len(inner) == 2 else (None, None)
        hints = _hints(kind)
        return {
            int(key) if keys is int else rebuild(key, None, keys): rebuild(part, None, hints.get(key, parts_hint))
            for key, part in data.items()
        }
    if isinstance(data, list) and issubclass(kind, abc.Iterable) and not issubclass(kind, (str, abc.Mapping)):
        each = inner if kind is tuple and len(inner) == len(data) and ... not in inner else inner[:1] * len(data)
        items = [rebuild(item, None, it) for item, it in zip(data, each)] if each else list(data)
        return kind(items) if kind in (tuple, set, frozenset) else items
    return _scalar(data, kind)


def is_exact(value: Any, hint: Any) -> bool:
    """Whether `rebuild` could make this value from its JSON, with no real one to go by."""
    kind = type(value)
    if kind in SCALARS:
        return kind is not float or math.isfinite(value)
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if hasattr(hint, "__metadata__"):
        return is_exact(value, hint.__origin__)
    if is_union(origin):
        return any(is_exact(value, each) for each in inner)
    if kind is dict:
        parts = _hints(hint) if hasattr(hint, "__total__") else {}
        keys, rest = inner if len(inner) == 2 else (None, None)
        return all(is_exact(it, parts.get(key, rest)) and type(key) in (str, keys) for key, it in value.items())
    if kind is list or (kind in (tuple, set, frozenset) and kind is (origin or hint)):
        return all(is_exact(item, inner[0] if inner else None) for item in value)
    is_made = is_record(kind) or hasattr(kind, "_fields") or isinstance(value, enum.Enum) or scalar(value) is not None
    return kind is hint and is_made
