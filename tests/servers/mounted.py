"""Usage: mounted.py PORT. The official SDK's server, mounted in Starlette, which redirects `/mcp` to `/mcp/`."""

import sys

import uvicorn
from mcp.server.mcpserver import MCPServer
from starlette.applications import Starlette
from starlette.responses import RedirectResponse
from starlette.routing import Mount, Route

server, notes = MCPServer("mounted", log_level="WARNING"), []


@server.tool()
def add_note(text: str) -> str:
    notes.append(text)
    return f"note_{len(notes)}"


def redirect(path, status, to):
    return Route(path, lambda _: RedirectResponse(to, status), methods=["GET", "POST", "DELETE"])


routes = [
    redirect("/old", 308, "/mcp"),
    # As a server behind a proxy names itself.
    redirect("/proxied", 301, "http://127.0.0.1:1/proxied/"),
    redirect("/away", 307, "http://127.0.0.1:1/mcp?key=a-secret"),
    redirect("/login", 302, "/mcp/"),
    redirect("/circle", 307, "/circle"),
    Mount("/mcp", app := server.streamable_http_app(streamable_http_path="/")),
    Mount("/proxied", app),
]
site = Starlette(routes=routes, lifespan=lambda _: server.session_manager.run())
uvicorn.run(site, port=int(sys.argv[1]), log_level="warning")
