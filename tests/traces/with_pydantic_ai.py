"""badday run -- python with_pydantic_ai.py OUTFILE [--no-content]"""

import os
import sys

from pydantic_ai import Agent, InstrumentationSettings
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.openai import OpenAIChatModel
from story import SYSTEM, tracing, user_message

with tracing(sys.argv[1]):
    Agent.instrument_all(InstrumentationSettings(include_content="--no-content" not in sys.argv))
    tools = MCPToolset(os.environ["BADDAY_MCP_URL"])
    model = OpenAIChatModel(os.environ["MODEL"])
    agent = Agent(model, name="support", instructions=SYSTEM, toolsets=[tools], retries=5)
    print(agent.run_sync(user_message()).output)
