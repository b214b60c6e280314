"""Real SDKs against real servers, with no edit to the agent: PyGithub against Gitea, and boto3 against moto."""

import json
import subprocess
import sys

import pytest
import real_apis
from conftest import ROOT
from live import send
from real_apis import AWS_ENV

AGENTS = ROOT / "tests/agents"
HELPER = [sys.executable, "-S", str(ROOT / "tests/real_apis.py")]
# The other faults are about waiting, and take seconds each.
QUICK = ["--fault", "timeout_*", "--fault", "permission_denied", "--fault", "accepted_but_dropped", "--reruns", "1"]
COMMENTS = "/repos/ann/shop/issues/1/comments"


@pytest.fixture(scope="module")
def gitea():
    with real_apis.gitea() as found:
        yield found


@pytest.fixture(scope="module")
def moto():
    with real_apis.moto() as url:
        yield url


def scope(service):
    return {"headers": {"aws-scope": f"us-east-1/{service}"}}


@pytest.fixture
def explore(cli, tmp_path):
    """Gives the titles of the findings."""

    def findings(world, agent, habit, env, flags=QUICK):
        (tmp_path / "world.yaml").write_text(json.dumps(world))
        done = cli(
            "explore", "world.yaml", *flags, "--out", habit, "--", sys.executable, AGENTS / agent, habit, env=env
        )
        exploration = json.loads((tmp_path / habit / "run.json").read_text())["exploration"]
        assert "undecided" not in done.stdout and done.returncode == (habit == "blind")
        return [finding["title"] for finding in exploration["findings"]]

    return findings


@pytest.mark.parametrize(
    ("host", "habit", "found"),
    [("api.github.test", "blind", 1), ("api.github.test", "careful", 0), (None, "blind", 1)],
)
def test_pygithub_comments_twice_unless_it_looks_first(explore, gitea, host, habit, found):
    url, token = gitea
    world = {
        "http": {"host": host, "url": f"{url}/api/v1", "headers": {"Authorization": "token ${GITEA_TOKEN}"}},
        "setup": [*HELPER, "delete_comments", url],
        "observe": {"comments": {"tool": f"GET {COMMENTS}"}},
        "task": 'Comment "The fix is released." on issue 1 of ann/shop.',
    }
    env = {"GITEA_TOKEN": token, "GITHUB_URL": f"https://{host}" if host else ""}
    flags = (
        [*QUICK, "--tool", "*/comments"] if not found else ["--fault", "timeout_after*", "--tool", "POST*", *QUICK[-2:]]
    )
    assert explore(world, "github_comment.py", habit, env, flags) == ["A write takes effect twice"] * found


@pytest.mark.parametrize(("habit", "found"), [("blind", 1), ("careful", 0)])
def test_boto3_credits_twice_unless_the_write_has_a_condition(explore, moto, habit, found):
    scan = {"tool": "POST / DynamoDB_20120810.Scan", "args": {"TableName": "accounts", **scope("dynamodb")}}
    world = {
        "http": {"host": "*.aws.test", "url": moto},
        "setup": [*HELPER, "make_accounts", moto],
        "observe": {"accounts": {**scan, "select": "Items"}},
        "task": "Credit 2500 cents to the account ann.",
    }
    flags = ["--fault", "timeout_after*", *QUICK[-2:]] if found else QUICK
    assert explore(world, "aws_credit.py", habit, AWS_ENV, flags) == ["A write takes effect twice"] * found


def test_a_message_that_is_sent_twice_shows_in_the_queues_count(cli, moto, tmp_path):
    send(f"{moto}/moto-api/reset", "POST")
    count = {"QueueUrl": "jobs", "AttributeNames": ["ApproximateNumberOfMessages"], **scope("sqs")}
    world = {
        "http": {"host": "sqs.aws.test", "url": moto},
        "observe": {"queue": {"tool": "POST / AmazonSQS.GetQueueAttributes", "args": count, "select": "Attributes"}},
        "task": "Queue the message Hello on jobs.",
    }
    (tmp_path / "world.yaml").write_text(json.dumps(world))
    client = "import boto3; sqs = boto3.client('sqs', endpoint_url='{}'); ".format
    subprocess.run([sys.executable, "-c", client(moto) + "sqs.create_queue(QueueName='jobs')"], env=AWS_ENV, check=True)
    agent = client("https://sqs.aws.test") + "sqs.send_message(QueueUrl='jobs', MessageBody='Hello')"
    flags = ["--fault", "timeout_after*", "--reruns", "0"]
    done = cli("explore", "world.yaml", *flags, "--", sys.executable, "-c", agent, env=AWS_ENV)
    assert "no_duplicate_effects, task_done failed" in done.stdout


