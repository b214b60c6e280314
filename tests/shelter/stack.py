"""An example's real processes on a fresh database, and the gateway's part played by the test."""

import contextlib
import hashlib
import json
import os
import secrets
import shutil
import sqlite3
import subprocess
import time
import urllib.error
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import jwt
import psycopg
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from psycopg.rows import dict_row

ROOT = Path(__file__).parent.parent.parent
SHELTER = str(Path(os.environ.get("BADDAY_BINARY", ROOT / "target/debug/badday")).with_name("shelter"))

AGENT = {"id": "billing-agent", "groups": ["billing"]}
LEAD = {"id": "billing-lead", "groups": ["billing", "leads"]}
OUTSIDER = {"id": "network-lead", "groups": ["network", "leads"]}

KEYS_OF = {
    "tools": ["AGENT_TO_TOOLS", "GATEWAY_TO_TOOLS"],
    "agent": ["GATEWAY_TO_AGENT", "AGENT_TO_TOOLS"],
    "gateway": ["GATEWAY_TO_AGENT", "GATEWAY_TO_TOOLS", "IDENTITY", "APPROVAL", "CLIENT_TOKEN", "SESSION", "WEBHOOK"],
    "outbox": ["OUTBOX"],
}
SIGNING = ["IDENTITY", "APPROVAL", "CLIENT_TOKEN"]
TERMS = ["nonce", "action", "resource", "arguments", "state", "policy_version", "requester"]


@dataclass
class Reply:
    status: int
    headers: object
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def code(self):
        return self.json["error"]["code"]

    @property
    def events(self):
        lines = [line[5:].strip() for line in self.text.split("\n") if line.startswith("data:")]
        return [json.loads(line) for line in lines if line != "[DONE]"]


DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def send(url, body=None, headers=()):
    data = None if body is None else body if isinstance(body, bytes) else json.dumps(body).encode()
    usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    try:
        response = DIRECT.open(urllib.request.Request(url, data, {**usual, **dict(headers)}), timeout=60)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return Reply(response.status, response.headers, response.read().decode())


def private_key(secret):
    return Ed25519PrivateKey.from_private_bytes(hashlib.sha256(secret.encode()).digest())


def public_key(secret):
    return "ed25519:" + private_key(secret).public_key().public_bytes_raw().hex()


def eventually(probe, seconds=30):
    end = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.05)
    return found


class Process:
    def __init__(self, command, env, log, **options):
        self.log = log
        with log.open("a") as errors:
            self.child = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=errors, text=True, **options)
        self.urls = {}

    def wait_until_ready(self):
        for line in self.child.stdout:
            if line == "ready\n":
                return self
            name, url = line.split()
            self.urls[name] = url
        raise AssertionError(self.log.read_text())

    def stop(self):
        self.child.terminate()
        return self.child.wait(40)

    def kill(self):
        self.child.kill()
        self.child.wait()
        self.child.stdout.close()


