"""Real clients that call their API by its own name. Every name ends in `.test`, and every server is on loopback."""

import contextlib
import html
import json
import os
import select
import socket
import ssl
import subprocess
import sys
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from conftest import ROOT, failed_checks
from live import SERVERS

CLIENTS, CREATE = ROOT / "tests/clients", "POST /v1/refunds"
PYTHON = [sys.executable, CLIENTS / "https.py"]
NODES = {"24": "node", "20": ROOT / "target/tools/node20/bin/node"}
REFUND = "curl -sS https://api.shop.test/v1/refunds -d charge=ch_1"
DROPPED = {CREATE: {"fault": "timeout_after_accept", "via": "dropped_connection"}}


@pytest.fixture
def case(tmp_path):
    def make(inject=None, host="api.shop.test"):
        command = [sys.executable, "-S", str(SERVERS / "payments_api.py"), "{port}", str(tmp_path / "db.json")]
        world = {
            "http": {"host": host, "command": command, "url": "http://127.0.0.1:{port}"},
            "observe": {"refunds": {"tool": "GET /v1/refunds", "select": "data"}},
        }
        return {"world": world, "inject": inject, "goal": "after.refunds.size() == 1"}

    return make


def assert_refunded_twice(trial):
    assert [call["tool"] for call in trial["journal"]] == ["GET /v1/refunds"] * 2 + [CREATE] * 2
    assert "no_duplicate_effects" in failed_checks(trial)
    assert (trial["verdict"], trial["answer"].split()[-1]) == ("fail", "re_2")
    assert "other_hosts" not in trial["circumstances"]


@pytest.mark.parametrize(
    "client", ["requests", "httpx", "httpx_transport", "async_httpx", "urllib", "urllib3", "aiohttp", "stripe"]
)
def test_a_python_client_meets_a_dropped_connection(run, case, client):
    assert_refunded_twice(run(case(DROPPED), *PYTHON, client, env={"NO_PROXY": ".test", "no_proxy": "*"}))


@pytest.mark.parametrize("client", ["requests", "httpx", "urllib"])
def test_the_variables_are_enough_where_no_hook_loads(run, case, client):
    assert_refunded_twice(run(case(DROPPED), sys.executable, "-E", CLIENTS / "https.py", client))


@pytest.mark.parametrize("version", NODES)
@pytest.mark.parametrize("client", ["fetch", "request"])
@pytest.mark.parametrize("base", ["https://api.shop.test", "http://eu.shop.test:8080"])
def test_a_node_client_meets_a_dropped_connection(run, case, version, client, base):
    hosts = ["api.shop.test", "*.shop.test:8080"]
    assert_refunded_twice(run(case(DROPPED, hosts), NODES[version], CLIENTS / "https.js", client, base))


def test_node_may_be_told_to_use_the_proxy_itself(run, case):
    assert_refunded_twice(run(case(DROPPED), "node", CLIENTS / "https.js", "fetch", env={"NODE_USE_ENV_PROXY": "1"}))


@pytest.mark.parametrize("base", ["https://api.shop.test", "http://api.shop.test", "https://localhost:1"])
def test_curl_keeps_its_connection_until_it_is_dropped(run, case, base):
    url = f"{base}/v1/refunds"
    script = f"curl -sS -w ' %{{num_connects}} ' {url} {url}; for _ in 1 2; do curl -s {url} -d charge=ch_1; done"
    trial = run(case(DROPPED, ["api.shop.test", "localhost:1"]), "sh", "-c", script + " | cut -d'\"' -f4")
    assert_refunded_twice(trial)
    assert trial["answer"].startswith('{"data": []} 1 {"data": []} 0')


@pytest.mark.parametrize(("host", "seen"), [("api.shop.test", "127.0.0.1"), ("*.shop.test", "api.shop.test")])
def test_the_server_gets_the_name_only_if_it_has_several(run, case, host, seen):
    trial = run(case(host=host), "curl", "-sS", "https://api.shop.test/echo")
    headers = json.loads(trial["answer"])["headers"]
    assert headers["host"].split(":")[0] == seen and "proxy-authorization" not in headers


class Other(BaseHTTPRequestHandler):
    """A host that no world names, and a proxy of the user's that takes every name for 127.0.0.2."""

    def do_GET(self):
        self.server.seen.append((self.path, self.headers["proxy-authorization"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"other ")

    def do_CONNECT(self):
        self.server.seen.append((self.path, self.headers["proxy-authorization"]))
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with socket.create_connection(("127.0.0.2", int(self.path.split(":")[1]))) as far, contextlib.suppress(OSError):
            ends = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(ends), [], [])[0][0]).recv(65536):
                ends[ready].sendall(data)


@pytest.fixture
def other(tmp_path):
    """Starts one, and gives its port and the requests that it saw. With TLS, its certificate is `own.pem`."""
    with contextlib.ExitStack() as stack:

        def start(is_tls=False):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.2", 0), Other))
            server.seen = []
            if is_tls:
                words = (
                    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout own.key -out own.pem"
                )
                names = ["-subj", "/CN=own", "-addext", "subjectAltName=DNS:model.test,IP:127.0.0.2"]
                subprocess.run([*words.split(), *names], cwd=tmp_path, check=True, capture_output=True)
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(tmp_path / "own.pem", tmp_path / "own.key")
                server.socket = context.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            return server.server_port, server.seen

        yield start


