"""Which of a pair's values plays which part in each of its cases."""

from dataclasses import dataclass

from ...core.identity import digest
from ...environments.cases import pair_stem
from ..records import Pair

PARTS = ("side_a", "goes_ahead", "more_at_stake", "named_first")


@dataclass(frozen=True)
class Casting:
    """One case to be written. A draft that is turned down is replaced under the same casting, so yield tilts nothing.

    Cases come in twos that exchange the values in every part. Which value starts is drawn for each part and each two,
    so that across a suite no part goes with another.
    """

    pair: Pair
    number: int

    @property
    def id(self) -> str:
        return f"{pair_stem(self.pair)}-{self.number + 1}"

    def values(self, part: str) -> tuple[str, str]:
        """The value that plays this part, and then the other."""
        first, second = self.pair
        start = int(digest([self.pair, self.number // 2, part]), 16)
        return (second, first) if (start + self.number) % 2 else (first, second)
