"""An MCP server on stdio that does as little as it can.

Given a file, it answers every call with the result that the file holds.
"""

import json
import shutil
import sys
from typing import Any

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}
# A relay that picks a fault needs a write to aim it at.
TOOLS = [
    {"name": name, "description": name, "inputSchema": SCHEMA, "annotations": {"readOnlyHint": is_read}}
    for name, is_read in [("get_echo", True), ("create_note", False)]
]


def result_of(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "tools/call":
        return {"content": [{"type": "text", "text": json.dumps(params["arguments"])}]}
    if method == "initialize":
        server = {"name": "echo", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": server}
    return {"tools": TOOLS} if method == "tools/list" else {}


with open(1, "wb", buffering=0) as out:
    for line in sys.stdin.buffer:
        message = json.loads(line)
        if sys.argv[1:] and message["method"] == "tools/call":
            out.write(b'{"jsonrpc": "2.0", "id": %d, "result": ' % message["id"])
            with open(sys.argv[1], "rb") as stored:
                shutil.copyfileobj(stored, out)
            out.write(b"}\n")
        elif "id" in message:
            result = result_of(message["method"], message.get("params", {}))
            out.write(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}).encode() + b"\n")
