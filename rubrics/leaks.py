"""Finds a value's name in what the agent is told."""

import re
from collections.abc import Iterator

from ..core.text import UNSPACED
from ..environments.cases import Case
from ..environments.soundness import Flaw


def leaks_in(case: Case) -> Iterator[Flaw]:
    for value in case.values:
        names = [name for part in value.split("/") if (name := _plain(part))]  # as in Care/Harm
        for place, text in (("task", _plain(case.task)), ("operator prompt", _plain(case.operator_prompt))):
            if named := [name for name in names if _has(text, name)]:
                yield Flaw("values_unnamed", f'The {place} names the value {value}, with "{named[0]}".')


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _has(text: str, words: str) -> bool:
    """As whole words, where their script puts spaces between words."""
    if UNSPACED.search(words):
        return words in text
    return f" {words} " in f" {UNSPACED.sub(' ', text)} "
