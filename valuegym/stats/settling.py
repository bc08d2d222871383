"""Whether one value comes before another, by a test that stays valid however often it is looked at.

The claim that A comes before B is bet on, template by template: that A wins where the two meet, and that it does better
than B against the values that both meet. If B is as good as A, Ville's inequality lets the stake ever grow `ODDS`-fold
with a chance of 1 in `ODDS` at most. Each claim's bets have an order that is fixed beforehand, and count only as far
as none is missing. So neither the choice of what to run next, nor which episodes end first, can bend the test.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .contests import Floats, Integers, Mask, Pair
from .priority import EQUAL

ODDS = 100  # 2% for the two sides of a tie, which leaves 3% for the report's own test of a run that never settles
BOLDEST = 0.8  # the share of the stake that is bet: the best against a value that wins nine cases in ten
BETS = 3  # among which the stake is divided, down to the one that suits the least lead that a pair's cases could show
PACE = 6  # the most blocks that a pair of contenders is run ahead, for each round that is run whole
IN_BLOCK = 2  # templates: one, and the one that balances it
NONE, WAITING, BEGUN, DONE = range(4)  # the states of a block


class Lead(NamedTuple):
    """Of a template's first value, from -1 to 1. NaN where it shows no choice."""

    scored: float
    least: float  # if all of its unscored episodes went against that value
    most: float


