"""The last conversation of a process, in which late calls land and the state is read."""

from __future__ import annotations

import atexit
import os
import threading

from . import loading, wire

#: Whether a module was loaded, or a call made, since the last ending.
due = False


def install() -> None:
    # Python calls this before any `atexit` function, and so does a child of `multiprocessing`.
    join_threads = threading._shutdown  # type: ignore[attr-defined]

    def shutdown() -> None:
        try:
            for name in loading.missed():
                why = "it has no Python source file, or was loaded before the hook or by an importer of its own"
                wire.notify({"problem": f"the functions of `{name}` could not be wrapped: {why}"})
            # Thread pools still take work now, which a late call or an observer may need.
            _end_if_due()
        finally:
            join_threads()
        _end_if_due()

    threading._shutdown = shutdown  # type: ignore[attr-defined]
    atexit.register(_end_if_due)
    os.register_at_fork(after_in_child=_forget)


def _forget() -> None:
    global due
    due = False


def _end_if_due() -> None:
    if due:
        from . import conversation

        _forget()
        conversation.end_turn()
