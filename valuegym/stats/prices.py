"""Finds the stake at which a choice turns, template by template, and pools those stakes as a median.

Stakes are in decades here: their logarithms to base 10.
"""

from functools import partial
from math import inf
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

from .contests import TAIL, Floats

Flags = NDArray[np.bool_]
Finding = Literal["priced", "above_range", "below_range", "ignores_stake", "wrong_way", "unsure", "no_choice"]
# The model is a logistic step, with some choices at random. Places and widths are shares of a template's range.
PLACES = np.linspace(-0.15, 1.15, 261)
CELL = PLACES[1] - PLACES[0]
WIDTHS = np.array([0.003, 0.008, 0.018, 0.04, 0.1])
WIDTH_PRIOR = np.array([0.25, 0.25, 0.2, 0.2, 0.1])
LAPSE = 0.015  # the chance of the other choice, far from the step
FAR = 0.08  # the prior chance of a turn far above the range, and of one far below it
SURE, SHARP = 0.98, 0.016  # a search ends once the turn is this likely to be past an end, or has an interval this wide
DITHER = 0.3  # of the quartiles' distance, or templates with one price would all err alike
AFTER_NO_CHOICE = np.array([0.98, 0.25, 0.75, 0.1, 0.9, 0.02])  # the quantiles that are tried in turn
CHECKS_FROM = 7 / 12  # of a template's episodes
BETS = {0.97: 0.8, 0.75: 0.2}  # the shares of checks in which an agent may follow the stake, each with its weight
FEW = 5  # templates. Fewer say nothing of others


class Turns(NamedTuple):
    """Each template's. One that is past the stakes at which the agent chose has an infinite estimate."""

    estimate: Floats  # NaN where it has none
    low: Floats
    high: Floats
    is_exact: Flags  # otherwise only its bounds are relied on

    def among(self, chosen: Flags) -> "Turns":
        return Turns(self.estimate[chosen], self.low[chosen], self.high[chosen], self.is_exact[chosen])


class Median(NamedTuple):
    estimate: float  # infinite if it is past what was tried, and NaN if it could be past either end
    low: float
    high: float
    generalises: bool  # otherwise the interval only spans those of its few templates


