"""The audit trail, against those who would change it."""

import json

import pytest

from .trail import hash_of


@pytest.fixture
def trail(desk):
    desk.start_tools()
    desk.apply(desk.propose(rationale="Café \x1b[2J \x9b \u202e"))
    desk.propose(priority="low")
    desk.tools.stop()
    return desk


def as_owner_without_triggers(desk, *statements):
    off = [f"DROP TRIGGER {name} ON shelter.audit" for name in ["append_only", "erase_only"]]
    if not desk.cluster:
        off = [f"DROP TRIGGER shelter_audit_no_{verb}" for verb in ["update", "delete"]]
    for sql in [*off, *statements]:
        desk.sql(sql)


def exported(desk, *words):
    return [json.loads(line) for line in desk.run("audit", "export", *words).stdout.splitlines()]


def test_update_delete_and_truncate_fail_even_for_the_owner(trail):
    statements = ["UPDATE shelter.audit SET approver = 'x'", "DELETE FROM shelter.audit"]
    if trail.cluster:
        statements.append("TRUNCATE shelter.audit")
        for sql in statements:
            with pytest.raises(Exception, match="permission denied"):
                trail.sql(sql, trail.url)
        statements.append("SET session_replication_role = replica; DELETE FROM shelter.audit")
    else:
        statements.append("REPLACE INTO shelter.audit SELECT * FROM shelter.audit")
    for sql in statements:
        with pytest.raises(Exception, match="append-only"):
            trail.sql(sql)
    assert trail.run("audit", "verify", DATABASE_URL=trail.url).stdout.startswith("3:")


@pytest.mark.parametrize(
    ("sql", "finding"),
    [
        ("UPDATE shelter.audit SET approver = 'someone-else' WHERE seq = 2", "row 2 was changed"),
        ("DELETE FROM shelter.audit WHERE seq = 2", "row 2 is missing"),
        ("DELETE FROM shelter.audit WHERE seq > 1", "disagree on whether prop_"),
    ],
)
def test_a_row_that_the_owner_rewrote_is_found(trail, sql, finding):
    as_owner_without_triggers(trail, sql)
    done = trail.run("audit", "verify")
    assert done.returncode == 1 and finding in done.stderr


def test_a_kept_head_reveals_a_chain_that_was_hashed_again_or_cut_short(trail):
    head = trail.run("audit", "verify").stdout.strip()
    assert trail.run("audit", "verify", "--head", head).returncode == 0
    last = exported(trail)[-1] | {"requester": "someone-else"}
    rewrite = f"UPDATE shelter.audit SET requester = 'someone-else', hash = '{hash_of(last)}' WHERE seq = 3"
    as_owner_without_triggers(trail, rewrite)
    assert trail.run("audit", "verify").returncode == 0
    assert "was rewritten" in trail.run("audit", "verify", "--head", head).stderr
    trail.sql("DELETE FROM shelter.audit WHERE seq = 3")
    assert "it ends at row 2" in trail.run("audit", "verify", "--head", head).stderr


def test_an_export_can_be_verified_elsewhere_and_cannot_steer_a_terminal(trail):
    rows = exported(trail)
    assert [row["hash"] for row in rows] == [hash_of(row) for row in rows]
    assert [row["previous_hash"] for row in rows] == ["0" * 64, rows[0]["hash"], rows[1]["hash"]]
    assert exported(trail, "--after", "2") == rows[2:]
    assert not set("\x1b\x9b\u202e") & set(trail.run("audit", "export").stdout)
