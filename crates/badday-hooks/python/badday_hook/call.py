"""One call of the agent's: its arguments, its real outcome, and what its caller gets."""

from __future__ import annotations

import contextlib
import copy
import os
from typing import TYPE_CHECKING, Any

from . import errors, scope, values
from .rebuild import is_exact, rebuild, with_fields

if TYPE_CHECKING:
    from .tool import Tool
    from .wire import Message

#: The calls that badday may ask for again, by number.
kept: dict[int, Call] = {}
os.register_at_fork(after_in_child=kept.clear)


class Call:
    def __init__(self, tool: Tool, given: tuple[Any, ...], path: str) -> None:
        self.tool = tool
        self.values = given
        self.path = path
        self.named = tool.parameters.given(given)
        # The function and its caller may both change a list or a dict that they share.
        self.original = {name: _snapshot(value) for name, value in self.named.items()}
        self.result: Any = None
        self.error: BaseException | None = None
        self.inner: list[str] = []
        #: The event loop of an async caller.
        self.loop: Any = None

    def opening(self) -> Message:
        args = {name: values.encode_or_name(value) for name, value in self.named.items()}
        return {"call": self.tool.name, "module": self.tool.module, "args": args}

    def start(self, request: Message) -> Any:
        """Calls the real function, as a `run` or a `rerun` asks."""
        changes: dict[str, Any] = {}
        if "rerun" in request:
            changes = {name: _snapshot(value) for name, value in self.original.items()}
        if request.get("replace"):
            name, *path = (
                part.replace("~1", "/").replace("~0", "~") for part in request["replace"]["pointer"].split("/")[1:]
            )
            like = changes.get(name, self.named[name])
            data = _replaced(values.encode(like), path, request["replace"]["value"])
            changes[name] = rebuild(data, like, self.tool.parameters.hints.get(name))
        return self.tool.run(self.tool.parameters.changed(self.values, changes) if changes else self.values)

    def report(self) -> Message:
        answer = values.returned(self.result) if self.error is None else errors.raised(self.error)
        if self.error is None:
            with contextlib.suppress(Exception):
                answer["exact"] = is_exact(self.result, self.tool.parameters.hints.get("return"))
        if answer.get("returned"):
            self.tool.sample = self.result
        return {**answer, "inner": self.inner} if self.inner else answer

    async def meet(self, ending: Message, is_async: bool) -> Any:
        """As `end`, but a fault goes to the function's own handlers, whose work is part of this call."""
        if "raise" in ending and self.tool.handlers:
            before = scope.inner.set(self.inner)
            try:
                result = self.tool.handlers(*self.values, errors.exception(ending["raise"]))
                return await result if is_async else result
            except NameError:
                # A handler needs a local that only the function's work would bind.
                pass
            finally:
                scope.inner.reset(before)
        return self.end(ending)

    def end(self, ending: Message) -> Any:
        if "raise" in ending:
            raise errors.exception(ending["raise"])
        if "return" in ending:
            is_empty = self.result is None or (isinstance(self.result, (list, tuple, dict)) and not self.result)
            like = self.tool.sample if is_empty and self.tool.sample is not None else self.result
            return rebuild(ending["return"], like, self.tool.parameters.hints.get("return"))
        if self.error is not None:
            raise self.error
        return self.result


def _replaced(data: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    key = int(path[0]) if isinstance(data, list) else path[0]
    data[key] = _replaced(data[key], path[1:], value)
    return data


def _snapshot(value: Any, above: tuple[int, ...] = ()) -> Any:
    """A copy of the JSON-like parts of a value. Anything else stays the same object."""
    kind = type(value)
    if kind in values.SCALARS or id(value) in above:
        return value
    above = (*above, id(value))
    with contextlib.suppress(Exception):
        if kind in (list, tuple, set, bytearray):
            return kind(_snapshot(item, above) for item in value)
        if isinstance(value, dict) and (mapping := copy.copy(value)) is not value:
            for key, part in value.items():
                mapping[key] = _snapshot(part, above)
            return mapping
        if values.is_record(kind):
            return with_fields(value, {name: _snapshot(it, above) for name, it in (values.fields(value) or {}).items()})
    return value
