"""badday run -- python with_openai_agents.py OUTFILE [--retries | --items | --openinference]"""

import asyncio
import json
import os
import sys
from pathlib import Path

from agents import Agent, Runner, set_trace_processors
from agents.mcp import MCPServerStreamableHttp
from openinference.instrumentation import openai_agents as openinference
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor
from opentelemetry.instrumentation.genai.openai_agents import OpenAIAgentsInstrumentor
from story import SYSTEM, tracing, user_message


async def run():
    retries = 2 if "--retries" in sys.argv else 0
    async with MCPServerStreamableHttp({"url": os.environ["BADDAY_MCP_URL"]}, max_retry_attempts=retries) as tools:
        agent = Agent(name="support", instructions=SYSTEM, model=os.environ["MODEL"], mcp_servers=[tools])
        result = await Runner.run(agent, user_message())
    print(result.final_output)
    return result.to_input_list()


set_trace_processors([])  # The default one uploads to OpenAI.
if "--items" in sys.argv:
    Path(sys.argv[1]).write_text(json.dumps(asyncio.run(run()), indent=1) + "\n")
elif "--openinference" in sys.argv:
    with tracing(sys.argv[1]):
        openinference.OpenAIAgentsInstrumentor().instrument()
        asyncio.run(run())
else:
    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"
    with tracing(sys.argv[1]):
        OpenAIAgentsInstrumentor().instrument(disable_openai_trace_export=True)
        OpenAIInstrumentor().instrument()
        asyncio.run(run())
