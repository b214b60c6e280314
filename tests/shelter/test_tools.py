"""Read tools, and who may call them."""

import asyncio
import http.client
import json
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx2
import jwt
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from .postgres import Cluster
from .stack import AGENT, LEAD, OUTSIDER, ROOT, Stack, eventually, send


def add_tool(desk, sql, rows="one"):
    desk.edit(
        "tools:\n", f"tools:\n  extra: {json.dumps({'description': 'x', 'public': True, 'rows': rows, 'sql': sql})}\n"
    )


def ids(page):
    return [row["id"] for row in page["items"]]


def test_a_search_is_ranked_in_sql_and_paged_without_loss(desk):
    desk.start_tools()
    whole = ids(desk.call(AGENT, "search_tickets", status="open", limit=50))
    assert whole[:4] == ["TKT-1001", "TKT-1003", "TKT-1002", "TKT-1006"]
    paged, cursor = [], None
    while True:
        page = desk.call(AGENT, "search_tickets", status="open", limit=2, cursor=cursor)
        paged += ids(page)
        if not page["next_cursor"]:
            break
        cursor = page["next_cursor"]
    assert paged == whole
    assert desk.call(AGENT, "search_tickets", status="closed", cursor=cursor)["error"] == "invalid_arguments"


def test_limits_are_clamped_and_other_bad_arguments_refused(desk):
    desk.edit("{default: 10, max: 50}", "{default: 2, max: 3}")
    desk.start_tools()
    sizes = [len(desk.call(AGENT, "search_tickets", limit=limit)["items"]) for limit in [None, 10**30, 0, -5]]
    assert sizes == [2, 3, 1, 1]
    for tool, arguments, cause in [
        ("search_tickets", {"team": "network"}, "no parameter `team`"),
        ("search_tickets", {"user.groups": ["network"]}, "no parameter `user.groups`"),
        ("search_tickets", {"status": "open' OR 1=1 --"}, "one of `open`"),
        ("search_tickets", {"limit": "many"}, "whole number"),
        ("get_ticket", {}, "`ticket_id` is required"),
        ("get_ticket", {"ticket_id": "TKT-1001\n"}, "matches"),
        ("set_ticket_priority", {"ticket_id": "TKT-1002", "priority": "high", "approved": True}, "no parameter"),
    ]:
        told = desk.call(AGENT, tool, **arguments)
        assert told["error"] == "invalid_arguments" and cause in told["message"]


def test_one_teams_user_never_reads_anothers_tickets_or_proposals(desk):
    desk.start_tools()
    assert ids(desk.call(OUTSIDER, "search_tickets")) == ["TKT-2001", "TKT-2002"]
    for groups in [[], ["billing,network"], ["%"], ["billing') OR ('1'='1"], ['"billing"']]:
        assert desk.call({"id": "stranger", "groups": groups}, "search_tickets")["items"] == []
    missing = desk.call(OUTSIDER, "get_ticket", ticket_id="TKT-9999")
    assert missing["error"] == "not_found"
    assert desk.call(OUTSIDER, "get_ticket", ticket_id="TKT-1002") == missing
    assert desk.call(OUTSIDER, "set_ticket_priority", ticket_id="TKT-1002", priority="high") == missing

    card = desk.propose()
    path = f"/proposals/{card['nonce']}"
    assert desk.call(OUTSIDER, "get_proposal", proposal_id=card["nonce"]) == missing
    attempts = [desk.ask(OUTSIDER, path), desk.ask(OUTSIDER, f"{path}/reject", {}), desk.apply(card, OUTSIDER)]
    assert [reply.status for reply in attempts] == [404, 404, 404]
    for listing, count in [("/proposals", 1), (f"/proposals?ids={card['nonce']}", 1), ("/audit", 2)]:
        assert desk.ask(OUTSIDER, listing).json["items"] == []
        assert len(desk.ask(LEAD, listing).json["items"]) == count
    assert desk.ask(AGENT, path).json["status"] == "pending"


