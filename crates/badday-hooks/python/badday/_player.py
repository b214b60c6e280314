"""Plays the agent's turns in this process."""

from __future__ import annotations

import contextlib
import inspect
import os
import traceback
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable

from badday_hook import call, conversation, scope, wire

from ._results import Error
from ._state import State
from ._stopping import Stopped, Watchdog
from ._tools import Tools

if TYPE_CHECKING:
    import asyncio

    from badday_hook.wire import Message


class Player:
    def __init__(
        self, agent: Callable[..., object], setup: Callable[..., object] | None, tools: Tools, state: State
    ) -> None:
        self.agent, self.setup, self.tools, self.state = agent, setup, tools, state
        self.agent_takes = _parameters(agent)
        self.setup_takes = _parameters(setup) if setup else {}
        self.loop: asyncio.AbstractEventLoop | None = None
        self.env: dict[str, str] = {}
        #: The test's own values of those variables.
        self.replaced: dict[str, str | None] = {}

    @contextlib.contextmanager
    def playing(self) -> Iterator[None]:
        """Afterwards the functions, the state and the environment are as they were."""
        scope.install()
        self.watchdog = Watchdog()
        outer_path = wire.path
        try:
            with self.state.observed(), self.tools.wrapped(), self.watchdog:
                yield
        finally:
            wire.path, conversation.latest_loop = outer_path, None
            call.kept.clear()
            self._set_environment({})
            if self.loop:
                self.loop.close()

    def play(self, turn: Message, descriptor: int) -> Message:
        env = turn["env"]
        self._set_environment(env)
        wire.path = env.get("BADDAY_HOOK")
        before = scope.trial.set(wire.path)
        try:
            return self.watchdog.guard(descriptor, lambda: self._turn(turn))
        except Stopped:
            with contextlib.suppress(Stopped):
                self.watchdog.guard(descriptor, self._cancel_tasks)
            raise wire.Closed from None
        finally:
            scope.trial.reset(before)

    def _turn(self, turn: Message) -> Message:
        workdir = turn["env"].get("BADDAY_WORKDIR")
        offered = {"history": turn["history"], "workdir": workdir and Path(workdir)}
        try:
            if turn["turn"] == 1:
                self._start_trial(offered)
            outcome = self._ask(turn["task"], offered)
            self._cancel_tasks()
            conversation.end_turn()
            self.tools.check_none_is_late()
        except Error as error:
            return {"problem": str(error)}
        return outcome

    def _start_trial(self, offered: dict[str, Any]) -> None:
        self._cancel_tasks()
        call.kept.clear()
        self.state.memory.restore()
        self.tools.add_missing(os.environ.get("BADDAY_FUNCTIONS", "[]"), self.state.memory.add)
        if self.setup:
            # What it does through the tools is no call of the agent's.
            before = scope.inner.set([])
            try:
                self._finish(self.setup(**_taken(offered, self.setup_takes)))
            except Exception as error:
                raise Error(f"`setup` raised {_summary(error)}") from error
            finally:
                scope.inner.reset(before)
        else:
            self.state.check_is_as_at_first(self._finish)
        wire.notify({"started": "python"}, *self.tools.loaded)

    def _ask(self, task: str, offered: dict[str, Any]) -> Message:
        taken = _taken(offered, self.agent_takes)
        given = [task] if len(self.agent_takes) > len(taken) else []
        try:
            return {"answer": _text(self._finish(self.agent(*given, **taken)))}
        except (Exception, SystemExit) as error:
            if isinstance(error, SystemExit) and not error.code:
                return {"answer": ""}
            trace = traceback.format_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)
            return {"crashed": _summary(error), "trace": "".join(trace)}

    def _finish(self, value: object) -> object:
        if not inspect.isawaitable(value):
            return value
        import asyncio

        # One loop serves all trials, since a model's client keeps its connections in the loop that made them.
        self.loop = self.loop or asyncio.new_event_loop()
        try:
            return self.loop.run_until_complete(value)
        except asyncio.CancelledError:
            raise RuntimeError("the agent's task was cancelled") from None

    def _cancel_tasks(self) -> None:
        """As `asyncio.run` does when it ends."""
        if self.loop:
            import asyncio

            if tasks := asyncio.all_tasks(self.loop):
                for task in tasks:
                    task.cancel()
                self.loop.run_until_complete(asyncio.gather(*tasks, return_exceptions=True))

    def _set_environment(self, env: dict[str, str]) -> None:
        for name in self.replaced.keys() - env.keys():
            if (own := self.replaced.pop(name)) is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = own
        for name, value in env.items() - self.env.items():
            if name not in self.replaced:
                self.replaced[name] = os.environ.get(name)
            os.environ[name] = value
        self.env = env
        if env.get("BADDAY_CA"):
            from badday_hook import trust

            trust.install()


def _parameters(function: Callable[..., object]) -> Mapping[str, object]:
    try:
        return inspect.signature(function).parameters
    except ValueError:
        return {"task": None}


def _taken(offered: dict[str, Any], parameters: Mapping[str, object]) -> dict[str, Any]:
    return {name: value for name, value in offered.items() if name in parameters}


def _summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__


def _text(answer: Any) -> str:
    """The answer itself, from what a framework returns."""
    if isinstance(answer, Mapping) and answer.get("messages"):
        answer = answer["messages"][-1]
    if isinstance(answer, Mapping):
        answer = answer.get("output", answer.get("content", answer))
    elif not isinstance(answer, str):
        parts = (getattr(answer, name, None) for name in ("final_output", "output_text", "output", "text", "content"))
        answer = next((each for each in parts if isinstance(each, str) or not (each is None or callable(each))), answer)
    return "" if answer is None else str(answer)
