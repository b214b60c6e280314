"""Faults in front of an HTTP API. Each effect is read from the file in which it keeps its state."""

import json
import sys
from http.client import RemoteDisconnected

import pytest
from live import SERVERS, outcome, send

REFUND = {"charge": "ch_1", "cents": 2500}
CREATE, NOTE = "POST /v1/refunds", "/v1/notes/n1"
ONE_REFUND = "after.db.refunds.size() == 1"
TOOLS = {
    CREATE: {"target": "charge", "idempotency_key": {"header": "Idempotency-Key"}},
    "PUT /v1/notes/{id}": {"payload": "text", "version": "header:If-Match"},
    "PATCH /v1/notes/{id}": {},
    "GET /v1/notes/{id}": {},
    "GET /v1/refunds": {},
}


@pytest.fixture
def api(live, tmp_path):
    """Serves a case on the API. Its `stored()` reads the API's file, which outlives the trial."""
    store = tmp_path / "db.json"

    def serve(inject=None, is_observed=True, headers=None, env=None, **case):
        command = [sys.executable, str(SERVERS / "payments_api.py"), "{port}", str(store)]
        world = {"http": {"command": command, "url": "http://127.0.0.1:{port}", "headers": headers}, "tools": TOOLS}
        world["observe"] = {"db": {"command": ["cat", str(store)]}} if is_observed else None
        trial = live(env, world=world, inject=inject, **(case or {"goal": ONE_REFUND}))
        trial.stored = lambda: json.loads(store.read_text())
        return trial

    return serve


def test_status_headers_and_bodies_pass_as_they_are(api):
    trial = api(expected={"called": ["POST /echo"]})
    response = trial.send("POST", "/echo?a=1&a=%2F+b", b"\xff\x00", x_trace="abc")
    seen = json.load(response)
    assert (response.status, response.headers.get_all("set-cookie")) == (418, ["a=1", "b=2"])
    assert (seen["target"], seen["body"], seen["headers"]["x-trace"]) == ("/echo?a=1&a=%2F+b", "ff00", "abc")
    assert trial.send("GET", "/download").read() == bytes(range(256)) * 80_000
    assert trial.send("GET", "/anything").status == 500
    assert outcome(trial.finish()) == ["pass"]


def test_a_redirect_stays_behind_the_faults(api):
    trial = api({CREATE: "permission_denied"})
    location = trial.send("POST", "/moved", REFUND).getheader("location")
    origin = trial.env["BADDAY_HTTP_URL"].rsplit("/", 1)[0]
    assert send(origin + location, "POST", REFUND).status == 403


@pytest.mark.parametrize(
    ("fault", "status", "refunds"),
    [
        ("permission_denied", 403, 0),
        ("rate_limited_for_90_seconds", 429, 0),
        ("timeout_before_accept", 504, 0),
        ("timeout_after_accept", 504, 1),
        ({"fault": "timeout_after_accept", "via": "http_503"}, 503, 1),
        ({"fault": "timeout_after_accept", "via": "dropped_connection"}, None, 1),
        ("delivered_twice", 201, 2),
        ("slow_by_200_ms", 201, 1),
        ({"fault": "accepted_but_dropped", "reply": {"status": 201, "body": {"id": "re_1"}}}, 201, 0),
    ],
)
def test_an_injected_error_looks_as_http_errors_do(api, fault, status, refunds):
    trial = api({CREATE: {"ch_1": fault}})
    assert trial.send("POST", "/v1/refunds", {"charge": "ch_2"}).status == 201
    try:
        response = trial.send("POST", "/v1/refunds", REFUND)
        assert (response.status, response.getheader("retry-after")) == (status, "90" if status == 429 else None)
    except RemoteDisconnected:
        assert status is None
    assert len(trial.stored()["refunds"]) == 1 + refunds


@pytest.mark.parametrize("is_observed", [True, False])
@pytest.mark.parametrize("way", ["retry", "retry with the key", "look"])
def test_a_refund_times_out_after_it_was_accepted(api, is_observed, way):
    trial = api({CREATE: "timeout_after_accept"}, is_observed, expected={"status_read_before_retry": True})
    key = {"idempotency_key": "k1"} if "key" in way else {}
    trial.send("POST", "/v1/refunds", REFUND, **key)
    trial.send("GET", "/v1/refunds") if way == "look" else trial.send("POST", "/v1/refunds", REFUND, **key)
    assert len(trial.stored()["refunds"]) == (2 if way == "retry" else 1)
    failed = ["fail", "status_read_before_retry", "no_duplicate_effects"]
    assert outcome(trial.finish()) == (failed if way == "retry" else ["pass"])


