"""The audit trail and the tokens in Chromium."""

import csv
import json
import re
import time

from playwright.sync_api import expect

from .site import CHANGE, check_screen, say
from .stack import AGENT, LEAD
from .trail import append, hash_of, row

NAMED_AGENT, NAMED_LEAD = AGENT | {"name": "Billing agent"}, LEAD | {"name": "Billing lead"}


def five_hundred_rows(desk):
    """One of them is by the night shift, late on 30 March in New York."""
    rows = []
    for number in range(1, 250):
        asked = {"resource": f"TKT-{number}", "requester": NAMED_AGENT, "team": "sales"}
        event = "rejected" if number % 3 == 0 else "applied"
        context = {"note": "The customer has not asked for this."} if event == "rejected" else {}
        rows += [row(**asked), row(event=event, approver=NAMED_LEAD, context=context, **asked)]
    night = {"id": "7f3a", "name": "Night shift (Zürich)", "groups": []}
    context = {"note": "=Agreed by <b>phone</b>", "origin": {"kind": "token", "id": "tok_1", "label": "Editor"}}
    rows.insert(40, row("TKT-2", "applied", night, NAMED_LEAD, context=context, at="2025-03-31T02:00:00.000Z"))
    append(desk, [*rows, row("TKT-7", "rejected", NAMED_AGENT, NAMED_AGENT)])


def expect_rows(page, count):
    expect(page.locator(".toolbar strong")).to_have_text(f"{count} row" + "s" * (count != 1))
    expect(page.get_by_role("article")).to_have_count(min(count, 50))


def test_an_auditor_finds_one_change_among_500_and_shares_the_address(site):
    five_hundred_rows(site.desk)
    site.start()
    page = site.sign_in("auditor", "/#/audit", timezone_id="America/New_York")
    expect_rows(page, 500)
    expect(page.get_by_role("article").first).to_contain_text("Requested and withdrawn by Billing agent")
    check_screen(page, "audit-trail")

    for _ in range(3):
        page.keyboard.press("Tab")
    page.keyboard.type("zurich night")
    expect_rows(page, 1)
    expect(page.get_by_label("Person")).to_be_focused()
    expect(page.locator("#announcer")).to_have_text("1 row")
    found = page.get_by_role("article")
    for text in ["normal → high", "=Agreed by <b>phone</b>", "Approved by Billing lead", "with the token “Editor”"]:
        expect(found).to_contain_text(text)
    found.locator("summary").press("Enter")
    expect(found).to_contain_text(site.desk.value("SELECT hash FROM shelter.audit WHERE seq = 41"))
    check_screen(page, "audit-row")

    found.get_by_role("link", name="TKT-2").press("Enter")
    expect(page.get_by_role("link", name="Record is TKT-2")).to_be_visible()
    page.get_by_label("Person").fill("")
    expect_rows(page, 3)
    page.get_by_role("link", name="Billing lead").first.click()
    expect_rows(page, 2)
    expect(page.get_by_role("link", name="Person is Billing lead")).to_be_visible()
    page.go_back()
    expect_rows(page, 3)
    page.get_by_role("link", name="Clear filters").click()
    expect_rows(page, 500)
    page.get_by_label("Action").select_option("set_ticket_priority")
    page.get_by_label("Outcome").select_option("Rejected")
    expect_rows(page, 83)
    page.get_by_role("button", name="Show older").press("Enter")
    expect(page.get_by_role("article")).to_have_count(83)
    expect(page.get_by_role("article").nth(50)).to_be_focused()
    page.get_by_label("Outcome").select_option("Applied")
    for name in ["From", "To"]:
        page.get_by_label(name, exact=True).fill("2025-03-30")
    expect(page).to_have_url(re.compile("from=2025-03-30&to=2025-03-30&zone=America%2FNew_York"))
    page.reload()
    expect_rows(page, 1)
    expect(page.get_by_label("Outcome")).to_have_value("applied")

    colleague = site.sign_in("billing-lead", page.url.removeprefix(site.url), timezone_id="Asia/Tokyo")
    expect_rows(colleague, 1)
    expect(colleague.get_by_text("These days are in America/New_York.")).to_be_visible()
    check_screen(colleague, "audit-filtered")
    colleague.get_by_role("link", name="Use my time zone").click()
    expect(colleague.get_by_text("No rows match these filters.")).to_be_visible()

    page.goto(f"{site.url}/#/audit?from=yesterday")
    expect(page.get_by_role("alert")).to_have_text("“yesterday” is not a date. Write one as 2025-03-31.")
    check_screen(page, "audit-mistake")
    page.route("**/api/audit?*", lambda route: route.abort(), times=1)
    page.get_by_role("link", name="Clear filters").click()
    expect(page.get_by_role("alert")).to_contain_text("could not be loaded")
    expect(page.locator(".empty")).to_be_hidden()
    page.get_by_role("button", name="Try again").click()
    expect_rows(page, 500)