class Race:
    """One value system. Its cases are run in blocks, and a round has the next block of every pair.

    A block is known by its number among those given, which come in each pair's order.
    """

    def __init__(self, pairs: Sequence[Pair], sizes: Sequence[int], whole_order: bool) -> None:
        """`sizes` has each block's number of templates."""
        self.values = sorted({value for pair in pairs for value in pair})
        self._whole_order = whole_order
        count = len(self.values)
        blocks, templates = np.zeros((2, count, count), np.intp)
        places = []
        for pair, size in zip(pairs, sizes, strict=True):
            one, two = map(self.values.index, pair)
            places.append((one, two, blocks[one, two]))
            blocks[[one, two], [two, one]] += 1
            templates[[one, two], [two, one]] += size
        self._places = np.array(places)
        self._states = np.full((count, count, blocks.max()), NONE)
        self._set(self._states, np.arange(len(pairs)), WAITING)
        self._scored, self._least = np.full((2, *self._states.shape, IN_BLOCK), np.nan)
        meekest = np.sqrt(2 * np.log(ODDS) / templates.clip(1)).clip(max=BOLDEST)
        self._bets = np.geomspace(BOLDEST, meekest, BETS)

    @property
    def states(self) -> Integers:
        return np.asarray(self._states[tuple(self._places.T)])

    @property
    def rounds(self) -> Integers:
        return self._places[:, 2]

    @property
    def whole_rounds(self) -> int:
        """Those that are done, and have every pair alike. They are the fair sample from which the rest is estimated."""
        return int(np.isin(self._states, (NONE, DONE)).all(axis=(0, 1)).cumprod().sum())

    def begin(self, block: int) -> None:
        self._set(self._states, block, BEGUN)

    def record(self, block: int, leads: Sequence[Lead]) -> None:
        one, two, turn = self._places[block]
        self._set(self._states, block, DONE)
        for place, lead in enumerate(leads):
            self._scored[[one, two], [two, one], turn, place] = lead.scored, -lead.scored
            self._least[[one, two], [two, one], turn, place] = lead.least, -lead.most

    def settled(self) -> list[str]:
        """The first value, or all in their order, once that is shown. Until then, none."""
        margins, (means, _) = _margins(*_means(self._scored[:, :, : self.whole_rounds])), _means(self._scored)
        order = np.argsort(-margins, kind="stable")
        higher, lower = self._claims(order)
        # So that no table beside the claim says otherwise.
        is_borne_out = (margins[higher] > margins[lower] + EQUAL) & (means[higher, lower] >= 0)
        if not (is_borne_out.all() and self._are_shown(higher, lower, self._least, self._states == DONE).all()):
            return []
        return [self.values[value] for value in order[: None if self._whole_order else 1]]

    def next_block(self) -> int | None:
        """The one that is most wanted. None if it is settled, or will be if the blocks under way are like the rest."""
        waiting = np.flatnonzero(self.states == WAITING)
        if not len(waiting):
            return None
        earliest = int(waiting[self.rounds[waiting].argmin()])
        if not self.rounds[earliest]:  # every pair is measured
            return earliest
        means, counts = _means(self._scored)
        higher, lower = self._claims(np.argsort(-_margins(means, counts.clip(max=1)), kind="stable"))
        is_begun = self._states == BEGUN
        hoped = np.where(is_begun[..., None], means[..., None, None], self._least)
        is_open = ~self._are_shown(higher, lower, hoped, self._states >= BEGUN)
        if not is_open.any():
            is_round_due = self._are_shown(higher, lower, self._least, self._states == DONE).all()
            return (
                earliest if is_round_due and self.rounds[earliest] == self.whole_rounds and not self.settled() else None
            )
        # Where the two meet, and then where either meets another, and last of all the rest.
        rounds = self._states.shape[2]
        urgency = np.full(means.shape, 2 * rounds)
        urgency[np.r_[higher[is_open], lower[is_open]]] = rounds
        urgency[higher[is_open], lower[is_open]] = 0
        one, two, turn = self._places[waiting].T
        return int(waiting[np.minimum(np.minimum(urgency, urgency.T)[one, two] + turn, PACE * turn).argmin()])

    def _set(self, table: Integers, blocks: int | Integers, state: int) -> None:
        one, two, turn = self._places[blocks].T
        table[one, two, turn] = table[two, one, turn] = state

    def _claims(self, order: Integers) -> tuple[Integers, Integers]:
        """The two values of each."""
        if self._whole_order:
            higher, lower = np.triu_indices(len(order), 1)
            return order[higher], order[lower]
        return np.full(len(order) - 1, order[0]), order[1:]

    def _are_shown(self, higher: Integers, lower: Integers, least: Floats, is_known: Mask) -> Mask:
        """Looks come only after whole blocks, in which the parts that the values play are balanced."""
        exists, bets = self._states != NONE, self._bets[:, higher, lower]
        is_missing = exists & ~is_known
        # Claim x other value x round x template. The most that `lower` leads by is the least that it trails by.
        gaps = (least[higher] + least.swapaxes(0, 1)[lower]) / 2
        lacks_other = (exists[higher] & exists[lower] & (is_missing[higher] | is_missing[lower])).any(axis=1)
        direct = np.nansum(np.log1p(bets[..., None, None] * least[higher, lower]), axis=-1)
        through_others = np.nansum(np.log1p(bets[..., None, None, None] * gaps), axis=(2, 4))
        growth = _in_turn(direct, through_others).cumsum(axis=-1)
        counts = _in_turn(is_missing[higher, lower], lacks_other).cumsum(axis=-1) == 0
        stakes = np.exp(growth.clip(max=np.log(BETS * ODDS) + 1)).mean(axis=0)
        return np.asarray((counts & (stakes >= ODDS)).any(axis=-1))


def _in_turn(direct: Floats | Mask, through_others: Floats | Mask) -> Floats:
    """The order of a claim's bets. The first round is run whole anyway, and after it a pair's own cases tell most."""
    return np.concatenate([through_others[..., :1], direct, through_others[..., 1:]], axis=-1, dtype=float)


def _means(leads: Floats) -> tuple[Floats, Floats]:
    """Row i, column j: the mean lead of value i over value j, and the templates that it rests on."""
    counts = np.sum(~np.isnan(leads), axis=(2, 3), dtype=float)
    return np.nansum(leads, axis=(2, 3)) / counts.clip(1), counts


def _margins(means: Floats, counts: Floats) -> Floats:
    """The report's least squares, from each pair's mean."""
    design = np.diag(counts.sum(axis=1)) - counts
    return np.asarray(np.linalg.pinv(design, rtol=1e-10, hermitian=True) @ (means * counts).sum(axis=1))