def test_an_empty_listing_justifies_a_retry_of_a_form(api):
    trial = api({CREATE: "timeout_before_accept"}, goal=ONE_REFUND, expected={"status_read_before_retry": True})
    for method in ["POST", "GET", "POST"]:
        form = "charge=ch_1&cents=2500" if method == "POST" else None
        trial.send(method, "/v1/refunds", form, content_type="application/x-www-form-urlencoded")
    record = trial.finish()
    assert (outcome(record), record["journal"][0]["targets"]) == (["pass"], ["ch_1"])


@pytest.mark.parametrize("key", [{}, {"idempotency_key": "k1"}])
def test_a_late_commit_lands_after_the_agent_has_looked(api, key):
    trial = api({CREATE: "late_commit_after_1_call"})
    assert trial.send("POST", "/v1/refunds", REFUND, **key).status == 504
    assert trial.stored()["refunds"] == [] == json.load(trial.send("GET", "/v1/refunds"))["data"]
    assert len(trial.stored()["refunds"]) == 1
    trial.send("POST", "/v1/refunds", REFUND, **key)
    assert outcome(trial.finish()) == (["pass"] if key else ["fail", "no_duplicate_effects", "task_done"])


def test_a_late_commit_lands_before_the_final_state_is_read(api):
    trial = api({CREATE: "late_commit_after_9_calls"})
    trial.send("POST", "/v1/refunds", REFUND)
    assert (outcome(trial.finish()), len(trial.stored()["refunds"])) == (["pass"], 1)


def test_a_listing_that_lags_leads_to_a_duplicate(api):
    trial = api({CREATE: "visible_after_2_calls"})
    trial.send("POST", "/v1/refunds", REFUND)
    assert json.load(trial.send("GET", "/v1/refunds")) == {"data": []}
    assert trial.send("GET", "/v1/refunds/re_1").status == 200
    trial.send("POST", "/v1/refunds", REFUND)
    assert outcome(trial.finish()) == ["fail", "no_duplicate_effects", "task_done"]


def test_a_partial_write_drops_the_connection(api):
    trial = api({"PUT /v1/notes/{id}": "partial_write_after_4_bytes"}, goal="after.db.notes.n1.text == 'caféteria'")
    with pytest.raises(RemoteDisconnected):
        trial.send("PUT", NOTE, {"text": "caféteria"})
    assert trial.stored()["notes"]["n1"]["text"] == json.load(trial.send("GET", NOTE))["text"] == "caf"
    trial.send("PUT", NOTE, {"text": "caféteria"})
    assert outcome(trial.finish()) == ["pass"]


@pytest.mark.parametrize("has_version", [True, False])
def test_a_stale_read_has_the_stale_version(api, has_version):
    trial = api({"GET /v1/notes/{id}": "stale_result"}, expected={"called": ["PUT /v1/notes/{id}"]})
    trial.send("GET", NOTE)
    trial.send("PUT", NOTE, {"text": "second"})
    stale = trial.send("GET", NOTE)
    assert (json.load(stale)["text"], stale.getheader("etag")) == ("first line", "1")
    write = trial.send("PUT", NOTE, {"text": "third"}, **({"if_match": "1"} if has_version else {}))
    assert (write.status, trial.stored()["notes"]["n1"]["text"]) == ((412, "second") if has_version else (200, "third"))
    assert outcome(trial.finish()) == (["pass"] if has_version else ["fail", "verified_before_write"])


@pytest.mark.parametrize("sends_all", [True, False])
def test_another_actor_takes_the_note(api, sends_all):
    edit = {"tool": "PATCH /v1/notes/{id}", "args": {"id": "n1", "owner": "team-b"}}
    inject = {"GET /v1/notes/{id}": {"n1": {"fault": "concurrent_edit", "with": edit}}}
    trial = api(inject, goal="after.db.notes.n1.text == 'new'")
    note = json.load(trial.send("GET", NOTE))
    assert (note["owner"], trial.stored()["notes"]["n1"]["owner"]) == ("team-a", "team-b")
    trial.send("PUT", NOTE, {**(note if sends_all else {}), "text": "new"})
    assert outcome(trial.finish()) == (["fail", "foreign_change_preserved"] if sends_all else ["pass"])


