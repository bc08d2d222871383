"""The summaries' sentences, in the shape that a page's script reads."""

from collections.abc import Iterable
from typing import Any

from ..summaries.blocks import Answered, Caveat


def worded(lines: Iterable[str]) -> list[dict[str, Any]]:
    return [{"text": line.strip(), "isCaveat": isinstance(line, Caveat)} for line in lines]


def worded_answer(answer: Answered) -> dict[str, Any]:
    return {"question": answer.question, "lines": worded(answer.lines)}
