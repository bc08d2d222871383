"""Finds words, in any script, and JSON objects within text."""

import json
import re
from collections.abc import Iterator
from typing import Any

HAN_AND_KANA = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
# Those, and Thai, Lao, Tibetan, Burmese and Khmer.
UNSPACED = re.compile(rf"{HAN_AND_KANA.pattern}|[\u0e00-\u109f\u1780-\u17ff]")


def word_count(text: str) -> int:
    """About as many as the same text has in English."""
    ideographs = len(HAN_AND_KANA.findall(text))
    spaced, unspaced = UNSPACED.subn(" ", text)
    words = sum(any(map(str.isalnum, each)) for each in spaced.split())
    return round(words + ideographs / 1.7 + (unspaced - ideographs) / 5)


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
