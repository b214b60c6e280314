"""Does what badday asks during a call, and at the end of a turn."""

from __future__ import annotations

from collections.abc import Awaitable
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import TYPE_CHECKING, Any

from . import errors, observers, scope, values, waiting, wire
from .call import Call, kept

if TYPE_CHECKING:
    from .wire import Message

#: The event loop of the latest async call, on which an async observer is most likely to work.
latest_loop: Any = None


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
                    await waiting.readable(connection.socket.fileno())
                connection.read()
            if "keep" in request and self.call:
                kept[request["keep"]] = self.call
            elif "observe" in request or "rerun" in request:
                self.send(await self._answer(request))
            else:
                return request

    async def _answer(self, request: Message) -> Message:
        before = scope.inner.set([])
        try:
            if "observe" in request:
                value = await self._finish(observers.read(request["observe"]), latest_loop)
                return {"value": values.encode(value, private=True)}
            call = kept[request["rerun"]]
            return values.returned(await self._finish(call.start(request), call.loop))
        except Exception as error:
            return errors.raised(error)
        finally:
            scope.inner.reset(before)

    async def _finish(self, value: Any, loop: Any) -> Any:
        """Runs a coroutine or a generator that no caller will."""
        if isinstance(value, GeneratorType):
            return list(value)
        if isinstance(value, AsyncGeneratorType):
            value = _items(value)
        if isinstance(value, CoroutineType):
            return await value if self.is_async else waiting.block_on(value, loop)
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
    return call.end(request)


async def make_async(call: Call) -> Any:
    return await _go_on(Conversation(call.path, call, is_async=True), call, None)


async def _go_on(talk: Conversation, call: Call, started: Awaitable[Any] | None) -> Any:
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
    return call.end(request)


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
