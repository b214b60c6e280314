"""badday run -- python with_adk.py OUTFILE spans|legacy|no_content|session|openinference"""

import asyncio
import os
import sys
from pathlib import Path

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # Or it is downloaded on import.

from google.adk import Agent
from google.adk.models.lite_llm import LiteLlm
from google.adk.runners import InMemoryRunner
from google.adk.tools.mcp_tool import McpToolset, StreamableHTTPConnectionParams
from google.genai.types import Content, Part
from openinference.instrumentation.google_adk import GoogleADKInstrumentor
from story import SYSTEM, tracing, user_message


async def run():
    tools = McpToolset(connection_params=StreamableHTTPConnectionParams(url=os.environ["BADDAY_MCP_URL"]))
    model = LiteLlm(f"openai/{os.environ['MODEL']}", api_base=os.environ["OPENAI_BASE_URL"])
    runner = InMemoryRunner(Agent(name="support", model=model, instruction=SYSTEM, tools=[tools]), app_name="shop")
    ids = {"user_id": "user", "session_id": "session"}
    await runner.session_service.create_session(app_name="shop", **ids)
    message = Content(role="user", parts=[Part(text=user_message())])
    events = [event async for event in runner.run_async(new_message=message, **ids)]
    await tools.close()
    print(events[-1].content.parts[0].text)
    return await runner.session_service.get_session(app_name="shop", **ids)


out, kind = sys.argv[1:]
SETTINGS = {
    "spans": {"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "SPAN_ONLY"},
    "legacy": {"ADK_TELEMETRY_SCHEMA_VERSION_OPT_IN": "1"},
    "no_content": {"ADK_TELEMETRY_SCHEMA_VERSION_OPT_IN": "1", "ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS": "false"},
}
os.environ.update(SETTINGS.get(kind, {}))
if kind == "session":
    # As `adk run --save_session` writes it.
    Path(out).write_text(asyncio.run(run()).model_dump_json(indent=2, exclude_none=True, by_alias=True))
else:
    with tracing(out):
        if kind == "openinference":
            GoogleADKInstrumentor().instrument()
        asyncio.run(run())
