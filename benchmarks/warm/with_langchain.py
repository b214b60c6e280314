"""The agent that is measured both in pytest and as a command: with_langchain.py MODEL_URL"""

import os
import sys
from collections.abc import Callable

from desk import add_comment
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from pydantic import SecretStr


def make(url: str) -> Callable[[str], str]:
    os.environ["LANGSMITH_TRACING"] = "false"
    agent = create_agent(ChatOpenAI(model="scripted", base_url=url, api_key=SecretStr("none")), [add_comment])
    return lambda task: str(agent.invoke({"messages": [{"role": "user", "content": task}]})["messages"][-1].text)


if __name__ == "__main__":
    print(make(sys.argv[1])(os.environ["BADDAY_TASK"]))
