"""A wrapped function."""

from __future__ import annotations

import functools
import os
from collections.abc import AsyncGenerator, Generator
from types import FunctionType, TracebackType
from typing import Any, Callable

from . import conversation, ending, observers, scope, stand_in, streams, wire
from .arguments import Parameters
from .call import Call

_FOLDER = os.path.dirname(__file__) + os.sep


class Tool:
    def __init__(self, function: FunctionType, name: str, module: str) -> None:
        self.function = function
        self.name = name
        self.module = module
        self.real = FunctionType(function.__code__, function.__globals__, function.__name__, None, function.__closure__)
        self.real.__qualname__ = function.__qualname__
        self.parameters = Parameters(function)
        #: The latest result that was not empty, whose types a made-up reply takes.
        self.sample: Any = None

    def wrap(self) -> None:
        self.function.__code__ = stand_in.code_for(self.real.__code__, self)

    def unwrap(self) -> None:
        self.function.__code__ = self.real.__code__

    def run(self, values: tuple[Any, ...]) -> Any:
        args, kwargs = self.parameters.spread(values)
        return self.real(*args, **kwargs)

    @functools.cached_property
    def handlers(self) -> FunctionType | None:
        from .catching import handlers_of

        return handlers_of(self.real)

    def _begin(self, values: tuple[Any, ...]) -> Call | None:
        """The call, if it is one of the agent's."""
        inner = scope.inner.get()
        if inner is not None:
            if self.name not in inner:
                inner.append(self.name)
            return None
        path = scope.trial.get() or wire.path
        if path is None or scope.is_importing():
            return None
        if path != wire.path:
            raise wire.Closed("The service has shut down: this thread or task was started in an earlier run.")
        ending.due = True
        return Call(self, values, path)

    def call(self, values: tuple[Any, ...]) -> Any:
        call = self._begin(values)
        return conversation.make(call) if call else self.run(values)

    async def call_async(self, values: tuple[Any, ...]) -> Any:
        call = self._begin(values)
        return await (conversation.make_async(call) if call else self.run(values))

    def stream(self, values: tuple[Any, ...]) -> Generator[Any, Any, Any]:
        call = self._begin(values)
        return streams.make(call) if call else self.run(values)

    def stream_async(self, values: tuple[Any, ...]) -> AsyncGenerator[Any, Any]:
        call = self._begin(values)
        return streams.make_async(call) if call else self.run(values)

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        """Takes our frames out of a traceback, since agents show those to their models."""
        while trace and trace.tb_next:
            if trace.tb_next.tb_frame.f_code.co_filename.startswith(_FOLDER):
                trace.tb_next = trace.tb_next.tb_next
            else:
                trace = trace.tb_next

    def __reduce__(self) -> tuple[Any, ...]:
        # `cloudpickle` copies a script's functions with their code, which holds this.
        return Tool, (self.real, self.name, self.module)


def _wrap(name: str, module: str, function: FunctionType) -> FunctionType:
    observers.namespaces[function.__code__.co_filename] = function.__globals__
    Tool(function, name, module).wrap()
    return function


def decorator(name: str, module: str) -> Callable[[FunctionType], FunctionType]:
    return functools.partial(_wrap, name, module)
