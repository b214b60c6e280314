"""The record of reads, the erasure of personal data, and retention periods."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from . import trail
from .payments import CLERK, FINANCE
from .postgres import program
from .stack import AGENT, LEAD, eventually, send
from .test_audit import as_owner_without_triggers, exported
from .test_formats import SAMPLES, engine_of, restore
from .trail import AUDITOR, hash_of

PLANTED = {"id": "planted-id", "name": "Planted Name", "email": "planted@example.com", "groups": ["billing", "leads"]}
PLANTED["groups"].append("planted-group")


def dump(stack):
    if not stack.cluster:
        return b"".join(path.read_bytes() for path in stack.folder.glob("data.db*")).decode(errors="replace")
    return subprocess.run([program("pg_dump"), stack.owner_url], capture_output=True, text=True, check=True).stdout


def reads(stack):
    rows = exported(stack, "--reads")
    return [(row["user_id"], row["tool"], row["arguments"], row["outcome"], row["row_count"]) for row in rows]


def test_every_read_is_recorded_before_it_is_given(desk):
    desk.start_tools()
    found = desk.call(AGENT, "search_tickets", limit=3)["items"]
    desk.call(LEAD, "get_ticket", ticket_id="TKT-1002")
    desk.call(AGENT, "get_ticket", ticket_id="TKT-2001")
    desk.call(AGENT, "set_ticket_priority", ticket_id="TKT-2001", priority="low")
    desk.call(AGENT, "get_ticket", ticket_id="\0" + "x" * 100_000)
    assert len(found) == 3 and reads(desk)[:4] == [
        ("billing-agent", "search_tickets", {"limit": 3}, "ok", 3),
        ("billing-lead", "get_ticket", {"ticket_id": "TKT-1002"}, "ok", 1),
        ("billing-agent", "get_ticket", {"ticket_id": "TKT-2001"}, "not_found", 0),
        ("billing-agent", "set_ticket_priority", {"ticket_id": "TKT-2001", "priority": "low"}, "not_found", 0),
    ]
    assert reads(desk)[4][3] == "invalid_arguments" and len(json.dumps(reads(desk)[4])) < 1200
    visible = [(LEAD, ""), (LEAD, "?person_is=billing-agent"), (AUDITOR, ""), (AUDITOR, "?person_is=billing-agent")]
    assert [len(desk.ask(user, f"/audit/reads{query}").json["items"]) for user, query in visible] == [1, 0, 5, 4]

    desk.sql("ALTER TABLE shelter.reads RENAME COLUMN outcome TO broken")
    assert desk.call(AGENT, "get_ticket", ticket_id="TKT-1002")["error"] == "failed"
    desk.edit("\ntools:", "\naudit_reads: false\ntools:")
    desk.start_tools()
    assert desk.call(AGENT, "get_ticket", ticket_id="TKT-1002")["id"] == "TKT-1002"


def test_a_caller_who_has_changed_gets_nothing_on_the_strength_of_their_last_call(desk):
    desk.start_tools()
    headers = desk.headers("AGENT_TO_TOOLS", AGENT) | {"MCP-Protocol-Version": "2025-11-25"}

    def read():
        return desk.rpc("tools/call", {"name": "get_ticket", "arguments": {"ticket_id": "TKT-1002"}}, headers)

    assert all("VAT number missing" in read().text for _ in range(2)) and len(reads(desk)) == 2
    sign_in(desk, AGENT | {"groups": []}, at=2**50)
    assert "not_found" in read().text
    recorded = reads(desk)
    desk.run("revoke", "--user", AGENT["id"])
    assert (read().status, reads(desk)) == (401, recorded)


def test_a_call_that_only_repeats_a_proposal_is_recorded_as_a_read(postgres_desk):
    postgres_desk.start_tools()
    assert len({postgres_desk.propose(rationale="Kept apart")["nonce"] for _ in range(2)}) == 1
    assert [row[1:3] for row in reads(postgres_desk)] == [
        ("set_ticket_priority", {"ticket_id": "TKT-1002", "priority": "high"})
    ]


def sign_in(desk, user, at=1):
    key = {"Authorization": f"Bearer {desk.keys['GATEWAY_TO_TOOLS']}"}
    send(desk.tools.urls["approvals"] + "/sign-ins", {"user": user, "at": at}, key)


@pytest.mark.parametrize("command", ["erase", "revoke"])
def test_an_approval_that_waited_for_a_lock_meanwhile_neither_counts_nor_brings_its_giver_back(command, postgres_desk):
    desk = postgres_desk
    desk.start_tools()
    sign_in(desk, PLANTED)
    card = desk.propose()
    with ThreadPoolExecutor() as pool, desk.connect() as holder:
        with holder.transaction():
            holder.execute("SELECT FROM tickets FOR UPDATE")
            waiting = pool.submit(desk.apply, card, PLANTED)
            eventually(lambda: desk.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
            assert desk.run(command, "--user", "planted-id").returncode == 0
        assert (waiting.result().status, desk.priority()) == (403, "normal")
    assert command == "revoke" or "planted" not in dump(desk).lower()


def test_an_approval_in_flight_does_not_bring_its_requester_back(fenced, payments):
    stack, real_get = fenced(), payments.get
    card = stack.propose(CLERK, "refund", id="ch_1", amount=5, rationale="A planted reason")
    payments.get = lambda *given: stack.run("erase", "--user", "clerk") and real_get(*given)
    assert (stack.apply(card, FINANCE).code, payments.sent) == ("already_decided", [])
    assert "planted" not in dump(stack)


def leave_traces(desk):
    sign_in(desk, PLANTED)
    desk.ask(PLANTED, "/questions", {"text": "A planted question"})
    desk.ask(AGENT, "/questions", {"text": "A kept question"})
    desk.call(PLANTED, "get_ticket", ticket_id="TKT-PLANTED")
    send(desk.tools.urls["mcp"] + "/usage", {"tokens": 5}, desk.headers("AGENT_TO_TOOLS", PLANTED))
    desk.sql("INSERT INTO shelter.client_tokens VALUES ('tok_1', 'planted-id', 'A planted label', 1, 2, NULL)")
    desk.apply(desk.propose(PLANTED, rationale="A planted reason"))
    desk.propose(PLANTED, priority="low", rationale="A planted wish")
    theirs = desk.propose(ticket_id="TKT-1006", rationale="A kept reason")
    desk.apply(theirs, PLANTED, desk.approval(theirs, PLANTED, note="A planted note"))
    desk.apply(theirs, PLANTED)
    return theirs


def test_after_an_erasure_a_dump_holds_nothing_of_the_user_and_the_chain_verifies(desk):
    desk.start_tools()
    theirs, old_session = leave_traces(desk), desk.headers("GATEWAY_TO_TOOLS", PLANTED)
    desk.run("revoke", "--user", "planted-id")
    new_session, head = desk.headers("GATEWAY_TO_TOOLS", PLANTED), desk.run("audit", "verify").stdout
    assert desk.ask(AUDITOR, "/audit?person=planted").json["count"] >= 5 and "A planted note" in dump(desk)

    assert desk.run("erase", "--user", "planted@example.com").returncode == 2
    assert not desk.cluster or "as the owner" in desk.run("erase", "--user", "planted-id", DATABASE_URL=desk.url).stderr
    done = desk.run("erase", "--user", "planted-id", "--reference", "Request 17")
    assert done.stdout.startswith("Erased 1 conversation, 2 proposals and 1 read")
    assert "planted" not in dump(desk).lower() and "A kept question" in dump(desk)
    assert desk.run("audit", "verify", "--head", head).returncode == 0
    rows = exported(desk)
    assert [row["hash"] for row in rows] == [hash_of(row) for row in rows]
    assert (rows[-1]["event"], json.loads(rows[-1]["policy_context"])["reference"]) == ("erased", "Request 17")
    assert [send(desk.tools.urls["approvals"] + "/session", None, it).status for it in [old_session, new_session]] == [
        401
    ] * 2
    assert desk.ask(AUDITOR, "/audit?person=planted").json["count"] == 0
    assert [row["event"] for row in desk.ask(LEAD, "/audit?record=TKT-1006").json["items"]][1:] == [
        "applied",
        "proposed",
    ]
    card = desk.ask(AGENT, f"/proposals/{theirs['nonce']}").json
    assert (card["status"], card["rationale"], card["answered_by"]) == ("applied", "A kept reason", None)

    desk.sql(f"INSERT INTO shelter.turn_proposals SELECT id, 1, '{theirs['nonce']}' FROM shelter.conversations")
    assert desk.run("erase", "--proposal", theirs["nonce"]).stdout.startswith("Erased 1 conversation, 1 proposal")
    assert "A kept" not in dump(desk) and desk.run("audit", "verify", "--head", head).returncode == 0


@pytest.mark.parametrize(
    ("sql", "finding"),
    [
        ("UPDATE shelter.audit SET event = 'rejected' WHERE seq = 2", "row 2 was changed"),
        ("UPDATE shelter.audit SET approver = 'someone-else' WHERE seq = 2", "row 2 was changed"),
        ("UPDATE shelter.audit SET rationale = 'Added' WHERE seq = 2", "row 2 was changed"),
        ("DELETE FROM shelter.audit WHERE event = 'erased'", "no later row records that"),
    ],
)
def test_an_erased_row_can_still_not_be_changed_nor_its_erasure_hidden(postgres_desk, sql, finding):
    desk = postgres_desk
    desk.start_tools()
    desk.apply(desk.propose())
    desk.run("erase", "--user", AGENT["id"])
    as_owner_without_triggers(desk, sql)
    assert finding in desk.run("audit", "verify").stderr


def test_the_rows_of_the_first_release_can_be_erased_too(shop):
    restore(shop, SAMPLES / "1")
    old_head = (SAMPLES / "1" / f"{engine_of(shop)}.head").read_text()
    assert "a seal over" in shop.run("migrate").stdout
    head = shop.run("audit", "verify").stdout
    assert "may still come" in shop.run("erase", "--user", "clerk").stderr
    shop.sql("UPDATE shelter.outbox SET delivered_at = 1")
    assert shop.run("erase", "--user", "clerk").returncode == 0
    assert "The lamp came broken" not in json.dumps(exported(shop)) + json.dumps(
        shop.sql("SELECT * FROM shelter.proposals")
    )
    checked, by_old = (shop.run("audit", "verify", "--head", each) for each in [head, old_head])
    assert (checked.returncode, "warning" in checked.stderr) == (0, False)
    assert (by_old.returncode, "no longer vouches" in by_old.stderr) == (0, True)
    as_owner_without_triggers(shop, "UPDATE shelter.audit SET approver = 'someone-else' WHERE seq = 2")
    assert "one of those was changed" in shop.run("audit", "verify").stderr


def test_a_row_that_the_old_release_wrote_after_the_migration_is_sealed_before_the_next(postgres_desk):
    desk = postgres_desk
    late = {"seq": 1, **trail.row(nonce="prop_1"), "previous_hash": "0" * 64}
    with desk.connect() as connection:
        connection.execute(
            f"INSERT INTO shelter.audit VALUES ({', '.join(['%s'] * 16)})", [*late.values(), hash_of(late)]
        )
    desk.start_tools()
    desk.propose()
    assert desk.events() == ["proposed", "sealed", "proposed"] and desk.run("audit", "verify").returncode == 0


def test_tools_erases_what_is_past_its_period_and_can_erase_nothing_younger(desk):
    desk.edit("\ntools:", "\nretention: {conversations: 1d, proposals: 1d, reads: 1d}\ntools:")
    with pytest.raises(AssertionError, match="shelter migrate"):
        desk.start_tools()
    desk.run("migrate")
    desk.start_tools()
    leave_traces(desk)
    desk.tools.stop()
    guarded = ["UPDATE shelter.audit SET rationale = NULL", "DELETE FROM shelter.reads"]
    for sql in guarded if desk.cluster else guarded[:1]:
        with pytest.raises(Exception, match="append-only"):
            desk.sql(sql, desk.url)
    if desk.cluster:
        with pytest.raises(Exception, match="within its retention period"):
            desk.sql("DELETE FROM shelter.proposals", desk.url)
    head = desk.run("audit", "verify").stdout

    desk.edit("{conversations: 1d, proposals: 1d, reads: 1d}", "{conversations: 1s, proposals: 1s, reads: 1s}")
    desk.run("migrate")
    desk.start_tools()
    counts = "SELECT (SELECT count(*) FROM shelter.turns) + (SELECT count(*) FROM shelter.reads) + count(*) FROM shelter.proposals"
    eventually(lambda: desk.value(counts) == 1)
    assert {row["rationale"] for row in exported(desk)} == {None, "A planted wish"}
    assert "erased:retention" in desk.events() and desk.run("audit", "verify", "--head", head).returncode == 0
