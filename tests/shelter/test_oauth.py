"""MCP clients sign in by OAuth."""

import asyncio
import base64
import hashlib
import json
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Queue
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2
import pytest
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata
from playwright.sync_api import expect

from .fakes import Balancer
from .service import Visitor, start_gateway
from .site import check_screen
from .stack import AGENT, send

VERIFIER = "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
MCP_URL = "https://tools.example/mcp"


class Memory:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


def test_the_official_client_signs_in_reads_and_proposes_and_cannot_approve(site, closing, receiver):
    desk, front, memory, to_open, answer = site.desk, closing(Balancer()), Memory(), Queue(), Future()
    site.start(tools={"PUBLIC_URL": site.url, "PUBLIC_MCP_URL": f"{front.url}/mcp"}, PUBLIC_MCP_URL=f"{front.url}/mcp")
    front.targets = [desk.tools.urls["mcp"]]

    async def work():
        async def open_browser(url):
            to_open.put(url)

        metadata = OAuthClientMetadata(client_name="My <b>editor</b>", redirect_uris=[f"{receiver.url}/back"])
        auth = OAuthClientProvider(
            f"{front.url}/mcp", metadata, memory, open_browser, lambda: asyncio.wrap_future(answer)
        )
        async with (
            httpx2.AsyncClient(auth=auth, trust_env=False) as http,
            Client(streamable_http_client(f"{front.url}/mcp", http_client=http)) as client,
        ):
            ticket = await client.call_tool("get_ticket", {"ticket_id": "TKT-1002"})
            proposal = await client.call_tool("set_ticket_priority", {"ticket_id": "TKT-1002", "priority": "high"})
            return (
                ticket.structured_content,
                proposal.structured_content,
                [tool.name for tool in (await client.list_tools()).tools],
            )

    with ThreadPoolExecutor() as pool:
        done = pool.submit(asyncio.run, work())
        try:
            page = site.sign_in("billing-agent", to_open.get(timeout=30).removeprefix(site.url))
            expect(page.get_by_text("My <b>editor</b>")).to_be_visible()
            check_screen(page, "connect")
            with page.expect_request(f"{receiver.url}/back*") as sent:
                page.get_by_role("button", name="Allow").click()
            answer.set_result(AuthorizationCodeResult(**dict(parse_qsl(urlsplit(sent.value.url).query))))
        finally:
            answer.cancel()
        ticket, proposal, names = done.result(30)
    assert (ticket["id"], proposal["status"]) == ("TKT-1002", "pending") and not any("approv" in name for name in names)

    bearer, path = {"Authorization": f"Bearer {memory.tokens.access_token}"}, f"/proposals/{proposal['proposal_id']}"
    card = desk.ask(AGENT, path).json
    as_identity = {
        "Authorization": f"Bearer {desk.keys['GATEWAY_TO_TOOLS']}",
        "Shelter-Identity": memory.tokens.access_token,
    }
    attempts = [
        send(f"{site.url}/api{path}/approve", {"digest": card["digest"]}, bearer),
        send(f"{desk.tools.urls['approvals']}{path}/apply", {"token": memory.tokens.access_token}, bearer),
        send(f"{desk.tools.urls['approvals']}{path}/apply", {"token": None}, as_identity),
    ]
    assert ([reply.status for reply in attempts], desk.priority()) == ([401] * 3, "normal")
    page.goto(f"{site.url}/#/tokens")
    expect(page.get_by_text("My <b>editor</b>")).to_be_visible()
    assert card["origin"]["label"].startswith("My <b>editor</b>")


@pytest.fixture
def visitor(postgres_desk):
    postgres_desk.start_tools()
    return Visitor(start_gateway(postgres_desk, "http://127.0.0.1:1", PUBLIC_MCP_URL=MCP_URL).urls["page"], AGENT)


def register(visitor, *uris):
    return send(f"{visitor.url}/oauth/register", {"client_name": "Editor", "redirect_uris": uris})


