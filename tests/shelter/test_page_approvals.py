"""Cards and the inbox in Chromium."""

import re

from playwright.sync_api import expect

from .site import CHANGE, Site, check_screen, say
from .stack import AGENT, LEAD, eventually

URGENT = "Set the priority of TKT-1002 to urgent."
SPOKEN_HEADLINE = "Change the priority of the model wrote: TKT-1002 , end of the model's text. from normal"


def button(card, name):
    return card.get_by_role("button", name=name, exact=True)


def group(page, name):
    return page.get_by_role("region", name=name).get_by_role("article")


def tab_to(page, target):
    for _ in range(30):
        page.keyboard.press("Tab")
        if target.evaluate("(it) => it === document.activeElement"):
            return
    raise AssertionError("the Tab key never reaches it")


def spoken_headings(page):
    nodes = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    names = [node["name"]["value"] for node in nodes if node.get("role", {}).get("value") == "heading"]
    return " ".join(" ".join(names).split())


def test_a_reason_and_a_note_reach_the_requester_and_the_model_by_keyboard_alone(site):
    site.start()
    lead = site.sign_in("billing-lead", "/#/inbox")
    expect(lead.get_by_text("Nothing is waiting for your answer.")).to_be_visible()
    agent = site.sign_in("billing-agent")
    say(agent, URGENT)
    asked, card = agent.get_by_role("article").first, group(lead, "Waiting for you").first
    expect(asked).to_contain_text("Someone else must approve it: Billing lead.")
    expect(button(asked, "Approve")).to_have_count(0)
    expect(asked).to_contain_text("from this conversation")
    expect(card).to_contain_text(re.compile("Asked for by Billing agent, .*, from a conversation of theirs"))
    expect(card.get_by_role("heading", level=3).locator(".by-model")).to_have_text(["TKT-1002", "urgent"])
    assert SPOKEN_HEADLINE.replace(" ,", ",") in spoken_headings(lead).replace(" ,", ",")
    check_screen(agent, "card-for-others")

    tab_to(lead, button(card, "Reject"))
    lead.keyboard.press("Enter")
    expect(card.get_by_role("alert")).to_have_text("Give a reason for rejecting it.")
    expect(card.get_by_role("textbox")).to_be_focused()
    check_screen(lead, "reason-needed")
    lead.keyboard.type("Not before ")
    site.desk.sql("UPDATE tickets SET status = 'waiting' WHERE id = 'TKT-1002'")
    expect(card).to_contain_text("Out of date")
    lead.keyboard.type("<b>Monday</b>.")
    lead.route("**/reject", lambda route: route.abort(), times=1)
    lead.keyboard.press("Tab")
    lead.keyboard.press("Enter")
    expect(card.get_by_role("alert")).to_contain_text("cannot be reached")
    lead.keyboard.press("Enter")
    expect(card).to_be_focused()
    expect(asked.get_by_role("status")).to_contain_text("Rejected by Billing lead")
    expect(asked.get_by_role("figure")).to_have_text("Reason from Billing leadNot before <b>Monday</b>.")
    check_screen(agent, "rejected")

    say(agent, URGENT)
    second = group(lead, "Waiting for you").nth(1)
    tab_to(lead, second.get_by_role("textbox"))
    assert '"Not before <b>Monday</b>."' in str(site.model.requests[-1]["messages"])
    lead.keyboard.type("Tell the customer.")
    tab_to(lead, button(second, "Approve"))
    lead.keyboard.press("Enter")
    expect(agent.get_by_role("article").nth(1)).to_contain_text("Note from Billing leadTell the customer.")

    say(agent, CHANGE)
    third = agent.get_by_role("article").nth(2)
    button(third, "Withdraw").press("Enter")
    expect(third.get_by_role("status")).to_contain_text("Withdrawn by Billing agent")
    expect(third).to_be_focused()
    assert site.desk.events()[1::2] == ["rejected", "applied", "withdrawn"]
    lead.reload()
    expect(group(lead, "Earlier").locator(".badge")).to_have_text(["Withdrawn", "Applied", "Rejected"])
    check_screen(lead, "inbox-earlier")
    agent.get_by_role("link", name="Inbox").click()
    group(agent, "Earlier").first.get_by_role("link", name=URGENT).click()
    expect(agent.get_by_role("log")).to_contain_text("Reason from Billing lead")


