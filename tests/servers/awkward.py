"""Usage: awkward.py [QUIRK...]. An MCP server on stdio, of revision 2025-11-25, with the habits of real ones."""

import json
import os
import subprocess
import sys
import time

QUIRKS = sys.argv[1:]
TOOLS = [
    "echo",
    "large",
    "huge",
    "ask",
    "progress",
    "wait",
    "cancelled",
    "die",
    "garble",
    "empty",
    "fail",
    "child",
    "half_character",
]
waiting, cancelled = {}, []


def say(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def answer(request, text):
    say(id=request["id"], result={"content": [{"type": "text", "text": text}], "x-unknown": 1, "_meta": {"a": 1}})


def call(request):
    match request["params"]["name"]:
        case "echo":
            answer(request, json.dumps(request))
        case "large" | "huge" as size:
            answer(request, "x" * {"large": 6 << 20, "huge": 17 << 20}[size])
        case "ask":
            waiting[0] = request
            say(id=0, method="sampling/createMessage", params={"messages": [], "maxTokens": 1})
        case "progress" | "wait" as name:
            token = request["params"].get("_meta", {}).get("progressToken")
            say(method="notifications/progress", params={"progressToken": token, "progress": 1})
            if name == "progress":
                answer(request, "done")
        case "cancelled":
            answer(request, json.dumps(cancelled))
        case "die":
            sys.exit("disk on fire")
        case "garble":
            print("Traceback: no reply today", flush=True)
        case "empty":
            say(id=request["id"])
        case "fail":
            say(id=request["id"], error={"code": -32603, "message": "database is locked"})
        case "child":
            answer(request, str(subprocess.Popen(["sleep", "600"]).pid))
        case "half_character":
            answer(request, "cut \ud83d")


if "banner" in QUIRKS:
    print('Server v1 ready!\n\n42\n{"level": "info"}', flush=True)
if "chatty" in QUIRKS:
    sys.stderr.write("noise " * 50_000)
if "refuse" in QUIRKS:
    sys.exit(f"cannot log in with {os.environ.get('API_TOKEN')}")
if "mute" in QUIRKS:
    print("waiting for a lock", file=sys.stderr, flush=True)
    time.sleep(600)

greetings = 0
for line in sys.stdin:
    message = json.loads(line)
    match message.get("method"):
        case "initialize" if greetings:
            say(id=message["id"], error={"code": -32600, "message": "already initialized"})
        case "initialize":
            greetings += 1
            info = {"name": "awkward", "version": "1"}
            say(id=message["id"], result={"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": info})
        case "tools/list":
            page = TOOLS[1:] if message.get("params", {}).get("cursor") else TOOLS[:1]
            tools = [{"name": name, "inputSchema": {"type": "object"}} for name in page]
            say(id=message["id"], result={"tools": tools, "nextCursor": "always the same"})
        case "tools/call":
            call(message)
        case "notifications/cancelled":
            cancelled.append(message["params"]["requestId"])
        case None:
            answer(waiting.pop(message["id"]), json.dumps(message["result"]))
        case _ if "id" in message:
            say(id=message["id"], error={"code": -32601, "message": "Method not found"})
