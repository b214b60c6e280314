"""Usage: showcase.py [PORT]. A server on the official Python SDK, for both eras, on stdio or Streamable HTTP.

The names that start with `test` are those that the conformance suite asks for.
"""

import asyncio
import base64
import json
import os
import sys
from typing import Annotated

from mcp.server.mcpserver import Audio, Context, Elicit, Image, ListRoots, MCPServer, Resolve, Sample, UserMessage
from mcp.server.streamable_http import EventMessage, EventStore
from mcp.types import (
    Completion,
    CreateMessageResult,
    EmbeddedResource,
    ListRootsResult,
    SamplingMessage,
    TextContent,
    TextResourceContents,
    ToolAnnotations,
)
from pydantic import BaseModel, Field

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
server = MCPServer("showcase", log_level="WARNING")
notes, cancellations = [], []


class Name(BaseModel):
    name: str


def ask_name():
    return Elicit("What is your name?", Name)


def ask_model():
    return Sample([SamplingMessage(role="user", content=TextContent(type="text", text="Hello?"))], max_tokens=100)


def ask_roots():
    return ListRoots()


def embedded(uri):
    return EmbeddedResource(type="resource", resource=TextResourceContents(uri=uri, mime_type="text/plain", text="Hi."))


def giving(result):
    return lambda: result


def store(text):
    notes.append({"id": f"note_{len(notes) + 1}", "text": text})
    if path := os.environ.get("NOTES_FILE"):
        with open(path, "w") as file:
            json.dump(notes, file)
    return notes[-1]


@server.tool(description="Adds a note.")
def add_note(text: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Text"})]):
    return store(text)


@server.tool(description="Adds a note, once the user has given a name.")
def add_signed_note(text: str, user: Annotated[Name, Resolve(ask_name)]):
    return store(f"{text} ({user.name})")


@server.tool(description="Adds a note, and has the client fetch the reply on a new connection.")
async def add_note_slowly(text: str, ctx: Context):
    await ctx.close_sse_stream()
    await asyncio.sleep(0.2)
    return store(text)


@server.tool(description="Lists the notes.", annotations=ToolAnnotations(read_only_hint=True))
def list_notes():
    return {"notes": notes, "cancellations": len(cancellations)}


@server.tool(description="Gives one text for each note.")
def each_note():
    return notes


@server.tool(description="Gives them as structured content too.")
def each_typed_note() -> list[dict]:
    return notes


@server.tool(description="Waits until it is cancelled.")
async def wait(ctx: Context):
    try:
        await ctx.report_progress(0)
        await asyncio.sleep(600)
    finally:
        cancellations.append(1)


for tool, result in {
    "test_simple_text": "This is a simple text response for testing.",
    "test_image_content": Image(data=PIXEL, format="png"),
    "test_audio_content": Audio(data=b"RIFF", format="wav"),
    "test_embedded_resource": embedded("test://embedded-resource"),
    "test_multiple_content_types": ["Text", Image(data=PIXEL, format="png"), embedded("test://mixed-content-resource")],
}.items():
    server.add_tool(giving(result), name=tool, description="Gives fixed content.")


@server.tool(description="Fails.")
def test_error_handling():
    raise ValueError("This tool always fails.")


@server.tool(description="Reports progress.")
async def test_tool_with_progress(ctx: Context):
    for done in [0, 50, 100]:
        await ctx.report_progress(done, 100)
        await asyncio.sleep(0.05)
    return "Done."


@server.tool(description="Pauses its stream.")
async def test_reconnection(ctx: Context):
    await ctx.close_sse_stream()
    await asyncio.sleep(0.1)
    return "Done."


@server.tool(description="Asks the model.")
def test_sampling(prompt: str, reply: Annotated[CreateMessageResult, Resolve(ask_model)]):
    return f"LLM response: {reply.content.text}"


@server.tool(description="Asks the user.")
async def test_elicitation(message: str, ctx: Context):
    return f"User response: {(await ctx.elicit(message, Name)).action}"


@server.tool(description="Asks the model, by a second request.")
def test_input_required_result_sampling(reply: Annotated[CreateMessageResult, Resolve(ask_model)]):
    return reply.content.text


@server.tool(description="Asks for the roots, by a second request.")
def test_input_required_result_list_roots(roots: Annotated[ListRootsResult, Resolve(ask_roots)]):
    return f"{len(roots.roots)} roots"


@server.tool(description="Asks the user, by a second request.")
def test_input_required_result_tampered_state(user: Annotated[Name, Resolve(ask_name)]):
    return user.name


@server.resource("test://static-text", description="Text.", mime_type="text/plain")
def static_text():
    return "This is the content of the static text resource."


@server.resource("test://static-binary", description="Bytes.", mime_type="image/png")
def static_binary():
    return PIXEL


@server.resource("test://template/{id}/data", description="A template.", mime_type="application/json")
def template(id: str):
    return json.dumps({"id": id})


@server.prompt(description="A prompt.")
def test_simple_prompt():
    return "This is a simple prompt for testing."


@server.prompt(description="A prompt with arguments.")
def test_prompt_with_arguments(arg1: str, arg2: str):
    return f"Prompt with arguments: arg1='{arg1}', arg2='{arg2}'"


@server.prompt(description="A prompt with a resource.")
def test_prompt_with_embedded_resource(resourceUri: str):
    return [UserMessage(embedded(resourceUri)), UserMessage("Read it.")]


@server.prompt(description="A prompt with an image.")
def test_prompt_with_image():
    return [UserMessage(Image(data=PIXEL, format="png").to_image_content()), UserMessage("Look at it.")]


@server.completion()
async def complete(reference, argument, context):
    return Completion(values=[])


class Events(EventStore):
    def __init__(self):
        self.events = []

    async def store_event(self, stream_id, message):
        self.events.append((stream_id, message))
        return str(len(self.events))

    async def replay_events_after(self, last_event_id, send_callback):
        stream = self.events[int(last_event_id) - 1][0]
        for number, (stream_id, message) in enumerate(self.events, 1):
            if number > int(last_event_id) and stream_id == stream and message:
                await send_callback(EventMessage(message, str(number)))
        return stream


if len(sys.argv) > 1:
    server.run("streamable-http", port=int(sys.argv[1]), event_store=Events(), retry_interval=50)
else:
    server.run()