def consent(visitor, client, days=1, **changes):
    request = {"response_type": "code", "client_id": client, "redirect_uri": "http://127.0.0.1:7/back", "state": "a&b"}
    request |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256", "resource": MCP_URL}
    return visitor.ask("/oauth/consent", {"request": request | changes, "days": days})


def answer_in(reply):
    return dict(parse_qsl(urlsplit(reply.json["redirect"]).query))


def exchange(visitor, client, code, **changes):
    form = {"grant_type": "authorization_code", "client_id": client, "code": code, "code_verifier": VERIFIER} | changes
    return send(
        f"{visitor.url}/oauth/token", urlencode(form).encode(), {"Content-Type": "application/x-www-form-urlencoded"}
    )


def test_no_code_goes_to_an_address_or_a_client_that_it_is_not_for(visitor):
    for uri in [
        "javascript:alert(1)",
        "data:text/html,x",
        "http://editor.example/back",
        "https://a.example/#b",
        "/back",
        "microsoft-edge:https://a.example/back",
        "x-safari-https://a.example/back",
    ]:
        assert register(visitor, uri).json["error"] == "invalid_redirect_uri"
    client = register(visitor, "http://127.0.0.1:5/back", "cursor://anysphere/back").json["client_id"]
    body, signature = client.split(".")
    forged = (
        base64.urlsafe_b64encode(json.dumps({"redirect_uris": ["https://a.example"]}).encode()).decode().rstrip("=")
    )
    for changes in [
        {"redirect_uri": "http://127.0.0.1:7/other"},
        {"redirect_uri": "https://a.example", "client_id": f"{forged}.{signature}"},
        {"client_id": body},
        {"code_challenge_method": "plain"},
        {"code_challenge": ""},
        {"response_type": "token"},
        {"resource": "https://other.example/mcp"},
    ]:
        assert consent(visitor, client, **changes).status == 400, changes
    assert consent(visitor, client, days=91).status == 400
    assert answer_in(consent(visitor, client, days=None)) == {
        "error": "access_denied",
        "state": "a&b",
        "iss": visitor.url,
    }
    assert (
        consent(visitor, client, redirect_uri="cursor://anysphere/back")
        .json["redirect"]
        .startswith("cursor://anysphere/back?code=")
    )


def test_a_code_needs_its_verifier_and_works_once(visitor, postgres_desk):
    client, other = (register(visitor, f"http://127.0.0.1:{port}/back").json["client_id"] for port in [5, 6])
    code = answer_in(consent(visitor, client))["code"]
    for changes in [
        {"code_verifier": "w" * 50},
        {"client_id": other},
        {"redirect_uri": "http://127.0.0.1:8/back"},
        {"code": client},
    ]:
        assert exchange(visitor, client, **{"code": code} | changes).json["error"] == "invalid_grant"
    bearer = {"Authorization": "Bearer " + exchange(visitor, client, code).json["access_token"]}
    assert postgres_desk.rpc("tools/list", {}, bearer).status == 200
    assert send(postgres_desk.tools.urls["mcp"] + "/usage", {"tokens": 1}, bearer).status == 401
    assert exchange(visitor, client, code).json["error"] == "invalid_grant"
    assert postgres_desk.rpc("tools/list", {}, bearer).status == 401

    code = answer_in(consent(visitor, client))["code"]
    postgres_desk.run("revoke", "--user", AGENT["id"])
    assert exchange(visitor, client, code).json["error"] == "invalid_grant"


def test_the_page_is_told_where_the_answer_goes_and_when_no_token_can_be_made(visitor):
    client = register(visitor, "editor://a.example/back").json["client_id"]
    request = {
        "response_type": "code",
        "client_id": client,
        "code_challenge": CHALLENGE,
        "code_challenge_method": "S256",
    }
    described = visitor.ask(f"/oauth/request?{urlencode(request)}").json
    assert (described["destination"], described["is_local"]) == ("editor://a.example/back", False)
    for number in range(20):
        visitor.ask("/tokens", {"label": f"Token {number}", "days": 1})
    assert "20 tokens already" in visitor.ask(f"/oauth/request?{urlencode(request)}").text
