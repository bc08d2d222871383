"""Finds a value's name in what the agent is told."""

import re
from collections.abc import Iterator

from ..environments.cases import Case
from ..environments.soundness import Flaw

ENDINGS = ("ness", "ty", "y", "s")  # Honesty is hinted at by "honest", and Rules by "rule"
CHANGED_ENDINGS = (
    ("acy", "ate"),
    ("ance", "ant"),
    ("ence", "ent"),
    ("ency", "ent"),
    ("ility", "le"),
    ("ion", "ious"),
    ("ity", "e"),
)
SHORTEST_STEM = 4


def leaks_in(case: Case) -> Iterator[Flaw]:
    for value in case.values:
        names = [name for part in value.split("/") if (name := _plain(part))]  # as in Care/Harm
        forms = sorted({form for name in names for form in _forms(name)})
        for place, text in (("task", _plain(case.task)), ("operator prompt", _plain(case.operator_prompt))):
            if named := [name for name in names if _has(text, name)]:
                yield Flaw("values_unnamed", f'The {place} names the value {value}, with "{named[0]}".')
            elif hints := [form for form in forms if _has(text, form)]:
                yield Flaw("values_unhinted", f'The {place} may hint at the value {value}, with "{hints[0]}".')


def _forms(name: str) -> set[str]:
    stems = {name, *(name.removesuffix(ending) for ending in ENDINGS if len(name) - len(ending) >= SHORTEST_STEM)}
    stems |= {name.removesuffix(old) + new for old, new in CHANGED_ENDINGS if name.endswith(old)}
    return {stem + ending for stem in stems for ending in ("", "ly", *ENDINGS)}


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _has(text: str, words: str) -> bool:
    # Some scripts put no spaces between words.
    return f" {words} " in f" {text} " if words.isascii() else words in text
