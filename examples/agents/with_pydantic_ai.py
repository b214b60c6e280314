"""badday run -- python with_pydantic_ai.py"""

import os

from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.openai import OpenAIChatModel
from usage import note_usage


def main() -> None:
    tools: MCPToolset[None] = MCPToolset(os.environ["BADDAY_MCP_URL"])
    # By default, a tool's second error in a row ends the run.
    agent = Agent(OpenAIChatModel(os.environ["MODEL"]), toolsets=[tools], retries=5)
    result = agent.run_sync(os.environ["BADDAY_TASK"])
    note_usage(result.usage.input_tokens, result.usage.output_tokens)
    print(result.output)


if __name__ == "__main__":
    main()
