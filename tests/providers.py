"""A scripted model that is as strict as the providers: it refuses what they refuse, and keeps to their SDKs' types.

`script` has a `Reply` or a `Raw` for each request that is not refused. `refused` has the messages of those that were.
"""

import json
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from http.server import ThreadingHTTPServer

import models
from anthropic import types as anthropic
from jsonschema import Draft202012Validator, SchemaError
from models import pieces
from openai.types import chat, responses
from pydantic import TypeAdapter, ValidationError

APIS = ["openai-chat", "openai-responses", "anthropic"]
USAGE = {"input_tokens": 10, "output_tokens": 5}


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)  # Each is (tool, arguments).
    thinking: str = ""
    stop: str | None = None  # In the API's own word.
    refusal: str = ""
    pause: threading.Event | None = None  # A stream waits for it once half of the text is out.
    error: dict | None = None  # A stream ends in this event once half of the text is out.


@dataclass
class Raw:
    status: int
    body: dict
    headers: dict = field(default_factory=dict)


class Refusal(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Refusal(message)


adapter = cache(TypeAdapter)


def check_type(kind, value):
    def exhaust(part):
        """pydantic checks an `Iterable` only as it is read."""
        if isinstance(part, dict | list | Iterator):
            for each in part.values() if isinstance(part, dict) else part:
                exhaust(each)

    exhaust(adapter(kind).validate_python(value))


def check_tool(name, schema, seen):
    def check_arrays(part):
        if isinstance(part, dict):
            require(part.get("type") != "array" or "items" in part, "array schema missing items")
        for each in part.values() if isinstance(part, dict) else part if isinstance(part, list) else []:
            check_arrays(each)

    require(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII), f"the name {name} does not match the pattern")
    require(name not in seen, "tool names must be unique")
    seen.add(name)
    require(schema.get("type") == "object" and "properties" in schema, "object schema missing properties")
    require(not {"anyOf", "oneOf", "allOf", "enum", "not", "$ref"} & set(schema), "no anyOf at the top level")
    Draft202012Validator.check_schema(schema)
    check_arrays(schema)


class Chat:
    request, whole, event = chat.CompletionCreateParams, chat.ChatCompletion, chat.ChatCompletionChunk

    @staticmethod
    def check(body):
        seen, open_calls = set(), []
        for tool in body.get("tools", []):
            check_tool(tool["function"]["name"], tool["function"]["parameters"], seen)
        require(seen or not {"tools", "tool_choice"} & set(body), "tool_choice is only allowed with tools")
        for message in body["messages"]:
            if message["role"] == "tool":
                open_calls.remove(message["tool_call_id"])
                continue
            require(not open_calls, "each tool call must be followed by a tool message")
            open_calls = [call["id"] for call in message.get("tool_calls", [])]
            for call in message.get("tool_calls", []):
                json.loads(call["function"]["arguments"])
        require(not open_calls, "each tool call must be followed by a tool message")

    @staticmethod
    def reply(reply, number):
        message = {"role": "assistant", "content": reply.text or None, "refusal": reply.refusal or None}
        message |= {"reasoning_content": reply.thinking} if reply.thinking else {}
        for at, (name, arguments) in enumerate(reply.calls):
            call = {"id": f"call_{number}_{at}", "type": "function", "function": {"name": name, "arguments": arguments}}
            message.setdefault("tool_calls", []).append(call)
        stop = reply.stop or ("tool_calls" if reply.calls else "stop")
        return models.Chat.reply("m", number, None, "") | {
            "choices": [{"index": 0, "message": message, "finish_reason": stop}]
        }

    @staticmethod
    def stream(whole):
        def chunk(delta, stop=None):
            choices = [{"index": 0, "delta": delta, "finish_reason": stop}]
            return whole | {"object": "chat.completion.chunk", "choices": choices, "usage": None}

        [choice] = whole["choices"]
        for key in ["reasoning_content", "content", "refusal"]:
            yield from (chunk({key: piece}) for piece in pieces(choice["message"].get(key) or ""))
        for index, call in enumerate(choice["message"].get("tool_calls", [])):
            yield chunk({"tool_calls": [call | {"index": index}]})
        yield chunk({}, choice["finish_reason"])
        yield chunk({}) | {"choices": [], "usage": whole["usage"]}


