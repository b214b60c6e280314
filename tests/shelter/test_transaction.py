"""An approval is all or nothing, and its effect outside the database follows it. The example is the refunds."""

import hashlib
import hmac
import http.client
import itertools
import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from .stack import AGENT, Stack, eventually

CLERK = {"id": "clerk", "groups": [], "claims": {"shop": "north"}}
FINANCE = {"id": "finance", "groups": ["finance"], "claims": {"shop": "north"}}
CONTROLLER = {"id": "controller", "groups": ["finance", "controllers"], "claims": {"shop": "north"}}


def refund(shop, cents=2500, charge="ch_1001", user=CLERK, via=None):
    return shop.propose(user, "create_refund", via, charge_id=charge, amount_cents=cents)


def applied(shop):
    """The nonces of what was applied, after a check that every table and the chain agree on them."""
    places = {
        "state": "SELECT id AS nonce FROM refunds",
        "nonce": "SELECT id AS nonce FROM shelter.proposals WHERE status = 'applied'",
        "audit": "SELECT nonce FROM shelter.audit WHERE event = 'applied'",
        "outbox": "SELECT nonce FROM shelter.outbox",
    }
    rows = shop.sql(
        " UNION ALL ".join(f"SELECT '{name}' AS place, nonce FROM ({sql}) q" for name, sql in places.items())
    )
    found = [sorted(row["nonce"] for row in rows if row["place"] == name) for name in places]
    assert found == [found[0]] * 4
    return found[0]


def test_rules_see_the_approver_and_a_claim_scopes_the_rows(shop):
    shop.start_tools()
    assert [row["id"] for row in shop.call(CLERK, "list_charges")["items"]] == ["ch_1001", "ch_1002"]
    assert shop.call({"id": "shopless"}, "list_charges")["items"] == []
    assert shop.apply(refund(shop, user=FINANCE), FINANCE).code == "not_an_approver"
    large = refund(shop, 20000, "ch_1002")
    assert "needs a controller" in shop.apply(large, FINANCE).json["error"]["message"]
    assert shop.apply(large, CONTROLLER).json["state_after"]["refunded_cents"] == 20000
    assert applied(shop) == [large["nonce"]]


def test_an_outbox_that_has_no_value_is_found_before_anyone_approves(shop):
    shop.edit("charge_id: args.charge_id", "charge_id: args.charge_id + 1")
    shop.start_tools()
    told = shop.call(CLERK, "create_refund", charge_id="ch_1001", amount_cents=1)
    assert "`charge_id` in the outbox" in told["message"] and shop.events() == []


def test_refunds_that_race_never_exceed_the_charge(shop):
    replicas = [shop.start_tools(), shop.start_tools()]
    cards = [refund(shop, 3000 + extra) for extra in range(16)]
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda at: shop.apply(cards[at], FINANCE, via=replicas[at % 2]), range(16)))
    assert len(applied(shop)) == 1


@pytest.mark.parametrize("ending", ["", "FOR UPDATE"])
def test_a_lock_that_postgresql_would_silently_drop_is_refused(postgres_desk, ending):
    postgres_desk.edit("SELECT subject, team, status, priority, revision", "WITH found AS (SELECT *")
    postgres_desk.edit("(:user.groups)\n    policy", f"(:user.groups)) SELECT * FROM found {ending}\n    policy")
    with pytest.raises(AssertionError, match="locks no row"):
        postgres_desk.start_tools()


def test_check_finds_a_missing_right_to_a_sequence(postgres_desk):
    desk = postgres_desk
    desk.sql("CREATE TABLE notes (id serial, other int GENERATED ALWAYS AS IDENTITY, text text)")
    desk.sql("GRANT INSERT ON notes TO helpdesk_tools")
    desk.edit(
        "    expires_after", "      - {sql: INSERT INTO notes (text) VALUES (:priority), rows: 1}\n    expires_after"
    )
    assert "permission denied for sequence notes_id_seq" in desk.run("check").stderr
    desk.sql("GRANT USAGE ON SEQUENCE notes_id_seq TO helpdesk_tools")
    desk.start_tools()
    assert desk.apply(desk.propose()).status == 200


def test_a_state_that_is_nested_too_deeply_to_be_shown_is_not_proposed(postgres_desk):
    postgres_desk.edit("priority, revision", f"priority, '{'[' * 40}{']' * 40}'::jsonb AS deep")
    postgres_desk.start_tools()
    told = postgres_desk.call(AGENT, "set_ticket_priority", ticket_id="TKT-1002", priority="high")
    assert (told["error"], postgres_desk.events()) == ("failed", [])


