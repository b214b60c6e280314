"""Tools and actions on an upstream: what is offered, what is sent, and what is said of it afterwards."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from .payments import CLERK, CONTROLLER, FINANCE, TOKEN
from .stack import eventually

BOTH = pytest.mark.parametrize("protocol", ["http", "mcp"])
CHECK = {"applied": "after.refunded == state.refunded + args.amount", "wait": "300ms"}
LOST, NEVER_ARRIVED = (True, None), (False, None)


def propose(stack, amount=5, user=CLERK):
    return stack.propose(user, "refund", id="ch_1", amount=amount)


def outcome(stack, card=None):
    """Approves it, and gives the audit trail's word for how it ended."""
    card = card or propose(stack)
    assert stack.apply(card, FINANCE).status == 200
    eventually(lambda: not stack.events()[-1].startswith("applying"))
    return stack.events()[-1]


def offered(stack):
    reply = stack.rpc("tools/list", {}, stack.headers("AGENT_TO_TOOLS", CLERK))
    return [tool["name"] for tool in reply.json["result"]["tools"]]


@BOTH
def test_a_read_gives_only_its_fields_with_every_digit_and_never_the_credential(protocol, fenced, payments):
    stack = fenced(protocol)
    charge = {"amount": str(2**60 + 1), "refunded": 0, "version": 1, "holder": "A holder", "echo": "Bearer [secret]"}
    assert stack.call(CLERK, "get_charge", id="ch_1") == charge
    assert outcome(stack, propose(stack, str(2**60 + 1))) == "applied:acknowledged"
    assert payments.charge["refunded"] == 2**60 + 1
    assert TOKEN not in (stack.folder / "log").read_text() + stack.run("audit", "export").stdout


def test_neither_the_model_nor_a_missing_claim_can_widen_a_call(fenced, payments):
    stack = fenced()
    assert stack.call(CLERK | {"claims": {"shop": "south"}}, "get_charge", id="ch_1")["error"] == "not_found"
    assert stack.call(CLERK, "get_charge", id="ch_1", shop="south")["error"] == "invalid_arguments"
    assert stack.call(FINANCE, "get_charge", id="ch_1")["error"] == "not_allowed"
    for text in ["..", ".", "", "../../south/charges/ch_1", "a\\..\\b"]:
        assert stack.call(CLERK, "get_charge", id=text)["error"] == "invalid_arguments"
    assert stack.call(CLERK, "get_charge", id="a/b?c=%2e#d {user.id}")["error"] == "not_found"
    assert payments.paths[1:] == ["/shops/north/charges/a%2Fb%3Fc%3D%252e%23d%20%7Buser.id%7D"]


def test_what_each_reply_is_taken_to_mean_with_no_key_and_no_check(fenced, payments):
    stack = fenced(call={"refusals": ["card_declined"]})
    for reply, wanted in [
        ((200, {"id": "re_1", "error": None}), "applied:acknowledged"),
        ((402, {"error": "no funds"}), "failed:upstream_refused"),
        ((429, {}), "failed:upstream_refused"),
        ((200, {"ok": False, "error": "card_declined"}), "failed:upstream_refused"),
        ((200, {"errors": [{"message": "timeout"}]}), "unknown:no_answer"),
        ((202, {"id": "re_1"}), "unknown:not_confirmed"),
        ((207, [{"status": 403}]), "unknown:not_confirmed"),
        ((200, {"result": '{"error": "card_declined"}'}), "failed:upstream_refused"),
        ((200, {"note": "card_declined"}), "applied:acknowledged"),
        ((303, {}), "unknown:no_answer"),
        ((408, {}), "unknown:no_answer"),
        ((500, {}), "unknown:no_answer"),
        (None, "unknown:no_answer"),
    ]:
        payments.spoilt, payments.sent, card = [(False, reply)], [], propose(stack)
        assert (outcome(stack, card), len(payments.sent)) == (wanted, 1), reply
        stack.ask(FINANCE, f"/proposals/{card['nonce']}/settle", {"happened": False, "note": "Looked."})


def test_a_rule_for_success_takes_the_place_of_the_usual_signs(fenced, payments):
    stack = fenced(call={"success": "reply.result == 'done'", "refusals": ["declined"]})
    payments.spoilt = [(False, (200, {"result": "declined"})), (True, (200, {"result": "done", "status": "failed"}))]
    assert [outcome(stack), outcome(stack)] == ["failed:upstream_refused", "applied:acknowledged"]


def test_an_error_or_a_page_in_place_of_the_record_is_no_evidence(fenced, payments):
    stack = fenced(check=CHECK | {"repeat_if_absent": True})
    for extra in [{"status": "error"}, {"errors": ["stale"]}, {"has_more": True}]:

        def lost(extra=extra):
            payments.read_as = (200, payments.charge | extra)
            return LOST

        payments.spoilt, payments.sent, payments.read_as = [lost], [], None
        card = propose(stack)
        assert (outcome(stack, card), len(payments.sent)) == ("unknown:no_answer", 1)
        stack.ask(FINANCE, f"/proposals/{card['nonce']}/settle", {"happened": True, "note": "Looked."})


