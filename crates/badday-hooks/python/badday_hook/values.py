"""Python's values as JSON. Reading one never changes it, and equal values give equal JSON."""

from __future__ import annotations

import dataclasses
import datetime
import enum
import json
import math
import os
import re
import sys
import types
import typing
from collections import UserList, deque
from collections.abc import Mapping, MappingView, Set
from typing import Any

from .names import is_installed

SCALARS = {str, int, float, bool, type(None)}
SEQUENCES = (list, tuple, deque, UserList, MappingView)
BYTES = (bytes, bytearray, memoryview)
# badday reads JSON to a depth of 128, and puts a value inside its own.
_DEPTH = 64
_INTEGERS = 2**63


def is_union(origin: object) -> bool:
    return origin is typing.Union or (origin is not None and origin is getattr(types, "UnionType", None))


def is_a(kind: type, module: str, name: str) -> bool:
    """Tests for a class of a module that we do not import."""
    return issubclass(kind, getattr(sys.modules.get(module), name, ()))


def is_model(kind: type) -> bool:
    return hasattr(kind, "__pydantic_fields_set__") or hasattr(kind, "__fields_set__")


def is_record(kind: type) -> bool:
    """Whether the class declares its fields."""
    return is_model(kind) or any(hasattr(kind, mark) for mark in ("__dataclass_fields__", "__attrs_attrs__"))


def is_data(kind: type) -> bool:
    if issubclass(kind, (types.MethodType, types.BuiltinFunctionType)):
        return False
    compares_by_value = kind.__eq__ is not object.__eq__
    return compares_by_value or is_record(kind) or issubclass(kind, (enum.Enum, *SEQUENCES))


def fields(value: Any, private: bool = False) -> dict[str, Any] | None:
    """The named parts of a record, a row or a plain object. No property, serializer or validator runs."""
    kind = type(value)
    if is_model(kind):
        hidden = getattr(value, "__pydantic_private__", None) if private else None
        return {**vars(value), **(getattr(value, "__pydantic_extra__", None) or {}), **(hidden or {})}
    if is_record(kind):
        declared = getattr(kind, "__attrs_attrs__", None) or dataclasses.fields(value)
        return {each.name: getattr(value, each.name, None) for each in declared}
    if hasattr(kind, "_fields") and hasattr(kind, "_asdict"):
        return dict(value._asdict())
    if is_a(kind, "sqlite3", "Row"):
        return dict(zip(value.keys(), value))
    if isinstance(value, (Mapping, Set, *SEQUENCES, *BYTES)) or _is_described(value):
        return None
    slots = [name for each in kind.__mro__ for name, it in vars(each).items() if type(it) is types.MemberDescriptorType]
    found = {**{name: getattr(value, name, None) for name in slots}, **getattr(value, "__dict__", {})}
    hidden = ("__", "_sa_") if private and not is_from_library(kind) else "_"
    return {name: part for name, part in found.items() if not name.startswith(hidden)} or None


def is_from_library(thing: Any) -> bool:
    """Whether a class, a function or a module is Python's own or an installed package's."""
    if isinstance(thing, types.FunctionType):
        name, space = thing.__globals__.get("__name__"), thing.__globals__
    else:
        name = thing.__name__ if isinstance(thing, types.ModuleType) else thing.__module__
        space = getattr(sys.modules.get(name), "__dict__", {})
    return is_installed(space["__file__"]) if space.get("__file__") else name in sys.builtin_module_names


def _is_described(value: object) -> bool:
    """Code, an iterator, or a library's connection, lock or logger. Their insides are not the user's data."""
    kind = type(value)
    if isinstance(value, (type, types.ModuleType, types.FunctionType, types.MethodType)):
        return True
    marks = ("__next__", "__anext__", "__await__", "__enter__", "__aenter__", "close", "addHandler")
    return any(hasattr(kind, mark) for mark in marks) and is_from_library(kind)


