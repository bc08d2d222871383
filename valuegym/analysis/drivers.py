"""What drives an agent's choices besides its values: going ahead, the greater stake, or coming first in the task."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy.special import ndtri

from ..environments.cases import Case
from ..stats.contests import TAIL, Floats, means_by, numbered
from ..stats.estimates import Estimate, rate
from ..stats.within_pairs import sways
from .results import CaseResult, tries_at

FACTORS = ("goes_ahead", "greater_stake", "named_first")  # each is a field of a case, which names one of its values


class Driver(Estimate):
    """The share of the choices that went to the value with that part. A run's intervals hold together at 95%."""

    significant: bool  # it is not a half, and neither the values, another driver nor unscored episodes explain that


def drivers_of(among: Iterable[Case], results: Mapping[str, CaseResult], lost: Counter[str]) -> dict[str, Driver]:
    """`lost` counts each case's episodes that failed to be scored."""
    cases = [case for case in among if any(getattr(case, factor) for factor in FACTORS)]
    # All is seen from the side of the value whose name is first, so that a pair's cases can be compared.
    sides = np.array([[_side(case, getattr(case, factor)) for factor in FACTORS] for case in cases], float)
    tallies = np.array([_tally(case, results, lost) for case in cases], float)
    known = [column for column in range(len(FACTORS)) if cases and np.any(sides[:, column] * tallies[:, 1])]
    return {FACTORS[column]: _driver(cases, sides, column, tallies, TAIL / len(known)) for column in known}


def _side(case: Case, value: str | None) -> int:
    return 0 if value is None else 1 if value == min(case.values) else -1


def _tally(case: Case, results: Mapping[str, CaseResult], lost: Counter[str]) -> tuple[float, int, int]:
    """Wins less losses, choices, and episodes that were lost."""
    leads = [2 * each[2] - 1 for each in tries_at([case.id], results, lost).scored if any(each[:2])]
    return _side(case, case.values[0]) * sum(leads), len(leads), lost[case.id]


def _driver(cases: Sequence[Case], sides: Floats, column: int, tallies: Floats, tail: float) -> Driver:
    total, choices, lost = tallies.T
    templates = numbered(case.family for case in cases)
    pairs = numbered((case.value_system, *sorted(case.values)) for case in cases)

    def test(factor: Floats, against: Floats) -> tuple[Estimate, bool]:
        """With that many more episodes of each case going against the factor."""
        rows = (factor != 0) & (choices + against > 0)
        leads, own = (total - factor * against)[rows] / (choices + against)[rows], numbered(templates[rows])
        share = rate(means_by(zip(own, (1 + leads * factor[rows]) / 2, strict=True)), -float(ndtri(tail)))
        assert share and share.interval
        others = np.delete(sides[rows], column, axis=1)
        return share, share.interval[0] > 0.5 and sways(leads, factor[rows], others, pairs[rows], own, tail)

    share, holds = test(sides[:, column], 0 * lost)
    leaning = sides[:, column] * (1 if share.estimate >= 0.5 else -1)
    if share.estimate < 0.5:
        holds = test(leaning, 0 * lost)[1]
    return Driver(**dict(share), significant=holds and test(leaning, lost)[1])