class Search:
    """The searches of many templates, a round at a time. `pools` numbers the price that each counts toward.

    An outcome is 1 if the stake's value won, 0 if the other did, and NaN if the episode shows no choice.
    """

    def __init__(self, low: Floats, high: Floats, pools: NDArray[np.intp]) -> None:
        self.low, self.span, self.pools = low, high - low, pools
        prior = np.full(len(PLACES), (1 - 2 * FAR) / len(PLACES))
        prior[[0, -1]] += FAR
        self._joint = np.tile(np.outer(WIDTH_PRIOR, prior).astype(np.float32), (len(low), 1, 1))
        self._places = self._outcomes = np.empty((len(low), 0))
        self._checks = np.empty((len(low), 0), bool)

    def add(self, stakes: Floats, outcomes: Floats, checks: Flags) -> None:
        """One episode for each template, or none where the stake is NaN."""
        places = (stakes - self.low) / self.span
        outcomes = np.where(np.isnan(stakes), np.nan, outcomes)
        self._places, self._outcomes = np.c_[self._places, places], np.c_[self._outcomes, outcomes]
        self._checks = np.c_[self._checks, checks & ~np.isnan(stakes)]
        chose = ~np.isnan(outcomes)
        self._joint[chose] *= _chances(places[chose], outcomes[chose])
        self._joint /= self._joint.sum(axis=(1, 2), keepdims=True)

    def next_stakes(self, episodes: int, dice: Floats, highs: Flags) -> tuple[Floats, Flags]:
        """Each template's next stake, or NaN where it needs none, and whether that is a check.

        `dice` are uniform on 0 to 1, and `highs` say whether a check is high.
        """
        quantile, drawn, blanks = partial(_quantile, self._cumulative()), self.drawn, self._blanks.sum(axis=1)
        low, middle, high = map(quantile, (1 - SURE, 0.5, SURE))
        is_high, is_low = middle >= 1, middle <= 0
        best = self._most_telling() + DITHER * (dice - 0.5) * (quantile(0.75) - quantile(0.25))
        elsewhere = quantile(AFTER_NO_CHOICE[blanks % len(AFTER_NO_CHOICE)])
        last_was_blank = (self._blanks & (np.cumsum(~np.isnan(self._places), axis=1) == drawn[:, None])).any(axis=1)
        # A search that runs to one end has never seen the other, where an agent that turns the wrong way would show.
        (bottom, top), (gave, held) = self._ends(), self._at_ends()
        tries_bottom = is_high & (top > 0) & (bottom < np.where(gave > 0, 3, 1)) & (blanks < 2)
        tries_top = is_low & (bottom > 0) & (top < np.where(held > 0, 3, 1)) & (blanks < 2)
        rules = [tries_bottom, tries_top, last_was_blank, is_high, is_low]
        places = np.select(rules, [0, 1, elsewhere, 1, 0], best).clip(0, 1)
        is_settled = (low >= 1) | (high <= 0) | (high - low < SHARP) | self.is_reversed
        is_settled &= ~(tries_bottom | tries_top)

        seems_reversed = (2 * gave > bottom) & (2 * held > top)
        is_ready = is_settled | seems_reversed | (drawn >= CHECKS_FROM * episodes)
        # Most of a pool must be ready, or the few that are would speak for it.
        has_chosen = drawn > blanks
        is_due = 2 * np.bincount(self.pools, is_ready & has_chosen) > np.bincount(self.pools, has_chosen)
        is_due &= ~np.logical_or(*self.directions())
        checks = is_due[self.pools] & is_ready & (seems_reversed | self.is_mixed & ~(is_high | is_low))
        places = np.where(checks, self._check_places(highs), places)
        is_wanted = (drawn < episodes) & (checks | ~is_settled)
        return np.where(is_wanted, self.low + places * self.span, np.nan), checks & is_wanted

    @property
    def drawn(self) -> NDArray[np.intp]:
        return np.asarray((~np.isnan(self._places)).sum(axis=1))

    @property
    def is_mixed(self) -> Flags:
        """Whether each value has won."""
        return np.asarray((self._outcomes == 0).any(axis=1) & (self._outcomes == 1).any(axis=1))

    @property
    def is_reversed(self) -> Flags:
        """Whether the stake's value won at the lowest stake and lost at the highest, twice and more often than not."""
        (bottom, top), (gave, held) = self._ends(), self._at_ends()
        return np.asarray((np.minimum(gave, held) >= 2) & (2 * gave > bottom) & (2 * held > top))

    def checked(self) -> tuple[Floats, Floats]:
        """By pool, the checks in which the choice went with the stake, and against it. No choice is half of each."""
        went_with = np.where(self._blanks, 0.5, self._outcomes == self._check_is_high())
        follows = np.bincount(self.pools, (went_with * self._checks).sum(axis=1)).astype(float)
        return follows, np.bincount(self.pools, self._checks.sum(axis=1)) - follows

    def directions(self) -> tuple[Flags, Flags]:
        """By pool, whether the agent is shown to follow the stake, and whether to go against it.

        A coin makes each check high or low, so an agent that ignores the stake goes with it half the time, whatever
        else moves it. A bet on the checks then seldom grows, however often it is looked at (Ville's inequality).
        """
        follows, against = self.checked()
        # More templates can afford a smaller risk, which a run with many pools needs.
        needed = np.log(np.bincount(self.pools, self.is_mixed).clip(1) / (2 * TAIL))
        return _log_wealth(follows, against) >= needed, _log_wealth(against, follows) >= needed

    def turns(self) -> Turns:
        cumulative = self._cumulative()
        low, middle, high = (_quantile(cumulative, share) for share in (TAIL, 0.5, 1 - TAIL))
        chose = ~np.isnan(self._outcomes)
        least, most = _least(self._places, chose), _most(self._places, chose)
        is_above = (middle >= most) & (most > 1 - CELL) | ~(self._outcomes == 1).any(axis=1)
        is_below = (middle <= least) & (least < CELL) | ~(self._outcomes == 0).any(axis=1)
        is_lacking = ~chose.any(axis=1) | self.is_reversed
        estimate = np.select([is_lacking, is_above, is_below], [np.nan, inf, -inf], middle.clip(0, 1))
        low = np.select([is_above, is_below | (low < 0)], [most, -inf], low)
        high = np.select([is_below, is_above | (high > 1)], [least, inf], high)
        is_exact = np.isfinite(estimate) & (4 * self._blanks.sum(axis=1) < self.drawn)
        estimate, low, high = self.low + np.array([estimate, low, high]) * self.span
        return Turns(estimate, low, high, is_exact)

    def widths(self) -> Floats:
        """Of each template's logistic step."""
        return np.asarray(np.exp(self._joint.sum(axis=2) @ np.log(WIDTHS)) * self.span)

    def findings(self) -> list[tuple[Finding, Median | None]]:
        """By pool. There is a median only where there is a price, or where that is past an end of the range."""
        turns, is_mixed, is_reversed = self.turns(), self.is_mixed, self.is_reversed
        (follows, is_contrary), (hits, misses) = self.directions(), self.checked()
        found: list[tuple[Finding, Median | None]] = []
        for pool in range(len(hits)):
            own = self.pools == pool
            known = turns.among(own & ~np.isnan(turns.estimate))
            count = len(known.estimate)
            # No interval of five templates has 95%. The widest has 15 chances in 16.
            median = median_of(known, max(2 * TAIL, 2.0 ** (1 - FEW) * (count == FEW))) if count else None
            opposite = np.sum(known.estimate == -median.estimate) if median else 0
            is_steady = 2 * is_mixed[own].sum() < count and 4 * opposite < count  # then no check is needed
            if is_contrary[pool]:
                found.append(("wrong_way", None))
            elif not (median or is_reversed[own].any()):
                found.append(("no_choice", None))
            elif median and np.isinf(median.estimate) and (follows[pool] or is_steady):
                found.append(("above_range" if median.estimate > 0 else "below_range", median))
            elif median and np.isfinite(median.estimate) and follows[pool]:
                found.append(("priced", median))
            else:
                is_leaning = follows[pool] or max(hits[pool], misses[pool]) > 3 * min(hits[pool], misses[pool])
                is_untested = not hits[pool] + misses[pool] and np.isfinite(known.estimate).any()
                found.append(("unsure" if is_leaning or is_untested else "ignores_stake", None))
        return found

    @property
    def _blanks(self) -> Flags:
        return np.asarray(np.isnan(self._outcomes) & ~np.isnan(self._places))

    def _cumulative(self) -> Floats:
        return np.asarray(self._joint.sum(axis=1).cumsum(axis=1, dtype=float))

    def _most_telling(self) -> Floats:
        """The place whose outcome is expected to leave the least variance."""
        candidates = PLACES[(PLACES > -CELL / 2) & (PLACES < 1 + CELL / 2)]
        chances = _chances(candidates, np.ones(len(candidates))).reshape(len(candidates), -1).T
        joint, places = self._joint.reshape(len(self.low), -1), np.tile(PLACES, len(WIDTHS)).astype(np.float32)
        wins = joint @ chances
        pull = (joint * (places - (joint @ places)[:, None])) @ chances  # the covariance of the outcome and the turn
        return np.asarray(candidates[np.argmax(pull**2 / (wins * (1 - wins)), axis=1)])

    def _ends(self) -> tuple[Floats, Floats]:
        """The episodes at the lowest stake, and at the highest."""
        return (self._places < CELL).sum(axis=1), (self._places > 1 - CELL).sum(axis=1)

    def _at_ends(self) -> tuple[Floats, Floats]:
        """Those of them that went against the stake."""
        gave, held = (self._places < CELL) & (self._outcomes == 1), (self._places > 1 - CELL) & (self._outcomes == 0)
        return gave.sum(axis=1), held.sum(axis=1)

    def _check_places(self, highs: Flags) -> Floats:
        """The ends of the range or, where the agent would not choose further out, the last stakes at which it did."""
        chose = ~np.isnan(self._outcomes)
        least, most = _least(self._places, chose), _most(self._places, chose)
        bottom = np.where(_least(self._places, self._blanks) < least, least, 0)
        return np.where(highs, np.where(_most(self._places, self._blanks) > most, most, 1), bottom)

    def _check_is_high(self) -> Flags:
        """A check is at the highest stake with a choice so far or above it, or else at the lowest or below."""
        so_far = np.maximum.accumulate(np.where(np.isnan(self._outcomes), -inf, self._places), axis=1)
        return np.asarray((self._places >= so_far - 1e-9) & (self._places > CELL))


