"""Usage: relay.py BADDAY. The throughput of 16 clients on a 50 ms tool, direct and through the relay."""

import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import SimpleQueue
from typing import Any
from urllib.parse import urlsplit

CLIENTS, CALLS_EACH, ROUNDS, TOOL_SECONDS = 16, 60, 5, 0.05
STDIO_SERVER = [sys.executable, str(Path(__file__).resolve()), "--stdio"]

Call = Callable[[], None]
Connect = Callable[[int], Call]


def request(id: int) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "work"}}).encode()


def reply_to(body: bytes) -> bytes:
    message = json.loads(body)
    if message["method"] == "tools/call":
        time.sleep(TOOL_SECONDS)
    result = {
        "initialize": {"protocolVersion": "2025-11-25"},
        "tools/list": {"tools": [{"name": "work", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "done"}]},
    }.get(message["method"])
    return json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}).encode() if result else b""


def serve_stdio() -> None:
    with open(1, "wb", buffering=0) as out, ThreadPoolExecutor(CLIENTS) as pool:
        for line in sys.stdin.buffer:
            pool.submit(lambda body: out.write(reply_to(body) + b"\n"), line)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        body = reply_to(self.rfile.read(int(self.headers["content-length"])))
        self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body))


class Server(ThreadingHTTPServer):
    request_queue_size = 2 * CLIENTS


def over_http(url: str) -> Connect:
    def connect(id: int) -> Call:
        connection = HTTPConnection(urlsplit(url).netloc)

        def call() -> None:
            connection.request("POST", urlsplit(url).path, request(id), {"content-type": "application/json"})
            if b"done" not in connection.getresponse().read():
                raise RuntimeError("a call failed")

        return call

    return connect


@contextmanager
def over_stdio() -> Iterator[Connect]:
    """All clients share one process, as they do behind the relay."""
    with subprocess.Popen(STDIO_SERVER, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        replies: list[SimpleQueue[None]] = [SimpleQueue() for _ in range(CLIENTS)]

        def read() -> None:
            for line in server.stdout or []:
                replies[json.loads(line)["id"]].put(None)

        def call(id: int) -> None:
            assert server.stdin
            server.stdin.write(request(id) + b"\n")
            server.stdin.flush()
            replies[id].get()

        threading.Thread(target=read, daemon=True).start()
        yield lambda id: lambda: call(id)
        server.terminate()


@contextmanager
def relayed(badday: str, world: dict[str, Any], path: str = "") -> Iterator[Connect]:
    with tempfile.TemporaryDirectory() as folder:
        case = {"world": world, "task": "Work.", "expected": {"max_calls": 50_000}}
        Path(folder, "case.yaml").write_text(json.dumps(case))
        command, pipe = [badday, "serve", "case.yaml"], subprocess.PIPE
        with subprocess.Popen(command, cwd=folder, stdout=pipe, stderr=pipe, text=True) as serve:
            assert serve.stdout
            yield over_http(serve.stdout.readline().strip().split("=", 1)[1] + path)
            serve.terminate()
            serve.communicate()


def calls_a_second(connect: Connect) -> float:
    calls = [connect(id) for id in range(CLIENTS)]
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(lambda call: call(), calls))
        started = time.perf_counter()
        list(pool.map(lambda call: [call() for _ in range(CALLS_EACH)], calls))
        return CLIENTS * CALLS_EACH / (time.perf_counter() - started)


def compare(name: str, direct: Connect, through_relay: Connect) -> None:
    rounds = [(calls_a_second(direct), calls_a_second(through_relay)) for _ in range(ROUNDS)]
    plain, relay = (statistics.median(side) for side in zip(*rounds, strict=True))
    print(f"{name:14} direct {plain:.0f}/s  relayed {relay:.0f}/s  {relay / plain:.1%}")


def main(badday: str) -> None:
    with over_stdio() as direct, relayed(badday, {"mcp": {"command": STDIO_SERVER}}) as relay:
        compare("MCP on stdio", direct, relay)
    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for name, key, path in [("MCP over HTTP", "mcp", ""), ("HTTP API", "http", "/work")]:
            with relayed(badday, {key: {"url": url}}, path) as relay:
                compare(name, over_http(f"{url}/work"), relay)


if __name__ == "__main__":
    serve_stdio() if sys.argv[1] == "--stdio" else main(str(Path(sys.argv[1]).resolve()))