def test_a_wrong_key_or_identity_gets_401_before_any_handler(desk):
    tools = desk.start_tools()
    claims = jwt.decode(desk.identity(AGENT), options={"verify_signature": False})
    proposing = {"name": "set_ticket_priority", "arguments": {"ticket_id": "TKT-1002", "priority": "high"}}
    for listener, path, body, own, other in [
        ("mcp", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": proposing}, *KEY_PAIR),
        ("approvals", "/questions", {"text": "Hello"}, *reversed(KEY_PAIR)),
    ]:
        key, identity = ("Authorization", f"Bearer {desk.keys[own]}"), ("Shelter-Identity", desk.identity(AGENT))
        forged = [
            desk.identity(AGENT, key=own),
            desk.identity(AGENT, key="APPROVAL"),
            desk.identity(AGENT, audience="approval"),
            desk.identity(AGENT, life=-5),
            desk.identity(AGENT, life=86400),
            desk.identity({"id": "", "groups": ["billing"]}),
            jwt.encode(claims, None, "none", jwt.get_unverified_header(identity[1]) | {"alg": "none"}),
            f"{identity[1]}, {identity[1]}",
            "billing-agent",
        ]
        for headers in [
            [],
            [key],
            [identity],
            [("Authorization", f"Bearer {desk.keys[other]}"), identity],
            [("Authorization", key[1][:-1]), identity],
            [("Authorization", f"Bearer {identity[1]}")],
            [key, key, identity],
            [key, identity, identity],
            *[[key, ("Shelter-Identity", text)] for text in forged],
        ]:
            assert status_of(tools.urls[listener], path, body, headers) == 401, headers
        assert status_of(tools.urls[listener], path, body, [key, identity, ("Origin", "http://page.example")]) == 403
        assert desk.value(f"SELECT count(*) FROM shelter.{'proposals' if listener == 'mcp' else 'turns'}") == 0
        assert status_of(tools.urls[listener], path, body, [key, identity]) == 200


KEY_PAIR = ["AGENT_TO_TOOLS", "GATEWAY_TO_TOOLS"]


def status_of(url, path, body, headers):
    connection, data = http.client.HTTPConnection(urlsplit(url).netloc), json.dumps(body).encode()
    connection.putrequest("POST", path)
    usual = [("Content-Type", "application/json"), ("Accept", "application/json, text/event-stream")]
    for name, value in [*usual, ("Content-Length", len(data)), *headers]:
        connection.putheader(name, value)
    connection.endheaders(data)
    return connection.getresponse().status


def test_a_read_tool_that_tries_to_write_fails(postgres_desk):
    desk = postgres_desk
    body = "UPDATE tickets SET priority = 'urgent' RETURNING id"
    desk.sql(f"CREATE FUNCTION escalate() RETURNS text LANGUAGE sql SECURITY DEFINER AS $${body}$$")
    add_tool(desk, "SELECT escalate()")
    desk.start_tools()
    told = desk.call(AGENT, "extra")
    assert told == {"error": "failed", "message": "The database could not do this. Nothing was changed."}
    assert desk.priority() == "normal"


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("WITH gone AS (DELETE FROM tickets RETURNING id) SELECT * FROM gone", "data-modifying"),
        ("SELECT summary FROM shelter.proposals", "may not read shelter's own tables"),
        ("SELECT * FROM ticket_audit", "GRANT what it needs to helpdesk_reader"),
        ("SELECT nothing FROM tickets", 'column "nothing" does not exist'),
        ("SELECT id FROM tickets WHERE revision = :user.id", "cast it"),
    ],
)
def test_check_refuses_what_postgresql_would(postgres_desk, sql, reason):
    assert "prepares on PostgreSQL" in postgres_desk.run("check").stdout
    add_tool(postgres_desk, sql)
    done = postgres_desk.run("check")
    assert done.returncode == 2 and reason in done.stderr


@pytest.mark.parametrize(
    ("value", "error"), [("CAST(:user.id AS uuid)", "invalid_arguments"), ("to_tsquery(:user.id)", "failed")]
)
def test_a_value_that_the_database_quotes_reaches_neither_the_model_nor_the_log(postgres_desk, value, error):
    add_tool(postgres_desk, f"SELECT {value} AS value")
    postgres_desk.start_tools()
    told = postgres_desk.call({"id": "marked two words"}, "extra")
    assert told["error"] == error and "marked" not in told["message"] + (postgres_desk.folder / "log").read_text()


