"""Python imports this before any program. Even Python 2 can read it, since an agent may start any interpreter."""

import os
import sys


def _start():
    # type: () -> None
    try:
        if os.environ.get("BADDAY_CA"):
            from badday_hook import trust

            trust.install()
    finally:
        if os.environ.get("BADDAY_HOOK"):
            from badday_hook import start

            start.start()


def _run_own():
    # type: () -> None
    """Runs the `sitecustomize` that this one hides."""
    from importlib.machinery import PathFinder

    folders = [os.path.abspath(folder) for folder in sys.path]
    here = os.path.dirname(os.path.abspath(__file__))
    spec = PathFinder.find_spec(__name__, folders[folders.index(here) + 1 :])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        module = sys.modules[__name__] = module_from_spec(spec)
        spec.loader.exec_module(module)


if sys.version_info[0] >= 3:  # noqa: UP036
    try:
        if sys.version_info >= (3, 9):  # noqa: UP036
            _start()
    finally:
        _run_own()
