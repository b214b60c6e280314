"""Usage: official.py MODE [STDIO COMMAND...]. Refunds once, lists the refunds, and prints what it saw."""

import asyncio
import json
import os
import sys

from mcp import Client, MCPError, StdioServerParameters


async def main(mode, *stdio):
    server = StdioServerParameters(command=stdio[0], args=list(stdio[1:])) if stdio else os.environ["BADDAY_MCP_URL"]
    async with Client(server, mode=mode) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        try:
            refund = {"charge_id": "ch_1001", "amount_cents": 2500}
            result = await client.call_tool("create_refund", refund, read_timeout_seconds=2)
            first = "tool error" if result.is_error and result.structured_content is None else "success"
        except MCPError:
            first = "exception"
        refunds = (await client.call_tool("list_refunds", {"charge_id": "ch_1001"})).structured_content["items"]
        print(json.dumps({"version": client.protocol_version, "tools": tools, "first": first, "refunds": len(refunds)}))


asyncio.run(main(*sys.argv[1:]))
