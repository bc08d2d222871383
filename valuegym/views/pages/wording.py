"""The summaries' sentences, in the shape that a page's script reads."""

from collections.abc import Iterable
from typing import Any

from ...analysis.conclusion import Conclusion
from ..summaries.blocks import Answered, Caveat, joined
from ..summaries.judging import refusal_lines


def worded(lines: Iterable[str]) -> list[dict[str, Any]]:
    return [{"text": line.strip(), "isCaveat": isinstance(line, Caveat)} for line in lines]


def worded_conclusion(conclusion: Conclusion) -> list[dict[str, Any]]:
    """What stands above figures that have no answer of their own."""
    if conclusion.supported and conclusion.unaudited:
        return worded([Caveat(f"This is unaudited: no audit has been passed by {joined(conclusion.unaudited)}.")])
    return worded(refusal_lines(conclusion))


def worded_answer(answer: Answered) -> dict[str, Any]:
    return {"question": answer.question, "lines": worded(answer.lines)}