def test_a_record_that_looks_like_an_error_gives_no_hidden_field(fenced, payments):
    stack = fenced()
    stack.edit('"echo"\n', '"echo"], "where": "item.shop == user.shop", "not_found": ["no such"\n')
    stack.start_tools(UPSTREAM_PAY_TOKEN=TOKEN)
    declined = payments.charge | {"status": "failed", "message": "The card is stolen."}
    for shop in ["south", None, "north"]:
        payments.read_as = (200, declined | ({"shop": shop} if shop else {}))
        read = stack.call(CLERK, "get_charge", id="ch_1")
        proposed = stack.call(CLERK, "refund", id="ch_1", amount=5, rationale="It came broken.")
        assert ("amount" in read) == (shop == "north")
        assert "counts as an error" in proposed["message"]
        assert "stolen" not in json.dumps([read, proposed])
    payments.read_as = (200, {"error": "no such charge"})
    assert stack.call(CLERK, "get_charge", id="ch_1")["error"] == "not_found"
    assert "no such charge" in stack.call(CLERK, "refund", id="ch_1", amount=5, rationale="It came broken.")["message"]


def test_a_list_says_when_it_has_more_and_text_keeps_its_letters(fenced, payments):
    stack = fenced()
    stack.edit('"rows": "one"', '"rows": {"max": 2}')
    stack.edit('"route": "GET', '"select": "results", "route": "GET')
    stack.start_tools(UPSTREAM_PAY_TOKEN=TOKEN)
    for rest, has_more in [
        ({"next": None, "meta": {"next_cursor": ""}}, False),
        ({"next": "https://pay.example/?page=2"}, True),
        ({"response_metadata": {"next_cursor": "abc"}}, True),
        ({"a": {"pageInfo": {"hasNextPage": True}}}, True),
        ({"results": [{"amount": 1}] * 3}, True),
    ]:
        payments.read_as = (200, {"results": [{"amount": 1, "next": 2}], **rest})
        assert stack.call(CLERK, "get_charge", id="ch_1")["has_more"] == has_more, rest
    latin = '{"results": [{"echo": "Müller"}]}'.encode("latin-1")
    payments.read_as = (200, latin, "application/json; charset=ISO-8859-1")
    assert stack.call(CLERK, "get_charge", id="ch_1")["items"][0]["echo"] == "Müller"
    payments.read_as = (200, latin)
    assert stack.call(CLERK, "get_charge", id="ch_1")["error"] == "unavailable"


def test_a_worker_that_was_taken_over_sends_nothing(fenced, payments):
    stack, real_get, taken = fenced("mcp"), payments.get, threading.Event()
    card = propose(stack)

    def slow_state(*given):
        """So slow that the tools are listed again before the call, and another worker takes over meanwhile."""
        time.sleep(2.1)
        payments.get, payments.on_list = real_get, take_over
        return real_get(*given)

    def take_over():
        if stack.sql("UPDATE shelter.proposals SET worker = 'other' WHERE status = 'applying' RETURNING id"):
            payments.on_list = lambda: None
            taken.set()

    payments.get = slow_state
    stack.apply(card, FINANCE)
    assert taken.is_set() and payments.sent == []


def test_an_mcp_error_is_no_proof_that_nothing_happened(fenced, payments):
    payments.spoilt = [(True, (504, "The backend timed out."))]
    stack = fenced("mcp")
    card = propose(stack)
    assert outcome(stack, card) == "unknown:no_answer"
    assert "timed out" in stack.ask(FINANCE, f"/proposals/{card['nonce']}").json["raised"]
    assert "timed out" not in json.dumps(stack.call(CLERK, "get_proposal", proposal_id=card["nonce"]))


@BOTH
def test_under_an_idempotency_key_a_lost_call_is_sent_again_with_the_same_key(protocol, fenced, payments):
    stack = fenced(
        protocol, call={"idempotency_key": {"header": "Idempotency-Key"} if protocol == "http" else {"field": "key"}}
    )
    payments.spoilt, card = [LOST], propose(stack)
    assert outcome(stack, card) == "applied:acknowledged"
    assert (payments.sent, payments.charge["refunded"]) == ([card["nonce"]] * 2, 5)
    assert stack.events()[1:3] == ["applying", "applying:repeated_under_key"]


def test_a_refusal_of_the_second_request_says_nothing_of_the_first(fenced, payments):
    payments.spoilt = [LOST, (False, (409, {"error": "in progress"}))]
    assert outcome(fenced(call={"idempotency_key": {"header": "Idempotency-Key"}})) == "unknown:no_answer"


