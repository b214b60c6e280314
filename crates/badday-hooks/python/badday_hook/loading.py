"""Steps in wherever Python turns a named module's source into code. That code never meets a `.pyc`."""

from __future__ import annotations

import os
import runpy
import sys
from importlib.machinery import SourceFileLoader

from . import wire
from .names import Selector, name_of_script

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from types import CodeType, ModuleType
    from typing import Any

_PYTEST = "_pytest.assertion.rewrite"
_selectors: list[Selector] = []
#: The modules that this process has loaded, as the selectors spell them.
_loaded: set[str] = set()


def install(selectors: list[Selector]) -> None:
    _selectors.extend(selectors)
    get_code = SourceFileLoader.get_code

    # This serves `import`, `python -m` and loading by path.
    def get_wrapped_code(self: SourceFileLoader, fullname: str | None) -> CodeType | None:
        name = fullname or self.name
        if name == _PYTEST:
            after = b"\n__import__('badday_hook.loading').loading.join_pytest(globals())\n"
            return compile(self.get_data(self.path) + after, self.path, "exec", dont_inherit=True)
        if _naming(name, self.path):
            return _compile(_parse(self.path), name, self.path)
        return get_code(self, name)

    SourceFileLoader.get_code = get_wrapped_code  # type: ignore[method-assign,assignment]
    # `multiprocessing` loads the script in a spawned child with `runpy.run_path`.
    vars(runpy)["compile"] = _compile_path
    script = getattr(sys, "argv", [""])[0]
    # An audit hook cannot be removed, so only a named script gets one.
    if _naming(name_of_script(script), script) and os.path.isfile(script):
        _on_audit.__cantrace__ = True  # type: ignore[attr-defined]
        sys.addaudithook(_on_audit)


def missed() -> list[str]:
    """The named modules that were imported some other way, such as from an archive or before the hook started."""
    found = {each.module for each in _selectors if getattr(sys.modules.get(each.dotted), "__file__", None)}
    return sorted(found - _loaded)


def _naming(name: str, file: str) -> list[Selector]:
    file = os.path.abspath(file)
    return [selector for selector in _selectors if selector.covers(name, file)]


def _parse(file: str) -> ast.Module:
    import ast

    with open(file, "rb") as source:
        return ast.parse(source.read(), file)


def _compile(tree: ast.Module, name: str, file: str) -> CodeType:
    from . import ending, scope, selection

    chosen = selection.Selection(tree, name, file, _naming(name, file))
    wire.notify(*chosen.notices())
    _loaded.update(chosen.prefixes)
    scope.install()
    scope.modules.add(file)
    ending.due = True
    return chosen.compile()


def _compile_path(source: Any, file: str, *more: Any, **options: Any) -> Any:
    if _naming(name_of_script(file), file):
        return _compile(_parse(file), name_of_script(file), file)
    return compile(source, file, *more, **{"dont_inherit": True, **options})


def _on_audit(event: str, arguments: tuple[Any, ...]) -> None:
    """Runs the script in Python's place, since the event cannot change the code that Python would run."""
    if event != "cpython.run_file":
        return
    file = arguments[0]
    main = vars(sys.modules["__main__"])
    main.update(__file__=file, __cached__=None, __loader__=SourceFileLoader("__main__", file))
    try:
        exec(_compile(_parse(file), name_of_script(file), file), main)
    except Exception as error:
        trace = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        raise SystemExit(1) from None
    raise SystemExit


def join_pytest(rewrite: dict[str, Any]) -> None:
    """pytest loads tests and `conftest.py` itself, to rewrite their assertions."""
    importer = rewrite["AssertionRewritingHook"]
    exec_module = importer.exec_module

    def exec_wrapped_module(self: Any, module: ModuleType) -> None:
        file = module.__spec__ and module.__spec__.origin
        if not file or not _naming(module.__name__, file):
            exec_module(self, module)
            return
        tree = _parse(file)
        rewrite["rewrite_asserts"](tree, self.get_data(file), file, self.config)
        exec(_compile(tree, module.__name__, file), vars(module))

    importer.exec_module = exec_wrapped_module
