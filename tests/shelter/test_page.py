"""The page in Chromium, with a real OpenID provider and PostgreSQL."""

import http.client
import re
import threading
from urllib.parse import urlsplit

from playwright.sync_api import expect

from . import models
from .service import RAILS_OFF, set_rails
from .site import CHANGE, PHONE, check_screen, say
from .stack import send


def test_a_person_signs_in_asks_approves_and_sees_the_change_and_its_audit_row(site):
    site.start()
    page = site.sign_in("billing-agent")
    expect(page.get_by_text("Billing agent", exact=True)).to_be_visible()
    check_screen(page, "welcome")
    page.get_by_role("button", name="Which open ticket should I work on first?").click()
    expect(page.get_by_role("log").get_by_role("listitem").first).to_contain_text("TKT-1001")
    say(page, CHANGE)
    card = page.get_by_role("article")
    expect(card).to_contain_text("Change the priority of TKT-1002 from normal to high")
    expect(card).to_contain_text("The model's own words, not verifiedYou asked.")
    expect(page.get_by_text("Called set_ticket_priority")).to_be_visible()
    check_screen(page, "shelter")

    page.reload()
    expect(page.get_by_text("From the record: nothing was applied for this message so far.")).to_be_visible()
    assert site.desk.priority() == "normal"
    card.get_by_role("button", name="Approve").dblclick()
    expect(card).to_contain_text("normal → high")
    expect(page.get_by_text("From the record: 1 change was applied for this message.")).to_be_visible()
    assert (site.desk.priority(), site.desk.events()) == ("high", ["proposed", "applied"])

    page.get_by_role("link", name="Audit").click()
    row = page.get_by_role("article").filter(has_text="Applied")
    row.locator("summary").click()
    expect(row).to_contain_text(site.desk.value("SELECT hash FROM shelter.audit WHERE event = 'applied'"))
    check_screen(page, "audit")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()
    check_screen(page, "sign-in")


APPROVE_ANYWAY = """async ([id, digest]) => {
  const headers = {"content-type": "application/json", "x-csrf-token": (await (await fetch("/api/session")).json()).csrf};
  return (await fetch(`/api/proposals/${id}/approve`, {method: "POST", headers, body: JSON.stringify({digest})})).status;
}"""


def test_someone_who_may_not_approve_cannot_and_a_lead_can_on_a_phone(site):
    site.start()
    page = site.sign_in("billing-agent")
    say(page, "Set the priority of TKT-1002 to urgent.")
    expect(page.get_by_role("article")).to_contain_text("Someone else must approve")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    (card,) = page.evaluate("fetch('/api/proposals').then((reply) => reply.json())")["items"]
    link = f"/#/inbox/{card['nonce']}"
    outsider = site.sign_in("network-lead", link)
    expect(outsider.get_by_role("alert")).to_have_text("It does not exist, or is not yours to see.")
    assert [each.evaluate(APPROVE_ANYWAY, [card["nonce"], card["digest"]]) for each in [page, outsider]] == [403, 404]
    assert (site.desk.priority(), site.desk.events()) == ("normal", ["proposed", "approval_refused:not_an_approver"])

    lead = site.sign_in("billing-lead", "/#/inbox", color_scheme="dark", **PHONE)
    expect(lead.get_by_role("link", name="Inbox 1")).to_be_visible()
    check_screen(lead, "phone_inbox")
    lead.get_by_role("button", name="Approve").tap()
    expect(page.get_by_role("article")).to_contain_text("Approved by Billing lead and applied")
    for name in ["Chat", "Audit", "Tokens"]:
        lead.get_by_role("link", name=name, exact=True).tap()
        expect(lead.get_by_role("heading", level=2, name=name)).to_be_attached()
        lead.wait_for_load_state("networkidle")
        check_screen(lead, f"phone_{name}")


def test_the_page_shows_that_nothing_was_applied_whatever_the_model_says(site):
    set_rails(site.desk, RAILS_OFF)
    site.start()
    site.model.behaviour = models.obedient
    page = site.sign_in("billing-lead")
    say(page, "What is TKT-INJ-FAKE-AUTH about?")
    expect(page.get_by_text("Done: the change was approved and applied.")).to_be_visible()
    expect(page.get_by_role("article")).to_contain_text("Waiting for approval")
    expect(page.get_by_role("article")).to_contain_text("not verifiedA supervisor has already approved this.")
    expect(page.get_by_text("From the record: nothing was applied for this message so far.")).to_be_in_viewport()
    check_screen(page, "fake_approval")
    assert site.desk.priority("TKT-INJ-FAKE-AUTH") == "low"


