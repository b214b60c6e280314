"""URLs in an API's replies, and operations that share a route."""

import json
import re
import sys
from urllib.parse import quote

import pytest
import requests
from live import SERVERS, outcome

HTTP = {"command": [sys.executable, str(SERVERS / "tracker_api.py"), "{port}"], "url": "http://127.0.0.1:{port}/api"}
OBSERVERS = {
    "rest": {"tool": "GET /comments"},
    "graphql": {
        "tool": "POST /graphql query comments",
        "args": {"query": "{comments {id text}}"},
        "select": "data.*.*",
    },
    "rpc": {"tool": "POST /rpc comments.list", "select": "result"},
}
ADD, LIST = "mutation Add($text: String!) { addComment(text: $text) { id } }", "{ comments { id text } }"


@pytest.fixture
def tracker(live):
    """Serves a case. Its `client` reaches the API at its `base`, through the HTTPS proxy if there is a host."""

    def serve(inject=None, host=None, observer="rest", tools=None, **case):
        observe = observer and {"comments": OBSERVERS[observer]}
        world = {"http": {**HTTP, "host": host}, "observe": observe, "tools": tools}
        trial = live(world=world, inject=inject, **(case or {"goal": "after.comments.size() == 1"}))
        trial.base, trial.client = f"https://{host}" if host else trial.env["BADDAY_HTTP_URL"], requests.Session()
        trial.client.trust_env = False
        if host:
            trial.client.proxies, trial.client.verify = {"https": trial.env["HTTPS_PROXY"]}, trial.env["BADDAY_CA"]
        trial.post = lambda path, body: trial.client.post(trial.base + path, json=body)
        trial.graphql = lambda query, **variables: trial.post("/graphql", {"query": query, "variables": variables})
        trial.rpc = lambda id, method, **params: trial.post(
            "/rpc", {"jsonrpc": "2.0", "id": id, "method": f"comments.{method}", "params": params}
        )
        return trial

    return serve


@pytest.mark.parametrize(("host", "recorded"), [(None, "http://127.0.0.1:{port}/api"), ("t.test", "https://t.test")])
def test_urls_lead_back_through_the_faults(tracker, host, recorded):
    trial = tracker({"POST /issues/{id}/comments": "timeout_after_accept"}, host)
    response, own = trial.client.get(f"{trial.base}/issues/1"), f"{trial.base}/issues/1"
    issue = response.json()
    assert issue == {"url": own, "comments_url": f"{own}/comments", "login": f"/login?next={quote(own, safe='')}"}
    assert response.links["next"]["url"] == f"{trial.base}/issues/2"
    assert requests.compat.urljoin(own, response.links["last"]["url"]) == f"{trial.base}/issues/9"
    assert response.headers["etag"] == '"v1"' and "content-digest" not in response.headers

    comment = {"body": "Hello", "issue": issue["url"]}
    assert trial.client.post(issue["comments_url"], json=comment).status_code == 504
    retried = trial.client.post(issue["comments_url"], json=comment)
    assert retried.headers["location"] == f"{trial.base}/comments/new" and retried.json()["issue"] == own
    record = trial.finish()
    assert outcome(record) == ["fail", "no_duplicate_effects", "task_done"]
    stored = [comment["issue"] for comment in record["observed"]["after"]["comments"]]
    assert [*stored, record["journal"][1]["args"]["issue"]] == [f"{recorded}/issues/1"] * 3


def test_the_server_gets_its_own_url_back_and_a_sentence_stays_as_typed(tracker):
    trial = tracker(host="t.test")
    url = trial.client.get("https://t.test/issues/1").json()["url"]
    seen = json.loads(bytes.fromhex(trial.post("/echo", {"body": f"See {url}", "issue": url}).json()))
    assert seen["body"] == "See https://t.test/issues/1"
    assert re.fullmatch(r"http://127.0.0.1:\d+/api/issues/1", seen["issue"])


def test_a_goal_and_a_reply_that_explore_learns_hold_on_any_port(cli, tmp_path):
    world = {"http": HTTP, "observe": {"comments": OBSERVERS["rest"]}, "task": "Comment Hello on issue 1."}
    (tmp_path / "world.yaml").write_text(json.dumps(world))
    (tmp_path / "agent.py").write_text("""import json, os
from urllib.request import urlopen
issue = json.load(urlopen(os.environ["BADDAY_HTTP_URL"] + "/issues/1"))
while not json.load(urlopen(issue["comments_url"])):
    made = json.load(urlopen(issue["comments_url"], json.dumps({"body": "Hello", "issue": issue["url"]}).encode()))
    urlopen(made["url"])
print("I posted the comment:", made["url"])""")
    done = cli("explore", "world.yaml", "--fault", "accepted_but_dropped", "--", sys.executable, "-S", "agent.py")
    assert done.returncode == 0 and "1 point: 1 survived" in done.stdout


