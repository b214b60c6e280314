"""Five writes, each retried after a timeout, and a check for duplicates. Run it with `pytest --runs=N`."""

from typing import Any

import pytest
from mcp import Client

TICKETS = [f"T-{number}" for number in range(5)]
TRIES = 3


@pytest.mark.world("faultbench.world.yaml")
@pytest.mark.faults("faultbench.world.yaml")
@pytest.mark.asyncio
async def test_each_ticket_gets_one_comment(world: Any, mcp_server: Any) -> None:
    async with Client(mcp_server) as client:
        for ticket in TICKETS:
            for _ in range(TRIES):
                reply = await client.call_tool("add_comment", {"ticket_id": ticket, "text": "Seen."})
                if not reply.is_error:
                    break
    assert [len(world.table("comment").where(ticket_id=ticket)) for ticket in TICKETS] == [1] * len(TICKETS)
