"""A payment API with idempotency keys and versions, over HTTP and MCP, whose next replies a test can spoil."""

import json
from http.server import ThreadingHTTPServer

from .fakes import Handler, Running

TOKEN = "marked-upstream-token"
CLERK = {"id": "clerk", "groups": [], "claims": {"shop": "north"}}
FINANCE, CONTROLLER, TREASURER = (
    {"id": name, "groups": ["finance"]} for name in ["finance", "controller", "treasurer"]
)
CHARGE_ID = {"type": "string", "max_length": 40}
FIELDS = ["amount", "refunded", "version"]


def file_for(protocol, url, call=(), **action):
    """`call` and `action` are laid over the refund's own."""
    is_http = protocol == "http"
    read = {"route": "GET /shops/{user.shop}/charges/{args.id}"}
    write = {"route": "POST /shops/{user.shop}/charges/{args.id}/refunds", "body": {"amount": "{args.amount}"}}
    if not is_http:
        read = {"tool": "get_charge", "args": {"shop": "{user.shop}", "id": "{args.id}"}}
        write = {"tool": "refund", "args": read["args"] | {"amount": "{args.amount}"}}
    headers = {"Authorization": "Bearer ${SHELTER_UPSTREAM_PAY_TOKEN}"}
    file = {
        "name": "own",
        "user_claims": ["shop"],
        "demo_users": [{"id": "clerk", "name": "Clerk", "shop": "north"}]
        + [user | {"name": user["id"].title()} for user in [FINANCE, CONTROLLER, TREASURER]],
        "upstreams": {"pay": {"protocol": protocol, "url": url + ("" if is_http else "/mcp"), "headers": headers}},
        "tools": {
            "get_charge": {
                "description": "Gives a charge.",
                "parameters": {"id": CHARGE_ID},
                "rows": "one",
                "call": read | {"fields": [*FIELDS, {"holder": "card.holder"}, "echo"]},
            }
        },
        "actions": {
            "refund": {
                "description": "Refunds a charge.",
                "parameters": {"id": CHARGE_ID, "amount": {"type": "integer", "minimum": 1, "maximum": 2**62}},
                "resource": "charge {args.id}",
                "summary": "Refund {args.amount} of {state.amount}",
                "state": read | {"fields": FIELDS},
                "policy": [{"rule": "state.refunded + args.amount <= state.amount", "message": "That is too much."}],
                "approvers": "'finance' in approver.groups",
                "call": write | dict(call),
                **action,
            }
        },
    }
    return {"shelter.yaml": json.dumps(file, indent=1)}


class Payments(Running, ThreadingHTTPServer):
    """Each of `spoilt` is for one refund: whether it takes effect, and then a reply as (status, body), or None to
    hang up. It may be a function that gives those."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Api)
        card = {"holder": "A holder", "number": "4242424242424242"}
        self.charge = {"amount": 2**60 + 1, "refunded": 0, "version": 1, "card": card}
        self.spoilt, self.sent, self.paths, self.keys = [], [], [], set()
        self.description, self.on_list, self.read_as = "Refunds a charge.", lambda: None, None
        self.run()

    def get(self, shop, charge, echo):
        if self.read_as:
            return self.read_as
        return (200, self.charge | {"echo": echo}) if (shop, charge) == ("north", "ch_1") else (404, {"error": "none"})

    def refund(self, amount, key, version):
        self.sent.append(key)
        spoilt = self.spoilt.pop(0) if self.spoilt else (True, (200, {"id": "re_1"}))
        takes_effect, reply = spoilt() if callable(spoilt) else spoilt
        if version and int(version) != self.charge["version"]:
            return 412, {"error": "the charge has changed"}
        if takes_effect and (key is None or key not in self.keys):
            self.keys.add(key)
            self.charge |= {"refunded": self.charge["refunded"] + amount, "version": self.charge["version"] + 1}
        return reply


class Api(Handler):
    def answer(self, reply):
        if reply:
            self.begin(reply[0], *reply[2:])
            self.wfile.write(reply[1] if isinstance(reply[1], bytes) else json.dumps(reply[1]).encode())

    def do_GET(self):
        self.server.paths.append(self.path)
        parts = self.path.split("/")
        self.answer(
            self.server.get(parts[2], parts[4], self.headers["authorization"]) if len(parts) == 5 else (405, {})
        )

    def do_POST(self):
        assert self.headers["authorization"] == f"Bearer {TOKEN}"
        body = json.loads(self.read())
        if self.path != "/mcp":
            self.answer(self.server.refund(body["amount"], self.headers["idempotency-key"], self.headers["if-match"]))
        elif "id" not in body:
            self.begin(202)
        else:
            outcome = self.rpc(body["method"], body.get("params"))
            self.answer(outcome and (200, {"jsonrpc": "2.0", "id": body["id"], **outcome}))

    def rpc(self, method, params):
        if method == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "pay", "version": "1"}}
            return {"result": {"protocolVersion": "2025-11-25", **about}}
        if method == "tools/list":
            self.server.on_list()
            schema = {"type": "object", "properties": {name: {} for name in ["shop", "id", "amount", "key"]}}
            read = {"name": "get_charge", "inputSchema": schema, "annotations": {"readOnlyHint": True}}
            return {
                "result": {
                    "tools": [read, {"name": "refund", "description": self.server.description, "inputSchema": schema}]
                }
            }
        if method != "tools/call":
            return {"error": {"code": -32601, "message": "No such method."}}
        given = params["arguments"]
        if params["name"] == "get_charge":
            reply = self.server.get(given["shop"], given["id"], self.headers["authorization"])
        else:
            reply = self.server.refund(given["amount"], given.get("key"), None)
        return reply and {
            "result": {"content": [{"type": "text", "text": json.dumps(reply[1])}], "isError": reply[0] >= 300}
        }