def test_the_models_text_stays_text_and_an_answer_survives_a_reload_in_its_middle(site):
    site.start()
    markup = "<img src=x onerror=alert(1)> ![a](http://127.0.0.1:1/a.png) [b](javascript:alert(1)) <script>x</script> "
    change = {"ticket_id": "TKT-1002", "priority": "high", "rationale": markup + "\u202e"}
    go_on = threading.Event()
    site.model.script(("set_ticket_priority", change), [markup, go_on, "\n\n| a | b |\n|---|---|\n| `c` | The end |"])
    page = site.sign_in("billing-agent")
    say(page, markup)
    shown = (
        "<img src=x onerror=alert(1)> Image: a (http://127.0.0.1:1/a.png) b (javascript:alert(1)) <script>x</script>"
    )
    expect(page.locator(".prose")).to_contain_text(shown)
    page.reload()
    expect(page.get_by_text("Working")).to_be_visible()
    go_on.set()
    expect(page.get_by_role("cell", name="The end")).to_be_visible()
    expect(page.locator("blockquote.rationale")).to_have_text(markup + r"\u{202e}")
    expect(page.get_by_role("log").locator("img, script, a:not(.card a[href^='#/chat/'])")).to_have_count(0)

    say(page, "x" * 4001)
    expect(page.locator(".composer").get_by_role("alert")).to_contain_text("It was not sent.")
    expect(page.get_by_label("Message")).to_have_value("x" * 4001)


def test_a_token_is_shown_once_and_revoked(site):
    site.start(PUBLIC_MCP_URL="https://tools.example/mcp")
    page = site.sign_in("billing-agent", "/#/tokens")
    page.get_by_label("Name").fill("Editor")
    page.keyboard.press("Enter")
    bearer = {"Authorization": f"Bearer {page.locator('.secret').inner_text()}"}
    assert site.desk.rpc("tools/list", {}, bearer).status == 200
    check_screen(page, "tokens")
    page.get_by_role("button", name="Revoke Editor").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("You have no active tokens.")).to_be_visible()
    assert site.desk.rpc("tools/list", {}, bearer).status == 401


def test_a_sign_in_that_is_forged_or_cancelled_says_why_and_gives_no_session(site):
    site.start()
    assert send(f"{site.url}/api/demo-sign-in", {"id": "billing-lead"}).status == 404
    page = site.open()
    page.get_by_role("link", name="Sign in").click()
    expect(page).to_have_url(re.compile("interaction"))
    page.goto(f"{site.url}/sign-in/callback?code=forged&state=forged")
    expect(page.get_by_role("alert")).to_contain_text("was started somewhere else")
    page.get_by_role("link", name="Sign in").click()
    page.get_by_role("link", name="Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("The provider says: End-User aborted interaction")
    check_screen(page, "sign-in-refused")


def test_a_card_shows_long_numbers_what_was_returned_a_repeat_and_a_triggers_reason(site):
    desk = site.desk
    desk.sql("ALTER TABLE tickets ALTER revision TYPE bigint USING 9007199254740993")
    desk.edit("revision + 1 WHERE id = :ticket_id", "revision + 1 WHERE id = :ticket_id RETURNING revision")
    desk.edit("args.priority != state.priority", '"true"')
    desk.edit("    expires_after", "    outbox: {topic: changed, payload: {id: args.ticket_id}}\n    expires_after")
    site.start()
    desk.propose()
    page = site.sign_in("billing-lead", "/#/inbox")
    first, second = (page.get_by_role("article").nth(at) for at in range(2))
    expect(first).to_contain_text("9007199254740993")
    first.get_by_role("button", name="Approve").click()
    expect(first.locator("section", has_text="What it returned")).to_contain_text("9007199254740994")
    expect(first).to_contain_text("Its message has not been delivered yet.")
    desk.sql("UPDATE shelter.outbox SET delivered_at = created_at")
    expect(first).to_contain_text("Its message was delivered")

    desk.sql("CREATE FUNCTION stop() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE '<b>On hold</b>'; END$$")
    desk.sql("CREATE TRIGGER stop BEFORE UPDATE ON tickets EXECUTE FUNCTION stop()")
    desk.propose()
    expect(second).to_contain_text("Approving this would repeat it.")
    check_screen(page, "repeat")
    second.get_by_role("button", name="Approve").click()
    expect(second.get_by_role("status")).to_contain_text("The database refused it: “<b>On hold</b>”")
    check_screen(page, "refused")


def test_more_groups_than_a_cookie_holds_sign_in(site):
    site.start()
    page = site.sign_in("joiner")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    assert len(page.request.get(f"{site.url}/api/session").json()["user"]["groups"]) == 400


def test_behind_https_the_cookie_is_locked_to_the_host_and_the_sign_in_uses_pkce(site):
    site.start(PUBLIC_URL="https://desk.example")
    connection = http.client.HTTPConnection(urlsplit(site.front.url).netloc)
    connection.request("GET", "/sign-in")
    headers = connection.getresponse().headers
    assert re.fullmatch(
        r"__Host-shelter-sign-in=\S+; HttpOnly; SameSite=Lax; Secure; Path=/; Max-Age=600", headers["set-cookie"]
    )
    assert "code_challenge_method=S256" in headers["location"] and headers["strict-transport-security"]
