"""badday run -- python with_pydantic_ai.py OUTFILE [--no-content | --messages]"""

import os
import sys
from pathlib import Path

from pydantic_ai import Agent, InstrumentationSettings
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.openai import OpenAIChatModel
from story import SYSTEM, tracing, user_message

with tracing(sys.argv[1]):
    Agent.instrument_all(InstrumentationSettings(include_content="--no-content" not in sys.argv))
    tools = MCPToolset(os.environ["BADDAY_MCP_URL"])
    model = OpenAIChatModel(os.environ["MODEL"])
    agent = Agent(model, name="support", instructions=SYSTEM, toolsets=[tools], retries=5)
    result = agent.run_sync(user_message())
print(result.output)
if "--messages" in sys.argv:
    Path(sys.argv[1]).write_bytes(result.all_messages_json())
