"""The official conformance suite gives the same results through the relay as against the server behind it."""

import json
import os
import re
import socket
import subprocess
import sys
import time

import pytest
from live import SERVERS

SHOWCASE = [sys.executable, str(SERVERS / "showcase.py"), "{port}"]
EVERYTHING = ["mcp-server-everything", "streamableHttp"]


@pytest.fixture
def start():
    """Starts a server on a free port, and gives its URL."""
    servers = []

    def start_server(command):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        words = [word.replace("{port}", str(port)) for word in command]
        servers.append(subprocess.Popen(words, env={**os.environ, "PORT": str(port)}, stdout=subprocess.DEVNULL))
        while servers[-1].poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        return f"http://127.0.0.1:{port}/mcp"

    yield start_server
    for server in servers:
        server.kill()
        server.wait()


def results(url, revision, folder):
    """The status of each check, by scenario."""
    command = ["conformance", "server", "--url", url, "--requirements", revision, "--output-dir", folder]
    subprocess.run(command, stdout=subprocess.DEVNULL, timeout=600, check=False)
    return {
        re.sub(r"-\d{4}-\d\d-\d\dT.*", "", file.parent.name): [
            (check["id"], check["status"]) for check in json.loads(file.read_text())
        ]
        for file in folder.glob("*/checks.json")
    }


@pytest.mark.parametrize(
    ("server", "revision"), [(SHOWCASE, "2025-11-25"), (SHOWCASE, "2026-07-28"), (EVERYTHING, "2025-11-25")]
)
def test_the_relay_makes_no_difference(live, start, tmp_path, server, revision):
    direct = results(start(server), revision, tmp_path / "direct")
    trial = live(world={"mcp": {"url": start(server)}}, expected={"assert": ["calls.size() > 5"]})
    if server == EVERYTHING:
        # That server lets a page of another site in, and the relay does not.
        guard = direct["server-dns-rebinding-protection"]
        guard[:] = [(name, "SUCCESS") for name, _ in guard]
    assert results(trial.env["BADDAY_MCP_URL"], revision, tmp_path / "relayed") == direct
    statuses = [status for checks in direct.values() for _, status in checks]
    print(len(direct), "scenarios:", {status: statuses.count(status) for status in set(statuses)})
    assert statuses.count("SUCCESS") >= 30
    assert trial.finish()["verdict"] == "pass"
