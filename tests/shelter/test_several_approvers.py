"""An action that needs more than one person."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from .stack import AGENT, send

FIRST, SECOND, THIRD = ({"id": name, "groups": ["leads"]} for name in ["first", "second", "third"])


@pytest.fixture
def till(declare, either):
    pay = {
        "parameters": {"amount": {"type": "integer", "minimum": 1, "maximum": 9999}},
        "lock": "SELECT paid FROM till",
        "approvals": "args.amount == 13 ? 0 : args.amount > 100 ? 2 : 1",
        "apply": [{"sql": "UPDATE till SET paid = paid + :amount", "rows": 1}],
    }
    stack = declare(either, "CREATE TABLE till (paid INTEGER); INSERT INTO till VALUES (0);", actions={"pay": pay})
    stack.start_tools()
    return stack


def test_the_rule_says_how_many_and_one_person_counts_once(till):
    assert till.call(AGENT, "pay", amount=13)["error"] == "failed"
    assert till.apply(till.propose(AGENT, "pay", amount=100), FIRST).json["status"] == "applied"
    card = till.propose(AGENT, "pay", amount=101)
    seen = till.apply(card, FIRST, till.approval(card, FIRST, note="Fine by me.")).json
    assert (seen["status"], seen["may_approve"], seen["approvals"][0]["note"]) == ("pending", False, "Fine by me.")
    assert till.apply(card, FIRST).code == "already_approved"
    assert till.call(AGENT, "get_proposal", proposal_id=card["nonce"])["approvals_given"] == 1
    assert till.value("SELECT paid FROM till") == 100
    with ThreadPoolExecutor(8) as pool:
        statuses = sorted(reply.status for reply in pool.map(till.apply, [card] * 8, [SECOND, THIRD] * 4))
    assert (statuses, till.value("SELECT paid FROM till")) == ([200] + [409] * 7, 201)
    assert till.events()[2:6] == ["proposed", "partly_approved", "approval_refused:already_approved", "applied"]


def test_an_approval_stops_counting_when_its_giver_could_no_longer_give_it(till):
    card = till.propose(AGENT, "pay", amount=500)
    till.apply(card, FIRST)
    till.run("revoke", "--user", "first")
    assert till.apply(card, SECOND).json["status"] == "pending"
    key = {"Authorization": f"Bearer {till.keys['GATEWAY_TO_TOOLS']}"}
    send(till.tools.urls["approvals"] + "/sign-ins", {"user": {"id": "second"}, "at": card["created_at"] + 1}, key)
    seen = till.apply(card, THIRD).json
    assert (seen["status"], [each["counts"] for each in seen["approvals"]]) == ("pending", [False, False, True])
    assert till.apply(card, FIRST).json["status"] == "applied"


def test_a_change_of_state_or_one_rejection_ends_it(till):
    card = till.propose(AGENT, "pay", amount=500)
    till.apply(card, FIRST)
    assert till.ask(SECOND, f"/proposals/{card['nonce']}/reject", {"reason": "No."}).json["status"] == "rejected"
    card = till.propose(AGENT, "pay", amount=500)
    till.apply(card, FIRST)
    till.sql("UPDATE till SET paid = 1")
    assert till.apply(card, SECOND).code == "state_moved"
