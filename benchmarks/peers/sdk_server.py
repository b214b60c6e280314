"""The helpdesk's `get_ticket` on the Python MCP SDK and asyncpg. It checks no token, sets no role and logs nothing."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import asyncpg
from mcp.server.mcpserver import Context, MCPServer

QUERY = """
SELECT id, subject, body, status, priority, team, opened_on
FROM tickets WHERE id = $1 AND team = ANY($2)
"""


@asynccontextmanager
async def connections(_: MCPServer[Any]) -> AsyncIterator[Any]:
    async with asyncpg.create_pool(os.environ["DATABASE_URL"], max_size=16) as pool:
        yield pool


server = MCPServer("helpdesk", log_level="WARNING", lifespan=connections)


@server.tool()
async def get_ticket(ticket_id: str, context: Context[Any, Any]) -> dict[str, Any]:
    """Reads one ticket."""
    return dict(await context.request_context.lifespan_context.fetchrow(QUERY, ticket_id, ["billing"]))


app = server.streamable_http_app(json_response=True, stateless_http=True)
