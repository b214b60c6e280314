"""Files and databases of each released format still open whole. The samples are never edited."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from .site import Site, check_screen, say
from .stack import Stack

SAMPLES = Path(__file__).with_name("formats")
CLERK = {"id": "clerk", "groups": [], "claims": {"shop": "north"}}
WITHDRAWN = "prop_" + "0" * 24
FINANCE = {"id": "finance", "groups": ["finance"], "claims": {"shop": "north"}}
CONTROLLER = {"id": "controller", "groups": ["finance", "controllers"], "claims": {"shop": "north"}}


def engine_of(shop):
    return "postgres" if shop.cluster else "sqlite"


def restore(shop, sample):
    shutil.copytree(sample, shop.folder, dirs_exist_ok=True)
    dump = (sample / f"{engine_of(shop)}.dump.sql").read_text()
    if shop.cluster:
        shop.sql(f"DROP SCHEMA shelter CASCADE; DROP TABLE refunds, charges; {dump}")
    else:
        (shop.folder / "data.db").unlink()
        with shop.connect() as connection:
            connection.executescript(dump)


@pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_a_released_file_and_database_open_whole(sample, shop):
    restore(shop, sample)
    head = (sample / f"{engine_of(shop)}.head").read_text()
    # Before version 3, a withdrawal was stored as a rejection by the requester.
    withdrawn = "rejected" if int(sample.name) < 3 else "withdrawn"
    columns = "fingerprint, action, resource, summary, arguments, state, policy_version, requester_id, requester"
    shop.sql(
        f"INSERT INTO shelter.proposals (id, status, decided_by, created_at, expires_at, {columns}) "
        f"SELECT '{WITHDRAWN}', '{withdrawn}', 'clerk', 1, 2, {columns} FROM shelter.proposals "
        "WHERE status = 'rejected' AND requester_id = 'clerk'"
    )

    assert shop.run("migrate", "--demo-data").returncode == 0
    assert shop.run("audit", "verify", "--head", head).returncode == 0
    assert json.loads(shop.run("outbox", "list").stdout)["payload"] == {"charge_id": "ch_1001", "amount_cents": 2500}
    shop.start_tools()
    (conversation,) = shop.ask(CLERK, "/conversations").json["items"]
    turns = shop.ask(CLERK, f"/conversations/{conversation['id']}").json["turns"]
    assert [(turn["answer"]["parts"][-1]["text"], turn["proposals"][0]["status"]) for turn in turns] == [
        ("It waits for approval.", "applied"),
        ("It waits for approval.", "rejected"),
    ]
    old = turns[1]["proposals"][0]
    assert (old["answered_by"]["name"], old["conversation_title"]) == ("Finance", conversation["title"])
    assert [part["text"] for part in old["summary_parts"] if part["source"] == "model"] == ["100", "ch_1001"]
    assert shop.ask(CLERK, f"/proposals/{WITHDRAWN}").json["status"] == "withdrawn"
    rows = shop.ask(CLERK, "/audit?person=clerk").json["items"]
    assert [row["event"] for row in rows] == ["rejected", "proposed", "applied", "proposed"]
    card = shop.propose(CLERK, "create_refund", charge_id="ch_1001", amount_cents=1)
    assert card["policy_version"] == turns[0]["proposals"][0]["policy_version"]
    assert shop.apply(card, FINANCE).json["state_after"]["refunded_cents"] == 2501
    seals = 0 if "v2-" in head else 1
    assert shop.run("audit", "verify").stdout.startswith(f"{int(head.split(':')[0]) + seals + 2}:")


def test_the_notes_retries_and_origins_of_version_3_open_whole(shop):
    restore(shop, SAMPLES / "3")
    assert shop.run("migrate").returncode == 0
    shop.start_tools()
    (conversation,) = shop.ask(CONTROLLER, "/conversations").json["items"]
    retried, interrupted = shop.ask(CONTROLLER, f"/conversations/{conversation['id']}").json["turns"]
    assert (retried["attempt"], retried["answer"]["parts"][-1]["text"]) == (1, "It waits for approval.")
    assert (interrupted["state"], interrupted["answer"]["parts"][0]["text"].strip()) == ("interrupted", "Half of it.")
    stale, rejected = retried["proposals"]
    assert (stale["status"], stale["replaced_by"]) == ("superseded", rejected["nonce"])
    assert stale["moved"]["state"]["description"] == "Standing desk, oak"
    assert (rejected["note"], rejected["answered_by"]["name"]) == ("It was not returned.", "Finance")
    withdrawn = shop.ask(CONTROLLER, "/proposals?ended=true").json["items"][0]
    assert (withdrawn["status"], withdrawn["origin"]["label"]) == ("withdrawn", "Terminal")


def test_the_pins_reads_approvals_and_erasures_of_version_4_open_whole(shop):
    restore(shop, SAMPLES / "4")
    assert [shop.run(command).returncode for command in ["migrate", "check"]] == [0, 0]
    shop.start_tools()
    (card,) = shop.ask(CONTROLLER, "/proposals").json["items"]
    assert (card["status"], card["call"], card["may_settle"]) == ("unknown", "pay: refund", True)
    assert [(each["person"]["id"], each["note"]) for each in card["approvals"]] == [("controller", "Agreed.")]
    assert [json.loads(line)["tool"] for line in shop.run("audit", "export", "--reads").stdout.splitlines()] == [
        "get_proposal"
    ]
    assert "erased in 2 rows" in shop.run("audit", "verify").stderr


def test_the_page_shows_what_the_first_release_stored_and_its_conversation_goes_on(
    cluster, model, browser, closing, tmp_path
):
    shop = closing(Stack(tmp_path / "app", "refunds", cluster))
    restore(shop, SAMPLES / "1")
    assert shop.run("migrate").returncode == 0
    site = Site(shop, model, browser, closing)
    site.start()
    page = site.sign_in("clerk")
    page.get_by_role("searchbox").fill("cents more")
    page.get_by_role("link", name="Refund 2500 cents of ch_1001.").click()
    expect(page.locator(".question")).to_have_text(["Refund 2500 cents of ch_1001.", "Refund 100 cents more."])
    expect(page.locator(".prose")).to_have_text(["It waits for approval."] * 2)
    expect(page.get_by_role("article")).to_contain_text(["Approved by Finance", "Rejected by Finance"])
    expect(page.locator(".rationale")).to_have_text(["The lamp came broken."] * 2)
    check_screen(page, "first-release")
    model.script("The second was rejected.")
    say(page, "What became of them?")
    expect(page.locator(".prose").last).to_have_text("The second was rejected.")
    assert "is rejected" in json.dumps(model.requests[-1])

    page.get_by_role("link", name="Tokens").click()
    expect(page.get_by_text("Editor")).to_be_visible()
    finance = site.sign_in("finance", "/#/inbox")
    expect(finance.get_by_role("article")).to_contain_text(["Refund 100 cents", "Refund 2500 cents"])
    expect(finance.get_by_role("article").first).to_contain_text("from a conversation of theirs")
    finance.get_by_role("link", name="Audit").click()
    expect(finance.get_by_role("article")).to_contain_text(["Rejected", "Proposed", "Applied", "Proposed"])
    assert site.mistakes == []
