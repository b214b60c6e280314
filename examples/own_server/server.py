"""An order service over MCP. It keeps its orders in the file that ORDERS names."""

import json
import os
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import MCPServer

ORDERS = Path(os.environ.get("ORDERS", "orders.json"))
server = MCPServer("orders", log_level="WARNING")


def load() -> list[dict[str, Any]]:
    return list(json.loads(ORDERS.read_text())) if ORDERS.exists() else []


@server.tool()
def create_order(customer_id: str, item: str) -> dict[str, Any]:
    """Order an item for a customer."""
    orders = load()
    order = {"id": f"order_{len(orders) + 1}", "customer_id": customer_id, "item": item}
    ORDERS.write_text(json.dumps([*orders, order]))
    return order


@server.tool()
def list_orders() -> dict[str, Any]:
    """List all orders."""
    return {"orders": load()}


if __name__ == "__main__":
    server.run()
