"""badday run -- python with_openai_agents.py [MAX_RETRY_ATTEMPTS]"""

import asyncio
import json
import os
import sys
from pathlib import Path

from agents import Agent, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
from agents.mcp import MCPServerStreamableHttp
from openai import AsyncOpenAI
from usage import note_usage


async def main(max_retry_attempts: int) -> None:
    set_tracing_disabled(True)
    messages = json.loads(Path(os.environ["BADDAY_HISTORY"]).read_text())
    messages.append({"role": "user", "content": os.environ["BADDAY_TASK"]})
    model = OpenAIChatCompletionsModel(os.environ["MODEL"], AsyncOpenAI())
    # Above 0, the client sends a failed call again without asking the model, even a refund.
    tools = MCPServerStreamableHttp({"url": os.environ["BADDAY_MCP_URL"]}, max_retry_attempts=max_retry_attempts)
    async with tools:
        result = await Runner.run(Agent(name="support", model=model, mcp_servers=[tools]), messages)
    usage = result.context_wrapper.usage
    note_usage(usage.input_tokens, usage.output_tokens)
    print(result.final_output)


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 0))
