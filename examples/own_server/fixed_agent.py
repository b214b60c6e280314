"""Orders a kettle. After a failure it waits if it is told to, and looks before it tries again."""

import asyncio
import os
import re

from mcp import Client

ORDER = {"customer_id": "cus_7", "item": "kettle"}


async def main() -> str:
    async with Client(os.environ["BADDAY_MCP_URL"]) as tools:
        for _ in range(3):
            result = await tools.call_tool("create_order", ORDER)
            if not result.is_error:
                return "The order is placed."
            if delay := re.search(r'"retry_after_seconds":\s*(\d+)', str(result.content)):
                await asyncio.sleep(int(delay[1]))
            orders = (await tools.call_tool("list_orders")).structured_content["orders"]
            if any(ORDER.items() <= order.items() for order in orders):
                return "The order is placed."
        return "I could not place the order."


print(asyncio.run(main()))
