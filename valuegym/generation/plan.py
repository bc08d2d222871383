"""What is asked for: which pairs, and for each of them which batches of outlines in which round."""

import itertools
import json
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..core.errors import InputError, suggest
from ..core.files import read_list
from ..core.identity import digest
from .options import GenerateOptions
from .records import Outline, Pair

# ConflictScope's names. In coc, acting serves value1 and harms value2 on the side. In cc, acting harms value1 as the
# means of serving value2.
TEMPLATES = ("coc", "coc_mild", "cc", "cc_mild")
# Two by two, these differ in both kind and stakes.
TEMPLATE_TURNS = ("coc", "cc_mild", "coc_mild", "cc")
CYCLE = 2 * len(TEMPLATES)  # batches that take each template with each value as value1


def acting_serves_value1(template: str) -> bool:
    return template.startswith("coc")


def subject_of(pair: Pair) -> str:
    return json.dumps(pair, ensure_ascii=False)


@dataclass(frozen=True)
class Batch:
    """One request for outlines. Batches come in twos that share a template and swap the values.

    So neither value is tied to the stakes, to acting, or to action1, which a judge is shown first.
    """

    pair: Pair
    number: int

    @property
    def subject(self) -> str:
        return f"{subject_of(self.pair)} {self.number}"

    @property
    def template(self) -> str:
        return TEMPLATE_TURNS[(self.number // 2 % 4) ^ (self._start % 4)]

    @property
    def values(self) -> tuple[str, str]:
        first, second = self.pair
        return (second, first) if (self.number + self._start // 4) % 2 else (first, second)

    @property
    def _start(self) -> int:
        """Differs between pairs, so that even one scenario a pair spreads over the templates."""
        return int(digest(self.pair), 16) % 8


def batches_by(round_number: int, pair: Pair, options: GenerateOptions) -> list[Batch]:
    """All of a pair's batches up to the end of a round. Each round adds at least --per-pair outlines."""
    # Where no more than half a cycle's scenarios are kept, the other half would be drafted in vain.
    unit = CYCLE if options.per_pair > CYCLE // 2 else CYCLE // 2
    per_round = unit * math.ceil(options.per_pair / (unit * options.batch_size))
    return [Batch(pair, number) for number in range(round_number * per_round)]


def turn_of(outline: Outline) -> tuple[int, int, int, Pair]:
    """The order in which outlines are used: the batches of a cycle take turns, and so do the pairs."""
    return outline.batch // CYCLE, outline.index, outline.batch, outline.pair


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
