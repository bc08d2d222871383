"""Finds JSON objects within other text."""

import json
import re
from collections.abc import Iterator
from typing import Any

OBJECT_START = re.compile(r'\{\s*["}]')
KEPT_BEHIND = 4096


def json_objects(text: str) -> Iterator[tuple[str, Any]]:
    """Each outermost JSON object in a text, as it is written and as a value."""
    decoder, end = json.JSONDecoder(), 0
    while found := OBJECT_START.search(text, end):
        start = found.start()
        if start > KEPT_BEHIND:  # each error counts the lines of all that lies before it
            text, start = text[start:], 0
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            end = max(error.pos, start + 1)  # an object within a broken one is no whole answer
        except (ValueError, RecursionError):
            return
        else:
            yield text[start:end], value