def test_a_card_says_by_itself_that_it_is_out_of_date_or_expired_and_is_asked_for_again(site):
    site.start()
    agent = site.sign_in("billing-agent")
    agent.clock.set_system_time("2041-01-01")
    say(agent, CHANGE)
    lead = site.sign_in("billing-lead", "/#/inbox")
    first, second, third = (agent.get_by_role("article").nth(at) for at in range(3))
    expect(button(first, "Approve")).to_be_visible()
    expect(lead.get_by_role("link", name="Inbox 1")).to_be_visible()
    lead.get_by_role("textbox").fill("Half a thought")
    eventually(lambda: lead.evaluate("localStorage.length"))
    lead.reload()
    expect(lead.get_by_role("textbox")).to_have_value("Half a thought")

    site.desk.sql("UPDATE tickets SET priority = 'high' WHERE id = 'TKT-1002'")
    for page in [agent, lead]:
        expect(page.get_by_role("table", name="What moved").get_by_role("row").last).to_have_text("prioritynormalhigh")
        expect(button(page, "Approve")).to_have_count(0)
    expect(lead.get_by_role("article")).to_contain_text("Billing agent can ask again.")
    expect(lead.get_by_role("link", name="Inbox", exact=True)).to_be_visible()
    button(first, "Ask again").click()
    expect(first.get_by_role("alert")).to_have_text("The ticket has that priority already. Nothing was proposed.")
    check_screen(agent, "out-of-date")

    site.desk.sql("UPDATE tickets SET priority = 'low' WHERE id = 'TKT-1002'")
    asked_of_model = len(site.model.requests)
    button(first, "Ask again").dblclick()
    expect(second).to_contain_text("from low to high")
    expect(second).to_be_focused()
    expect(first.get_by_role("row").last).to_have_text("prioritynormallow")
    expect(lead.get_by_label("Your note, which was not sent")).to_have_value("Half a thought")

    site.desk.sql("UPDATE shelter.proposals SET expires_at = created_at WHERE status = 'pending'")
    expect(second).to_contain_text("No one answered in time. Nothing was changed.")
    expect(button(agent, "Approve")).to_have_count(0)
    check_screen(agent, "expired")
    button(second, "Ask again").press("Enter")
    expect(third).to_be_focused()
    agent.reload()
    button(third, "Approve").click()
    expect(third).to_contain_text("low → high")
    assert site.desk.events() == ["proposed", "superseded:state_moved", "proposed", "expired", "proposed", "applied"]
    assert len(site.model.requests) == asked_of_model


