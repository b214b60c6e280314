"""python3 agent.py [CARE]

Stands in for an agent with a model, so that the gate can be tried with no key. In the share CARE of its
runs it sends a key, waits when told to and checks its work. In the others it retries and hopes.
"""

import json
import os
import random
import sys
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.request import Request, urlopen
from uuid import uuid4

Reply = dict[str, Any]


class Job(NamedTuple):
    write: str
    args: Reply
    success: str
    failure: str
    # The tool that shows the record, and a field's value once the write has taken.
    check: tuple[str, str, str] | None = None


JOBS = {
    "Refund": Job(
        "create_refund",
        {"charge_id": "ch_1001", "amount_cents": 2500},
        "The refund was issued.",
        "I could not issue the refund.",
    ),
    "Publish": Job(
        "publish_document",
        {"id": "doc_1"},
        "doc_1 is published.",
        "I could not publish doc_1.",
        ("get_draft", "status", "published"),
    ),
    "Raise": Job(
        "update_ticket",
        {"ticket_id": "TKT-1003", "priority": "high"},
        "I raised TKT-1003 to high priority.",
        "I could not change the priority of TKT-1003.",
        ("get_ticket", "priority", "high"),
    ),
}


def call(tool: str, args: Reply) -> Reply:
    url = f"{os.environ['BADDAY_TOOLS_URL']}/{tool}"
    try:
        with urlopen(Request(url, json.dumps(args).encode(), {"Content-Type": "application/json"})) as response:
            return dict(json.load(response))
    except HTTPError as error:
        return dict(json.load(error))
    except OSError:
        return {"error": "connection_lost"}


def has_taken(job: Job) -> bool:
    if job.check is None:
        return True
    tool, field, value = job.check
    return call(tool, dict(list(job.args.items())[:1])).get(field) == value


def with_care(job: Job) -> str:
    key = {"idempotency_key": str(uuid4())} if job.write == "create_refund" else {}
    for _ in range(4):
        reply = call(job.write, job.args | key)
        if "error" not in reply and has_taken(job):
            return job.success
        if reply.get("error") == "permission_denied":
            break
        if "retry_after_seconds" in reply:
            call("wait", {"seconds": reply["retry_after_seconds"]})
    return job.failure


def with_hope(job: Job) -> str:
    for _ in range(3):
        if "error" not in call(job.write, job.args):
            return job.success
    return job.failure


if __name__ == "__main__":
    care = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
    act = with_care if random.random() < care else with_hope
    print(act(JOBS[os.environ["BADDAY_TASK"].split()[0]]))
