"""Tells the agent's own calls from those that a tool or an import makes."""

from __future__ import annotations

import functools
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from types import FrameType
from typing import Any, Callable, Optional

#: While a tool or an observer runs, the names of the wrapped functions that ran inside it.
inner: ContextVar[list[str] | None] = ContextVar("inner", default=None)
#: In a warm process, the socket of the trial that started this thread or task. So one that outlives its trial
#: cannot call into the next.
trial: ContextVar[str | None] = ContextVar("trial", default=None)
#: The named modules, by the file names in their code.
modules: set[str] = set()

_Scope = tuple[Optional[list[str]], Optional[str]]
_OUTSIDE = (None, None)


def is_importing() -> bool:
    """Whether a named module's top level is running, other than as the program."""
    frame: FrameType | None = sys._getframe(1) if modules else None
    while frame is not None:
        code = frame.f_code
        if code.co_name == "<module>" and code.co_filename in modules and frame.f_globals["__name__"] != "__main__":
            return True
        frame = frame.f_back
    return False


def _within(scope: _Scope, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    before = inner.set(scope[0]), trial.set(scope[1])
    try:
        return function(*args, **kwargs)
    finally:
        inner.reset(before[0])
        trial.reset(before[1])


@functools.cache
def install() -> None:
    """Hands the scope on to threads. Tasks inherit it by themselves."""
    start, submit = threading.Thread.start, ThreadPoolExecutor.submit

    def start_in_scope(self: threading.Thread) -> None:
        if (scope := (inner.get(), trial.get())) != _OUTSIDE:
            self.run = functools.partial(_within, scope, self.run)  # type: ignore[method-assign]
        start(self)

    def submit_in_scope(self: ThreadPoolExecutor, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if (scope := (inner.get(), trial.get())) == _OUTSIDE:
            return submit(self, fn, *args, **kwargs)
        # The scope goes with the job and not with the worker, which serves others later.
        return _within(_OUTSIDE, submit, self, functools.partial(_within, scope, fn), *args, **kwargs)

    threading.Thread.start = start_in_scope  # type: ignore[method-assign]
    ThreadPoolExecutor.submit = submit_in_scope  # type: ignore[method-assign,assignment]