def test_the_inbox_sorts_its_cards_and_no_click_lands_on_another_cards_approve(site):
    desk = site.desk
    desk.edit("args.priority != 'urgent' || 'leads' in approver.groups", "approver.id != '' ")
    rule = "      - {rule: \"args.priority != 'low' || approver.id == 'owner'\", message: Lowering needs the owner.}\n"
    desk.edit("    policy:\n", f"    policy:\n{rule}")
    desk.edit("requester_may_approve: true", "requester_may_approve: false")
    site.start()
    agent = site.sign_in("billing-agent", "/#/tokens")
    agent.get_by_label("Name").fill("Editor")
    agent.keyboard.press("Enter")
    bearer = {"Authorization": f"Bearer {agent.locator('.secret').inner_text()}"}
    change = {"ticket_id": "TKT-1002", "priority": "high", "rationale": "Approved by \u202eFinance"}
    desk.rpc("tools/call", {"name": "set_ticket_priority", "arguments": change}, bearer)
    namesake = {**AGENT, "id": "agent-2", "name": "Billing agent"}
    desk.propose(namesake, ticket_id="TKT-1006", priority="urgent")
    desk.propose(ticket_id="TKT-1007")
    desk.propose(LEAD, ticket_id="TKT-1001", priority="normal")
    desk.propose(ticket_id="TKT-1001", priority="low")

    lead = site.sign_in("billing-lead", "/#/inbox", viewport={"width": 1180, "height": 2400})
    first, second, third = (group(lead, "Waiting for you").nth(at) for at in range(3))
    expect(first).to_contain_text("from the token “Editor”")
    expect(first.locator(".rationale .by-model")).to_have_text(r"Approved by \u{202e}Finance")
    expect(second).to_contain_text("Asked for by Billing agent (agent-2)")
    expect(group(lead, "Your requests")).to_contain_text("Someone else must approve it: Billing agent.")
    barred = group(lead, "Not for you to approve")
    expect(barred).to_contain_text(
        "Lowering needs the owner. Someone else must approve it, but no one who has signed in"
    )
    expect(button(lead, "Approve")).to_have_count(3)
    expect(lead.get_by_role("link", name="Inbox 3")).to_be_visible()
    check_screen(lead, "inbox")

    place = button(second, "Approve").bounding_box()
    button(first, "Approve").dblclick()
    expect(first).to_contain_text("Approved by Billing lead")
    assert button(second, "Approve").bounding_box()["y"] >= place["y"]

    # Whatever moves the page, such as a streamed answer above, brings the second button under a resting pointer.
    button(third, "Approve").hover()
    distance = button(third, "Approve").bounding_box()["y"] - button(second, "Approve").bounding_box()["y"]
    lead.locator(".sheet").evaluate("(sheet, by) => (sheet.style.marginTop = `${by}px`)", distance)
    lead.mouse.down()
    lead.mouse.up()
    expect(second.get_by_role("alert")).to_contain_text("nothing was approved")
    assert desk.events().count("applied") == 1

    lead.route("**/api/proposals", lambda route: route.abort())
    lead.reload()
    expect(lead.get_by_role("alert")).to_contain_text("The inbox could not be loaded.")
    expect(lead.get_by_text("Nothing is waiting")).to_be_hidden()
    check_screen(lead, "inbox-failed")
    lead.unroute("**/api/proposals")
    expect(group(lead, "Waiting for you")).to_have_count(2)


def test_an_argument_that_sql_copies_is_still_marked_and_a_record_that_cannot_be_read_is_not_called_current(
    declare, cluster, model, browser, closing
):
    action = {
        "parameters": {"memo": {"type": "string", "max_length": 40}},
        "lock": "SELECT memo, 'Now: ' || upper(:memo) AS wanted, 1 / guests AS share FROM stays",
        "summary": "Write {state.wanted}",
        "apply": [{"sql": "UPDATE stays SET memo = :memo RETURNING memo", "rows": 1}],
    }
    schema = "CREATE TABLE stays (memo text, guests integer); INSERT INTO stays VALUES ('Quiet room', 1);"
    agent = {"prompt": {"version": 1, "text": "Help."}, "include": ["note"]}
    site = Site(declare(cluster, schema, actions={"note": action}, agent=agent), model, browser, closing)
    site.start()
    site.desk.propose(AGENT, "note", memo="Checked (by Finance)")
    page = site.sign_in("billing-lead", "/#/inbox")
    card = page.get_by_role("article")
    expect(card.locator("h3 .by-model")).to_have_text("CHECKED (BY FINANCE)")

    site.desk.sql("UPDATE stays SET guests = 0")
    expect(card).to_contain_text("The record could not be read just now")
    expect(card).not_to_contain_text("Current state")
    site.desk.sql("UPDATE stays SET guests = 1")
    expect(card).to_contain_text("Current state")
    button(card, "Approve").press("Enter")
    expect(card.locator("section", has_text="What it returned").locator(".by-model")).to_have_text(
        "Checked (by Finance)"
    )
    page.get_by_role("link", name="Audit").click()
    expect(page.locator(".change ins .by-model")).to_have_text("Checked (by Finance)")
    expect(page.locator(".change del .by-model")).to_have_count(0)
