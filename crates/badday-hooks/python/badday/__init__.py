"""Tests an agent against tools that fail in ordinary ways, in the test's own process."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._api import Observer, explore, folder, run, sqlite
    from ._results import Call, Check, Error, Failed, Finding, Result, Trial

__all__ = [
    "Call",
    "Check",
    "Error",
    "Failed",
    "Finding",
    "Observer",
    "Result",
    "Trial",
    "explore",
    "folder",
    "run",
    "sqlite",
]

if not TYPE_CHECKING:
    # pytest imports this package in every run, so the rest waits until a test uses it.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'badday' has no attribute {name!r}")
        return getattr(importlib.import_module("._api", __name__), name)
