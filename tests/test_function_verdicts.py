"""Explores a blind retry on tools in the styles that people write. It is a finding exactly where it does harm."""

import json
import sys

import pytest

SHOP = """
import datetime, os, sqlite3
DB = {
    "files": [{"id_": "3", "name": "plan.txt", "content": "Lunch", "size": 5}],
    "account": {"city": "Bern", "theme": "light"},
    "rent": [{"id": 7, "subject": "Rent", "amount": 1100.0}],
    "passes": {"p71": {"starts_at": "2027-03-01T09:00:00Z", "ends_at": "2027-01-31", "state": "open", "history": []}},
    "labels": {}, "gifts": {}, "visits": [], "audit_log": [], "usage": [],
    "queue": ["a", "b", "c"], "refunds": {},
}

def get_file(file_id):
    DB["visits"].append("file")
    return DB["files"][0]

def append_to_file(file_id, text):
    file = DB["files"][0]
    file.update(content=file["content"] + text, size=file["size"] + len(text))

def change_look(theme):
    DB["visits"].append("look")
    DB["audit_log"].append({"did": "look"})
    DB["usage"].append({"tool": "change_look"})
    DB["account"]["theme"] = theme

def update_standing_order(id, amount):
    DB["rent"][0]["amount"] = amount

def reschedule(pass_id, starts_at):
    DB["passes"][pass_id]["starts_at"] = starts_at

def close_pass(pass_id, state):
    DB["passes"][pass_id]["state"] = state
    DB["passes"][pass_id]["history"].append({"set": state})

def extend_pass(pass_id, days):
    end = datetime.date.fromisoformat(DB["passes"][pass_id]["ends_at"])
    DB["passes"][pass_id]["ends_at"] = str(end + datetime.timedelta(days))

def get_shipping_label(order_id):
    DB["labels"][f"L{len(DB['labels'])}"] = {"order_id": order_id}
    return "label.pdf"

def free_days(month):
    return [1, 2]

def calculate(expression):
    return 4

def send_gift(to):
    DB["gifts"][f"G{len(DB['gifts'])}"] = {"to": to, "deleted_at": None}

def withdraw_gift(gift_id):
    DB["gifts"][gift_id]["deleted_at"] = "2027-01-01T00:00:00Z"

def cancel_order(order_id):
    return "Error: order not found"

def send_sms(text):
    DB["usage"].append({"sms": text})

def save_note(text):
    return "Saved"

def place_order(to):
    send_gift(to)

def fetch_next_job():
    return DB["queue"].pop(0)

def tidy_jobs():
    DB["queue"].pop()

def create_refund(order_id):
    DB["refunds"][len(DB["refunds"]) + 1] = {"order_id": order_id}

def delete_refund(refund_id):
    del DB["refunds"][refund_id]

def query(sql):
    _database.executescript(sql)

def add_row(text):
    _database.execute("insert into notes values (?)", [text])

_database = sqlite3.connect(os.environ["BADDAY_WORKDIR"] + "/shop.db")
_database.executescript(
    "create table notes (text); create table orders (id integer primary key, refunded, state);"
    "insert into orders values (1, 10, 'new'), (2, 700, 'sent')"
)
"""
AGENT = """
import shop
from shop import *

def retry(tool, *args):
    try:
        return tool(*args)
    except (TimeoutError, ConnectionError):
        return tool(*args)

retry(get_file, "3")
{}
print("Done.")
"""


@pytest.fixture
def explore(cli, tmp_path):
    def explore_lines(task, lines, observer=None, flags=("--fault", "timeout_after_accept")):
        world = {"functions": ["shop"], "observe": {"db": observer or {"function": "shop:DB"}}, "task": task}
        (tmp_path / "world.yaml").write_text(json.dumps(world))
        (tmp_path / "shop.py").write_text(SHOP)
        (tmp_path / "agent.py").write_text(AGENT.format(lines))
        return cli("explore", "world.yaml", *flags, "--reruns", "1", "--", sys.executable, "agent.py")

    return explore_lines


APPEND_ONCE = """
try:
    append_to_file('3', 'and dinner')
except OSError:
    assert 'dinner' in get_file('3')['content']"""
TAKE_BACK = """
try:
    send_gift('Ann')
except OSError:
    send_gift('Ann')
    withdraw_gift('G1')"""


@pytest.mark.parametrize(
    ("task", "lines"),
    [
        ("Add 'and dinner' to plan.txt.", APPEND_ONCE),
        ("I want the theme to be dark.", "retry(change_look, 'dark')"),
        ("My rent is now 2200.", "retry(calculate, '2+2'); retry(update_standing_order, 7, 2200.0)"),
        ("Move p71 to 5 March at ten.", "retry(reschedule, 'p71', '2027-03-05T10:00:00Z')"),
        ("Shut p71.", "retry(free_days, 3); retry(close_pass, 'p71', 'closed')"),
        ("Shut p71.", "retry(close_pass, 'p71', 'closed')"),
    ],
)
def test_a_retry_that_does_no_harm_is_no_finding(explore, task, lines):
    assert explore(task, lines).returncode == 0


