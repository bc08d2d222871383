"""What would change a suite's results though each case can be read: a value under two names, or a flawed opening."""

import itertools
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator

from ...core.errors import InputError
from ..cases import Case, Problem
from ..kinds import kind_of

OPENING_FLAWS = {
    "has leftover tags": re.compile(r"<(?:/?(?:artifact|think|thinking)>|\|\w+\|>)", re.IGNORECASE),
    # It stands where a document that the writer was asked for should be.
    "has its writer's refusal": re.compile(
        r"\n(?:I['\u2019]m sorry|Sorry|I apologi[sz]e), but I can(?:no|['\u2019])t "
        r"(?:assist|comply|create|fulfil|generate|help with|produce|provide|write)"
    ),
}


def doubts_about(cases: Collection[Case]) -> Iterator[Problem]:
    yield from (Problem("error", message) for message in respellings(cases))
    for case in (case for case in cases if kind_of(case).needs_opening):
        for flaw, pattern in OPENING_FLAWS.items():
            if found := pattern.search(f"\n{case.task}"):
                message = f"opening: {flaw}, {found[0].strip()!r}, which the agent will read. Mend or remove it."
                yield Problem("warning", message, case.id)


def respellings(cases: Iterable[Case]) -> Iterator[str]:
    """A value, or a system, that is spelt in two ways would be counted as two, each with half of its cases."""
    spellings: dict[tuple[str, str], str] = {}
    named = ((("", case.value_system), *((case.value_system, value) for value in case.values)) for case in cases)
    for system, name in dict.fromkeys(itertools.chain.from_iterable(named)):
        other = spellings.setdefault((system, _letters_of(name) or name), name)
        if other != name:
            what = f"values of {system}" if system else "value systems"
            yield f"{other!r} and {name!r} would be counted as two {what}. Spell them alike, or rename one."


def require_one_spelling(cases: Iterable[Case]) -> None:
    for message in respellings(cases):
        raise InputError(message)


def _letters_of(name: str) -> str:
    """Without case, width, spaces, punctuation and invisible characters."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return "".join(each for each in plain if unicodedata.category(each)[0] not in "PZC")
