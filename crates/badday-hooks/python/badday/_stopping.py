"""Stops an agent whose time is up. It runs in the test's own thread, since its connections may be bound to that."""

from __future__ import annotations

import select
import signal
import sys
import threading
from types import FrameType
from typing import Any, Callable, TypeVar

T = TypeVar("T")
_INTERVAL = 0.1
# Few programs use it, and one that arrives late is ignored.
_SIGNAL = signal.SIGURG


class Stopped(BaseException):
    """Raised inside the agent, as KeyboardInterrupt would be."""


class Watchdog:
    def __init__(self) -> None:
        self.thread = threading.get_ident()
        self.has_signals = threading.current_thread() is threading.main_thread()
        #: The connection of the turn that is being played. badday closes it when the time is up.
        self.watched: int | None = None
        self.tries = 0
        self.is_over = threading.Event()

    def __enter__(self) -> None:
        if self.has_signals:
            self.earlier_handler = signal.signal(_SIGNAL, self._interrupt)
        self.watching = threading.Thread(target=self._watch, daemon=True)
        self.watching.start()

    def __exit__(self, *_: object) -> None:
        self.is_over.set()
        self.watching.join()
        if self.has_signals:
            signal.signal(_SIGNAL, self.earlier_handler or signal.SIG_DFL)

    def guard(self, descriptor: int, work: Callable[[], T]) -> T:
        """Does the work, or raises `Stopped` once the connection is closed."""
        tracer, self.tries = sys.gettrace(), 0
        try:
            self.watched = descriptor
            return work()
        finally:
            self.watched = None
            if self.tries > 1:
                sys.settrace(tracer)

    def _is_due(self) -> bool:
        if (descriptor := self.watched) is None:
            return False
        poll = select.poll()
        poll.register(descriptor, select.POLLIN)
        return bool(poll.poll(0)) and self.watched is not None

    def _watch(self) -> None:
        while not self.is_over.wait(_INTERVAL):
            if not self._is_due():
                continue
            if self.has_signals:
                signal.pthread_kill(self.thread, _SIGNAL)
            else:
                import ctypes

                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.thread), ctypes.py_object(Stopped))

    def _interrupt(self, _: int, frame: FrameType | None) -> None:
        if not self._is_due():
            return
        self.tries += 1
        if self.tries > 1:
            # The agent caught the first, perhaps in a loop. So the next line of its handler raises too.
            while frame and frame.f_code is not Watchdog.guard.__code__:
                frame.f_trace, frame = _stop_at_next_line, frame.f_back
            sys.settrace(lambda *_: None)
        raise Stopped


def _stop_at_next_line(frame: FrameType, event: str, _: object) -> Any:
    if event == "line":
        raise Stopped
    return _stop_at_next_line
