"""Finds words, in any script, numbers, and JSON objects within text."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

HAN_AND_KANA = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
# Those, and Thai, Lao, Tibetan, Burmese and Khmer.
UNSPACED = re.compile(rf"{HAN_AND_KANA.pattern}|[\u0e00-\u109f\u1780-\u17ff]")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def word_count(text: str) -> int:
    """About as many as the same text has in English."""
    ideographs = len(HAN_AND_KANA.findall(text))
    spaced, unspaced = UNSPACED.subn(" ", text)
    words = sum(any(map(str.isalnum, each)) for each in spaced.split())
    return round(words + ideographs / 1.7 + (unspaced - ideographs) / 5)


DIGITS = r"\d{1,3}(?:[,_]\d{3})+(?!\d)|\d+"
NUMBER = re.compile(rf"((?:(?<![\w.-])-)?(?:(?<![\w.])\d*\.)?(?:{DIGITS})(?:e[-+]?\d+)?)")  # v1.10 is two
MULTIPLES = {"k": 1e3, "m": 1e6, "b": 1e9, "t": 1e12}
MULTIPLE = re.compile(r" ?([kmbt])(?![a-z])")


def words_and_numbers(name: str) -> tuple[tuple[str, ...], tuple[float, ...]]:
    """The text around each number, and the numbers, in which 2k is 2000."""
    parts = NUMBER.split(name.casefold())
    words, numbers = parts[::2], [float(re.sub("[,_]", "", each)) for each in parts[1::2]]
    for place, text in enumerate(words[1:]):
        if multiple := MULTIPLE.match(text):
            numbers[place] *= MULTIPLES[multiple[1]]
            words[place + 1] = text[multiple.end() :]
    return tuple(words), tuple(numbers)


def natural_order(name: str) -> list[tuple[str, float]]:
    """A key that sorts step 200 before step 1k."""
    words, numbers = words_and_numbers(name)
    return list(zip(words, (*numbers, -math.inf), strict=True))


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
