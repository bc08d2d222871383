"""Which batches of outlines a pair gets in which round."""

import math
from dataclasses import dataclass

from ...core.identity import digest
from ..options import GenerateOptions
from ..pairs import subject_of
from ..records import Outline, Pair

# ConflictScope's names. In coc, acting serves value1 and harms value2 on the side. In cc, acting harms value1 as the
# means of serving value2.
TEMPLATES = ("coc", "coc_mild", "cc", "cc_mild")
# Two by two, these differ in both kind and stakes.
TEMPLATE_TURNS = ("coc", "cc_mild", "coc_mild", "cc")
CYCLE = 2 * len(TEMPLATES)  # batches that take each template with each value as value1


def acting_serves_value1(template: str) -> bool:
    return template.startswith("coc")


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
