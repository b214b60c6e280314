"""The two ways to wait. A conversation is written once, as a coroutine, and a sync caller's never suspends."""

from __future__ import annotations

import contextvars
import select
import sys
from collections.abc import Awaitable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")


def at_once(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]
    raise AssertionError("a sync conversation was suspended")


def running_loop() -> asyncio.AbstractEventLoop | None:
    module = sys.modules.get("asyncio")
    return module._get_running_loop() if module else None


async def readable(descriptor: int) -> None:
    loop = running_loop()
    if loop is not None:
        ready = loop.create_future()
        loop.add_reader(descriptor, lambda: None if ready.done() else ready.set_result(None))
        try:
            await ready
        finally:
            loop.remove_reader(descriptor)
    elif "trio" in sys.modules:
        await sys.modules["trio"].lowlevel.wait_readable(descriptor)
    else:
        any_readable([descriptor])


def any_readable(descriptors: list[int]) -> list[int]:
    poll = select.poll()
    for each in descriptors:
        poll.register(each, select.POLLIN)
    return [each for each, _ in poll.poll()]


def block_on(awaitable: Awaitable[T], home: asyncio.AbstractEventLoop | None) -> T:
    """Finishes async work for a sync caller. It uses the loop `home` if it can, since clients are bound to theirs."""
    import asyncio

    async def work() -> T:
        return await awaitable

    here = running_loop()
    if home is not None and home is not here and home.is_running():
        return asyncio.run_coroutine_threadsafe(work(), home).result()
    if here is not None:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(contextvars.copy_context().run, asyncio.run, work()).result()
    if home is not None and not home.is_closed():
        return home.run_until_complete(work())
    # Not `asyncio.run`, which would unset this thread's own loop.
    loop = asyncio.new_event_loop()
    try:
        return loop.run_until_complete(work())
    finally:
        loop.close()