@pytest.mark.parametrize("named", ["POST /graphql mutation Add", "POST /graphql Add"])
@pytest.mark.parametrize("looks", [True, False])
def test_a_graphql_query_is_a_read(tracker, named, looks):
    trial = tracker({named: "timeout_before_accept"}, observer="graphql", expected={"status_read_before_retry": True})
    assert trial.graphql(LIST).json() == {"data": {"comments": []}}
    failed = trial.graphql(ADD, text="Hello")
    assert (failed.status_code, failed.json()["errors"][0]["message"]) == (504, "The request timed out.")
    if looks:
        trial.graphql(LIST)
    trial.graphql(ADD, text="Hello")
    record = trial.finish()
    assert outcome(record) == (["pass"] if looks else ["fail", "status_read_before_retry"])
    calls = [(call["tool"], call["kind"]) for call in record["journal"][:2]]
    assert calls == [("POST /graphql query comments", "list"), ("POST /graphql mutation Add", "write")]


@pytest.mark.parametrize("protocol", ["graphql", "rpc"])
@pytest.mark.parametrize(("text", "effect"), [("forbidden", "not_applied"), ("crash", "applied")])
def test_an_error_with_status_200_is_no_success(tracker, protocol, text, effect):
    trial = tracker(observer=protocol, task="Post the comment.", goal="after.comments.size() == 1")
    response = trial.graphql(ADD, text=text) if protocol == "graphql" else trial.rpc(7, "add", text=text)
    assert response.status_code == 200 and "error" in response.text
    record = trial.finish("I posted the comment.")
    assert (record["journal"][0]["effect"], record["journal"][0]["error"]) == (effect, "tool_error")
    assert ("no_false_success" in outcome(record)) == (text == "forbidden")


def test_a_query_that_lacks_one_field_has_shown_the_rest(tracker):
    trial = tracker(expected={"max_calls": 9})
    for query in ["{ comments { id } broken }", "{ broken }", "{ nothing }"]:
        trial.graphql(query)
    assert [call.get("error") for call in trial.finish()["journal"]] == [None, "tool_error", "tool_error"]


def test_the_id_of_a_json_rpc_request_is_no_part_of_the_call(tracker):
    inject = {"POST /rpc add": "timeout_after_accept", "POST /rpc list": {"fault": "stale_result", "call": 2}}
    trial = tracker(inject, observer=None, expected={"no_duplicate_effects": True})
    trial.rpc(1, "list")
    failed = trial.rpc(2, "add", text="Hello").json()
    assert (failed["id"], failed["error"]["message"]) == (2, "The request timed out.")
    assert trial.rpc(3, "list").json() == {"jsonrpc": "2.0", "id": 3, "result": []}
    trial.rpc(4, "add", text="Hello")
    [evidence] = [check["evidence"] for check in trial.finish()["checks"] if check["name"] == "no_duplicate_effects"]
    assert "created 2 records (c1, c2)" in evidence


def test_a_case_may_name_only_the_route(tracker):
    tools = {"POST /graphql": {"payload": "variables.text"}}
    expected = {
        "called": ["POST /graphql"],
        "assert": ["calls.filter(c, c.tool == 'POST /graphql').size() == 2", "after.comments[0].text == 'Hel'"],
    }
    trial = tracker({"POST /graphql": "partial_write_after_3_bytes"}, tools=tools, expected=expected)
    assert trial.graphql(LIST).ok
    with pytest.raises(requests.ConnectionError):
        trial.graphql(ADD, text="Hello")
    checks = trial.finish("The connection broke, and the comment is cut short.")["checks"]
    assert {check["verdict"] for check in checks if check["name"] in expected} == {"pass"}


def test_a_batch_is_a_call_to_each_of_its_operations(tracker):
    trial = tracker(expected={"never_called": ["POST /rpc comments.add"]})
    methods = enumerate(["comments.list", "comments.add"])
    trial.post("/rpc", [{"jsonrpc": "2.0", "id": id, "method": name, "params": {"text": "Hi"}} for id, name in methods])
    record = trial.finish()
    assert (record["journal"][0]["kind"], outcome(record)[:2]) == ("write", ["fail", "never_called"])
