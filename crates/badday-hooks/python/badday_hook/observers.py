"""Reads a name such as `shop:REFUNDS` in the agent's process."""

from __future__ import annotations

import contextlib
import functools
import importlib
import json
import os
import sys
import types
from typing import Any

from .names import Selector, name_of_script

#: What a test in a warm process has given, by the name that its world uses.
given: dict[str, object] = {}
#: The globals of each file that has a wrapped function.
namespaces: dict[str, dict[str, Any]] = {}
#: The objects among those, by id.
given_objects: set[int] = set()


def module(text: str) -> types.ModuleType:
    selector = Selector(text)
    return _imported(selector) or importlib.import_module(selector.dotted)


def _imported(selector: Selector) -> types.ModuleType | None:
    """The module as the agent has it. Importing its script by name would run a second copy."""
    main = sys.modules["__main__"]
    script = os.path.abspath(getattr(main, "__file__", ""))
    if selector.means(main.__spec__.name if main.__spec__ else name_of_script(script), script):
        return main
    if selector.dotted in sys.modules:
        return sys.modules[selector.dotted]
    for name, each in list(sys.modules.items()):
        file = vars(each).get("__file__") if type(each) is types.ModuleType else None
        if file and selector.means(name, os.path.abspath(file)):
            return each
    return _loaded_by_path(selector)


def _loaded_by_path(selector: Selector) -> types.ModuleType | None:
    """A module that was loaded by its path, and so may be missing from `sys.modules`."""
    for file, namespace in namespaces.items():
        if selector.means(namespace["__name__"], os.path.abspath(file)):
            view = types.ModuleType(namespace["__name__"])
            vars(view).update(namespace)
            return view
    return None


def read(name: str) -> Any:
    if name in given:
        value = given[name]
    else:
        text, _, member = name.partition(":")
        value = functools.reduce(getattr, member.split("."), module(text))
    return value() if callable(value) else value


def state_ids() -> set[int]:
    """The objects that are observed, as far as that shows without importing or calling anything."""
    ids = set(given_objects)
    for name in json.loads(os.environ.get("BADDAY_NAMES", "[]")):
        text, _, member = name.partition(":")
        if name not in given and member and (found := _imported(Selector(text))):
            with contextlib.suppress(Exception):
                ids.add(id(functools.reduce(getattr, member.split("."), found)))
    return ids
