"""One list of comments behind REST with links, GraphQL and JSON-RPC: tracker_api.py PORT"""

import gzip
import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

OWN = f"http://localhost:{sys.argv[1]}/api"
COMMENTS = []
SCHEMA = """
type Comment { id: ID! text: String! }
type Query { comments: [Comment!]! broken: String }
type Mutation { addComment(text: String!): Comment }
"""


def add(text, **more):
    if text == "forbidden":
        raise ValueError("This text is not allowed.")
    COMMENTS.append({"id": f"c{len(COMMENTS) + 1}", "text": text, **more})
    if text == "crash":
        raise ValueError("The index broke.")
    return COMMENTS[-1]


def graphql(request):
    from graphql import build_schema, graphql_sync

    root = {"comments": COMMENTS, "addComment": lambda _, text: add(text), "broken": lambda _: 1 / 0}
    options = {"variable_values": request.get("variables"), "operation_name": request.get("operationName")}
    return graphql_sync(build_schema(SCHEMA), request["query"], root, **options).formatted


def rpc(request):
    try:
        outcome = {"result": add(**request["params"]) if request["method"] == "comments.add" else COMMENTS}
    except ValueError as error:
        outcome = {"error": {"code": -32000, "message": str(error)}}
    return {"jsonrpc": "2.0", "id": request["id"], **outcome}


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        request = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        headers = {"content-type": "application/json"}
        match self.command, self.path.split("?")[0].split("/")[2:]:
            case _, ["graphql"]:
                reply = graphql(request)
            case _, ["echo"]:
                reply = json.dumps(request).encode().hex()
            case _, ["rpc"]:
                reply = [rpc(each) for each in request] if isinstance(request, list) else rpc(request)
            case "POST", ["issues", _, "comments"]:
                reply = add(request["body"], url=f"{OWN}/comments/new", issue=request.get("issue"))
                headers["location"] = reply["url"]
            case _, ["issues", number]:
                own = f"{OWN}/issues/{number}"
                reply = {"url": own, "comments_url": f"{own}/comments", "login": f"/login?next={quote(own, safe='')}"}
                headers.update(link=f'<{OWN}/issues/2>; rel="next", </api/issues/9>; rel="last"', etag='"v1"')
                headers.update({"content-encoding": "gzip", "content-digest": "sha-256=:AA==:"})
            case _:
                reply = COMMENTS
        # As PHP writes it.
        body = json.dumps(reply).replace("/", r"\/").encode()
        body = gzip.compress(body) if "content-encoding" in headers else body
        self.send_response(200)
        for name, value in {**headers, "content-length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = handle_any

    def log_message(self, *_):
        pass


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
