"""badday run -- python with_langchain_saved.py OUTFILE messages_to_dict|dumpd|state|langsmith|langfuse"""

import asyncio
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from langchain.agents import create_agent
from langchain.mcp import MCPAdapter
from langchain_core.load import dumpd
from langchain_core.messages import messages_to_dict
from langchain_core.tracers import LangChainTracer
from langchain_openai import ChatOpenAI
from langfuse import Langfuse
from langfuse.langchain import CallbackHandler
from langsmith import Client
from opentelemetry.exporter.otlp.json.file.trace_exporter import FileSpanExporter
from story import SYSTEM, user_message

RUNS = {}


class LangSmith(BaseHTTPRequestHandler):
    """Stands in for the service: it keeps each run as the SDK posts and then patches it."""

    def do_POST(self):
        run = json.loads(self.rfile.read(int(self.headers["content-length"])))
        run.get("extra", {}).pop("runtime", None)  # It describes the machine.
        RUNS.setdefault(run["id"], {}).update({key: value for key, value in run.items() if value is not None})
        self.send_response(202)
        self.end_headers()

    do_PATCH = do_POST


async def run(*callbacks):
    async with MCPAdapter(os.environ["BADDAY_MCP_URL"]) as adapter:
        model = ChatOpenAI(model=os.environ["MODEL"])
        agent = create_agent(model, await adapter.list_tools(), system_prompt=SYSTEM, name="support")
        state = await agent.ainvoke({"messages": [("user", user_message())]}, {"callbacks": list(callbacks)})
    print(state["messages"][-1].text)
    return state["messages"]


SAVERS = {
    "messages_to_dict": messages_to_dict,
    "dumpd": dumpd,
    "state": lambda messages: {"values": {"messages": [message.model_dump() for message in messages]}, "next": []},
}
out, kind = Path(sys.argv[1]), sys.argv[2]
server = HTTPServer(("127.0.0.1", 0), LangSmith)
threading.Thread(target=server.serve_forever, daemon=True).start()
url = f"http://127.0.0.1:{server.server_port}"
if kind == "langsmith":
    client = Client(url, api_key="none", auto_batch_tracing=False, info={})
    asyncio.run(run(LangChainTracer(client=client)))
    out.write_text("".join(f"{json.dumps(run)}\n" for run in reversed(RUNS.values())))
elif kind == "langfuse":
    exporter = FileSpanExporter(str(out))
    langfuse = Langfuse(public_key="none", secret_key="none", base_url=url, span_exporter=exporter, flush_interval=600)
    asyncio.run(run(CallbackHandler()))
    langfuse.shutdown()
else:
    out.write_text(json.dumps(SAVERS[kind](asyncio.run(run())), indent=1) + "\n")
