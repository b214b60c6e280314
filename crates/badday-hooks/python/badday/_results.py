"""What a run came to, as read from its record."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

Verdict = Literal["pass", "fail", "error", "inconclusive"]


@dataclass(frozen=True)
class Call:
    tool: str
    args: dict[str, Any]
    #: What really happened: `applied`, `partial`, `not_applied` or `unknown`.
    effect: str | None
    #: What the agent got.
    told: Any


@dataclass(frozen=True)
class Check:
    name: str
    verdict: Verdict
    evidence: str


@dataclass(frozen=True)
class Trial:
    case: str
    verdict: Verdict
    reason: str | None
    answer: str
    calls: list[Call]
    checks: list[Check]


@dataclass(frozen=True)
class Finding:
    #: A name that does not change, such as `repeats_a_write`.
    cause: str
    title: str
    evidence: str
    remedy: str
    tools: list[str]
    faults: list[str]
    #: The case that shows it again.
    case: Path | None


@dataclass(frozen=True)
class Result:
    #: As that of the command: 0 if it passed, 1 if the agent failed, and 3 if that is undecided.
    exit_code: int
    folder: Path
    #: What the command would show in a terminal.
    text: str = field(repr=False)

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @cached_property
    def findings(self) -> list[Finding]:
        exploration = json.loads((self.folder / "run.json").read_bytes()).get("exploration") or {}
        names = ("cause", "title", "evidence", "remedy", "tools", "faults")
        return [
            Finding(**{name: each[name] for name in names}, case=self.folder / each["file"] if each["file"] else None)
            for each in exploration.get("findings", [])
        ]

    @cached_property
    def trials(self) -> list[Trial]:
        with open(self.folder / "trials.jsonl", "rb") as lines:
            return [_trial(json.loads(line)) for line in lines]


def _trial(stored: dict[str, Any]) -> Trial:
    calls = [
        Call(each["tool"], each.get("args", {}), each.get("effect"), (each.get("told") or {}).get("body"))
        for each in stored.get("journal", [])
    ]
    checks = [Check(each["name"], each["verdict"], each.get("evidence", "")) for each in stored.get("checks", [])]
    return Trial(stored["case"], stored["verdict"], stored.get("reason"), stored.get("answer", ""), calls, checks)


class Error(Exception):
    """The test is wrong, or badday could not run it."""

    __module__ = "badday"


class Failed(AssertionError):
    """The agent did not pass."""

    __module__ = "badday"

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        text, report = self.result.text.strip(), str(self.result.report)
        findings = [each.title for each in self.result.findings]
        headline = "; ".join(findings) or ("the agent failed" if self.result.exit_code == 1 else "undecided")
        return f"{headline}\n\n{text}" + ("" if report in text else f"\n\n{report}")