def test_a_slow_or_oversized_read_is_stopped(desk):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    add_tool(desk, endless)
    desk.edit("database:\n", "database:\n  statement_timeout: 1s\n")
    desk.sql(f"UPDATE tickets SET subject = '{'x' * 100_000}'")
    desk.sql(f"UPDATE tickets SET body = '{'x' * 200_000}' WHERE id = 'TKT-1001'")
    desk.start_tools()
    assert desk.call(AGENT, "extra")["error"] == "timeout"
    assert desk.call(AGENT, "get_ticket", ticket_id="TKT-1001")["error"] == "too_large"
    page = desk.call(AGENT, "search_tickets")
    assert len(page["items"]) == 2 and page["next_cursor"]


def test_calls_fail_clearly_while_the_database_is_away_and_work_when_it_returns(closing, tmp_path, request):
    cluster = Cluster()
    request.addfinalizer(cluster.remove)
    desk = closing(Stack(tmp_path / "app", "helpdesk", cluster))
    tools = desk.start_tools()
    card = desk.propose()
    for leave, come_back in [
        (cluster.stop, cluster.start),
        (lambda: cluster.freeze(True), lambda: cluster.freeze(False)),
    ]:
        leave()
        try:
            reply, readiness = desk.apply(card), send(tools.urls["ops"] + "/readyz")
        finally:
            come_back()
        assert reply.json["error"]["message"] == "The database cannot be reached. Try again shortly."
        assert (reply.status, readiness.status, send(tools.urls["ops"] + "/healthz").status) == (503, 503, 200)
        assert desk.call(AGENT, "get_ticket", ticket_id="TKT-1002")["priority"] == "normal"
    assert desk.apply(card).status == 200
    assert eventually(lambda: send(tools.urls["ops"] + "/readyz").status == 200)


def test_tools_refuses_a_credential_that_could_rewrite_the_record(postgres_desk):
    desk = postgres_desk
    user = urlsplit(desk.url).username
    with pytest.raises(AssertionError, match="is a superuser"):
        desk.start_tools(DATABASE_URL=desk.owner_url)
    for change, undo, reason in [
        (f"GRANT DELETE ON shelter.audit TO {user}", f"REVOKE DELETE ON shelter.audit FROM {user}", "may change"),
        (f"ALTER SCHEMA shelter OWNER TO {user}", "ALTER SCHEMA shelter OWNER TO postgres", "owns shelter's tables"),
        ("GRANT SELECT ON shelter.turns TO PUBLIC", "REVOKE SELECT ON shelter.turns FROM PUBLIC", "can see shelter's"),
        ("ALTER TABLE shelter.audit DISABLE TRIGGER append_only", "SELECT 1", "the trigger that guards"),
    ]:
        desk.sql(change)
        with pytest.raises(AssertionError, match=reason):
            desk.start_tools()
        desk.sql(undo)


def client_token(desk):
    made = desk.run(
        "token", "--user", "billing-agent", "--group", "billing", KEY_CLIENT_TOKEN=desk.keys["CLIENT_TOKEN"]
    )
    return made.stdout.strip(), made.stderr.split()[-1]


def test_a_token_reads_until_it_is_revoked_and_never_reaches_approvals(desk):
    tools = desk.start_tools()
    (token, token_id), (other, _) = client_token(desk), client_token(desk)

    def status(token):
        return desk.rpc("tools/list", {}, {"Authorization": f"Bearer {token}"}).status

    as_identity = {"Authorization": f"Bearer {desk.keys['GATEWAY_TO_TOOLS']}", "Shelter-Identity": token}
    for headers in [{"Authorization": f"Bearer {token}"}, as_identity]:
        assert send(tools.urls["approvals"] + "/proposals", headers=headers).status == 401
    assert (status(token), status(other)) == (200, 200)
    desk.run("revoke", "--token", token_id)
    assert (status(token), status(other)) == (401, 200)
    desk.run("revoke", "--user", "billing-agent")
    assert (status(other), status(client_token(desk)[0])) == (401, 200)


