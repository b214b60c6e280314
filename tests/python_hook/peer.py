"""Plays badday's side of the hook protocol from a script, so that a test can ask the hook for anything."""

import json
import os
import socketserver
import subprocess
import sys
import tempfile
import textwrap
import threading
from pathlib import Path

import pytest

HOOK = Path(__file__).parents[2] / "crates/badday-hooks/python"
PYTHON = os.environ.get("HOOK_PYTHON", sys.executable)
RUN, DONE, HANG = {"run": 1}, {"done": True}, {}


def raising(kind, **more):
    return {"raise": {"kind": kind, "message": "It failed.", **more}}


class Conversation(socketserver.StreamRequestHandler):
    def handle(self):
        peer = self.server
        first = json.loads(self.rfile.readline())
        first["answers"] = []
        peer.messages.append(first)
        if "call" in first:
            requests = peer.script.pop(0) if peer.script else [RUN, DONE]
        else:
            requests = [*peer.ending, DONE] if "ending" in first else []
        for request in requests:
            if request is HANG:
                first["closed"] = self.rfile.readline() == b""
                return
            self.wfile.write(json.dumps(request).encode() + b"\n")
            if request.keys() & {"run", "rerun", "observe"}:
                line = self.rfile.readline()
                if not line:
                    first["closed"] = True
                    return
                first["answers"].append(json.loads(line.decode(), parse_constant=reject))


def reject(constant):
    raise ValueError(f"{constant} is not JSON")


class Peer(socketserver.ThreadingUnixStreamServer):
    """`script` has the requests for each call in turn. Later calls just run."""

    def __init__(self, folder):
        self.sockets = tempfile.TemporaryDirectory()
        super().__init__(f"{self.sockets.name}/hook", Conversation)
        self.folder = folder
        self.messages = []

    def write(self, **files):
        """`pkg__shop="…"` writes pkg/shop.py."""
        for name, text in files.items():
            self.file(name.replace("__", "/") + ".py", text)

    def file(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(textwrap.dedent(text))

    def run(self, functions, *script, words=("agent.py",), ending=(), code=0, path=()):
        self.script, self.ending, self.messages = list(script), ending, []
        env = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(map(str, [HOOK / "startup", HOOK, *path])),
            "BADDAY_HOOK": self.server_address,
            "BADDAY_FUNCTIONS": json.dumps(functions),
            "BADDAY_NAMES": json.dumps([each["observe"] for each in ending if "observe" in each]),
        }
        serving = threading.Thread(target=self.serve_forever, args=[0.005])
        serving.start()
        try:
            command = [PYTHON, "-W", "error::DeprecationWarning:badday_hook", *words]
            done = subprocess.run(
                command, cwd=self.folder, env=env, capture_output=True, text=True, timeout=60, check=False
            )
        finally:
            self.shutdown()
            serving.join()
        assert done.returncode == code and (code or not done.stderr), done.stdout + done.stderr
        return done

    def having(self, key):
        return [message for message in self.messages if key in message]

    @property
    def calls(self):
        return [(message["call"], message["args"]) for message in self.having("call")]

    @property
    def answers(self):
        """Without `exact`, which has a test of its own."""
        answers = [answer for message in self.messages for answer in message["answers"]]
        return [{key: value for key, value in answer.items() if key != "exact"} for answer in answers]

    @property
    def wrapped(self):
        return [function["name"] for message in self.having("loaded") for function in message["functions"]]


@pytest.fixture
def peer(tmp_path):
    with Peer(tmp_path) as server, server.sockets:
        yield server
