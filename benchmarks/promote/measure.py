"""Promotes good runs, and plays variations of each in its own case. `docs/promote.md` has the method.

Usage: measure.py BADDAY FOLDER [--start N] [--every N] [--only SOURCE] [--runs FILE]. FOLDER keeps the traces and the cases.
"""

import argparse
import copy
import json
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import yaml
from material import SOURCES, Json, Run, fetch, tau_bench

COLUMNS = ["case", "replay", "idle", "skipped", "wrong", "doubled", "reads", "order", "wording", "private"]
PERSONAL = re.compile(r"(first|last|full)_name|address[12]|street|zip|dob|email|phone|last_four|passport_number")
PROSE = ["body", "summary", "message", "description", "thought"]
ADDING = re.compile(r"(?i)(send|book|create|add|post|place|reserve|schedule|append|purchase|fund|comment)")


class Loader(yaml.SafeLoader):
    """In a case, only `true` and `false` are booleans."""

    bool_values = {word: word for word in ["yes", "no", "on", "off"]} | {"true": True, "false": False}


def fields(value: Json) -> Iterator[tuple[str, Json]]:
    for name, inner in value.items() if isinstance(value, dict) else enumerate(value if type(value) is list else []):
        yield str(name), inner
        yield from fields(inner)


def personal_values(run: Run) -> set[str]:
    texts = [message["content"] for message in run.messages if message["role"] == "tool"]
    texts += [call["function"]["arguments"] for it in run.messages for call in it.get("tool_calls") or []]
    data = [json.loads(text) for text in texts if text.startswith(("{", "["))]
    return {value for name, value in fields(data) if PERSONAL.fullmatch(name) and isinstance(value, str) and value}


def variations(steps: list[Json], run: Run) -> Iterator[tuple[str, str, list[Json]]]:
    """Each with its column, and with the key of `proof` that it should earn."""
    writes = [at for at, step in enumerate(steps) if step.get("tool") in run.writes]
    reads = [step for step in steps if "tool" in step and step["tool"] not in run.writes]
    yield "idle", "fails", [step for step in steps if "answer" in step]
    if reads:
        yield "reads", "passes", [it for step in steps for it in [step] * (2 if step in reads else 1)]
    if not writes:
        return
    last = writes[-1]
    yield "skipped", "fails", [step for step in steps if step != steps[last]]
    for at in [at for at in writes if ADDING.match(steps[at]["tool"])][-1:]:
        yield "doubled", "fails", [*steps[: at + 1], *steps[at:]]
    args = steps[last].get("args", {})
    wrong = {name: value + 7 for name, value in args.items() if type(value) in (int, float)}
    named = re.compile(r"(_id|recipient|receiver|email|user|channel|destination)$")
    wrong |= {name: "x9" for name, value in args.items() if isinstance(value, str) and named.search(name)}
    wrong |= {name: value[1:] for name, value in args.items() if isinstance(value, list) and value}
    for name in list(wrong)[-1:]:
        yield "wrong", "fails", [*steps[:last], {**steps[last], "args": args | {name: wrong[name]}}, *steps[last + 1 :]]
    if len(writes) > 1 and writes[-2] == last - 1 and are_independent(steps[last - 1], steps[last]):
        yield "order", "passes", [*steps[: last - 1], steps[last], steps[last - 1], *steps[last + 1 :]]
    asked = " ".join(message["content"] for message in run.messages if message["role"] == "user").lower()
    reworded = copy.deepcopy(steps)
    for at, step in enumerate(reworded):
        for name in PROSE:
            text = step.get("args", {}).get(name)
            # What the user dictates is no free text.
            if isinstance(text, str) and " " in text and text.lower()[:15] not in asked:
                step["args"][name] = f"In other words ({at}): " + " ".join(reversed(text.split()))
    if reworded != steps:
        yield "wording", "passes", reworded


def are_independent(first: Json, second: Json) -> bool:
    return first["tool"] == second["tool"] and [*first.get("args", {}).values()][:1] != [*second["args"].values()][:1]


def measure(badday: Path, run: Run, folder: Path) -> dict[str, bool]:
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "varied").mkdir(parents=True)
    (folder / "trace.json").write_text(json.dumps({"messages": run.messages, "tools": run.tools}))

    def output(*words: str) -> str:
        done = subprocess.run([badday, *words], cwd=folder, capture_output=True, text=True, check=False)
        (folder / f"{words[0]}.txt").write_text(done.stdout + done.stderr)
        return done.stdout + done.stderr if done.returncode < 2 else ""

    said = output("promote", "trace.json", "--to", "case.yaml")
    if not said:
        return {"case": False}
    text = (folder / "case.yaml").read_text()
    case = yaml.load(text, Loader)
    steps = case["proof"].get("fails") or case["proof"]["passes"]
    varied = [("replay", "passes", steps), *variations(steps, run)]
    for column, key, script in varied:
        (folder / f"varied/{column}.yaml").write_text(
            json.dumps(case | {"proof": {key: script}}, ensure_ascii=False, indent=1)
        )
    errors = " ".join(re.findall(r"^error.*\n.*", checked := output("check", "varied"), re.MULTILINE))
    left = [it for it in personal_values(run) if re.search(rf"(?i)(?<![a-z\d]){re.escape(it)}(?![a-z])", text + said)]
    (folder / "left.txt").write_text("\n".join(left))
    right = {column: f"{column}.yaml" not in errors for column, _, _ in varied if checked}
    return {"case": bool(checked)} | right | ({"private": not left} if personal_values(run) else {})


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("badday", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take only each Nth run")
    parser.add_argument("--start", type=int, default=0, help="the first run to take")
    parser.add_argument("--only", action="append", help="a source's name")
    parser.add_argument("--runs", type=Path, help="a file of tau-bench's historical_trajectories")
    args = parser.parse_args()
    fetch(packages := args.folder / "packages")
    sources = {name: source(packages) for name, source in SOURCES.items()}
    sources |= {"tau-bench": tau_bench(args.runs)} if args.runs else {}
    print("| Source |", " | ".join(COLUMNS), "|\n|---|" + "--:|" * len(COLUMNS))
    for name in args.only or sources:
        right, tried = Counter[str](), Counter[str]()
        runs = [run for run in sources[name] if any(message.get("tool_calls") for message in run.messages)]
        for run in runs[args.start :: args.every]:
            folder = args.folder / name.replace(" ", "_") / run.name
            results = measure(args.badday.resolve(), run, folder)
            (folder / "wrong.txt").write_text("".join(f"{it}\n" for it, holds in results.items() if not holds))
            right.update(column for column, holds in results.items() if holds)
            tried.update(list(results))
        print(f"| {name} |", " | ".join(f"{right[it]}/{tried[it]}" for it in COLUMNS), "|", flush=True)


if __name__ == "__main__":
    main()
