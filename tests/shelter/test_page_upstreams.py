"""The page for an action on an upstream, for reads, and after an erasure."""

import json

from playwright.sync_api import expect

from .payments import CLERK
from .service import start_gateway
from .site import check_screen


def test_two_people_approve_and_one_settles_what_is_unknown(fenced, payments, browser, closing, receiver):
    stack = fenced(approvals=2)
    url = start_gateway(stack, "http://127.0.0.1:1", WEBHOOK_URL=receiver.url).urls["page"]
    mistakes = []

    def sign_in(name):
        page = closing(browser.new_context(viewport={"width": 1180, "height": 800})).new_page()
        page.on("pageerror", mistakes.append)
        page.goto(f"{url}/#/inbox")
        page.get_by_role("button", name=name).click()
        return page

    def approve(page):
        expect(page.locator(".approve:not(.settling)")).to_be_visible()
        page.get_by_role("button", name="Approve").click()

    clerk = sign_in("Clerk")
    stack.call(CLERK, "get_charge", id="ch_1")
    stack.propose(CLERK, "refund", id="ch_1", amount=5, rationale="It came broken.")
    payments.spoilt = [(True, (200, {"error": "<b>Timed out</b>"}))]
    first, second = sign_in("Finance finance"), sign_in("Controller")
    first.get_by_label("Note").fill("I saw the photo.")
    approve(first)
    expect(first.get_by_role("article")).to_contain_text(
        "It has 1 of the 2 approvals that it needs. Approved by Finance."
    )
    expect(first.get_by_role("button", name="Approve")).to_be_hidden()
    expect(second.get_by_role("article")).to_contain_text("I saw the photo.")
    check_screen(second, "second-approval")
    approve(second)

    expect(first.get_by_role("article")).to_contain_text("Outcome unknown")
    expect(first.get_by_role("article")).to_contain_text("<b>Timed out</b>")
    expect(first.get_by_role("table", name="What moved")).to_contain_text("refunded")
    expect(clerk.get_by_role("article")).to_contain_text("An approver must find out.")
    expect(clerk.get_by_role("button", name="It happened")).to_be_hidden()
    check_screen(first, "unknown")
    assert {json.loads(body)["type"] for _, body in receiver.received} >= {"proposal.unknown"}
    first.get_by_role("button", name="It happened").click()
    expect(first.get_by_role("alert").filter(has_text="Say how you found out.")).to_be_visible()
    first.get_by_label("How you found out").fill("It is on the statement.")
    first.get_by_role("button", name="It happened").click()
    expect(clerk.get_by_role("article")).to_contain_text("Settled by Finance")
    check_screen(first, "settled")

    clerk.get_by_role("link", name="Audit").click()
    clerk.get_by_role("link", name="What was read").click()
    expect(clerk.get_by_role("article")).to_contain_text(["get_charge"])
    check_screen(clerk, "reads")

    stack.run("erase", "--user", "controller", "--reference", "Request 17")
    stack.edit('"name": "own",', '"name": "own", "auditors": "user.id == \'treasurer\'",')
    stack.start_tools(UPSTREAM_PAY_TOKEN="unused")
    url = start_gateway(stack, "http://127.0.0.1:1").urls["page"]
    auditor = sign_in("Treasurer")
    auditor.get_by_role("link", name="Audit").click()
    rows = ["Request 17", "Settled by Finance", "someone whose data was erased", "Sent", "I saw the photo.", "Proposed"]
    expect(auditor.get_by_role("article")).to_contain_text(rows)
    auditor.get_by_text("Details").nth(1).click()
    check_screen(auditor, "erased")
    assert (mistakes, len(payments.sent)) == ([], 1)
