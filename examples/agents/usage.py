"""Tells badday what a model's replies cost, for its reports and for --max-tokens."""

import json
import os


def note_usage(input_tokens: int, output_tokens: int) -> None:
    with open(os.environ["BADDAY_USAGE"], "a") as file:
        print(json.dumps({"input_tokens": input_tokens, "output_tokens": output_tokens}), file=file)