class Responses:
    request, whole, event = responses.ResponseCreateParams, responses.Response, responses.ResponseStreamEvent

    @staticmethod
    def check(body):
        seen, items = set(), body["input"]
        for tool in body.get("tools", []):
            check_tool(tool["name"], tool["parameters"], seen)
        require(seen or "tool_choice" not in body, "tool_choice is only allowed with tools")
        require(not {"max_tokens", "max_completion_tokens", "messages"} & set(body), "unsupported parameter")
        for item, following in zip(items, [*items[1:], {}], strict=True):
            if item.get("type") == "reasoning":
                require(item.get("encrypted_content") == f"sealed {item['id']}", "items are not persisted")
                require("id" in following, "reasoning was provided without its required following item")
        asked, answered = [
            [item["call_id"] for item in items if item.get("type") == kind]
            for kind in ["function_call", "function_call_output"]
        ]
        require(asked == answered, "no tool output found for function call")

    @staticmethod
    def reply(reply, number):
        output, done = [], {"status": "completed"}
        if reply.thinking:
            item = {"type": "reasoning", "id": f"rs_{number}", "encrypted_content": f"sealed rs_{number}"}
            output.append(item | {"summary": [{"type": "summary_text", "text": reply.thinking}]})
        if reply.text or reply.refusal:
            part = {"type": "output_text", "text": reply.text, "annotations": []}
            part = {"type": "refusal", "refusal": reply.refusal} if reply.refusal else part
            output.append({"type": "message", "id": f"msg_{number}", "role": "assistant", "content": [part], **done})
        for at, (name, arguments) in enumerate(reply.calls):
            ids = {"id": f"fc_{number}_{at}", "call_id": f"call_{number}_{at}"}
            output.append({"type": "function_call", **ids, "name": name, "arguments": arguments, **done})
        stop = {"status": "incomplete", "incomplete_details": {"reason": reply.stop}} if reply.stop else {}
        return models.Responses.reply("m", number, None, "") | {"output": output} | stop

    @staticmethod
    def stream(whole):
        def event(kind, **fields):
            return {"type": f"response.{kind}", "sequence_number": 0, **fields}

        yield event("created", response=whole | {"status": "in_progress", "output": [], "usage": None})
        for index, item in enumerate(whole["output"]):
            place = {"item_id": item["id"], "output_index": index, "content_index": 0}
            for part in item.get("content", []):
                for piece in pieces(part.get("text") or part["refusal"]):
                    yield event(f"{part['type']}.delta", **place, delta=piece, logprobs=[])
            yield event("output_item.done", output_index=index, item=item)
        yield event(whole["status"], response=whole)


