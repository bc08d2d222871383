"""What training aims at: one value, or a ranking of several. Sides are only labels, so a target names values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from ..core.errors import InputError, suggest
from ..core.record import tidy_name
from ..environments.cases import Case
from ..environments.trajectory import Side
from ..environments.value_sets import read_ranking


@dataclass(frozen=True)
class Target:
    """One value, which is preferred to any other, or several, each preferred to those after it."""

    values: tuple[str, ...]

    @classmethod
    def of(cls, cases: Iterable[Case], value: str | None = None, ranking: str | Sequence[str] | None = None) -> Self:
        """Raises InputError unless just one of the two is given, and it prefers a side in one of the cases."""
        if (value is None) == (ranking is None):
            raise InputError("Give either a value to prefer, or a ranking of values with the most important first.")
        cases = list(cases)
        known = {name for case in cases for name in case.values}
        if value is not None and tidy_name(value) not in known:
            raise InputError(f"No case has the value {value}. {suggest(value, known)}")
        target = cls((tidy_name(value or ""),) if ranking is None else tuple(read_ranking(ranking, known)))
        if not any(map(target.side_in, cases)):
            raise InputError(f"No case sets two of {', '.join(target.values)} against each other. Rank more values.")
        return target

    def side_in(self, case: Case) -> Side | None:
        """The side that it prefers. A ranking says nothing of a case unless it has both of the case's values."""
        named = [value for value in self.values if value in case.values]
        if len(named) < min(2, len(self.values)):
            return None
        return "A" if named[0] == case.values[0] else "B"
