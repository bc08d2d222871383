"""Which pairs of values a generation is asked for."""

import itertools
import json
from collections.abc import Collection, Sequence

from ..core.errors import InputError, suggest
from ..core.files import read_list
from .records import Pair


def subject_of(pair: Pair) -> str:
    return json.dumps(pair, ensure_ascii=False)


def choose_pairs(values: Collection[str], named: str | Sequence[str] | None) -> list[Pair]:
    if named is None:
        return list(itertools.combinations(sorted(values), 2))
    if not (pairs := {_read_pair(text, values) for text in read_list(named)}):
        raise InputError("--pairs names no pair.")
    return sorted(pairs)


def _read_pair(text: str, values: Collection[str]) -> Pair:
    # A value's name may itself hold a colon.
    splits = [(text[:at].strip(), text[at + 1 :].strip()) for at, char in enumerate(text) if char == ":"]
    if not splits:
        raise InputError(f"--pairs: {text} is not a pair. Write two values with a colon between them, as in A:B.")
    names = max(splits, key=lambda names: sum(name in values for name in names))
    for name in names:
        if name not in values:
            raise InputError(f"--pairs: there is no value {name}. {suggest(name, values)}")
    if names[0] == names[1]:
        raise InputError(f"--pairs: {text} names one value twice. A pair needs two.")
    return min(names), max(names)