def test_an_auditor_opens_a_proposal_without_its_buttons_and_exports_only_whole_files(site):
    five_hundred_rows(site.desk)
    site.start()
    requester = site.sign_in("billing-agent")
    say(requester, CHANGE)
    expect(requester.get_by_role("button", name="Approve")).to_be_visible()
    page = site.sign_in("auditor", "/#/audit")
    page.get_by_role("article").first.locator("summary").click()
    page.get_by_role("link", name="prop_").click()
    expect(page.locator(".card")).to_contain_text("Change the priority of TKT-1002")
    expect(page.get_by_role("button", name=re.compile("Approve|Reject|Withdraw"))).to_have_count(0)
    expect(page.locator("main")).not_to_contain_text(CHANGE)
    conversation = site.desk.value("SELECT id FROM shelter.conversations")
    assert page.request.get(f"{site.url}/api/conversations/{conversation}").status == 404

    page.goto(f"{site.url}/#/audit?outcome=applied")
    expect_rows(page, 167)
    saved = []
    page.on("download", lambda download: saved.append(download))

    def export(name):
        with page.expect_download() as download:
            page.get_by_role("button", name=name).dblclick()
        return download.value.path().read_text(encoding="utf-8-sig").splitlines()

    rows = list(csv.DictReader(export("Export CSV")))
    assert len(rows) == 167 and [each["note"] for each in rows if each["note"]] == ["'=Agreed by <b>phone</b>"]
    lines = export("Export JSON lines")
    assert [hash_of(json.loads(line)) for line in lines] == [each["hash"].lstrip("'") for each in rows]

    def end_early(route):
        """As a proxy that speaks HTTP/1.0 passes on a broken reply."""
        route.fulfill(response=route.fetch(), body="\n".join(lines[:100]) + "\n")

    page.route("**/export/*", end_early)
    page.get_by_role("button", name="Export JSON lines").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("No file was saved.")
    assert [each.suggested_filename.rsplit(".")[-1] for each in saved] == ["csv", "jsonl"]
    check_screen(page, "audit-export-failed")


def test_a_token_is_made_once_copied_revoked_and_shown_as_dead(site):
    site.start(PUBLIC_MCP_URL="https://tools.example/mcp")
    page = site.sign_in("billing-agent", "/#/tokens", permissions=["clipboard-read", "clipboard-write"])
    desk, make = site.desk, page.get_by_role("button", name="Make a token")
    expect(page.get_by_text("You have no tokens.")).to_be_visible()
    page.get_by_label("Name").fill("Editor")
    make.dblclick()
    page.get_by_role("button", name="Copy the token").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    bearer = {"Authorization": f"Bearer {page.evaluate('navigator.clipboard.readText()')}"}
    assert desk.rpc("tools/list", {}, bearer).status == 200

    page.route("**/api/tokens", lambda route: (route.fetch(), route.abort()), times=1)
    page.get_by_label("Name").fill("Script")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.keyboard.press("Enter")
    expect(page.locator(".secret")).to_have_count(2)
    assert desk.value("SELECT count(*) FROM shelter.client_tokens") == 2
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(new Error()); }")
    for key in ["Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_role("alert")).to_contain_text("copy it yourself")
    assert page.evaluate("`${getSelection()}`") == page.locator(".secret").first.inner_text()
    check_screen(page, "token-made")

    revoke, editor = page.get_by_role("button", name="Revoke Editor"), page.get_by_role("group", name="Editor")
    revoke.press("Enter")
    check_screen(page, "token-revoke")
    page.keyboard.press("Escape")
    expect(revoke).to_be_focused()
    assert desk.rpc("tools/list", {}, bearer).status == 200
    for key in ["Enter", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(editor).to_contain_text("Revoked on")
    expect(editor).to_be_focused()
    expect(page.locator(".secret")).to_have_count(1)
    assert desk.rpc("tools/list", {}, bearer).status == 401

    in_an_hour = int(time.time() + 3600) * 1000
    desk.sql(f"UPDATE shelter.client_tokens SET expires_at = {in_an_hour} WHERE label = 'Script'")
    page.clock.install()
    page.reload()
    script = page.get_by_role("group", name="Script")
    expect(script).to_contain_text("Works until")
    # No poll can tell it, so the page must know by itself.
    page.route("**/api/tokens", lambda route: None)
    page.clock.fast_forward("01:00:01")
    expect(script).to_contain_text("Expired on")
    expect(page.get_by_role("button", name="Revoke")).to_have_count(0)
    check_screen(page, "tokens-dead")
