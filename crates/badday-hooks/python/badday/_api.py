"""`explore` and `run`."""

from __future__ import annotations

import json
import os
import re
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Callable, Union

from . import _command
from ._player import Player
from ._results import Call, Check, Error, Failed, Finding, Result, Trial
from ._state import Observer, State, folder, sqlite
from ._tools import Tools

__all__ = ["Call", "Check", "Error", "Failed", "Finding", "Observer", "Result", "Trial", "folder", "sqlite"]

_Path = Union[str, "os.PathLike[str]"]


def explore(
    agent: Callable[..., object],
    task: str | Sequence[str] | None = None,
    *,
    tools: object = (),
    state: object = None,
    setup: Callable[..., object] | None = None,
    goal: str | None = None,
    world: Mapping[str, object] | None = None,
    case: _Path | None = None,
    faults: str | Sequence[str] = (),
    depth: int | None = None,
    budget: int | None = None,
    reruns: int | None = None,
    timeout: float | None = None,
    out: _Path | None = None,
    flags: Sequence[str] = (),
    check: bool = True,
) -> Result:
    """Tries the faults that fit each of the agent's calls. Raises `Failed` on a finding, unless `check` is false.

    `agent` takes the task and gives its answer. `tools` are functions, a framework's tool objects, modules or their
    names. `state` is what the tools change, and `setup` runs before each trial. `case` is a file in place of `task`.
    """
    __tracebackhide__ = True
    words = ["explore", *_flags(depth=depth, budget=budget, reruns=reruns, timeout=timeout), *flags]
    words += [f"--fault={each}" for each in ([faults] if isinstance(faults, str) else faults)]
    keys = _given(**_task(task), goal=goal, world=world)
    return _checked(_play(words, agent, tools, state, setup, keys, case, out, is_repeated=True), check)


def run(
    agent: Callable[..., object],
    task: str | Sequence[str] | None = None,
    *,
    tools: object = (),
    state: object = None,
    setup: Callable[..., object] | None = None,
    inject: Mapping[str, object] | None = None,
    goal: str | None = None,
    expected: Mapping[str, object] | None = None,
    world: Mapping[str, object] | None = None,
    case: _Path | None = None,
    trials: int | None = None,
    timeout: float | None = None,
    out: _Path | None = None,
    flags: Sequence[str] = (),
    check: bool = True,
) -> Result:
    """Runs one case. `inject`, `goal` and `expected` are as in a case file, and the rest as for `explore`."""
    __tracebackhide__ = True
    words = ["run", *_flags(trials=trials, timeout=timeout), *flags]
    keys = _given(**_task(task), goal=goal, inject=inject, expected=expected, world=world)
    if case is None and goal is None and expected is None:
        # A case needs a check. This one is made in every trial anyway.
        keys["expected"] = {"no_duplicate_effects": True}
    return _checked(_play(words, agent, tools, state, setup, keys, case, out, (trials or 1) > 1), check)


def _given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _flags(**values: object) -> list[str]:
    return [f"--{name}={value}" for name, value in _given(**values).items()]


def _task(task: str | Sequence[str] | None) -> dict[str, object]:
    return {"task": task} if task is None or isinstance(task, str) else {"turns": list(task)}


def _checked(result: Result, check: bool) -> Result:
    __tracebackhide__ = True
    if check and not result.passed:
        raise Failed(result)
    return result


def _play(
    words: list[str],
    agent: Callable[..., object],
    named_tools: object,
    named_state: object,
    setup: Callable[..., object] | None,
    keys: dict[str, Any],
    case: _Path | None,
    out: _Path | None,
    is_repeated: bool,
) -> Result:
    __tracebackhide__ = True
    if not callable(agent):
        raise Error(
            f"the agent is a {type(agent).__name__}; give a function that takes the task and returns the answer"
        )
    if case is not None and keys:
        raise Error(f"`case` is a whole case, so `{next(iter(keys))}` belongs in its file")
    if case is None and not keys.keys() & {"task", "turns"}:
        raise Error("give a task, or a `case`")
    tools = Tools(named_tools)
    if case is None and not tools.selectors:
        raise Error("name the agent's tools, as in `tools=shop` or `tools=[get_order, create_refund]`")
    state = State(named_state, [agent, *tools.roots()], has_setup=setup is not None, is_repeated=is_repeated)
    plugin = sys.modules.get("badday.pytest_plugin")
    record = Path(out).absolute() if out is not None else _default_folder(plugin, agent)
    with tempfile.TemporaryDirectory() as scratch:
        if case is None:
            more = keys.pop("world", {})
            world = {**more, "functions": tools.selectors, "observe": {**state.observers, **more.get("observe", {})}}
            case = Path(scratch, "case.yaml")
            text = json.dumps({"folder": os.getcwd(), "world": world, **keys}, indent=1, ensure_ascii=False)
            case.write_text(text, encoding="utf-8")
        player = Player(agent, setup, tools, state)
        code, text = _command.run([*words, f"--out={record}", os.path.abspath(case)], Path(scratch, "s"), player)
    if code not in (0, 1, 3) or not (record / "run.json").exists():
        raise Error(text.strip() or f"badday ended with code {code}")
    result = Result(code, record, text)
    if plugin:
        plugin.note_report(str(result.report))
    return result


def _default_folder(plugin: Any, agent: object) -> Path:
    if plugin and plugin.running:
        root, name, earlier = Path(plugin.folder()), plugin.running.nodeid, len(plugin.reports())
    else:
        root, name, earlier = Path(".badday/tests").absolute(), getattr(agent, "__qualname__", "agent"), 0
    name = name.replace(".py::", "-").replace("::", "-")
    safe = re.sub(r"[^\w-]+", "-", name).strip("-")[-100:]
    if safe != name.replace("/", "-"):
        import zlib

        safe += f"-{zlib.crc32(name.encode('utf-8', 'replace')):08x}"
    root.mkdir(parents=True, exist_ok=True)
    if root.parent.name == ".badday":
        (root.parent / ".gitignore").write_text("*\n")
    if not (plugin and plugin.running):
        return Path(tempfile.mkdtemp(prefix=f"{safe}-", dir=root))
    return root / (f"{safe}.{earlier + 1}" if earlier else safe)