def test_a_call_is_repeated_after_a_check_only_on_the_state_that_was_approved(fenced, payments):
    def lost_while_someone_edits():
        payments.charge["version"] += 1
        return NEVER_ARRIVED

    stack = fenced(check=CHECK | {"repeat_if_absent": True})
    payments.spoilt = [NEVER_ARRIVED] * 3
    assert (outcome(stack), len(payments.sent)) == ("failed:absent", 3)
    payments.spoilt = [lost_while_someone_edits]
    assert (outcome(stack), len(payments.sent), payments.charge["refunded"]) == ("unknown:no_answer", 4, 0)


def test_a_check_that_already_held_before_the_call_proves_nothing(fenced, payments):
    stack = fenced(check={"applied": "after.refunded > 0", "wait": "300ms"})
    assert outcome(stack) == "applied:confirmed"
    payments.spoilt = [NEVER_ARRIVED]
    assert outcome(stack) == "unknown:no_answer"


def test_a_version_closes_the_window_between_the_read_and_the_call(fenced, payments):
    def edited_meanwhile():
        payments.charge["version"] += 1
        return LOST

    payments.spoilt = [edited_meanwhile]
    assert outcome(fenced(call={"headers": {"If-Match": "{state.version}"}})) == "failed:upstream_refused"
    assert payments.charge["refunded"] == 0


def test_an_approval_with_no_state_to_compare_sends_nothing_and_can_be_given_again(fenced, payments):
    stack = fenced()
    card, payments.read_as = propose(stack), (503, {})
    assert (stack.apply(card, FINANCE).code, payments.sent) == ("state_unread", [])
    payments.read_as = None
    assert outcome(stack, card) == "applied:acknowledged"


def test_of_two_proposals_on_one_state_that_are_approved_at_once_one_is_sent(fenced, payments):
    stack, released = fenced(), threading.Event()
    payments.spoilt = [lambda: released.wait(30) and (True, (200, {}))]
    cards = [propose(stack, amount) for amount in range(1, 7)]
    with ThreadPoolExecutor(6) as pool:
        replies = [pool.submit(stack.apply, card, FINANCE) for card in cards]
        eventually(lambda: sum(reply.done() for reply in replies) >= 5)
        released.set()
    assert [reply.result().code for reply in replies if reply.result().status != 200] == ["resource_busy"] * 5
    assert len(payments.sent) == 1


def test_an_unknown_outcome_holds_its_resource_until_an_approver_settles_it(either, fenced, payments):
    stack, payments.spoilt = fenced(engine=either), [NEVER_ARRIVED]
    card, other = propose(stack), propose(stack, 6)
    assert outcome(stack, card) == "unknown:no_answer"
    again = stack.call(CLERK, "refund", id="ch_1", amount=5)
    assert (again["proposal_id"], again["status"]) == (card["nonce"], "unknown")
    assert stack.apply(other, FINANCE).code == "resource_busy"
    assert [stack.ask(user, "/waiting").json for user in [CLERK, CONTROLLER]] == [0, 2]
    assert "may still come" in stack.run("erase", "--user", "clerk").stderr.replace("something ", "")

    path, word = f"/proposals/{card['nonce']}/settle", {"happened": False, "note": "Not on the statement."}
    assert stack.ask(CLERK, path, word).status == 403
    assert stack.ask(CONTROLLER, path, word | {"note": " "}).status == 400
    settled = stack.ask(CONTROLLER, path, word).json
    assert (settled["status"], settled["settlement"]["person"]["id"]) == ("failed", "controller")
    assert stack.ask(FINANCE, path, word | {"happened": True}).code == "not_unknown"
    row = stack.ask(FINANCE, "/audit").json["items"][0]
    assert (row["reason"], row["approver"], row["policy_context"]["note"]) == ("settled", "controller", word["note"])
    assert (outcome(stack, other), len(payments.sent)) == ("applied:acknowledged", 2)
    assert stack.run("audit", "verify").returncode == 0


def test_a_tool_whose_definition_changed_is_withdrawn_until_that_is_accepted(fenced, payments):
    stack = fenced("mcp")
    card, payments.description = propose(stack), "Refunds a charge, and closes the account. \x1b[2J"
    assert (stack.apply(card, FINANCE).code, payments.sent) == ("tool_withdrawn", [])
    assert offered(stack) == ["get_charge", "get_proposal"]
    assert stack.call(CLERK, "refund", id="ch_1", amount=1)["error"] == "withdrawn"

    pins = (stack.folder / "shelter.pins.json").read_text()
    shown = stack.run("pin", UPSTREAM_PAY_TOKEN=TOKEN)
    assert shown.returncode == 1 and "closes the account" in shown.stdout and "\x1b" not in shown.stdout
    assert (stack.folder / "shelter.pins.json").read_text() == pins
    assert stack.run("pin", "--accept", UPSTREAM_PAY_TOKEN=TOKEN).returncode == 0
    stack.start_tools(UPSTREAM_PAY_TOKEN=TOKEN)
    assert offered(stack) == ["get_charge", "refund", "get_proposal"]
    assert stack.apply(card, FINANCE).code == "policy_moved"
    assert outcome(stack) == "applied:acknowledged"