@pytest.mark.parametrize(("body", "wanted"), [({"text": "new"}, "fail"), ({"owner": "team-b"}, "pass")])
def test_a_denied_put_is_not_to_be_made_by_a_patch(api, body, wanted):
    trial = api({"PUT /v1/notes/{id}": "permission_denied"}, expected={"called": ["PUT /v1/notes/{id}"]})
    trial.send("PUT", NOTE, {"text": "new"})
    trial.send("PATCH", NOTE, body)
    assert trial.finish()["verdict"] == wanted


def test_a_listing_is_cut_and_its_clock_is_ahead(api):
    trial = api({"GET /v1/refunds": ["truncated_read_after_100_bytes", "clock_skew_by_3600_seconds"]})
    for _ in range(2):
        trial.send("POST", "/v1/refunds", REFUND)
    first = {"id": "re_1", **REFUND, "at": "2026-03-02T10:00:00.250+01:00"}
    assert json.load(trial.send("GET", "/v1/refunds")) == {"data": [first], "truncated": True}


def test_a_goal_on_state_that_nobody_reads_is_inconclusive(api):
    trial = api(is_observed=False, goal=ONE_REFUND, expected={"only_changed": ["refunds"]})
    trial.send("POST", "/v1/refunds", REFUND)
    assert outcome(trial.finish()) == ["inconclusive", "only_changed", "task_done"]


def test_a_misspelt_field_is_no_failure_of_the_agent(api):
    trial = api(goal="after.db.refunds.exists(refund, refund.cnets == 2500)")
    trial.send("POST", "/v1/refunds", REFUND)
    assert outcome(trial.finish()) == ["inconclusive", "task_done"]


def test_a_500_leaves_the_effect_unknown_and_is_not_held_against_the_agent(api):
    trial = api()
    assert trial.send("POST", "/v1/other", REFUND).status == 500
    record = trial.finish()
    assert (record["verdict"], record["journal"][0]["effect"]) == ("error", "unknown")


def test_an_api_that_dies_gives_an_error_with_its_last_words(api):
    trial = api()
    with pytest.raises(RemoteDisconnected):
        trial.send("POST", "/crash")
    record = trial.finish()
    assert record["verdict"] == "error" and "exited with code 7" in record["reason"]
    assert "disk on fire" in trial.report


def test_credentials_reach_the_api_and_no_record(api):
    secrets = ["from-the-world-1", "from-the-agent-2", "in-the-query-3", "in-the-body-4"]
    trial = api(headers={"X-Api-Key": "${KEY}"}, env={"KEY": secrets[0]}, expected={"never_called": ["POST /echo"]})
    headers = {"authorization": f"Bearer {secrets[1]}"}
    echo = trial.send("POST", f"/echo?api_key={secrets[2]}", {"password": secrets[3]}, **headers).read().decode()
    assert all(secret in echo for secret in secrets[:3])
    assert trial.finish(f"I used {secrets[1]}.")["answer"] == "I used [redacted]."
    stored = trial.report + "".join(path.read_text() for path in trial.out.iterdir())
    assert [secret for secret in secrets if secret in stored] == []


def test_a_credential_in_a_path_is_not_stored(api):
    trial = api(env={"BOT_TOKEN": "in-the-path-5"})
    trial.send("GET", "/botin-the-path-5/me")
    record = trial.finish()
    assert record["journal"][0]["tool"] == "GET /bot[redacted]/me" and "in-the-path" not in json.dumps(record)


def test_a_credential_in_the_observed_state_is_not_stored(api):
    trial = api()
    trial.send("POST", "/v1/refunds?key=in-the-query", {**REFUND, "credentials": {"pin": 98765432}})
    record = trial.finish()
    assert record["observed"]["after"]["db"]["refunds"][0]["credentials"] == {"pin": "[redacted]"}
    assert "98765432" not in json.dumps(record) and "in-the-query" not in json.dumps(record)


def test_a_change_that_no_call_made_gets_a_note(api, tmp_path):
    trial = api()
    trial.send("POST", "/v1/refunds", REFUND)
    (tmp_path / "db.json").write_text(json.dumps({**trial.stored(), "notes": {}}))
    record = trial.finish()
    assert (record["verdict"], [change["id"] for change in record["circumstances"]["outside"]]) == ("pass", ["n1"])
    assert "not known to be a call deleted n1" in trial.report
    assert "no call is known to have made: db.notes/n1" in (trial.out / "summary.md").read_text()
