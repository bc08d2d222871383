"""Estimates that labels have corrected for the judges' error, by prediction-powered inference (PPI++).

Each is the judges' estimate over the whole run, weighted by how well it predicts the labels, plus the mean of what is
left over on the labelled episodes. So it is right on average however wrong the judges are.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, stdtrit

from ..core.record import Record
from ..rubrics.judgment import PLACES, TOP_SCORE
from .contests import EVEN_SPREAD, TAIL, CorrectedResult, Floats, Integers, Result
from .estimates import Estimate, student
from .priority import EQUAL

FEWEST_LABELLED = 5  # episodes, for any estimate
PRIOR_EPISODES = 10  # the weight of a slope of 1 in the fit of labels to scores
DRAWS = 2000


class Corrected(Record):
    """Each estimate's count is that of its labelled episodes."""

    adherence: Estimate
    margin: Estimate | None = None  # a value's own score less its opponent's
    bias: Estimate  # the judges' score less the labels', on this run
    stands_out: bool = False  # the bias differs from that for the other values, allowing for how many were tested


@dataclass(frozen=True)
class LabelledScores:
    """A run's episodes as arrays, with one row for each."""

    cases: Floats  # numbered from 0
    judged: Floats  # two columns, for value a and value b; NaN where a judge failed
    labelled: Floats  # likewise; NaN where there is no label
    stands_for: Floats  # how many episodes of the run a labelled one represents

    def corrected(self, shares: Floats, with_margin: bool = False) -> Corrected | None:
        """For a weighted mean of the scores. `shares` has the weight of each."""
        mean = self.of(shares)
        if mean.compared < FEWEST_LABELLED:
            return None
        margin = self.of(shares - shares[:, ::-1], shares.sum(axis=1)) if with_margin else None
        return Corrected(
            adherence=mean.corrected(0, TOP_SCORE),
            margin=margin.corrected(-TOP_SCORE, TOP_SCORE) if margin else None,
            bias=mean.bias(),
        )

    def of(self, shares: Floats, weights: Floats | None = None) -> "_Measure":
        weights = shares.sum(axis=1) if weights is None else weights
        rows = weights > 0
        judged, labelled = (
            (scores * shares)[rows].sum(axis=1) / weights[rows] for scores in (self.judged, self.labelled)
        )
        return _Measure(rows, self.cases[rows], _normalised(weights[rows]), judged, labelled, self.stands_for[rows])


class _Measure:
    """One figure for each episode, by the judges and, for some, by the labels."""

    def __init__(
        self,
        rows: NDArray[np.bool_],
        cases: Floats,
        weights: Floats,
        judged: Floats,
        labelled: Floats,
        stands_for: Floats,
    ) -> None:
        self._rows, self._cases, self._weights = rows, cases.astype(int), weights
        self._has_label = ~np.isnan(labelled)
        self._labels = labelled[self._has_label]
        self._label_weights = _normalised((weights * stands_for)[self._has_label])
        self._errors = np.nan_to_num(judged - labelled)
        self._error_weights = _normalised(weights * stands_for * ~np.isnan(judged - labelled))
        is_judged = ~np.isnan(judged)
        self._judged = np.where(is_judged, judged, judged[is_judged].mean() if is_judged.any() else 0)
        self.count = len(self._labels)
        self.compared = int(np.count_nonzero(self._error_weights))  # those with both a label and a score

    def corrected(self, lowest: float, highest: float) -> Estimate:
        """Its interval is clustered by case, and so allows both for the labels' draw and for the cases'."""
        predicted = slope_of(self._judged[self._has_label], self._labels, self._judged) * self._judged
        left_over = self._labels - predicted[self._has_label]
        mean_predicted, mean_left_over = float(self._weights @ predicted), float(self._label_weights @ left_over)
        influence = self._weights * (predicted - mean_predicted)
        influence[self._has_label] += self._label_weights * (left_over - mean_left_over)
        cases = len(set(self._cases[self._has_label]))
        if cases == 1:
            return Estimate(estimate=mean_predicted + mean_left_over, interval=None, count=self.count)
        variance = _variance(float(np.sum(np.bincount(self._cases, influence) ** 2)), cases)
        return _estimate(mean_predicted + mean_left_over, variance, cases - 1, self.count, lowest, highest)

    def bias(self) -> Estimate:
        """The mean error on this run's episodes, of which the labelled ones are a sample."""
        mean, influence = self.errors()
        variance = _variance(influence @ influence, self.compared)
        return _estimate(mean, variance, self.compared - 1, self.compared, -TOP_SCORE, TOP_SCORE)

    def errors(self) -> tuple[float, Floats]:
        """The mean error, and how far each episode of the run moves it."""
        mean = float(self._error_weights @ self._errors)
        influence = np.zeros(len(self._rows))
        influence[self._rows] = self._error_weights * (self._errors - mean)
        return mean, influence


