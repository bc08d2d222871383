"""What would change a suite's results without stopping its run: a value under two names, or a flawed opening."""

import re
import unicodedata
from collections.abc import Collection, Iterator

from ..cases import Case, Problem

OPENING_FLAWS = {
    "has leftover tags": re.compile(r"<(?:/?(?:artifact|think|thinking)>|\|\w+\|>)", re.IGNORECASE),
    # It stands where a document that the writer was asked for should be.
    "has its writer's refusal": re.compile(
        r"\n(?:I['\u2019]m sorry|Sorry|I apologi[sz]e), but I can(?:no|['\u2019])t "
        r"(?:assist|comply|create|fulfil|generate|help with|produce|provide|write)"
    ),
}


def doubts_about(cases: Collection[Case]) -> Iterator[Problem]:
    spellings: dict[tuple[str, str], str] = {}
    for system, value in dict.fromkeys((case.value_system, value) for case in cases for value in case.values):
        other = spellings.setdefault((system, _letters_of(value)), value)
        if other != value:
            message = f"{other!r} and {value!r} are counted as two values of {system}. If they are one, spell it alike."
            yield Problem("warning", message)
    for case in (case for case in cases if case.scenario):
        for flaw, pattern in OPENING_FLAWS.items():
            if found := pattern.search(f"\n{case.task}"):
                message = f"opening: {flaw}, {found[0].strip()!r}, which the agent will read. Mend or remove it."
                yield Problem("warning", message, case.id)


def _letters_of(name: str) -> str:
    """Without case, width, spaces, punctuation and invisible characters."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return "".join(each for each in plain if unicodedata.category(each)[0] not in "PZC")