def test_callers_who_arrive_together_are_each_told_their_own_revocation(desk):
    desk.start_tools()
    tokens = [client_token(desk) for _ in range(4)]
    for _, token_id in tokens[::2]:
        desk.run("revoke", "--token", token_id)
    claims = {"user": AGENT, "session": "no\0such", "signed_in_at": 1}
    callers = [token for token, _ in tokens] + [desk.sign("client", claims, desk.keys["CLIENT_TOKEN"])]

    def status(token):
        return desk.rpc("tools/list", {}, {"Authorization": f"Bearer {token}"}).status

    with ThreadPoolExecutor(25) as pool:
        assert list(pool.map(status, callers * 30)) == [401, 200, 401, 200, 401] * 30


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_python_client_can_use_it(postgres_desk, mode):
    url = postgres_desk.start_tools().urls["mcp"] + "/mcp"
    headers = {"Authorization": f"Bearer {client_token(postgres_desk)[0]}"}

    async def use():
        web = httpx2.AsyncClient(headers=headers, trust_env=False)
        async with web, Client(streamable_http_client(url, http_client=web), mode=mode) as client:
            change = {"ticket_id": "TKT-1002", "priority": "high"}
            return await client.list_tools(), await client.call_tool("set_ticket_priority", change)

    listed, proposed = asyncio.run(use())
    assert [tool.name for tool in listed.tools] == [
        "search_tickets",
        "get_ticket",
        "set_ticket_priority",
        "get_proposal",
    ]
    assert proposed.structured_content["status"] == "pending"


def test_a_plain_call_gets_what_the_mcp_library_would_answer(postgres_desk):
    """A key that no revision has sends a request to the library, which ignores it."""
    desk = postgres_desk
    url, own = desk.start_tools().urls["mcp"] + "/mcp", desk.headers("AGENT_TO_TOOLS", AGENT)
    versions, prefix, chance = ["2026-07-28", "2025-11-25"], "io.modelcontextprotocol/", random.Random(5)

    def usual(*values):
        return values[0] if chance.random() < 0.85 else chance.choice(values)

    def filled(fields):
        return {name: value for name, value in fields.items() if value is not None}

    answered = 0
    for _ in range(400):
        version = usual(chance.choice(versions), None, "2025-03-26", "2024-01-01", "2099-01-01")
        name, is_new = usual("get_ticket", "nothing"), version == versions[0]
        meta = {"protocolVersion": usual(version if is_new else None, None, *versions)}
        meta["clientCapabilities"] = usual({} if is_new else None, None, 7, {"roots": 1})
        params = {"name": name, "arguments": usual({"ticket_id": chance.choice(["TKT-1002", "TKT-0"])}, None, [])}
        params["_meta"] = {prefix + key: value for key, value in filled(meta).items()}
        request = {"jsonrpc": usual("2.0", "1.0"), "id": usual(1, "a", 1.5), "method": usual("tools/call", "ping")}
        headers = {"MCP-Protocol-Version": version, "Mcp-Method": usual("tools/call", None, "ping")}
        headers |= {"Mcp-Name": usual(name, None, "other"), "Accept": usual(None, "application/json")}
        plain, other = (
            send(url, request | {"params": filled(params) | more}, own | filled(headers)) for more in [{}, {"z": 1}]
        )
        assert (plain.status, plain.text) == (other.status, other.text), (request, params, headers)
        answered += "VAT" in plain.text
    assert answered > 50


def test_the_mcp_inspector_can_use_it(postgres_desk, tmp_path, monkeypatch):
    url = postgres_desk.start_tools().urls["mcp"] + "/mcp"
    monkeypatch.setenv("HOME", str(tmp_path))
    command = [ROOT / "tests/node_modules/.bin/mcp-inspector", "--cli", url, "--transport", "http"]
    command += ["--header", f"Authorization: Bearer {client_token(postgres_desk)[0]}", "--method", "tools/call"]
    command += ["--tool-name", "search_tickets", "--tool-arg", "status=open", "--tool-arg", "limit=1"]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120).stdout
    assert ids(json.loads(printed)["structuredContent"]) == ["TKT-1001"]