class Stack:
    """With no cluster, the database is SQLite."""

    def __init__(self, folder, example, cluster, files=None, name=None):
        """With `files`, those stand in for the example. `name` is the file's, if that is not the example's."""
        self.folder, self.cluster, self.example = folder, cluster, name or example
        if files:
            folder.mkdir()
            for path, text in files.items():
                (folder / path).write_text(text)
        else:
            shutil.copytree(ROOT / "examples" / example, folder, ignore=shutil.ignore_patterns("evals"))
        self.file = folder / "shelter.yaml"
        self.keys = {name: secrets.token_hex(32) for names in KEYS_OF.values() for name in names}
        self.processes, self.tools = [], None
        self.owner_url = self.url = f"sqlite:{folder}/data.db"
        if cluster:
            self.database = cluster.new_database()
            self.owner_url = cluster.url("postgres", self.database)
        assert self.run("migrate", "--demo-data").returncode == 0
        if cluster:
            self.url = self.login("tools")

    def login(self, role):
        name = f"{self.database}_{role}"
        self.cluster.execute(f"CREATE ROLE {name} LOGIN IN ROLE {self.example}_{role}")
        return self.cluster.url(name, self.database)

    def edit(self, old, new):
        text = self.file.read_text()
        assert old in text
        self.file.write_text(text.replace(old, new, 1))

    def run(self, *words, **settings):
        env = self.environment(None, {"DATABASE_URL": self.owner_url, **settings})
        options = {"capture_output": True, "text": True, "timeout": 60}
        done = subprocess.run([SHELTER, *words], cwd=self.folder, env=env, check=False, **options)
        print(done.stdout[:2000], done.stderr)
        return done

    def environment(self, process, settings):
        given = {f"KEY_{name}": self.keys[name] for name in KEYS_OF.get(process, [])}
        given |= {f"PUBLIC_KEY_{name}": public_key(self.keys[name]) for name in SIGNING if process == "tools"}
        given |= settings
        return {
            name if "OTEL" in name or name == "PATH" else f"SHELTER_{name}": str(value)
            for name, value in given.items()
            if value
        }

    def start(self, name, *words, **settings):
        command = [SHELTER, name, *words, "--ops-listen", "127.0.0.1:0"]
        self.processes.append(Process(command, self.environment(name, settings), self.folder / "log", cwd=self.folder))
        return self.processes[-1].wait_until_ready()

    def start_tools(self, **settings):
        words = ["--listen", "127.0.0.1:0", "--approvals-listen", "127.0.0.1:0", *([] if self.cluster else ["--dev"])]
        self.tools = self.start("tools", *words, **{"DATABASE_URL": self.url, **settings})
        return self.tools

    def close(self):
        for process in self.processes:
            process.kill()
        if (self.folder / "log").exists():
            print((self.folder / "log").read_text()[-3000:])

    def connect(self, url=None):
        if self.cluster:
            return psycopg.connect(url or self.owner_url, autocommit=True, row_factory=dict_row)
        connection = sqlite3.connect(self.folder / "data.db", isolation_level=None, timeout=30)
        connection.row_factory = sqlite3.Row
        return contextlib.closing(connection)

    def sql(self, text, url=None):
        """As the owner, by default."""
        with self.connect(url) as connection:
            cursor = connection.execute(text if self.cluster else text.replace("shelter.", "shelter_"))
            return [dict(row) for row in cursor.fetchall()] if cursor.description else []

    def value(self, text):
        return next(iter(self.sql(text)[0].values()))

    def events(self):
        rows = self.sql("SELECT event, reason FROM shelter.audit ORDER BY seq")
        return [row["event"] + (f":{row['reason']}" if row["reason"] else "") for row in rows]

    def priority(self, ticket="TKT-1002"):
        return self.value(f"SELECT priority FROM tickets WHERE id = '{ticket}'")

    def sign(self, audience, claims, key, life=60):
        """With another library than the product's."""
        key_id = hashlib.sha256(private_key(key).public_key().public_bytes_raw()).hexdigest()[:12]
        claims = {**claims, "aud": f"shelter-{audience}", "exp": int(time.time()) + life}
        return jwt.encode(claims, private_key(key), "EdDSA", headers={"kid": key_id})

    def identity(self, user, audience="identity", key="IDENTITY", life=300):
        claims = {"user": user, "session": "ses_test", "signed_in_at": int(time.time() * 1000)}
        return self.sign(audience, claims, self.keys[key], life)

    def headers(self, key, user):
        return {"Authorization": f"Bearer {self.keys[key]}", "Shelter-Identity": self.identity(user)}

    def rpc(self, method, params, headers, tools=None):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return send((tools or self.tools).urls["mcp"] + "/mcp", request, headers)

    def call(self, user, tool, via=None, **arguments):
        """What the model would read."""
        params = {"name": tool, "arguments": arguments}
        reply = self.rpc("tools/call", params, self.headers("AGENT_TO_TOOLS", user), via)
        return json.loads(reply.json["result"]["content"][0]["text"])

    def ask(self, user, path, body=None, via=None):
        """On the gateway's listener."""
        return send((via or self.tools).urls["approvals"] + path, body, self.headers("GATEWAY_TO_TOOLS", user))

    def propose(self, user=AGENT, action="set_ticket_priority", via=None, **arguments):
        """Gives its card."""
        if action == "set_ticket_priority":
            arguments = {"ticket_id": "TKT-1002", "priority": "high", **arguments}
        told = self.call(user, action, via, **arguments)
        assert told.get("status") == "pending", told
        return self.ask(user, f"/proposals/{told['proposal_id']}", via=via).json

    def approval(self, card, approver=LEAD, key="APPROVAL", life=60, **changes):
        claims = {**{name: card[name] for name in TERMS}, "approver": approver, **changes}
        return self.sign("approval", claims, self.keys[key], life)

    def apply(self, card, user=LEAD, token=None, via=None):
        return self.ask(user, f"/proposals/{card['nonce']}/apply", {"token": token or self.approval(card, user)}, via)