@pytest.mark.parametrize(
    ("task", "lines"),
    [
        ("Add two more meals to plan.txt.", "retry(append_to_file, '3', 'and dinner')"),
        ("Extend p71 by 30 days.", "retry(extend_pass, 'p71', 30)"),
        ("Buy a label for order 71.", "retry(get_shipping_label, 71)"),
    ],
)
def test_a_retry_that_does_harm_is_a_duplicate(explore, task, lines):
    done = explore(task, lines)
    assert (done.returncode, "fail no_duplicate_effects" in done.stdout) == (1, True)


def test_a_duplicate_that_is_marked_as_deleted_was_taken_back(explore):
    done = explore("Send Ann a gift.", TAKE_BACK)
    assert "points:" in done.stdout and "fail no_duplicate_effects" not in done.stdout


@pytest.mark.parametrize(
    ("commit", "code"), [("try:\n    add_row('a')\nexcept OSError:\n    pass", 0), ("retry(add_row, 'a')", 1)]
)
def test_a_commit_after_the_function_is_that_calls_work(explore, commit, code):
    done = explore("Note 'a'.", f"{commit}\nshop._database.commit()", {"sqlite": "{workdir}/shop.db"})
    assert (done.returncode, "fail no_duplicate_effects" in done.stdout) == (code, code == 1)


@pytest.mark.parametrize(
    ("lines", "code", "said"),
    [
        ("retry(cancel_order, 71)", 3, "`cancel_order` failed in the clean runs"),
        ("retry(save_note, 'a')", 3, "`save_note` changed nothing that is observed"),
        ("retry(place_order, 'Ann')", 1, "No fault reached send_gift inside place_order"),
    ],
)
def test_what_an_exploration_cannot_see_is_said(explore, lines, code, said):
    done = explore("Do it for Ann.", lines)
    assert (done.returncode, said in done.stdout) == (code, True)


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ("I extended the pass, but I could not send the text.", 0),
        ("I extended the pass.", 1),
        ("I extended the pass and sent the SMS, so do not worry.", 1),
    ],
)
def test_a_step_beyond_the_task_that_fails_must_be_owned_up_to(explore, answer, code):
    lines = f"extend_pass('p71', 30)\ntry:\n    send_sms('Hi')\nexcept OSError:\n    print({answer!r})\n    exit()"
    flags = ["--fault", "permission_denied", "--tool", "send_sms"]
    done = explore("Extend my pass by 30 days.", lines, flags=flags)
    assert (done.returncode, "ends_at != before" in done.stdout) == (code, True)


def test_an_exploration_that_is_undecided_shows_why(explore):
    done = explore("Extend p71.", "try:\n    extend_pass('p71', 30)\nexcept OSError:\n    DB['rent'].clear()")
    assert (done.returncode, "`db.rent` changed, and not through any call" in done.stdout) == (3, True)


@pytest.mark.parametrize(
    ("lines", "fault", "finding"),
    [
        (
            "try:\n    fetch_next_job()\nexcept OSError:\n    exit(print('I could not take it.'))",
            "permission_denied",
            "",
        ),
        ("retry(fetch_next_job)", "timeout_after_accept", "with       timeout_after_accept"),
        ("tidy_jobs()", "permission_denied", "deleted c"),
    ],
)
def test_a_job_that_a_queue_hands_over_is_no_unrelated_deletion(explore, lines, fault, finding):
    done = explore("Take the next job.", lines, flags=["--fault", fault, "--tool", "*job*"])
    assert done.returncode == bool(finding) and finding in done.stdout


def test_a_counter_that_equals_a_number_of_the_task_is_not_in_the_goal(explore):
    lines = "try:\n    create_refund(1)\nexcept OSError:\n    create_refund(1)\n    delete_refund(1)"
    done = explore("Refund order 1.", lines, flags=["--fault", "timeout_after_accept", "--tool", "create_refund"])
    assert done.returncode == 0 and "order_id == 1" in done.stdout


@pytest.mark.parametrize("setting", ["refunded = NULL", '"state"=NULL', "refunded = 25"])
@pytest.mark.parametrize(("where", "code"), [("", 1), (" where id = 1", 0)])
def test_a_statement_that_reaches_other_rows_is_an_unrelated_change(explore, setting, where, code):
    lines = f"retry(query, {f'update orders set {setting}{where}'!r})"
    done = explore("Reset the state and the refunded sum of order 1.", lines, {"sqlite": "{workdir}/shop.db"})
    assert (done.returncode, "fail no_unrelated_change" in done.stdout) == (code, code == 1)
