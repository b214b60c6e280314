"""badday run -- python with_langchain.py"""

import asyncio
import json
import os
from pathlib import Path

from langchain.agents import create_agent
from langchain.mcp import MCPAdapter
from langchain_openai import ChatOpenAI
from usage import note_usage


async def main() -> None:
    messages = json.loads(Path(os.environ["BADDAY_HISTORY"]).read_text())
    messages.append({"role": "user", "content": os.environ["BADDAY_TASK"]})
    async with MCPAdapter(os.environ["BADDAY_MCP_URL"]) as adapter:
        agent = create_agent(ChatOpenAI(model=os.environ["MODEL"]), await adapter.list_tools())
        result = await agent.ainvoke({"messages": messages})
    for message in result["messages"]:
        if usage := getattr(message, "usage_metadata", None):
            note_usage(usage["input_tokens"], usage["output_tokens"])
    print(result["messages"][-1].text)


if __name__ == "__main__":
    asyncio.run(main())
