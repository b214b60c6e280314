"""Gives each test's record a folder of its own, and lists the reports at the end."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import pytest

_REPORT = "badday_report"


def pytest_addoption(parser: pytest.Parser) -> None:
    text = "the folder for badday's records and reports, one for each test (default: .badday/tests)"
    parser.getgroup("badday").addoption("--badday-out", metavar="DIR", help=text)


@pytest.fixture
def badday() -> ModuleType:
    """The `badday` module, with `explore` and `run`."""
    return sys.modules[__package__ or "badday"]


#: The running test, if there is one.
running: pytest.Item | None = None


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    global running
    running = item
    yield
    running = None


def reports() -> list[object]:
    return [value for name, value in running.user_properties if name == _REPORT] if running else []


def folder() -> str | None:
    if running is None:
        return None
    given = running.config.getoption("--badday-out")
    return os.path.join(running.config.invocation_params.dir, given or ".badday/tests")


def note_report(path: str) -> None:
    # These reach the main process of pytest-xdist, and JUnit XML.
    if running:
        running.user_properties.append((_REPORT, path))


def pytest_terminal_summary(terminalreporter: Any) -> None:
    tests = [each for outcome in ("failed", "passed") for each in terminalreporter.stats.get(outcome, [])]
    paths = [value for test in tests for name, value in getattr(test, "user_properties", []) if name == _REPORT]
    if paths:
        terminalreporter.section("badday reports")
        for path in paths:
            terminalreporter.line(path)