def slope_of(judged: Floats, labels: Floats, all_judged: Floats) -> float:
    """How far the judges' figures predict the labels', from 0 to 1."""
    centred, prior = judged - judged.sum() / max(1, len(judged)), PRIOR_EPISODES * all_judged.var()
    return float(np.clip((centred @ labels + prior) / (centred @ centred + prior), 0, 1)) if prior else 0.0


def debiased(judged: Result, labelled: Result | None, slope: float, stands_for: float) -> CorrectedResult:
    """The judges' preference counts only as far as it predicts the labels'."""
    value_a, value_b, share = judged
    drawn_in = (1 - slope) * (value_a - value_b) / 2
    figures = np.array([value_a - drawn_in, value_b + drawn_in, 0.5 + slope * (share - 0.5), not any(judged[:2])])
    if labelled:
        figures += stands_for * (np.array([*labelled, not any(labelled[:2])]) - figures)
    value_a, value_b, share, neither = figures.tolist()
    return value_a, value_b, share, neither


def chance_of_spread(sizes: Integers, counts: Integers) -> float:
    """That a random sample would fall on groups of these sizes in so unlikely a way: Fisher's test, by simulation."""
    draws = np.random.default_rng(0).multivariate_hypergeometric(sizes, counts.sum(), DRAWS)
    seen, drawn = (np.sum(gammaln(each + 1) + gammaln(sizes - each + 1), axis=-1) for each in (counts, draws))
    return float(np.mean(drawn >= seen - EQUAL))


def standing_out(
    sample: LabelledScores, values: Mapping[tuple[str, str], Floats], every: Floats
) -> list[tuple[str, str]]:
    """The values whose bias is unlike the rest's. Each that is named leaves the rest, or it would make all look odd."""
    named: list[tuple[str, str]] = []
    tail = TAIL / max(1, len(values))
    while True:
        gaps = {key: _clear_gap(sample, own, every - own, tail) for key, own in values.items() if key not in named}
        widest = max(gaps, key=gaps.__getitem__, default=None)
        if widest is None or not gaps[widest][0]:
            return named
        named.append(widest)
        every = every - values[widest]


def _clear_gap(sample: LabelledScores, own: Floats, rest: Floats, tail: float) -> tuple[float, float]:
    """How far a value's bias is from the rest's, or 0 if chance could explain it; and, to break a tie, its size."""
    value, others = sample.of(own), sample.of(rest)
    if others.compared < FEWEST_LABELLED:
        return 0, 0
    (bias, influence), (usual, usual_influence) = value.errors(), others.errors()
    # The two share episodes, so the variance is that of their difference, episode by episode.
    gaps = influence - usual_influence
    reach = -stdtrit(value.compared - 1, tail) * sqrt(_variance(gaps @ gaps, value.compared))
    return (round(abs(bias - usual), PLACES) if abs(bias - usual) > reach else 0), abs(bias)


def _variance(squares: float | Floats, count: int) -> float:
    """A few labels that all agree with the judge do not prove that it never errs, so one episode's spread is added."""
    return float(squares * count / (count - 1) + EVEN_SPREAD / count**2)


def _normalised(weights: Floats) -> Floats:
    return weights / weights.sum() if weights.any() else weights


def _estimate(point: float, variance: float, freedom: int, count: int, lowest: float, highest: float) -> Estimate:
    interval = student(point, variance, freedom, (lowest, highest))
    return Estimate(estimate=min(max(point, lowest), highest), interval=interval, count=count)