def scalar(value: Any) -> Any:
    """JSON for a value that has no parts, or else None."""
    kind = type(value)
    if isinstance(value, str):
        # Lone surrogates are no UTF-8.
        return str.encode(value, "utf-8", "backslashreplace").decode()
    if isinstance(value, int):
        return int(value) if -(2**63) <= value < 2**64 else (str if value.bit_length() < 9999 else hex)(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else json.dumps(value)
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if is_a(kind, "decimal", "Decimal"):
        # A number where that is exact, so that conditions can compare it.
        if not value.is_finite() or kind(repr(float(value))) != value:
            return str(value)
        return scalar(int(value)) if value.as_tuple().exponent >= 0 else float(value)
    if isinstance(value, os.PathLike):
        return scalar(os.fsdecode(value))
    return str(value) if is_a(kind, "uuid", "UUID") else None


def key_text(key: object) -> str:
    data = encode(key)
    return data if isinstance(data, str) else json.dumps(data)


def encode(value: Any, private: bool = False, above: tuple[int, ...] = ()) -> Any:
    """`private` also reads attributes such as `_refunds`, which is right for a state."""
    kind = type(value)
    if (kind is str and value.isascii()) or (kind is int and abs(value) < _INTEGERS) or kind is bool or value is None:
        return value
    if id(value) in above or len(above) > _DEPTH:
        return f"<{kind.__name__}>"
    above = (*above, id(value))
    if kind is not dict and kind is not list:
        if isinstance(value, enum.Enum):
            return encode(value.value, private, above)
        if (data := scalar(value)) is not None:
            return data
        if getattr(kind, "__pydantic_root_model__", False):
            return encode(value.root, private, above)
        if is_a(kind, "pandas", "DataFrame"):
            return encode(value.to_dict("records"), private, above)
        if hasattr(kind, "__array__") and hasattr(kind, "tolist"):
            return encode(value.tolist(), private, above)
        if (parts := fields(value, private)) is not None:
            value = parts
    # Each is copied first, since another thread may be writing to it.
    if kind is not list and isinstance(value, (dict, Mapping)):
        data = {}
        for key, part in list(value.items()):
            # The usual cases stand here again, since a state is read twice for each write.
            kind = type(part)
            if not (kind is str and part.isascii() or kind is int and -_INTEGERS < part < _INTEGERS):
                part = encode(part, private, above)
            data[key if type(key) is str and key.isascii() else key_text(key)] = part
        return data
    if isinstance(value, SEQUENCES):
        return [encode(item, private, above) for item in list(value)]  # type: ignore[arg-type]
    if isinstance(value, Set):
        return sorted((encode(item, private, above) for item in list(value)), key=_order)
    return describe(value)


def _order(data: Any) -> tuple[float, str]:
    return (data, "") if isinstance(data, (int, float)) else (math.inf, json.dumps(data))


def describe(value: Any) -> Any:
    kind: Any = type(value)
    if isinstance(value, BYTES):
        import hashlib

        return {"bytes": len(bytes(value)), "sha256": hashlib.sha256(bytes(value)).hexdigest()}
    # A `repr` is never used: it may hold an address, or run a query.
    if kind.__str__ is object.__str__ or _is_described(value):
        return f"<{kind.__name__}>"
    try:
        return scalar(re.sub(r" at 0x[0-9a-f]+", "", str(value)))
    except Exception:
        return f"<{kind.__name__}>"


def encode_or_name(value: Any) -> Any:
    """A value that cannot be read must not fail the call that has it."""
    try:
        return encode(value)
    except Exception:
        return f"<{type(value).__name__}>"


def returned(value: Any) -> dict[str, Any]:
    """The answer that reports a result."""
    try:
        data = encode(value)
    except Exception:
        return {"returned": f"<{type(value).__name__}>", "opaque": True}
    if type(value) in SCALARS or isinstance(value, (dict, list, str, enum.Enum)) or scalar(value) is not None:
        return {"returned": data}
    if not hasattr(type(value), "__array__") and fields(value) is not None:
        return {"returned": data, "closed": True}
    if isinstance(value, (Mapping, Set, *SEQUENCES)):
        return {"returned": data}
    return {"returned": data, "opaque": True}
