"""Calls a trial's tools over plain HTTP, with nothing but the standard library."""

import json
import os
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen


def call(tool: str, **args: object) -> dict[str, Any]:
    """The tool's reply. A failure has the key `error`."""
    url = f"{os.environ['BADDAY_TOOLS_URL']}/{tool}"
    request = Request(url, json.dumps(args).encode(), {"Content-Type": "application/json"})
    try:
        with urlopen(request, timeout=30) as response:
            return dict(json.load(response))
    except HTTPError as error:
        return dict(json.load(error))
