"""Wraps functions that are already imported, wherever a decorator or a registry has put them."""

from __future__ import annotations

import ast
import contextlib
import gc
import importlib
import inspect
import json
import os
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Callable

from badday_hook.names import Selector
from badday_hook.selection import Selection
from badday_hook.tool import Tool
from badday_hook.values import is_from_library

from ._results import Error

# Where LangChain, pydantic-ai, FastMCP, openai-agents and AgentDojo keep a tool's function, and a toolset its tools.
_HOLDERS = ("func", "coroutine", "function", "fn", "__wrapped__", "run", "_tool_func", "tools")


class Tools:
    def __init__(self, named: object) -> None:
        self.selectors: list[str] = []
        self.tools: dict[FunctionType, Tool] = {}
        #: For a function that defines a tool each time it runs: its own code, and code that wraps that tool.
        self.factories: dict[FunctionType, tuple[CodeType, CodeType]] = {}
        self.loaded: list[dict[str, Any]] = []
        self.objects: list[object] = []
        self.by_name: list[Selector] = []
        self.modules: set[str] = set()
        self.module_count = 0
        #: The selectors that are looked up in a module's source. The others stand for a function object.
        self._texts: set[str] = set()
        self._add(named)
        self._add_by_name([Selector(text) for text in self.selectors if text in self._texts])

    def roots(self) -> list[object]:
        return [*self.tools, *self.factories, *self.objects]

    def _add(self, thing: object) -> None:
        if isinstance(thing, (str, ModuleType)):
            self._add_text(thing if isinstance(thing, str) else thing.__name__)
        elif isinstance(thing, (Mapping, list, tuple, set, frozenset, type({}.values()))):
            for each in thing.values() if isinstance(thing, Mapping) else thing:
                self._add(each)
        elif isinstance(thing, MethodType):
            self.objects.append(thing.__self__)
            self._add(thing.__func__)
        elif isinstance(thing, FunctionType):
            self._add_function(thing)
        else:
            self._add_object(thing)

    def _add_text(self, text: str) -> None:
        self._texts.add(text)
        if text not in self.selectors:
            self.selectors.append(text)

    def _add_function(self, function: FunctionType) -> None:
        beneath = _beneath_decorator(function)
        if beneath is not None:
            self._add(beneath)
            return
        if function.__name__ == "<lambda>":
            raise Error("a lambda has no name to serve as a tool's; use `def`")
        if function in self.tools:
            return
        name, module = function.__qualname__.rpartition("<locals>.")[2], function.__module__
        self.tools[function] = Tool(function, name, module)
        if (text := f"{module}:{name}") not in self.selectors:
            self.selectors.append(text)
            self.loaded.append({"loaded": module, "functions": [{"name": name, "selectors": [text]}]})

    def _add_object(self, thing: object) -> None:
        kind = thing if isinstance(thing, type) else type(thing)
        self.objects.append(thing)
        is_frameworks = any(is_from_library(each) for each in kind.__mro__[:-1] if each.__module__ != "abc")
        # A method is no function that the object holds.
        held = [getattr(thing, name, None) for name in _HOLDERS if not inspect.isfunction(getattr(kind, name, None))]
        held = [each for each in held if each is not None] if is_frameworks or hasattr(thing, "__wrapped__") else []
        own = [each for each in (getattr(kind, "_run", None), getattr(kind, "_arun", None)) if each and is_frameworks]
        own = [each for each in own if not is_from_library(each)]
        if held or own:
            self._add(held or own)
        elif not is_from_library(kind):
            self._add_text(f"{kind.__module__}:{kind.__name__}")
        else:
            raise Error(f"no function was found in the tool, a {kind.__name__}; name its function or its module")

    def _add_by_name(self, selectors: list[Selector]) -> None:
        self.by_name += selectors
        for selector in selectors:
            if not any(selector.covers(name, file) for name, _, file in _imported()):
                try:
                    importlib.import_module(selector.dotted)
                except ImportError as error:
                    raise Error(f"the tools in `{selector.module}` cannot be imported: {error}") from error
        found = [(name, it, file) for name, it, file in _imported() if any(s.covers(name, file) for s in selectors)]
        functions = [each for each in gc.get_objects() if type(each) is FunctionType] if found else []
        for name, module, file in found:
            self.modules.add(name)
            with open(file, "rb") as source:
                tree = ast.parse(source.read(), file)
            selection = Selection(tree, name, file, [each for each in selectors if each.covers(name, file)])
            self._add_chosen(selection, file, [each for each in functions if each.__globals__ is vars(module)])
        self.module_count = len(sys.modules)

    def _add_chosen(self, selection: Selection, file: str, functions: list[FunctionType]) -> None:
        self.loaded += selection.notices()

        def defined_as(*nodes: Any) -> list[FunctionType]:
            path = ".".join(node.name for node in nodes)
            named = (each for each in functions if each.__code__.co_name == nodes[-1].name)
            return [each for each in named if each.__qualname__.replace("<locals>.", "") == path]

        codes: list[CodeType] = []
        for each in selection.chosen:
            for function in defined_as(*each.parents, each.node):
                self.tools.setdefault(function, Tool(function, *selection.names(each)))
            for depth, parent in enumerate(each.parents):
                if isinstance(parent, ast.ClassDef):
                    continue
                codes = codes or list(_codes(selection.compile()))
                for factory in defined_as(*each.parents[: depth + 1]):
                    own = factory.__code__
                    same = (it for it in codes if (it.co_name, it.co_firstlineno) == (own.co_name, own.co_firstlineno))
                    if (new := next(same, None)) is None:
                        raise Error(f"`{file}` has changed since it was imported")
                    self.factories[factory] = (own, new)

    @contextlib.contextmanager
    def wrapped(self) -> Iterator[None]:
        try:
            self._wrap()
            yield
        finally:
            for tool in self.tools.values():
                tool.unwrap()
            for factory, (own, _) in self.factories.items():
                factory.__code__ = own

    def _wrap(self) -> None:
        for factory, (_, new) in self.factories.items():
            factory.__code__ = new
        for tool in self.tools.values():
            tool.wrap()

    def add_missing(self, functions: str, before_wrapping: Callable[[list[object]], None]) -> None:
        """A case file may name functions that the test did not."""
        if missing := [text for text in json.loads(functions) if text not in self.selectors]:
            self._add_by_name([Selector(text) for text in missing])
            self.selectors += missing
            before_wrapping(self.roots())
            self._wrap()

    def check_none_is_late(self) -> None:
        if len(sys.modules) != self.module_count:
            for name, _, file in _imported():
                if name not in self.modules and any(each.covers(name, file) for each in self.by_name):
                    raise Error(
                        f"`{name}` was imported during the trial, so no fault reached it; import it in the test"
                    )
            self.module_count = len(sys.modules)


def _imported() -> Iterator[tuple[str, ModuleType, str]]:
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if type(module) is ModuleType else None
        if file and file.endswith(".py"):
            yield name, module, os.path.abspath(file)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _codes(each)


def _beneath_decorator(wrapper: FunctionType) -> object:
    """The function that this one wraps, also where the decorator does not say so."""
    if hasattr(wrapper, "__wrapped__"):
        return wrapper.__wrapped__
    for cell in wrapper.__closure__ or ():
        with contextlib.suppress(ValueError):
            inner = cell.cell_contents
            if (
                type(inner) is FunctionType
                and inner is not wrapper
                and inner.__globals__.get(inner.__name__) is wrapper
            ):
                return inner
    return None
