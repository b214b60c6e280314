"""Does what badday asks during a call, and at the end of a turn."""

from __future__ import annotations

import os
import threading
from collections.abc import Awaitable
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import TYPE_CHECKING, Any

from . import errors, observers, scope, values, waiting, wire
from .call import Call, kept

if TYPE_CHECKING:
    from .wire import Message

#: The event loop of the latest async call, on which an async observer is most likely to work.
latest_loop: Any = None
#: The async calls that wait for badday, each with its thread.
_suspended: dict[Conversation, int] = {}
os.register_at_fork(after_in_child=_suspended.clear)


class Conversation:
    def __init__(self, path: str, call: Call | None, is_async: bool = False) -> None:
        self.call = call
        self.is_async = False
        if is_async:
            self.become_async()
        self.connection = wire.Connection.open(path, call.opening() if call else {"ending": True})

    def become_async(self) -> None:
        global latest_loop
        assert self.call
        self.is_async = True
        latest_loop = self.call.loop = waiting.running_loop()

    def send(self, answer: Message) -> None:
        data = wire.line(answer)
        if len(data) > wire.LIMIT and "returned" in answer:
            data = wire.line({**answer, "returned": values.describe(data), "opaque": True})
        self.connection.send(data)

    async def serve(self) -> Message:
        """Answers requests, and gives the first that is the caller's own: a `run`, or the ending."""
        connection = self.connection
        while True:
            while (request := connection.take()) is None:
                if self.is_async:
                    await self._suspend()
                elif _suspended:
                    await self._serve_suspended()
                connection.read(wait=not self.is_async)
            if not _is_job(request):
                return request
            await self._do(request, self.is_async)

    async def _suspend(self) -> None:
        _suspended[self] = threading.get_ident()
        try:
            await waiting.readable(self.connection.socket.fileno())
        finally:
            _suspended.pop(self, None)

    async def _serve_suspended(self) -> None:
        """While this thread blocks, its async calls cannot answer. badday may be waiting for one of them to."""
        thread = threading.get_ident()
        others = {each.connection.socket.fileno(): each for each, its in list(_suspended.items()) if its == thread}
        while others:
            for descriptor in waiting.any_readable([self.connection.socket.fileno(), *others]):
                if descriptor not in others:
                    return
                other = others[descriptor]
                if (request := other.connection.take_if(_is_job)) is None:
                    del others[descriptor]
                else:
                    await other._do(request, is_async=False)

    async def _do(self, request: Message, is_async: bool) -> None:
        if "keep" not in request:
            self.send(await self._answer(request, is_async))
        elif self.call:
            kept[request["keep"]] = self.call

    async def _answer(self, request: Message, is_async: bool) -> Message:
        before = scope.inner.set([])
        try:
            if "observe" in request:
                value = await _finish(observers.read(request["observe"]), latest_loop, is_async)
                return {"value": values.encode(value, private=True)}
            call = kept[request["rerun"]]
            return values.returned(await _finish(call.start(request), call.loop, is_async))
        except Exception as error:
            return errors.raised(error)
        finally:
            scope.inner.reset(before)


def _is_job(request: Message) -> bool:
    return "observe" in request or "rerun" in request or "keep" in request


async def _finish(value: Any, loop: Any, is_async: bool) -> Any:
    """Runs a coroutine or a generator that no caller will."""
    if isinstance(value, GeneratorType):
        return list(value)
    if isinstance(value, AsyncGeneratorType):
        value = _items(value)
    if isinstance(value, CoroutineType):
        return await value if is_async else waiting.block_on(value, loop)
    return value


async def _items(stream: AsyncGeneratorType[Any, Any]) -> list[Any]:
    return [item async for item in stream]


def _run(call: Call, request: Message) -> None:
    before = scope.inner.set(call.inner)
    try:
        call.result, call.error = call.start(request), None
    except Exception as error:
        call.result, call.error = None, error
    finally:
        scope.inner.reset(before)


def make(call: Call) -> Any:
    talk = Conversation(call.path, call)
    try:
        while "run" in (request := waiting.at_once(talk.serve())):
            _run(call, request)
            if isinstance(call.result, CoroutineType):
                # A plain function that returns a coroutine has done nothing yet.
                return _go_on(talk, call, call.result)
            talk.send(call.report())
    finally:
        if not isinstance(call.result, CoroutineType):
            talk.connection.close()
    # A coroutine would turn a real `StopIteration` into another error.
    return waiting.at_once(call.meet(request, is_async=False)) if "raise" in request else call.end(request)


async def make_async(call: Call) -> Any:
    request = await _serve_async(Conversation(call.path, call, is_async=True), call, None)
    return await call.meet(request, is_async=True)


async def _go_on(talk: Conversation, call: Call, started: Awaitable[Any]) -> Any:
    return call.end(await _serve_async(talk, call, started))


async def _serve_async(talk: Conversation, call: Call, started: Awaitable[Any] | None) -> Message:
    talk.become_async()
    try:
        while started or "run" in (request := await talk.serve()):
            before = scope.inner.set(call.inner)
            try:
                call.result, call.error = await (started or call.start(request)), None
            except Exception as error:
                call.result, call.error = None, error
            finally:
                scope.inner.reset(before)
            started = None
            talk.send(call.report())
    finally:
        talk.connection.close()
    return request


def end_turn() -> None:
    if wire.path is None:
        return
    try:
        talk = Conversation(wire.path, None)
        try:
            waiting.at_once(talk.serve())
        finally:
            talk.connection.close()
    except wire.Closed:
        pass
