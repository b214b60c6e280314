"""A trial that `badday serve` holds open, so that the test itself can be the agent."""

import itertools
import json
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

SERVERS = Path(__file__).parent / "servers"
AWKWARD = [sys.executable, str(SERVERS / "awkward.py")]


def send(url, method="GET", body=None, headers=None, timeout=30):
    """The response, with its body unread."""
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=timeout)
    if isinstance(body, dict | list):
        body, headers = json.dumps(body), {"content-type": "application/json", **(headers or {})}
    connection.request(method, url.split(parts.netloc, 1)[1] or "/", body, {"connection": "close", **(headers or {})})
    return connection.getresponse()


def messages(response):
    """Each JSON-RPC message of a response, as it arrives."""
    if "event-stream" not in response.getheader("content-type", ""):
        yield json.load(response)
        return
    yield from (json.loads(line[5:]) for line in response if line.startswith(b"data:") and line[5:].strip())


class Session:
    """A client of revision 2025-11-25 that hides nothing."""

    def __init__(self, url):
        self.url, self.ids = url, itertools.count(1)
        self.headers = {"accept": "application/json, text/event-stream"}
        params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        response = self.post({"id": 0, "method": "initialize", "params": params})
        self.greeting = next(messages(response))
        self.headers["mcp-protocol-version"] = "2025-11-25"
        if session := response.getheader("mcp-session-id"):
            self.headers["mcp-session-id"] = session
        self.post({"method": "notifications/initialized"})

    def post(self, message, timeout=30):
        return send(self.url, "POST", {"jsonrpc": "2.0", **message}, self.headers, timeout)

    def ask(self, method, **params):
        response = self.post({"id": next(self.ids), "method": method, "params": params})
        return next(message for message in messages(response) if "method" not in message)

    def result(self, tool, /, **args):
        return self.ask("tools/call", name=tool, arguments=args)["result"]

    def text(self, tool, /, **args):
        return self.result(tool, **args)["content"][0]["text"]

    def error(self, tool, /, **args):
        """The code of an injected error."""
        result = self.result(tool, **args)
        assert result["isError"] and "structuredContent" not in result
        return json.loads(result["content"][0]["text"])["error"]


class Live:
    def __init__(self, badday, folder, case, env):
        self.out = folder / "out"
        (folder / "case.yaml").write_text(json.dumps({"task": "Do it.", **case}, indent=1))
        command = [badday, "serve", "case.yaml", "--out", "out"]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, cwd=folder, env=env, stdin=pipe, stdout=pipe, stderr=pipe, text=True)
        lines = itertools.takewhile(str.strip, self.process.stdout)
        self.env = dict(line.strip().split("=", 1) for line in lines)
        assert self.env, self.process.stderr.read()
        self.workdir = Path(self.env.get("BADDAY_WORKDIR", "none"))

    def session(self, server=None):
        return Session(self.env[f"BADDAY_MCP_URL_{server.upper()}" if server else "BADDAY_MCP_URL"])

    def send(self, method, path, body=None, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return send(self.env["BADDAY_HTTP_URL"] + path, method, body, headers)

    def finish(self, answer="Done."):
        self.report, self.warnings = self.process.communicate(answer + "\n", timeout=120)
        print(self.report, self.warnings)
        return json.loads((self.out / "trials.jsonl").read_text())


def outcome(trial):
    """The verdict, and then the checks that did not pass."""
    return [trial["verdict"], *(check["name"] for check in trial["checks"] if check["verdict"] != "pass")]
