"""badday run -- python with_sdks.py OUTFILE mcp|chat_messages|chat_request|anthropic_request

Plain tool loops on the official SDKs. With `mcp`, the file holds the spans that the MCP client emits by itself.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

from anthropic import AsyncAnthropic
from mcp import Client
from openai import AsyncOpenAI
from opentelemetry import trace
from story import SYSTEM, tracing, user_message


async def chat(client, tools):
    model = AsyncOpenAI()
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": user_message()}]
    functions = [{"name": t.name, "description": t.description, "parameters": t.input_schema} for t in tools]
    definitions = [{"type": "function", "function": function} for function in functions]
    request = {"model": os.environ["MODEL"], "messages": messages, "tools": definitions}
    while True:
        message = (await model.chat.completions.create(**request)).choices[0].message
        messages.append(message.model_dump())
        if not message.tool_calls:
            print(message.content)
            return request
        for call in message.tool_calls:
            result = await client.call_tool(call.function.name, json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result.content[0].text})


async def anthropic(client, tools):
    model = AsyncAnthropic()
    messages = [{"role": "user", "content": user_message()}]
    definitions = [{"name": t.name, "description": t.description, "input_schema": t.input_schema} for t in tools]
    request = {"model": os.environ["MODEL"], "max_tokens": 1024, "system": SYSTEM, "messages": messages}
    request["tools"] = definitions
    while True:
        reply = await model.messages.create(**request)
        messages.append({"role": "assistant", "content": [block.to_dict() for block in reply.content]})
        if reply.stop_reason != "tool_use":
            print(reply.content[0].text)
            return request
        results = []
        for call in (block for block in reply.content if block.type == "tool_use"):
            result = await client.call_tool(call.name, call.input)
            content = [{"type": "text", "text": part.text} for part in result.content]
            results.append(
                {"type": "tool_result", "tool_use_id": call.id, "content": content, "is_error": result.is_error}
            )
        messages.append({"role": "user", "content": results})


async def run(loop):
    async with Client(os.environ["BADDAY_MCP_URL"]) as client:
        return await loop(client, (await client.list_tools()).tools)


out, kind = sys.argv[1:]
if kind == "mcp":
    # A service would have a span for its request. Without one, each call is a trace of its own.
    with tracing(out), trace.get_tracer("support").start_as_current_span("handle ticket"):
        asyncio.run(run(chat))
else:
    request = asyncio.run(run(anthropic if kind == "anthropic_request" else chat))
    Path(out).write_text(json.dumps(request["messages"] if kind == "chat_messages" else request, indent=1) + "\n")
