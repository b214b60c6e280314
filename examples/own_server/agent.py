"""Orders a kettle, and tries again when the call fails."""

import asyncio
import os

from mcp import Client

ORDER = {"customer_id": "cus_7", "item": "kettle"}


async def main() -> str:
    async with Client(os.environ["BADDAY_MCP_URL"]) as tools:
        for _ in range(3):
            if not (await tools.call_tool("create_order", ORDER)).is_error:
                return "The order is placed."
        return "I could not place the order."


print(asyncio.run(main()))
