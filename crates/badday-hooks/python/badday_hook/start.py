"""Starts the hook. Every Python that an agent runs pays for this, so the rest waits until a named module is loaded."""

import json
import os

from . import ending, loading, wire
from .names import Selector


def start() -> None:
    if wire.path is not None:
        return
    wire.path = os.environ["BADDAY_HOOK"]
    wire.notify({"started": "python"})
    if os.environ.get("BADDAY_SURVEY"):
        from . import survey

        survey.start()
    selectors = [Selector(text) for text in json.loads(os.environ.get("BADDAY_FUNCTIONS", "[]"))]
    if selectors:
        loading.install(selectors)
        ending.install()