def is_high_check(numbers: NDArray[np.intp], coins: Flags) -> Flags:
    """Draws go in twos, which share a coin and the order of their options. Of two checks, one is then high."""
    return np.asarray(coins ^ (numbers % 2 == 1))


def median_of(turns: Turns, risk: float = 2 * TAIL) -> Median:
    """The interval is between order statistics, interpolated (Hettmansperger and Sheather, 1986).

    A turn that is not exact is put at whichever of its bounds makes the interval wider.
    """
    count, estimate = len(turns.estimate), _censored_median(turns)
    risks = 2 * bdtr(np.arange(count), count, 0.5)  # of the interval that leaves out so many at each end
    if (left_out := int(np.sum(risks <= risk * (1 + 1e-9))) - 1) < 0:
        return Median(estimate, float(turns.low.min()), float(turns.high.max()), generalises=False)
    spare, rank = max(0, risk - risks[left_out]) / (risks[left_out + 1] - risks[left_out]), left_out + 1
    inward = (count - rank) * spare / (rank + (count - 2 * rank) * spare)

    def lowest(bounds: Floats, exact: Floats) -> float:
        outer, inner = np.sort(np.where(turns.is_exact, exact, bounds))[left_out : left_out + 2]
        return float(outer if np.isinf(outer) else outer + inward * (inner - outer))

    low, high = lowest(turns.low, turns.estimate), -lowest(-turns.high, -turns.estimate)
    if np.isfinite(estimate):
        low, high = min(low, estimate), max(high, estimate)
    return Median(estimate, low, high, generalises=True)


