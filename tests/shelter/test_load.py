"""One caller cannot take what the others need."""

import contextlib
import select
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from .service import Visitor, start_site
from .stack import AGENT, LEAD, OUTSIDER, eventually
from .test_tools import add_tool


def test_slow_reads_hold_up_neither_other_users_nor_approvals(postgres_desk):
    desk = postgres_desk
    desk.edit("database:\n", "database:\n  statement_timeout: 1m\n")
    add_tool(desk, "SELECT pg_advisory_xact_lock_shared(7)::text AS waited")
    desk.start_tools()
    card = desk.propose()

    def waiting():
        return desk.value("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objid = 7 AND NOT granted")

    with ThreadPoolExecutor(60) as pool, desk.connect() as rival:
        rival.execute("SELECT pg_advisory_lock(7)")
        calls = [pool.submit(desk.call, OUTSIDER, "extra") for _ in range(30)]
        eventually(lambda: waiting() == 6)
        assert desk.call(AGENT, "get_ticket", ticket_id="TKT-1002")["priority"] == "normal"
        assert waiting() == 6
        calls += [pool.submit(desk.call, {"id": f"user {number}"}, "extra") for number in range(30)]
        eventually(lambda: waiting() == 10)
        assert desk.apply(card).status == 200 and desk.ask(LEAD, "/audit").status == 200
        assert not any(call.done() for call in calls)
    assert [call.result() for call in calls] == [{"waited": ""}] * 60


def test_the_mcp_listener_limits_each_user_and_each_address_that_has_no_key(postgres_desk):
    desk = postgres_desk
    desk.start_tools(CALLS_PER_MINUTE=2)

    def status(headers):
        return desk.rpc("tools/list", {}, headers).status

    assert 429 in (status({"Authorization": "Bearer wrong"}) for _ in range(900))
    assert [status(desk.headers("AGENT_TO_TOOLS", user)) for user in [AGENT] * 3 + [LEAD]] == [200, 200, 429, 200]


def test_slow_connections_are_ended_and_a_slow_answer_is_not(postgres_desk, model):
    desk, go_on = postgres_desk, threading.Event()
    model.script(["Slow ", go_on, "answer."])
    page = start_site(desk, model)
    posting = b"POST /api/demo-sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    starts = [
        (page, b""),
        (page, b"GET / HTTP/1.1\r\nX-Slow: "),
        (page, b"GET /none HTTP/1.1\r\nHost: localhost\r\n\r\n"),
        (page, posting + b"Content-Length: 8000\r\n\r\n"),
        (desk.tools.urls["mcp"], b"POST /mcp HTTP/1.1\r\nX-Slow: "),
    ]
    with ThreadPoolExecutor() as pool, contextlib.ExitStack() as stack:
        turn, trickling = pool.submit(Visitor(page, AGENT).say, "Hello"), {}
        eventually(lambda: model.requests)
        for url, start in starts:
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", urlsplit(url).port)))
            connection.sendall(start)
            trickling[connection] = start and b"a"

        def all_have_ended():
            for connection, drop in list(trickling.items()):
                try:
                    connection.sendall(drop)
                    if select.select([connection], [], [], 0.1)[0] and not connection.recv(65536):
                        del trickling[connection]
                except OSError:
                    del trickling[connection]
            return not trickling

        eventually(all_have_ended, 50)
        go_on.set()
        assert turn.result()["said"] == "Slow answer."


def test_the_audit_trail_gives_full_pages_to_a_user_who_may_see_few_rows(desk):
    desk.start_tools()
    desk.propose()
    columns = "at, event, reason, nonce, 'other', approver, action, resource"
    state = "CASE WHEN i % 100 = 0 THEN state_before ELSE replace(state_before, 'billing', 'elsewhere') END"
    desk.sql(
        "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 12000) INSERT INTO shelter.audit "
        f"SELECT i, {columns}, {state}, NULL, policy_context, NULL, payload, '', '', NULL, NULL FROM n, shelter.audit ORDER BY i"
    )
    pages = [desk.ask(LEAD, "/audit").json]
    while pages[-1]["next"]:
        pages.append(desk.ask(LEAD, f"/audit?before={pages[-1]['next']}").json)
    assert [len(page["items"]) for page in pages] == [50, 50, 21]
    assert [row["seq"] for page in pages for row in page["items"]] == [*range(12000, 0, -100), 1]
    unseen = desk.ask(OUTSIDER, "/audit").json
    assert (unseen["items"], unseen["next"], unseen["count"]) == ([], None, 0)


def test_the_audit_trail_is_read_anew_after_a_restore(postgres_desk):
    desk = postgres_desk
    desk.start_tools()
    desk.propose()
    assert len(desk.ask(LEAD, "/audit").json["items"]) == 1
    desk.sql(
        "ALTER TABLE shelter.audit DISABLE TRIGGER erase_only; "
        "UPDATE shelter.audit SET state_before = replace(state_before, 'billing', 'network'), hash = 'another'"
    )
    assert [len(desk.ask(user, "/audit").json["items"]) for user in [LEAD, OUTSIDER]] == [0, 1]