def test_a_failure_at_each_step_undoes_everything(shop):
    shop.edit("database:\n", "database:\n  statement_timeout: 2s\n")
    shop.start_tools()
    card = refund(shop)
    steps = [
        ("UPDATE OF status", "shelter.proposals"),
        ("INSERT", "refunds"),
        ("INSERT", "shelter.outbox"),
        ("UPDATE OF state_after", "shelter.proposals"),
        ("INSERT", "shelter.audit"),
    ]
    if shop.cluster:
        for name, body in [
            ("fail", "RAISE io_error USING MESSAGE = 'marked-detail'"),
            ("die", "PERFORM pg_terminate_backend(pg_backend_pid())"),
        ]:
            shop.sql(
                f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$BEGIN {body}; RETURN NEW; END$$"
            )
        ways = [
            "TRIGGER trap AFTER {} ON {} FOR EACH ROW",
            "CONSTRAINT TRIGGER trap AFTER {} ON {} INITIALLY DEFERRED FOR EACH ROW",
        ]
        traps = [f"CREATE {way} EXECUTE FUNCTION {name}()" for way in ways for name in ["fail", "die"]]
    else:
        traps = ["CREATE TRIGGER trap AFTER {} ON {} BEGIN SELECT json_extract('0', 'marked-detail'); END"]

    def breaks_down():
        reply = shop.apply(card, FINANCE)
        return reply.status >= 500 and "marked-detail" not in reply.text and applied(shop) == []

    for (event, table), trap in itertools.product(steps, traps):
        shop.sql(trap.format(event, table))
        assert breaks_down(), trap.format(event, table)
        shop.sql(f"DROP TRIGGER trap ON {table}" if shop.cluster else "DROP TRIGGER trap")
    with shop.connect() as rival:
        rival.execute("BEGIN")
        rival.execute("UPDATE charges SET shop = shop")
        assert breaks_down()
        rival.execute("ROLLBACK")
    assert shop.events() == ["proposed"]
    assert "marked-detail" not in (shop.folder / "log").read_text()
    assert shop.apply(card, FINANCE).status == 200
    assert (applied(shop), shop.run("audit", "verify").returncode) == ([card["nonce"]], 0)


def test_sigkill_at_100_random_moments_under_load_leaves_state_nonce_and_audit_in_agreement(cluster, closing, tmp_path):
    shop = closing(Stack(tmp_path / "app", "refunds", cluster))
    shop.sql("INSERT INTO charges SELECT 'ch_' || n, 'north', 'Load', 1000000 FROM generate_series(0, 5) n")
    confirmed, cut_off, chance = [], [], random.Random(7)

    def work(tools, charge, is_spending):
        card = None
        try:
            while True:
                card = refund(shop, 1, f"ch_{charge}", via=tools)
                is_spending.set()
                if shop.apply(card, FINANCE, via=tools).status == 200:
                    confirmed.append(card["nonce"])
                card = None
        except (OSError, http.client.HTTPException):
            cut_off.extend([card] if card else [])

    for _ in range(100):
        tools, is_spending = shop.start_tools(LOG="off"), threading.Event()
        workers = [threading.Thread(target=work, args=[tools, charge, is_spending]) for charge in range(4)]
        for worker in workers:
            worker.start()
        assert is_spending.wait(30)
        time.sleep(chance.uniform(0, 0.1))
        tools.kill()
        for worker in workers:
            worker.join()
        assert set(confirmed) <= set(applied(shop))
    assert confirmed and cut_off
    assert shop.run("audit", "verify").returncode == 0


def outbox_settings(shop, receiver):
    url = shop.login("outbox") if shop.cluster else shop.url
    return {"DATABASE_URL": url, "OUTBOX_URL": receiver.url}


def test_the_outbox_is_delivered_signed_and_retried_under_one_key(shop, receiver):
    shop.start_tools()
    card, _unapproved = refund(shop), refund(shop, 1)
    shop.apply(card, FINANCE)
    settings, receiver.statuses = outbox_settings(shop, receiver), [503]
    assert shop.run("outbox", "deliver", "--once", KEY_OUTBOX=shop.keys["OUTBOX"], **settings).returncode == 3
    assert json.loads(shop.run("outbox", "list").stdout)["last_error"] == "HTTP 503 Service Unavailable"

    shop.start("outbox", "deliver", **settings), shop.start("outbox", "deliver", **settings)
    eventually(lambda: shop.run("outbox", "list").stdout == "")
    assert [headers["Idempotency-Key"] for headers, _ in receiver.received] == [card["nonce"]] * 2
    headers, body = receiver.received[1]
    assert json.loads(body) == {"nonce": card["nonce"], "topic": "refund", "payload": card["arguments"]}
    signature = dict(part.split("=") for part in headers["Shelter-Signature"].split(","))
    expected = hmac.new(shop.keys["OUTBOX"].encode(), f"{signature['t']}.".encode() + body, hashlib.sha256)
    assert signature["v1"] == expected.hexdigest()


@pytest.mark.parametrize(
    "sql", ["UPDATE shelter.outbox SET payload = '{}'", "UPDATE shelter.proposals SET state = '{}'"]
)
def test_the_tools_role_cannot_rewrite_what_was_proposed_or_approved(postgres_desk, sql):
    with pytest.raises(Exception, match="permission denied"):
        postgres_desk.sql(sql, postgres_desk.url)