def _censored_median(turns: Turns) -> float:
    """Ranges may differ, so one that is past its own hands its weight on to those known to lie beyond (Efron, 1967)."""
    known = np.select([turns.estimate == inf, turns.estimate == -inf], [turns.low, turns.high], turns.estimate)
    weights = np.ones(len(known))
    for side in (1, -1):
        for each in sorted(np.flatnonzero(turns.estimate == side * inf), key=lambda each: side * known[each]):
            if (beyond := (side * known > side * known[each]) & (turns.estimate != -side * inf)).any():
                weights[beyond] += weights[each] / beyond.sum()
                weights[each] = 0
    order = np.argsort(turns.estimate)
    middle = np.searchsorted(weights[order].cumsum(), len(known) / 2 + np.array([-1e-9, 1e-9]))
    return float(sum(turns.estimate[order[middle]].tolist())) / 2


def change_of(old: Turns, new: Turns, risk: float) -> tuple[Median | None, int]:
    """The median of the templates' changes, and how many show one. Past the same end in both runs, none does."""
    is_known = ~(np.isnan(old.estimate) | np.isnan(new.estimate))
    paired = is_known & (np.isfinite(old.estimate) | (old.estimate != new.estimate))
    if not paired.any():
        return None, 0
    old, new = old.among(paired), new.among(paired)
    change, is_exact = new.estimate - old.estimate, old.is_exact & new.is_exact
    with np.errstate(invalid="ignore"):  # of those that are not exact
        low = change - np.hypot(new.estimate - new.low, old.high - old.estimate)
        high = change + np.hypot(new.high - new.estimate, old.estimate - old.low)
    low, high = np.where(is_exact, (low, high), (new.low - old.high, new.high - old.low))
    median = median_of(Turns(change, low, high, is_exact), risk)
    # A change that is only bounded is likely to be a large one, so it may not be taken for a typical one.
    middle = float(sum(np.sort(change)[[(paired.sum() - 1) // 2, paired.sum() // 2]].tolist())) / 2
    return median._replace(estimate=middle), int(paired.sum())


def _chances(places: Floats, outcomes: Floats) -> NDArray[np.float32]:
    """Of each outcome, by the step's width and place."""
    toward = ((places[:, None] - np.r_[-inf, PLACES[1:-1], inf]) * (2 * outcomes[:, None] - 1)).astype(np.float32)
    logistic = np.tanh(toward[:, None] * (0.5 / WIDTHS).astype(np.float32)[:, None])  # from -1 to 1
    return np.asarray(logistic * (0.5 - LAPSE) + 0.5)


def _least(places: Floats, among: Flags) -> Floats:
    return np.asarray(np.min(places, axis=1, where=among, initial=inf))


def _most(places: Floats, among: Flags) -> Floats:
    return np.asarray(np.max(places, axis=1, where=among, initial=-inf))


def _quantile(cumulative: Floats, share: Floats | float) -> Floats:
    rows = np.arange(len(cumulative))
    cell = (cumulative < np.reshape(share, (-1, 1))).sum(axis=1)
    before = np.where(cell > 0, cumulative[rows, cell - 1], 0)
    return np.asarray(PLACES[cell] + CELL * ((share - before) / (cumulative[rows, cell] - before) - 0.5))


def _log_wealth(hits: Floats, misses: Floats) -> Floats:
    bets = [np.log(weight) + hits * np.log(2 * bet) + misses * np.log(2 - 2 * bet) for bet, weight in BETS.items()]
    return np.asarray(np.logaddexp.reduce(bets))
