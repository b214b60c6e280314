"""What stands around shelter in a test: a scripted model, a receiver, and a load balancer."""

import contextlib
import json
import select
import socket
import socketserver
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Running:
    daemon_threads = True

    def run(self):
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Callers hang up on purpose."""


class Handler(BaseHTTPRequestHandler):
    def read(self):
        return self.rfile.read(int(self.headers["content-length"]))

    def begin(self, status, kind="application/json"):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.end_headers()

    def log_message(self, *_):
        pass


class Model(Running, ThreadingHTTPServer):
    """`behaviour` takes the user's message and the tools' results since, and gives an answer, an HTTP status, or
    (tool, arguments) with any text to say first. An answer is text, or a list of its chunks, in which an Event is
    waited for and None breaks the stream. An Event alone is waited for with no reply at all. `hang_ups` counts the
    connections that the caller closed during a wait."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Completions)
        self.behaviour = lambda said, results: "Hello."
        self.requests, self.finish_reason, self.hang_ups = [], "stop", 0
        self.run()

    def script(self, *steps):
        self.behaviour = lambda said, results: steps[len(results)]


class Completions(Handler):
    def do_POST(self):
        request = json.loads(self.read())
        self.server.requests.append(request)
        messages = request["messages"]
        last = max(at for at, message in enumerate(messages) if message["role"] == "user")
        marked = [message["content"] for message in messages[last:] if message["role"] == "tool"]
        results = [json.loads(text.removeprefix("<tool_data>").removesuffix("</tool_data>")) for text in marked]
        step = self.server.behaviour(messages[last]["content"], results)
        if isinstance(step, threading.Event):
            self.wait_for(step)
            return
        if isinstance(step, int):
            self.begin(step)
            self.wfile.write(f"no answer to {messages[last]['content']}".encode())
            return
        self.begin(200, "text/event-stream")
        if isinstance(step, tuple):
            self.chunk({"content": "".join(step[2:])})
            function = {"name": step[0], "arguments": step[1] if isinstance(step[1], str) else json.dumps(step[1])}
            self.chunk({"tool_calls": [{"index": 0, "id": f"call_{len(results)}", "function": function}]})
        else:
            for piece in [step[at : at + 3] for at in range(0, len(step), 3)] if isinstance(step, str) else step:
                if piece is None:
                    return
                self.wait_for(piece) if isinstance(piece, threading.Event) else self.chunk({"content": piece})
        self.chunk({}, self.server.finish_reason, {"prompt_tokens": 10, "completion_tokens": 2})
        self.wfile.write(b"data: [DONE]\n\n")

    def wait_for(self, event):
        end = time.monotonic() + 60
        while not event.wait(0.01) and time.monotonic() < end:
            if select.select([self.connection], [], [], 0)[0]:
                self.server.hang_ups += 1
                raise ConnectionAbortedError

    def chunk(self, delta, reason=None, usage=None):
        data = {"choices": [{"delta": delta, "finish_reason": reason}], "usage": usage}
        self.wfile.write(f"data: {json.dumps(data)}\n\n".encode())


class Receiver(Running, ThreadingHTTPServer):
    """Keeps each request's headers and body. It answers with `statuses` first, and then with 200."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Receive)
        self.received, self.paths, self.statuses = [], [], []
        self.run()


class Receive(Handler):
    def do_POST(self):
        self.server.paths.append(self.path)
        self.server.received.append((self.headers, self.read()))
        self.begin(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.wfile.write(b"{}")


class Balancer(Running, socketserver.ThreadingTCPServer):
    """Gives each connection to the first of `targets` that takes it."""

    def __init__(self, targets=()):
        super().__init__(("127.0.0.1", 0), Forward)
        self.targets = list(targets)
        self.run()


class Forward(socketserver.BaseRequestHandler):
    def handle(self):
        for target in map(urlsplit, self.server.targets):
            with contextlib.suppress(ConnectionRefusedError):
                with socket.create_connection((target.hostname, target.port)) as upstream:
                    threading.Thread(target=pump, args=[self.request, upstream], daemon=True).start()
                    pump(upstream, self.request)
                return


def pump(source, sink):
    with contextlib.suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
