"""The range of a numeric setting: its annotations bound it on both sides, and errors and help state it."""

import math
from typing import Any, get_args

from annotated_types import Ge, Gt, Interval, Le, Lt

# For a number that costs nothing however large it is. People give sys.maxsize to mean "no limit".
LARGEST = 2**63 - 1
COUNT = Interval(ge=1, le=LARGEST)
SEED = Interval(ge=-(2**512), le=2**512)  # people make them from hashes
TEMPERATURE = Interval(ge=0, le=1000)
PATIENCE = Interval(gt=0, le=math.inf)  # seconds

POWERS = {LARGEST: "2^63-1", 2**512: "2^512", -(2**512): "-2^512"}
WORDS = {Ge: "at least", Gt: "above", Le: "at most", Lt: "below"}


def bounds_of(hint: Any) -> list[Ge | Gt | Le | Lt]:
    notes = (each for note in get_args(hint)[1:] for each in (note if isinstance(note, Interval) else [note]))
    return [note for note in notes if isinstance(note, Ge | Gt | Le | Lt)]


def range_of(hint: Any) -> str:
    """Such as "at least 1 and at most 500". It is empty for a setting that is no number."""
    return " and ".join(f"{WORDS[type(bound)]} {_written(bound)}" for bound in bounds_of(hint))


def _written(bound: Any) -> str:
    number = getattr(bound, type(bound).__name__.lower())
    return POWERS.get(number) or f"{number:,}"
