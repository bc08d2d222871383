"""Finds JSON objects within other text."""

import json
import re
from collections.abc import Iterator
from typing import Any


def json_objects(text: str) -> Iterator[tuple[str, Any]]:
    """Each outermost JSON object in a text, as it is written and as a value."""
    end = 0
    for start in re.finditer(r'\{\s*["}]', text):
        if start.start() >= end:
            try:
                value, end = json.JSONDecoder().raw_decode(text, start.start())
            except json.JSONDecodeError as error:
                end = error.pos  # an object within a broken one is no whole answer
            except (ValueError, RecursionError):
                return
            else:
                yield text[start.start() : end], value
