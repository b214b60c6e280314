"""For `badday init`: reports which of the user's functions run, and inside which others. It changes no call."""

from __future__ import annotations

import os
import sys
import threading
from collections import Counter
from types import CodeType, FrameType
from typing import Any, Callable, Optional

from . import scope, survey_effects, survey_memory, survey_outline, values, wire
from .names import is_installed
from .stand_in import parameters
from .survey_effects import report, within

Tracer = Callable[[FrameType, str, Any], Optional["Tracer"]]

#: How often a function is looked at closely. A helper may run a million times.
_CLOSE_LOOKS = 40
_HOOK = os.path.dirname(os.path.dirname(__file__)) + os.sep
#: Before Python has added the script's folder. A module that is found here is found here from a copy too.
_FIXED_FOLDERS = tuple(folder + os.sep for folder in sys.path if os.path.isabs(folder))

#: For each of the user's files, the name of the function that starts at each line. Other files have None.
_files: dict[str, dict[tuple[int, str], str] | None] = {}
_looks: Counter[str] = Counter()


def start() -> None:
    scope.install()
    survey_effects.install()
    threading.settrace(_on_call)
    sys.settrace(_on_call)


def _on_call(frame: FrameType, _event: str, _argument: Any) -> Tracer | None:
    """Python calls this for every function of every library, and whenever a coroutine resumes."""
    try:
        code = frame.f_code
        if _files.get(code.co_filename, True) is not None:
            return _enter(frame, code)
        if code.co_name in survey_effects.WATCHED:
            survey_effects.look_at(frame)
    except Exception:
        # An exception here would be raised in the agent.
        return None
    return None


def _read(file: str, namespace: dict[str, Any]) -> dict[tuple[int, str], str] | None:
    _files[file] = None
    path = os.path.abspath(file)
    if not path.endswith(".py") or is_installed(path) or path.startswith(_HOOK):
        return None
    try:
        outline = survey_outline.Outline(path)
    except (OSError, SyntaxError):
        # Generated code can name a file that it did not come from.
        return None
    except Exception as error:
        wire.notify({"problem": f"{path} could not be read: {error!r}"})
        return None
    is_fixed = path.startswith(_FIXED_FOLDERS) or any(name.startswith("__editable__") for name in sys.modules)
    report("module", file=path, functions=outline.functions, mentions=outline.mentions, fixed=is_fixed)
    survey_memory.namespaces[path] = namespace
    _files[file] = outline.names
    return outline.names


def _enter(frame: FrameType, code: CodeType) -> Tracer | None:
    file = code.co_filename
    names = _files[file] if file in _files else _read(file, frame.f_globals)
    if names is None:
        return None
    is_import = code.co_name == "<module>" and frame.f_globals["__name__"] != "__main__"
    name = "<module>" if is_import else names.get((code.co_firstlineno, code.co_name))
    if name is None:
        return None
    function, outer = f"{os.path.abspath(file)}:{name}", scope.inner.get()
    _looks[function] += 1
    is_close = _looks[function] <= _CLOSE_LOOKS
    if is_close:
        survey_memory.compare()
        # A coroutine that resumes has its tracer already.
        if frame.f_trace is None:
            report("call", function=function, **_describe(frame))
    if function not in within():
        scope.inner.set([*within(), function])

    def on_event(_frame: FrameType, event: str, _argument: Any) -> Tracer:
        if event == "return":
            if is_close:
                survey_memory.compare()
            scope.inner.set(outer)
        return on_event

    frame.f_trace_lines = False
    return on_event


def _describe(frame: FrameType) -> dict[str, Any]:
    given = [frame.f_locals.get(name) for name in parameters(frame.f_code) if name not in ("self", "cls")]
    return {
        "texts": [values.scalar(each[:80]) for each in given if type(each) is str],
        "data": sum(each is not None and values.is_data(type(each)) for each in given),
        "callback": any(map(callable, given)),
    }