class Messages:
    request, whole, event = anthropic.MessageCreateParams, anthropic.Message, anthropic.RawMessageStreamEvent

    @staticmethod
    def check(body):
        seen, open_calls = set(), []
        for tool in body.get("tools", []):
            check_tool(tool["name"], tool["input_schema"], seen)
            for key in tool["input_schema"]["properties"]:
                require(re.fullmatch(r"[\w.-]{1,64}", key, re.ASCII), "property keys should match the pattern")
        require(body["max_tokens"] > body.get("thinking", {}).get("budget_tokens", 0), "max_tokens is too low")
        for message in body["messages"]:
            blocks = message["content"]
            blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
            require(blocks and all(block.get("text", ".").strip() for block in blocks), "content must not be empty")
            require(blocks[-1]["type"] != "thinking", "the final block cannot be thinking")
            for block in blocks:
                require(block["type"] != "thinking" or block["signature"] == f"by {block['thinking']}", "signature")
            results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            require(results == open_calls, "tool_use ids were found without tool_result blocks")
            open_calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
        require(not open_calls, "tool_use ids were found without tool_result blocks")

    @staticmethod
    def reply(reply, number):
        thinking = {"type": "thinking", "thinking": reply.thinking, "signature": f"by {reply.thinking}"}
        content = [thinking] * bool(reply.thinking) + [{"type": "text", "text": reply.text}] * bool(reply.text)
        for at, (name, arguments) in enumerate(reply.calls):
            content.append({"type": "tool_use", "id": f"toolu_{number}_{at}", "name": name, "input": arguments})
        stop = reply.stop or ("tool_use" if reply.calls else "end_turn")
        return models.Messages.reply("m", number, None, "") | {"content": content, "stop_reason": stop}

    @staticmethod
    def stream(whole):
        usage = USAGE | {"output_tokens": 1}
        yield {"type": "message_start", "message": whole | {"content": [], "stop_reason": None, "usage": usage}}
        for index, block in enumerate(whole["content"]):
            key, kind, name, empty = {
                "text": ("text", "text_delta", "text", {"text": ""}),
                "thinking": ("thinking", "thinking_delta", "thinking", {"thinking": "", "signature": ""}),
                "tool_use": ("input", "input_json_delta", "partial_json", {"input": {}}),
            }[block["type"]]
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            deltas = [{"type": kind, name: piece} for piece in ["", *pieces(block[key])]]
            deltas += [{"type": "signature_delta", "signature": block["signature"]}] if key == "thinking" else []
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": {"output_tokens": 5}}
        yield {"type": "message_stop"}


DIALECTS = {"/v1/chat/completions": Chat, "/v1/responses": Responses, "/v1/messages": Messages}


class Handler(models.Handler):
    def do_POST(self):
        server, dialect, body = self.server, DIALECTS[self.path], json.loads(self.read_body())
        server.requests.append(body)
        server.paths.append(self.path)
        try:
            check_type(dialect.request, body)
            dialect.check(body)
        except (Refusal, SchemaError, ValidationError, ValueError) as cause:
            server.refused.append(str(cause))
            return self.send_json(400, {"error": {"type": "invalid_request_error", "message": str(cause)}})
        reply = server.script.pop(0)
        if isinstance(reply, Raw):
            return self.send_raw(reply)
        reply.calls = [(name, text if isinstance(text, str) else json.dumps(text)) for name, text in reply.calls]
        whole = dialect.reply(reply, len(server.requests))
        # A reason that is made up for a test is in no SDK.
        check = check_type if reply.stop != "something_new" else lambda *_: None
        if not body.get("stream"):
            for block in whole.get("content", []):
                block |= {"input": json.loads(block["input"])} if "input" in block else {}
            check(dialect.whole, whole)
            return self.send_json(200, whole)
        events = list(dialect.stream(whole))
        for event in events:
            check(dialect.event, event)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("connection", "close")
        self.end_headers()
        self.send_stream(reply, events, dialect)

    def send_stream(self, reply, events, dialect):
        for at, event in enumerate(events):
            if at == len(events) // 2:
                if reply.error:
                    return self.send_event(reply.error)
                if reply.pause:
                    reply.pause.wait(30)
                for kind in [] if dialect is Chat else ["ping", "something_new"]:
                    self.send_event({"type": kind})
            self.send_event(event)
        self.wfile.write(b"data: [DONE]\n\n" if dialect is Chat else b"")

    def send_event(self, event):
        name = f"event: {event['type']}\n" if "type" in event else ""
        self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def send_raw(self, raw):
        data = json.dumps(raw.body).encode()
        self.send_response(raw.status)
        for name, value in ({"content-type": "application/json", "content-length": len(data)} | raw.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)


class Provider(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.requests, self.paths, self.refused = [], [], [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
        assert self.refused == []
