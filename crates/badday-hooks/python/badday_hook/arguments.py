"""A call's arguments by name, without those that a framework supplies."""

from __future__ import annotations

import functools
import re
import sys
import typing
from types import FunctionType
from typing import Any

from . import observers
from . import values as json_values
from .stand_in import VARARGS, VARKEYWORDS, parameters

_NAMES = {"self", "cls", "tool_call_id", "tool_use_id", "tool_context", "run_manager", "callbacks"}
_TYPES = re.compile(r"RunContext(Wrapper)?|Tool(Context|Runtime)|RunnableConfig")
_MARKS = re.compile(r"_?Depends|Dependency|Injected\w*")
# In these packages, a class such as `Context` is the framework's own.
_FRAMEWORKS = re.compile(r"(agents|pydantic_ai|lang(chain|graph)\w*|(fast)?mcp|strands|llama_index|google\.adk)\b")
_CONTEXTS = re.compile(r"\w*(Context|ContextWrapper|Runtime)")


class Parameters:
    def __init__(self, function: FunctionType) -> None:
        code = function.__code__
        self.function = function
        self.names = parameters(code)
        self.positional = code.co_argcount
        self.named = code.co_argcount + code.co_kwonlyargcount
        self.has_args = bool(code.co_flags & VARARGS)
        self.has_kwargs = bool(code.co_flags & VARKEYWORDS)

    def spread(self, values: tuple[Any, ...]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        if self.positional == len(values):
            return values, {}
        args = values[: self.positional] + (tuple(values[self.named]) if self.has_args else ())
        kwargs = dict(zip(self.names[self.positional : self.named], values[self.positional :]))
        return args, {**kwargs, **values[-1]} if self.has_kwargs else kwargs

    def given(self, values: tuple[Any, ...]) -> dict[str, Any]:
        """The arguments that the agent chose. Those in `**kwargs` stand beside the others."""
        named = dict(zip(self.names, values))
        if self.has_kwargs:
            named = {**named.pop(self.names[-1]), **named}
        supplied = self.supplied
        return {name: value for name, value in named.items() if name not in supplied and not _is_supplied(value)}

    def changed(self, values: tuple[Any, ...], changes: dict[str, Any]) -> tuple[Any, ...]:
        """`values`, with others for some of those that `given` names."""
        names = self.names[:-1] if self.has_kwargs else self.names
        new = tuple(changes.get(name, value) for name, value in zip(names, values))
        if self.has_kwargs:
            return (*new, {name: changes.get(name, value) for name, value in values[-1].items()})
        return new

    @functools.cached_property
    def hints(self) -> dict[str, Any]:
        """The annotations. One that cannot be evaluated stays text."""
        if sys.version_info >= (3, 14):
            import annotationlib

            written = annotationlib.get_annotations(self.function, format=annotationlib.Format.FORWARDREF)
        else:
            written = self.function.__annotations__
        return {name: self._evaluate(hint) for name, hint in written.items()}

    def _evaluate(self, hint: Any) -> Any:
        hint = getattr(hint, "__forward_arg__", hint)
        try:
            return eval(hint, self.function.__globals__) if isinstance(hint, str) else hint
        except Exception:
            return hint

    @functools.cached_property
    def supplied(self) -> set[str]:
        defaults = dict(zip(reversed(self.names[: self.positional]), reversed(self.function.__defaults__ or ())))
        defaults.update(self.function.__kwdefaults__ or {})
        marked = {name for name, default in defaults.items() if _is_mark(default)}
        return _NAMES | marked | {name for name, hint in self.hints.items() if _says_supplied(hint)}


def _is_mark(mark: object) -> bool:
    return any(_MARKS.fullmatch(each.__name__) for each in (mark if isinstance(mark, type) else type(mark)).__mro__)


def _says_supplied(hint: Any) -> bool:
    if isinstance(hint, str):
        code = re.sub(r"'[^']*'|\"[^\"]*\"", "", hint)
        marks = re.findall(r"\w+", code.partition(",")[2]) if "Annotated" in code else []
        return any(map(_TYPES.fullmatch, re.findall(r"\w+", code))) or any(map(_MARKS.fullmatch, marks))
    if hasattr(hint, "__metadata__"):
        return any(map(_is_mark, hint.__metadata__)) or _says_supplied(hint.__origin__)
    origin = typing.get_origin(hint)
    if json_values.is_union(origin):
        return any(map(_says_supplied, typing.get_args(hint)))
    return isinstance(origin or hint, type) and _is_context(origin or hint)


def _is_context(kind: type) -> bool:
    return any(
        _TYPES.fullmatch(each.__name__) or (_CONTEXTS.fullmatch(each.__name__) and _FRAMEWORKS.match(each.__module__))
        for each in kind.__mro__
    )


def _is_supplied(value: object) -> bool:
    kind: type = type(value)
    return kind not in json_values.SCALARS and (_is_service(kind) or _is_state(value))


def _is_state(value: object) -> bool:
    """Whether it is observed, or holds something that is. A tool that is handed its state must always get the real one."""
    parts = (
        value if isinstance(value, dict) else json_values.fields(value) if json_values.is_record(type(value)) else None
    )
    held = [id(part) for part in list((parts or {}).values()) if type(part) not in json_values.SCALARS]
    return not observers.state_ids().isdisjoint([id(value), *held])


@functools.lru_cache(maxsize=1024)
def _is_service(kind: type) -> bool:
    """A context, a connection, a client or a callback: it has behaviour, and is no value that a model could write."""
    if _is_context(kind):
        return True
    if json_values.is_data(kind) or hasattr(kind, "__next__"):
        return False
    members = {name: member for each in kind.__mro__[:-1] for name, member in vars(each).items()}
    return "__call__" in members or any(callable(member) and name[0] != "_" for name, member in members.items())