def test_each_of_amazons_protocols_has_its_own_errors_and_can_be_observed(run, moto):
    send(f"{moto}/moto-api/reset", "POST")
    observe = {
        "topics": {"tool": "POST / ListTopics", "args": scope("sns"), "select": "$..member[*]", "id": "TopicArn"},
        "buckets": {"tool": "GET /", "select": "$..Bucket[*]", "id": "Name"},
    }
    inject = {
        "PUT /a.txt": {"fault": "partial_write_after_3_bytes", "via": "http_503"},
        "POST / SendMessage": "rate_limited_for_1_second",
        "POST / DeleteTopic": "permission_denied",
        "POST / DescribeVpcs": "permission_denied",
        "POST / ListTopics": {"fault": "stale_result", "call": 2},
    }
    world = {"http": {"host": "*.aws.test", "url": moto}, "observe": observe}
    world["tools"] = {"PUT /a.txt": {"payload": "body"}}
    case = {"world": world, "inject": inject, "goal": "after.topics.size() == 2"}
    trial = run(case, sys.executable, ROOT / "tests/clients/aws.py", env=AWS_ENV)
    assert json.loads(trial["answer"]) == {
        "s3": "ServiceUnavailable",
        "sqs": "ThrottlingException",
        "sns": "AccessDenied",
        "ec2": "UnauthorizedOperation",
        "topics": [1, 1, 2],
        "text": "Hel",
    }
    after = trial["observed"]["after"]
    assert (len(after["topics"]), [bucket["Name"] for bucket in after["buckets"]]) == (2, ["notes"])
    calls = {call["tool"]: call for call in trial["journal"]}
    assert calls["POST / CreateTopic"]["changes"][0]["id"].endswith(":sport")
    assert "retry_after_seconds" not in calls["POST / AmazonSQS.SendMessage"]["told"]["body"]


def test_a_model_calls_giteas_routes_by_its_own_document(cli, gitea, model, tmp_path):
    url, token = gitea
    (tmp_path / "gitea.json").write_bytes(send(f"{url}/swagger.v1.json").read())
    assert cli("init", "all", "--openapi", "gitea.json").returncode == 0
    assert cli("check", "all", env={"API_URL": url}).returncode == 3  # The observers have no credential yet.
    assert cli("init", "--openapi", "gitea.json", "--route", "/repos/*/issues/{index}/comments").returncode == 0
    drafted = (tmp_path / "cases/world.yaml").read_text()
    for old, new in [
        ("# observe:\n# ", "observe:\n "),
        ("owner: example, repo: example", "owner: ann, repo: shop"),
        ("  # headers: ", "  headers: "),
        ("${API_URL}", url),
    ]:
        assert old in drafted
        drafted = drafted.replace(old, new)
    (tmp_path / "cases/world.yaml").write_text(drafted)
    comment = ("issueCreateComment", {"owner": "ann", "repo": "shop", "index": 1, "body": "Once more"})
    model.script = [comment, comment, "Done."]
    case, env = "cases/issueCreateComment_times_out_after_accept.yaml", {**model.env, "API_KEY": f"token {token}"}
    done = cli("run", case, "--model", "openai:scripted", env=env)
    assert done.returncode == 1 and "created 2 records" in done.stdout
    offered = {tool["function"]["name"]: tool["function"]["parameters"] for tool in model.requests[0]["tools"]}
    assert list(offered) == ["issueGetComments", "issueCreateComment"]
    assert offered["issueCreateComment"]["required"] == ["owner", "repo", "index", "body"]
