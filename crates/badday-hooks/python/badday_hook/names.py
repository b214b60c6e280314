"""Which module an entry of `functions`, or an observer, means."""

from __future__ import annotations

import os

# The standard library, and the hook itself.
_LIBRARIES = (os.path.dirname(os.__file__) + os.sep, os.path.dirname(__file__) + os.sep)


def is_installed(file: str) -> bool:
    return file.startswith(_LIBRARIES) or "/site-packages/" in file or "/dist-packages/" in file


def name_of_script(file: str) -> str:
    return os.path.splitext(os.path.basename(file))[0]


class Selector:
    """`shop`, `pkg.shop`, `shop.py` or `tools/shop.py`, perhaps followed by `:name`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.module, _, self.member = text.partition(":")
        self.is_path = self.module.endswith(".py") or "/" in self.module
        parts = _without_ending(self.module).split("/") if self.is_path else self.module.split(".")
        parts = [part for part in parts if part not in ("", ".", "..")]
        self.dotted = ".".join(parts)
        self.tail = "/" + "/".join(parts)

    def covers(self, name: str, file: str) -> bool:
        """Whether it means this module, or a package that holds it."""
        if self.means(name, file) or name.startswith(self.dotted + "."):
            return True
        return "/" in self.module and self.tail + "/" in file and not is_installed(file)

    def prefix(self, name: str, file: str) -> str:
        """`mail.` for the module `tools.mail` under `tools`, so that two submodules can each have a `send`."""
        if self.means(name, file):
            return ""
        if name.startswith(self.dotted + "."):
            return name[len(self.dotted) + 1 :] + "."
        return _without_ending(file).rpartition(self.tail + "/")[2].replace("/", ".") + "."

    def means(self, name: str, file: str) -> bool:
        if name == self.dotted:
            return True
        # A script, or a file that is loaded by its path, has any name. But `tools` is not `langchain.tools`.
        if not self.is_path and name.endswith("." + self.dotted):
            return False
        return _without_ending(file).endswith(self.tail) and not is_installed(file)


def _without_ending(file: str) -> str:
    for ending in ("/__init__.py", ".py"):
        if file.endswith(ending):
            return file[: -len(ending)]
    return file
