"""Calls of generators. One lasts from its first item to its last, which reach the caller as they are made."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Generator
from typing import TYPE_CHECKING, Any

from . import errors, scope, values
from .call import Call
from .conversation import Conversation
from .waiting import at_once

if TYPE_CHECKING:
    from .wire import Message

# A stream may be endless.
_MOST_REPORTED = 1000


def _report(call: Call, items: list[Any]) -> Message:
    if isinstance(call.error, Exception):
        return {**errors.raised(call.error), "inner": call.inner}
    return {"returned": items, "opaque": True, "inner": call.inner}


def _made_up(call: Call, ending: Message) -> list[Any]:
    value = call.end(ending)
    return value if isinstance(value, list) else [value]


def _end(call: Call, ending: Message) -> Any:
    """The caller has the items already, so only an error can still reach it, unless it has stopped reading."""
    return call.end(ending if "raise" in ending and not isinstance(call.error, GeneratorExit) else {})


def make(call: Call) -> Generator[Any, Any, Any]:
    talk = Conversation(call.path, call)
    try:
        request = at_once(talk.serve())
        if "run" not in request:
            yield from _made_up(call, request)
            return None
        stream = call.start(request)
        step, sent = stream.send, None
        items: list[Any] = []
        while True:
            before = scope.inner.set(call.inner)
            try:
                item = step(sent)
            except StopIteration as stop:
                call.result = stop.value
                break
            except (Exception, GeneratorExit) as error:
                call.error = error
                break
            finally:
                scope.inner.reset(before)
            if len(items) < _MOST_REPORTED:
                items.append(values.encode_or_name(item))
            try:
                step, sent = stream.send, (yield item)
            except BaseException as error:
                step, sent = stream.throw, error
        talk.send(_report(call, items))
        request = at_once(talk.serve())
    finally:
        talk.connection.close()
    return _end(call, request)


async def make_async(call: Call) -> AsyncGenerator[Any, Any]:
    talk = Conversation(call.path, call, is_async=True)
    try:
        request = await talk.serve()
        if "run" not in request:
            for item in _made_up(call, request):
                yield item
            return
        stream = call.start(request)
        step, sent = stream.asend, None
        items: list[Any] = []
        while True:
            before = scope.inner.set(call.inner)
            try:
                item = await step(sent)
            except StopAsyncIteration:
                break
            except (Exception, GeneratorExit) as error:
                call.error = error
                break
            finally:
                scope.inner.reset(before)
            if len(items) < _MOST_REPORTED:
                items.append(values.encode_or_name(item))
            try:
                step, sent = stream.asend, (yield item)
            except BaseException as error:
                step, sent = stream.athrow, error
        talk.send(_report(call, items))
        request = await talk.serve()
    finally:
        talk.connection.close()
    _end(call, request)
