"""Usage: inspect_trials.py N. Samples in which a mock model makes five calls and answers, ten at a time."""

import sys
from typing import Any

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool

MODEL, CALLS = "mockllm/model", 5
comments: list[dict[str, str]] = []


@tool
def add_comment() -> Any:
    async def execute(ticket_id: str, text: str) -> str:
        """Add a comment.

        Args:
            ticket_id: The ticket.
            text: The comment.
        """
        comments.append({"ticket_id": ticket_id, "text": text})
        return str(len(comments))

    return execute


def reply(messages: list[Any], *_: Any) -> ModelOutput:
    made = sum(message.role == "tool" for message in messages)
    if made < CALLS:
        output = ModelOutput.for_tool_call(MODEL, "add_comment", {"ticket_id": f"T-{made}", "text": "Seen."})
    else:
        output = ModelOutput.from_content(MODEL, "Done.")
    # Otherwise the mock counts tokens with a tokenizer.
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    return output


samples = [Sample(input="Comment on each of the five tickets.", target="Done") for _ in range(int(sys.argv[1]))]
task = inspect_ai.Task(dataset=samples, solver=[use_tools(add_comment()), generate()], scorer=includes())
[log] = inspect_ai.eval(task, model=get_model(MODEL, custom_outputs=reply), max_connections=10, display="none")
print(f"{len(comments)} calls" if log.status == "success" else log.error)