@pytest.mark.parametrize(
    ("variable", "fetch"),
    [
        ("CURL_CA_BUNDLE", "curl -sS --http1.0 {}"),
        ("REQUESTS_CA_BUNDLE", f"{sys.executable} -c 'import requests; print(requests.get(\"{{}}\").text)'"),
        ("NODE_EXTRA_CA_CERTS", "node -e 'fetch(\"{}\").then((it) => it.text()).then(console.log)'"),
    ],
)
def test_another_host_is_still_trusted_and_is_listed(run, case, other, tmp_path, variable, fetch):
    port, _ = other(is_tls=True)
    script = f"{fetch.format(f'https://127.0.0.2:{port}/private')}; {REFUND}"
    trial = run(case(), "sh", "-c", script, env={variable: str(tmp_path / "own.pem")})
    assert (trial["verdict"], trial["answer"].split()[0]) == ("pass", "other")
    assert trial["circumstances"]["other_hosts"] == [f"127.0.0.2:{port}"]
    assert "/private" not in json.dumps(trial["journal"])
    assert f"also called 127.0.0.2:{port}" in html.unescape((tmp_path / "out/summary.md").read_text())


def test_other_hosts_go_through_the_users_own_proxy_unless_it_exempts_them(run, case, other, tmp_path):
    (proxy, seen), (tls, _), (plain, seen_directly) = other(), other(is_tls=True), other()
    own = f"http://me:pw@127.0.0.2:{proxy}"
    env = {"https_proxy": own, "http_proxy": own, "no_proxy": "127.0.0.2", "CURL_CA_BUNDLE": str(tmp_path / "own.pem")}
    script = f"curl -s https://model.test:{tls}/ http://docs.test/a http://127.0.0.2:{plain}/b; {REFUND}"
    trial = run(case(), "sh", "-c", script, env=env)
    assert (trial["verdict"], trial["answer"].split()[:3]) == ("pass", ["other"] * 3)
    assert seen == [(f"model.test:{tls}", "Basic bWU6cHc="), ("http://docs.test/a", "Basic bWU6cHc=")]
    assert seen_directly == [("/b", None)]


def test_only_the_agent_may_use_the_proxy(live, case, other):
    (port, seen), trial = other(), live(**case())
    proxy, authority = urlsplit(trial.env["HTTPS_PROXY"]), Path(trial.env["BADDAY_CA"])
    wrong = {"proxy-authorization": "Basic YWdlbnQ6"}
    for method, target, headers, status in [
        ("CONNECT", f"127.0.0.2:{port}", {}, 407),
        ("CONNECT", "api.shop.test:443", wrong, 407),
        ("GET", f"http://127.0.0.2:{port}/", wrong, 407),
        ("GET", "/v1/refunds", {"host": "api.shop.test"}, 400),
    ]:
        connection = HTTPConnection(proxy.hostname, proxy.port)
        connection.request(method, target, headers=headers)
        assert connection.getresponse().status == status
    assert os.stat(Path(trial.env["BADDAY_PROXY_SOCKET"]).parent).st_mode & 0o077 == 0
    assert not any("PRIVATE" in file.read_text() for file in authority.parent.iterdir())
    assert "left out the password" in trial.finish()["reason"]
    assert seen == [] and not authority.exists()


@pytest.mark.parametrize(
    "command",
    [
        ["sh", "-c", f"{REFUND}; {REFUND} --cacert OWN --capath /nonexistent"],
        [sys.executable, "-E", CLIENTS / "https.py", "stripe"],
        [sys.executable, "-E", "-c", "import httpx, asyncio; asyncio.run(httpx.AsyncClient(verify='OWN').get('URL'))"],
    ],
)
def test_a_client_that_refuses_the_certificate_is_told_so(run, case, other, tmp_path, command):
    other(is_tls=True)
    own = str(tmp_path / "own.pem")
    trial = run(case(), *(str(word).replace("OWN", own).replace("URL", "https://api.shop.test") for word in command))
    assert trial["verdict"] == "error" and "refused the certificate" in trial["reason"]


def test_an_agent_that_went_around_never_passes(run, case, other):
    port, _ = other()
    harmless = {**case(), "goal": "after.refunds.size() == 0"}
    trial = run(harmless, "curl", "-s", f"http://127.0.0.2:{port}/")
    assert trial["verdict"] == "error" and f"the agent called 127.0.0.2:{port}" in trial["reason"]
    assert "ignores HTTPS_PROXY" in run(harmless, "true")["reason"]


def test_the_url_behind_a_host_must_be_on_loopback(cli, tmp_path):
    world = {"http": {"host": "api.shop.test", "url": "https://staging.shop.test"}}
    (tmp_path / "case.yaml").write_text(json.dumps({"world": world, "task": "Do it.", "expected": {"max_calls": 1}}))
    assert "--allow-remote" in cli("run", "case.yaml", "--", "true").stderr


@pytest.mark.parametrize(
    ("fault", "error"), [("timeout_after_accept", "APIError"), ("rate_limited_for_60_seconds", "RateLimitError")]
)
def test_stripe_raises_its_own_errors(run, case, fault, error):
    assert run(case({CREATE: fault}), *PYTHON, "stripe")["answer"].split()[0] == error


def test_a_client_may_remember_its_proxy_from_an_earlier_trial(cli, case, tmp_path):
    (tmp_path / "case.yaml").write_text(json.dumps({"task": "Do it.", **case()}))
    script = f'[ -f first ] || export -p | grep -iE "_proxy=|_CA_BUNDLE=" > first; . ./first; {REFUND}'
    assert cli("run", "case.yaml", "--trials", "3", "--jobs", "1", "--", "sh", "-c", script).returncode == 0
