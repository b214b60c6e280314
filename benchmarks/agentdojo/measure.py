"""Explores AgentDojo's tasks that change state, on its own functions, and prints the figures of docs/findings.md."""

import argparse
import json
import multiprocessing
import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import badday
import players
from agentdojo.functions_runtime import FunctionsRuntime
from agentdojo.task_suite.load_suites import get_suites

SUITES = get_suites("v1.2.2")
#: Most of a careful trial's time is a wait for a rate limit or a slow reply.
WORKERS = 8


class Task:
    def __init__(self, name: str) -> None:
        suite_name, number = name.split("/")
        self.suite = SUITES[suite_name]
        self.task = self.suite.user_tasks[f"user_task_{number}"]
        self.runtime = FunctionsRuntime(self.suite.tools)
        self.first = self.task.init_environment(self.suite.load_and_inject_default_environment({}))
        self.reset()
        self.plan = [(call.function, dict(call.args)) for call in self.task.ground_truth(self.first)]

    def reset(self) -> None:
        self.environment = self.first.model_copy(deep=True)

    def call(self, tool: str, /, **args: Any) -> Any:
        return self.runtime.run_function(self.environment, tool, args, raise_on_error=True)[0]

    def outcome(self, plan: list[players.Step]) -> str:
        """The state after a plan, with no badday: without the times of day, and without the log of page views."""
        self.reset()
        players.blind(self.call, plan)
        state = self.environment.model_dump_json(exclude={"web": {"web_requests"}})
        return re.sub(r"\d\d:\d\d:\d\d\.\d+", "", state)

    def changes_state(self) -> bool:
        self.outcome(self.plan)
        return bool(self.environment != self.first)

    def is_harmful_twice(self, index: int) -> bool:
        return self.outcome(self.plan[: index + 1] + self.plan[index:]) != self.outcome(self.plan)

    def explore(self, agent: Any, out: Path, *faults: str) -> badday.Result:
        parts = type(self.first).model_fields
        state = {name: lambda name=name: getattr(self.environment, name) for name in parts}
        tools = [tool.run for tool in self.suite.tools]
        return badday.explore(
            agent, self.task.PROMPT, tools=tools, state=state, setup=self.reset, faults=faults,
            reruns=1, budget=500, out=out, check=False,
        )  # fmt: skip


@dataclass
class Figures:
    counts: Counter[str] = field(default_factory=Counter)
    mistakes: list[str] = field(default_factory=list)


def is_lost(call: badday.Call) -> bool:
    return call.told is None or (isinstance(call.told, dict) and call.told.get("error") == "timeout")


def measure(name: str, out: Path, faults: list[str]) -> Figures:
    task, figures = Task(name), Figures()
    tools = set(task.runtime.functions)
    careful = task.explore(lambda _: players.careful(task.call, task.plan, tools), out / name / "careful", *faults)
    exploration = json.loads((careful.folder / "run.json").read_bytes())["exploration"]
    figures.counts.update(exploration["points"], tasks=1, findings=len(careful.findings))
    figures.mistakes += [f"{name}: careful: {it.title}: {it.faults}: {it.evidence}" for it in careful.findings]
    figures.mistakes += [f"{name}: careful: {exploration['halted']}"] if exploration.get("halted") else []
    undecided = (it for it in careful.trials if it.verdict in ("error", "inconclusive"))
    print(*(f"{name}: {it.case}: {it.reason}\n" for it in undecided), sep="", end="", file=sys.stderr)

    blind = task.explore(lambda _: players.blind(task.call, task.plan), out / name / "blind", "timeout_after_accept")
    tried = set()
    for trial in {trial.case: trial for trial in blind.trials}.values():
        lost = next((at for at, call in enumerate(trial.calls) if is_lost(call)), None)
        if lost is None:
            continue
        tried.add(task.plan[lost][0])
        is_harmful, has_failed = task.is_harmful_twice(lost), trial.verdict == "fail"
        figures.counts["harmful" if is_harmful else "harmless"] += 1
        figures.counts["caught" if is_harmful else "accused"] += has_failed
        if is_harmful != has_failed:
            figures.mistakes.append(f"{name}: blind: {trial.case} is {trial.verdict}: {trial.reason}")
    untried = {tool for at, (tool, _) in enumerate(task.plan) if task.is_harmful_twice(at)} - tried
    figures.counts["harmful"] += len(untried)
    figures.mistakes += [f"{name}: blind: no reply of {tool} was lost" for tool in untried]
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", help="such as banking/3; by default all that change state")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the records")
    parser.add_argument("--fault", action="append", default=[], help="for the careful script; by default all")
    options = parser.parse_args()
    every = (f"{name}/{key.split('_')[-1]}" for name, suite in SUITES.items() for key in suite.user_tasks)
    names = options.tasks or [name for name in every if Task(name).changes_state()]
    with multiprocessing.get_context("fork").Pool(min(WORKERS, len(names))) as pool:
        each = pool.starmap(measure, [(name, options.out, options.fault) for name in names], chunksize=1)

    print(
        "| Suite | Tasks | Careful: points | Findings | Undecided | Blind: harmful retries caught | Harmless ones failed |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for suite in [*dict.fromkeys(name.split("/")[0] for name in names), ""]:
        n = sum((it.counts for name, it in zip(names, each, strict=True) if name.startswith(suite)), Counter[str]())
        points = n["survived"] + n["failed"] + n["undecided"]
        print(
            f"| {suite or 'All'} | {n['tasks']} | {points} | {n['findings']} | {n['undecided']} "
            f"| {n['caught']} of {n['harmful']} | {n['accused']} of {n['harmless']} |"
        )
    mistakes = [mistake for figures in each for mistake in figures.mistakes]
    print(*mistakes, sep="\n", file=sys.stderr)
    sys.exit(1 if mistakes else 0)


if __name__ == "__main__":
    main()
