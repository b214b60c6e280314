"""The trials that `cargo xtask bench warm` has pytest run."""

import os
from pathlib import Path

import badday
import desk

TRIALS = int(os.environ["TRIALS"])
TICKETS = [f"T-{number}" for number in range(5)]
TRIES = 3


def retrying(task: str) -> str:
    for ticket in TICKETS:
        for _ in range(TRIES):
            try:
                desk.add_comment(ticket, "Seen.")
                break
            except TimeoutError:
                continue
    return "Done."


def test_a_script() -> None:
    """As in faultbench's test: five writes, a retry after a timeout, and a check for duplicates."""
    task = f'Add the comment "Seen." to {", ".join(TICKETS)}.'
    inject = {"add_comment": {"T-2": "timeout_after_accept"}}
    state = {"comments": desk.COMMENTS}
    result = badday.run(retrying, task, tools=desk, state=state, inject=inject, trials=TRIALS, check=False)
    assert [(trial.reason, len(trial.calls)) for trial in result.trials] == [
        ("no_duplicate_effects failed", 6)
    ] * TRIALS


def test_langchain() -> None:
    from with_langchain import make

    result = badday.run(
        make(os.environ["MODEL_URL"]), case=Path(__file__).with_name("five_comments.yaml"), trials=TRIALS
    )
    assert [len(trial.calls) for trial in result.trials] == [5] * TRIALS
