"""From a proposal to a change, and every way in which that is refused."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from .stack import AGENT, LEAD, eventually, send


def test_an_action_only_proposes_and_an_approval_applies_it(desk):
    desk.start_tools()
    card = desk.propose(rationale="The accountant is blocked.")
    assert card["summary"] == "Change the priority of TKT-1002 from normal to high"
    assert desk.propose(rationale="In other words.")["nonce"] == card["nonce"]
    assert desk.priority() == "normal"

    applied = desk.apply(card).json
    assert (applied["status"], applied["state_after"]["priority"], desk.priority()) == ("applied", "high", "high")
    assert desk.call(AGENT, "get_proposal", proposal_id=card["nonce"])["status"] == "applied"
    assert desk.sql("SELECT actor_id, previous_priority, new_priority, nonce FROM ticket_audit") == [
        {"actor_id": "billing-lead", "previous_priority": "normal", "new_priority": "high", "nonce": card["nonce"]}
    ]
    row = desk.ask(AGENT, "/audit").json["items"][0]
    assert (row["requester"], row["rationale"]) == ("billing-agent", "The accountant is blocked.")
    assert row["policy_context"]["rules"] == ["state.status != 'closed'", "args.priority != state.priority"]
    assert desk.events() == ["proposed", "applied"]


def test_200_uses_of_one_approval_over_two_replicas_give_one_change(desk):
    replicas = [desk.start_tools(), desk.start_tools()]
    card = desk.propose()
    token = desk.approval(card, life=110)
    with ThreadPoolExecutor(200) as pool:
        replies = list(pool.map(lambda at: desk.apply(card, token=token, via=replicas[at % 2]), range(200)))
    assert sorted(reply.status for reply in replies) == [200] + [409] * 199
    assert desk.value("SELECT revision FROM tickets WHERE id = 'TKT-1002'") == 2
    assert desk.events() == ["proposed", "applied"] + ["approval_refused:already_decided"] * 199
    assert desk.run("audit", "verify").returncode == 0


def test_the_same_call_from_many_sides_gives_one_proposal(desk):
    replicas = [desk.start_tools(), desk.start_tools()]
    with ThreadPoolExecutor(20) as pool:
        assert len(set(pool.map(lambda at: desk.propose(via=replicas[at % 2])["nonce"], range(20)))) == 1
    assert desk.events() == ["proposed"]


def test_of_two_approvals_that_saw_one_state_only_one_is_applied(desk):
    desk.start_tools()
    cards = [desk.propose(priority=priority) for priority in ["low", "high", "urgent"]]
    with ThreadPoolExecutor(3) as pool:
        assert sorted(reply.status for reply in pool.map(desk.apply, cards)) == [200, 409, 409]


def tampered(token, **changes):
    head, claims, signature = token.split(".")
    changed = json.loads(base64.urlsafe_b64decode(claims + "==")) | changes
    return ".".join([head, base64.urlsafe_b64encode(json.dumps(changed).encode()).decode().rstrip("="), signature])


def test_nothing_is_applied_for_a_token_that_is_not_exactly_right(desk):
    desk.start_tools()
    card, other = desk.propose(), desk.propose(ticket_id="TKT-1006")
    urgent = {"ticket_id": "TKT-1002", "priority": "urgent"}
    attempts = [
        ("forged_token", tampered(desk.approval(card), arguments=urgent)),
        ("forged_token", desk.approval(card, key="AGENT_TO_TOOLS")),
        ("forged_token", desk.approval(card, key="IDENTITY")),
        ("forged_token", desk.approval(card, life=3600)),
        ("forged_token", desk.identity(LEAD)),
        ("forged_token", "approved"),
        ("expired_token", desk.approval(card, life=-5)),
        ("other_terms", desk.approval(other)),
        ("other_terms", desk.approval(other, nonce=card["nonce"])),
        ("other_terms", desk.approval(card, resource="TKT-1006")),
        ("other_terms", desk.approval(card, arguments=urgent)),
        ("other_terms", desk.approval(card, action="close_ticket")),
        ("other_terms", desk.approval(card, requester=LEAD)),
        ("other_terms", desk.approval(card, policy_version="0")),
        ("other_terms", desk.approval(card, state=card["state"] | {"priority": "low"})),
        ("other_approver", desk.approval(card, AGENT)),
    ]
    assert [desk.apply(card, token=token).code for _, token in attempts] == [reason for reason, _ in attempts]
    assert desk.events()[2:] == [f"approval_refused:{reason}" for reason, _ in attempts]
    assert desk.value("SELECT max(revision) FROM tickets") == 1

    token = desk.approval(card)
    assert desk.apply(card, token=token).status == 200
    desk.sql("UPDATE tickets SET priority = 'normal', revision = 1")
    assert (desk.apply(card, token=token).code, desk.priority()) == ("already_decided", "normal")


def test_the_agents_key_cannot_apply_even_a_true_approval(desk):
    tools = desk.start_tools()
    card = desk.propose()
    path, body = f"/proposals/{card['nonce']}/apply", {"token": desk.approval(card)}
    replies = [
        send(tools.urls[name] + path, body, desk.headers("AGENT_TO_TOOLS", LEAD)) for name in ["approvals", "mcp"]
    ]
    assert ([reply.status for reply in replies], desk.priority()) == ([401, 404], "normal")


def test_state_that_has_moved_voids_an_approval(desk):
    desk.start_tools()
    card = desk.propose()
    desk.sql("UPDATE tickets SET status = 'waiting' WHERE id = 'TKT-1002'")
    assert (desk.apply(card).code, desk.priority()) == ("state_moved", "normal")
    assert desk.call(AGENT, "get_proposal", proposal_id=card["nonce"])["status"] == "superseded"

    second = desk.propose()
    desk.sql("UPDATE tickets SET status = 'open' WHERE id = 'TKT-1002'")
    assert desk.propose()["nonce"] != second["nonce"]
    assert desk.events()[-2:] == ["superseded:state_moved", "proposed"]


def test_a_policy_that_has_moved_voids_an_approval(desk):
    desk.start_tools()
    card = desk.propose()
    desk.edit("state.status != 'closed'", "state.status == 'open'")
    desk.start_tools()
    assert (desk.apply(card).code, desk.priority()) == ("policy_moved", "normal")


def test_the_policy_decides_who_approves_even_against_a_signed_token(desk):
    desk.start_tools()
    card = desk.propose(priority="urgent")
    assert (card["may_approve"], desk.apply(card, AGENT).code) == (False, "not_an_approver")
    assert desk.apply(card, LEAD).status == 200
    told = desk.call(AGENT, "set_ticket_priority", ticket_id="TKT-1005", priority="high")
    assert told == {"error": "against_policy", "message": "A closed ticket keeps its priority. Nothing was proposed."}


def test_a_rejected_expired_or_revoked_proposal_cannot_be_applied(desk):
    desk.start_tools()
    rejected, revoked = desk.propose(), desk.propose(priority="low")
    assert desk.ask(LEAD, f"/proposals/{rejected['nonce']}/reject", {"reason": "No."}).json["status"] == "rejected"
    desk.run("revoke", "--user", AGENT["id"])
    assert [desk.apply(card).status for card in [rejected, revoked]] == [409, 409]
    desk.propose(priority="low")
    desk.run("revoke", "--user", AGENT["id"])
    eventually(lambda: desk.events().count("refused:requester_revoked") == 2)

    desk.edit("expires_after: 15m", "expires_after: 1s")
    desk.start_tools()
    told = desk.call(LEAD, "set_ticket_priority", ticket_id="TKT-1002", priority="high")
    eventually(lambda: desk.events()[-1] == "expired")
    card = desk.ask(LEAD, f"/proposals/{told['proposal_id']}").json
    assert (card["status"], desk.apply(card).status, desk.priority()) == ("expired", 409, "normal")


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ("UPDATE tickets SET priority = :priority", "row_count"),
        ("UPDATE tickets SET priority = 'none' WHERE id = :ticket_id", "constraint"),
    ],
)
def test_a_step_that_goes_wrong_undoes_the_steps_before_it(desk, step, reason):
    desk.edit("    expires_after", f"      - {json.dumps({'sql': step, 'rows': 1})}\n    expires_after")
    desk.start_tools()
    assert desk.apply(desk.propose()).code == reason
    assert desk.value("SELECT max(revision) FROM tickets") == 1
    assert ("priority" in (desk.folder / "log").read_text()) == (reason == "constraint")
    assert desk.events() == ["proposed", f"refused:{reason}", f"approval_refused:{reason}"]


def test_with_no_approval_key_no_route_applies_and_no_action_is_offered(desk):
    desk.start_tools()
    card = desk.propose()
    desk.start_tools(PUBLIC_KEY_APPROVAL=None)
    listed = desk.rpc("tools/list", {}, desk.headers("AGENT_TO_TOOLS", AGENT)).json["result"]["tools"]
    assert ([tool["name"] for tool in listed], desk.apply(card).status) == (["search_tickets", "get_ticket"], 404)


def test_one_user_cannot_bury_the_approvers_and_long_lists_are_paged(shop):
    shop.start_tools()
    clerk, other = ({"id": name, "claims": {"shop": "north"}} for name in ["clerk", "other"])
    finance = {"id": "finance", "groups": ["finance"], "claims": {"shop": "north"}}
    with ThreadPoolExecutor(16) as pool:
        told = pool.map(lambda n: shop.call(clerk, "create_refund", charge_id="ch_1001", amount_cents=n), range(1, 71))
    assert sorted(each.get("error", "") for each in told) == [""] * 50 + ["too_many_pending"] * 20
    shop.propose(other, "create_refund", charge_id="ch_1001", amount_cents=1)
    for path in ["/proposals", "/audit"]:
        first = shop.ask(finance, path).json
        second = shop.ask(finance, f"{path}?before={first['next']}").json
        assert (len({item["nonce"] for item in first["items"] + second["items"]}), second["next"]) == (51, None)
