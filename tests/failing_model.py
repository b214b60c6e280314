"""A scripted model whose policy may raise `Sends`, to answer with a provider's own bytes."""

import json
import time

from models import Handler, Model


class Sends(Exception):
    """A JSON `body`, a text, or a stream of `events`. With `breaks`, the connection is closed before the end.

    `pause` is the seconds between the headers and the body.
    """

    def __init__(self, status=200, body=None, events=None, headers=None, breaks=False, pause=0):
        self.status, self.headers, self.breaks, self.pause = status, headers or {}, breaks, pause
        if events is not None:
            self.kind, self.data = "text/event-stream", "".join(map(encode, events))
        elif isinstance(body, str):
            self.kind, self.data = "text/html", body
        else:
            self.kind, self.data = "application/json", json.dumps(body)


def encode(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class FailingHandler(Handler):
    def do_GET(self):
        self.send_json(401, {"error": {"message": "Missing scopes: api.model.read", "code": "invalid_api_key"}})

    def do_POST(self):
        try:
            super().do_POST()
        except Sends as reply:
            data = reply.data.encode()
            self.send_response(reply.status)
            length = {"content-length": len(data) + reply.breaks}
            for name, value in {"content-type": reply.kind, **length, **reply.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.flush()
            time.sleep(reply.pause)
            self.wfile.write(data)
            self.close_connection = reply.breaks


class FailingModel(Model):
    def __init__(self, policy):
        super().__init__(policy)
        self.RequestHandlerClass = FailingHandler


def openai_error(status, code, message, kind="invalid_request_error", **more):
    return Sends(status, {"error": {"message": message, "type": kind, "param": None, "code": code, **more}})


def anthropic_error(kind, message):
    return {"type": "error", "error": {"type": kind, "message": message}}


def chunk(finish_reason=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}


MESSAGE_START = {
    "type": "message_start",
    "message": {"id": "1", "role": "assistant", "content": [], "usage": {"input_tokens": 1, "output_tokens": 1}},
}
LOW_CREDIT = Sends(
    400, anthropic_error("invalid_request_error", "Your credit balance is too low to access the Anthropic API.")
)
NO_QUOTA = openai_error(429, "insufficient_quota", "You exceeded your current quota.", "insufficient_quota")
