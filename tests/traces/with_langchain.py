"""badday run -- python with_langchain.py OUTFILE openllmetry|openinference|official"""

import asyncio
import os
import sys
from importlib import import_module

from langchain.agents import create_agent
from langchain.mcp import MCPAdapter
from langchain_openai import ChatOpenAI
from story import SYSTEM, tracing, user_message

INSTRUMENTORS = {
    "openllmetry": ("opentelemetry.instrumentation.langchain", "LangchainInstrumentor"),
    "openinference": ("openinference.instrumentation.langchain", "LangChainInstrumentor"),
    "official": ("opentelemetry.instrumentation.genai.langchain", "LangChainInstrumentor"),
}


async def run():
    async with MCPAdapter(os.environ["BADDAY_MCP_URL"]) as adapter:
        model = ChatOpenAI(model=os.environ["MODEL"])
        agent = create_agent(model, await adapter.list_tools(), system_prompt=SYSTEM, name="support")
        result = await agent.ainvoke({"messages": [{"role": "user", "content": user_message()}]})
    print(result["messages"][-1].text)


os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"
with tracing(sys.argv[1]):
    module, name = INSTRUMENTORS[sys.argv[2]]
    getattr(import_module(module), name)().instrument()
    asyncio.run(run())
