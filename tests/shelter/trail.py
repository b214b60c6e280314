"""Audit rows in bulk, written and chained as the manual describes them."""

import hashlib
import json

from .stack import AGENT, LEAD

AUDITOR = {"id": "auditor", "groups": ["auditors", "billing", "leads"]}


PARTS = {
    "request": ["requester", "resource", "state_before", "state_after", "rationale", "payload"],
    "approver": ["approver"],
    "context": ["policy_context"],
}


def digest(values):
    return hashlib.sha256(json.dumps(values, separators=(",", ":"), ensure_ascii=False).encode()).hexdigest()


def hash_of(row):
    if "salts" not in row:
        return digest([value for column, value in row.items() if column != "hash"])
    salts, erased = (json.loads(row[column] or "{}") for column in ["salts", "erased"])
    parts = [erased.get(part) or digest([salts[part], *map(row.get, columns)]) for part, columns in PARTS.items()]
    return "v2-" + digest([*map(row.get, ["seq", "at", "event", "reason", "nonce", "action", "previous_hash"]), *parts])


def row(resource="TKT-1002", event="proposed", requester=AGENT, approver=None, team="billing", context=(), **columns):
    """A row of the helpdesk, without its place in the chain."""
    state = {"subject": "Charged twice", "team": team, "status": "open", "priority": "normal", "revision": 1}
    approver = approver or (LEAD if event in ["applied", "rejected"] else None)
    context = {"policy_version": "v1", "requester": requester, "approver": approver, "rules": [], **dict(context)}
    return {
        "at": "2025-03-10T12:00:00.000Z",
        "event": event,
        "reason": None,
        "nonce": None,
        "requester": requester["id"],
        "approver": approver and approver["id"],
        "action": "set_ticket_priority",
        "resource": resource,
        "state_before": json.dumps(state),
        "state_after": json.dumps(state | {"priority": "high", "revision": 2}) if event == "applied" else None,
        "policy_context": json.dumps(context),
        "rationale": None,
        "payload": json.dumps({"ticket_id": resource, "priority": "high"}),
    } | columns


def append(stack, rows):
    """Gives their numbers."""
    last = stack.sql("SELECT seq, hash FROM shelter.audit ORDER BY seq DESC LIMIT 1")
    last, chained = last[0] if last else {"seq": 0, "hash": "0" * 64}, []
    for each in rows:
        seq = last["seq"] + 1
        last = {"seq": seq, **each, "nonce": f"prop_{seq:024x}", "previous_hash": last["hash"]}
        last |= {"hash": None, "salts": json.dumps(dict.fromkeys(PARTS, f"salt_{seq}")), "erased": None}
        last["hash"] = hash_of(last)
        chained.append(list(last.values()))
    with stack.connect() as connection:
        if stack.cluster:
            with connection.cursor().copy("COPY shelter.audit FROM STDIN") as copy:
                for values in chained:
                    copy.write_row(values)
        else:
            connection.execute("BEGIN")
            connection.executemany(f"INSERT INTO shelter_audit VALUES ({', '.join('?' * 18)})", chained)
            connection.execute("COMMIT")
    return [values[0] for values in chained]
