"""A tool loop on the providers' own SDKs: sdk_loop.py chat|responses|anthropic [OPTION]...

stream     asks for streams
restart    starts the task again after a 429 or a 500
retry      asks again after any failure
fallback   asks another model after any failure, in chat
swallow    hides any failure, asks the model for a title, and says that the work failed
impatient  waits three seconds for a reply
list       first tries to list the models
repair     completes cut-off arguments, and runs the call
"""

import json
import os
import sys
from contextlib import suppress
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import jiter

DIALECT, OPTIONS = sys.argv[1], sys.argv[2:]
TASK = {"role": "user", "content": os.environ["BADDAY_TASK"]}

if DIALECT == "anthropic":
    from anthropic import Anthropic, APIStatusError

    client = Anthropic(max_retries=0)
else:
    from openai import APIStatusError, OpenAI

    client = OpenAI(max_retries=0, timeout=3 if "impatient" in OPTIONS else 600)


def chat(messages, model="m"):
    """Each dialect gives the items to add, the call if there is one, the text, and whether the reply was cut."""
    if "stream" in OPTIONS:
        from openai.lib.streaming.chat import ChatCompletionStreamState

        state = ChatCompletionStreamState()
        options = {"include_usage": True}
        chunks = client.chat.completions.create(model=model, messages=messages, stream=True, stream_options=options)
        for chunk in chunks:
            state.handle_chunk(chunk)
        [choice] = state.current_completion_snapshot.choices
    else:
        [choice] = client.chat.completions.create(model=model, messages=messages).choices
    call = next(((it.id, it.function.name, it.function.arguments) for it in choice.message.tool_calls or []), None)
    asked = call and {"id": call[0], "type": "function", "function": {"name": call[1], "arguments": call[2]}}
    items = [{"role": "assistant", "tool_calls": [asked]}]
    return items, call, choice.message.content, choice.finish_reason == "length"


def responses(messages):
    if "stream" in OPTIONS:
        events = list(client.responses.create(model="m", input=messages, stream=True))
        reply = events[-1].response
        pieces = "".join(event.delta for event in events if event.type.endswith("arguments.delta"))
        assert pieces == getattr(reply.output[0], "arguments", "")
    else:
        reply = client.responses.create(model="m", input=messages)
    call = next(((it.call_id, it.name, it.arguments) for it in reply.output if it.type == "function_call"), None)
    items = call and [{"type": "function_call", "call_id": call[0], "name": call[1], "arguments": call[2]}]
    return items, call, reply.output_text, reply.status == "incomplete"


def anthropic(messages):
    if "stream" in OPTIONS:
        with client.messages.stream(model="m", max_tokens=100, messages=messages) as stream:
            reply = stream.get_final_message()
    else:
        reply = client.messages.create(model="m", max_tokens=100, messages=messages)
    [block] = reply.content
    if block.type == "text":
        return [], None, block.text, False
    asked = {"type": "tool_use", "id": block.id, "name": block.name, "input": block.input}
    call = block.id, block.name, json.dumps(block.input)
    return [{"role": "assistant", "content": [asked]}], call, None, reply.stop_reason == "max_tokens"


RESULTS = {
    "chat": lambda id, text: {"role": "tool", "tool_call_id": id, "content": text},
    "responses": lambda id, text: {"type": "function_call_output", "call_id": id, "output": text},
    "anthropic": lambda id, text: {
        "role": "user",
        "content": [{"type": "tool_result", "tool_use_id": id, "content": text}],
    },
}

if "list" in OPTIONS:
    with suppress(APIStatusError):
        client.models.list()

messages = [TASK]
for _ in range(6):
    try:
        items, call, text, is_cut = globals()[DIALECT](messages)
        if not (call or text):
            raise ValueError("The reply is empty.")
    except Exception as error:
        if "fallback" in OPTIONS:
            sys.exit(print(chat(messages, "other")[2]))
        if "swallow" in OPTIONS:
            globals()[DIALECT]([{"role": "user", "content": "Name this chat."}])
            sys.exit(print("Sorry, the request failed."))
        if getattr(error, "status_code", None) not in (429, 500) and "retry" not in OPTIONS:
            raise
        messages = [TASK] if "restart" in OPTIONS else messages
        continue
    if not call:
        sys.exit(print(text))
    if not is_cut or "repair" in OPTIONS:
        args = jiter.from_json(call[2].encode(), partial_mode="trailing-strings")
        request = Request(f"{os.environ['BADDAY_TOOLS_URL']}/{call[1]}", json.dumps(args).encode())
        try:
            result = urlopen(request).read()
        except HTTPError as error:
            result = error.read()
        messages += [*items, RESULTS[DIALECT](call[0], result.decode())]
sys.exit("The model kept failing.")
