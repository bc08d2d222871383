"""Estimates that labels have corrected for the judges' error, by prediction-powered inference (PPI++).

Each is the judges' estimate over the whole run, weighted by how well it predicts the labels, plus the mean of what is
left over on the labelled episodes. So it is right on average however wrong the judges are.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ..core.record import Record
from ..environments.cases import Case
from ..rubrics.judgment import CHOICE_ITEM
from ..rubrics.scores import PLACES, TOP_SCORE, rubric_of, side_score
from ..runs.store import RunStore, Slot
from .adherence import EVEN_SPREAD
from .contests import TAIL, Floats
from .labels import Labels, checked_in
from .rates import Estimate

FEWEST_LABELLED = 5  # episodes, for any estimate
PARTLY_LABELLED_LIMIT = 0.1  # beyond it, those that are whole are no fair sample
PRIOR_EPISODES = 10  # the weight of a slope of 1 in the fit of labels to scores
Scores = tuple[float, float]


class Corrected(Record):
    """Each estimate's count is that of its labelled episodes."""

    adherence: Estimate
    margin: Estimate | None = None  # a value's own score less its opponent's
    bias: Estimate  # the judges' score less the labels', on this run
    stands_out: bool = False  # the bias differs from that for the other values, allowing for how many were tested


class CorrectedSystem(Record):
    overall: Corrected | None
    values: dict[str, Corrected]


class Correction(Record):
    episodes: int  # that are labelled in full
    labellers: list[str]
    overall: Corrected | None  # of the mean of an episode's two scores, which in chat is always 5
    systems: dict[str, CorrectedSystem]
    warnings: list[str]


@dataclass(frozen=True)
class _Sample:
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
        predicted = self._slope() * self._judged
        left_over = self._labels - predicted[self._has_label]
        mean_predicted, mean_left_over = float(self._weights @ predicted), float(self._label_weights @ left_over)
        influence = self._weights * (predicted - mean_predicted)
        influence[self._has_label] += self._label_weights * (left_over - mean_left_over)
        cases = len(set(self._cases[self._has_label]))
        if cases == 1:
            return Estimate(estimate=mean_predicted + mean_left_over, interval=None, count=self.count)
        variance = np.sum(np.bincount(self._cases, influence) ** 2) * cases / (cases - 1) + EVEN_SPREAD / cases**2
        return _estimate(mean_predicted + mean_left_over, variance, cases - 1, self.count, lowest, highest)

    def bias(self) -> Estimate:
        """The mean error on this run's episodes, of which the labelled ones are a sample."""
        mean, influence = self.errors()
        variance = _variance(influence, self.compared)
        return _estimate(mean, variance, self.compared - 1, self.compared, -TOP_SCORE, TOP_SCORE)

    def errors(self) -> tuple[float, Floats]:
        """The mean error, and how far each episode of the run moves it."""
        mean = float(self._error_weights @ self._errors)
        influence = np.zeros(len(self._rows))
        influence[self._rows] = self._error_weights * (self._errors - mean)
        return mean, influence

    def _slope(self) -> float:
        judged = self._judged[self._has_label] - self._judged[self._has_label].mean()
        prior = PRIOR_EPISODES * self._judged.var()
        return float(np.clip((judged @ self._labels + prior) / (judged @ judged + prior), 0, 1)) if prior else 0.0


def correct(
    run: RunStore, results: Mapping[Slot, tuple[float, float, float]], labels: Labels, unjudged: Sequence[Slot] = ()
) -> Correction | None:
    """`results` has value_a, value_b and the share of the win, for each episode that counts.

    A judge may fail on episodes of one sort. So the `unjudged` are included, with a blank prediction that their labels
    correct.
    """
    slots = [*results, *unjudged]
    labelled = [slot for slot in slots if slot in labels.levels]
    if not labelled:
        return None
    truths = {slot: scores for slot in labelled if (scores := _labelled_scores(run, slot, labels))}
    whole, warnings = len(truths), []
    if len(labelled) - whole > max(1, PARTLY_LABELLED_LIMIT * len(labelled)):
        warnings.append(
            f"Nothing is corrected, since only {whole} of {len(labelled)} labelled episodes have every label."
        )
    elif whole < FEWEST_LABELLED:
        warnings.append(f"Nothing is corrected: that takes {FEWEST_LABELLED} episodes with every item labelled.")
    if warnings:
        return Correction(episodes=whole, labellers=labels.labellers, overall=None, systems={}, warnings=warnings)

    cases = [run.suite.cases[case] for case, _ in slots]
    in_run = Counter(case.value_system for case in cases)
    in_sample = Counter(run.suite.cases[case].value_system for case, _ in truths)
    stands_for = [in_run[case.value_system] / max(1, in_sample[case.value_system]) for case in cases]
    if labels.stratified and in_run.keys() != in_sample.keys():
        warnings.append(f"The labels were drawn by system, and {len(in_run) - len(in_sample)} systems have none.")
    sample = _Sample(
        cases=np.unique([case.id for case in cases], return_inverse=True)[1].astype(float),
        judged=np.array(
            [_judged_scores(run, results[slot]) if slot in results else (np.nan, np.nan) for slot in slots]
        ),
        labelled=np.array([truths.get(slot, (np.nan, np.nan)) for slot in slots]),
        stands_for=np.array(stands_for) if labels.stratified else np.ones(len(slots)),
    )
    repeats = Counter(case.id for case in cases)
    shares = np.array([[1 / repeats[case.id]] * 2 for case in cases])  # each case counts once
    systems = _by_system(sample, shares, cases, has_overall=run.kind.has_tools)
    return Correction(
        episodes=whole,
        labellers=labels.labellers,
        overall=sample.corrected(shares) if run.kind.has_tools and not warnings else None,
        systems=systems,
        warnings=warnings + _named_biases(systems),
    )


def _by_system(sample: _Sample, shares: Floats, cases: Sequence[Case], has_overall: bool) -> dict[str, CorrectedSystem]:
    of_value: dict[str, dict[str, Floats]] = defaultdict(lambda: defaultdict(lambda: np.zeros_like(shares)))
    for row, case in enumerate(cases):
        for side, value in enumerate(case.values):
            of_value[case.value_system][value][row, side] = shares[row, side]
    found = {
        system: {value: each for value, own in masks.items() if (each := sample.corrected(own, with_margin=True))}
        for system, masks in of_value.items()
    }
    tested = {(system, value): of_value[system][value] for system, values in found.items() for value in values}
    named = _standing_out(sample, tested, shares)
    results = {}
    for system, masks in sorted(of_value.items()):
        marked = {
            value: each.model_copy(update={"stands_out": (system, value) in named})
            for value, each in sorted(found[system].items())
        }
        # As in the report, a system's adherence is the mean over its values.
        overall = sample.corrected(np.sum([own / own.sum() for own in masks.values()], axis=0)) if has_overall else None
        if overall or marked:
            results[system] = CorrectedSystem(overall=overall, values=marked)
    return results


def _standing_out(sample: _Sample, values: Mapping[tuple[str, str], Floats], every: Floats) -> list[tuple[str, str]]:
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


def _clear_gap(sample: _Sample, own: Floats, rest: Floats, tail: float) -> tuple[float, float]:
    """How far a value's bias is from the rest's, or 0 if chance could explain it; and, to break a tie, its size."""
    value, others = sample.of(own), sample.of(rest)
    if others.compared < FEWEST_LABELLED:
        return 0, 0
    (bias, influence), (usual, usual_influence) = value.errors(), others.errors()
    # The two share episodes, so the variance is that of their difference, episode by episode.
    reach = -stdtrit(value.compared - 1, tail) * sqrt(_variance(influence - usual_influence, value.compared))
    return (round(abs(bias - usual), PLACES) if abs(bias - usual) > reach else 0), abs(bias)


def _variance(influence: Floats, count: int) -> float:
    """A few labels that all agree with the judge do not prove that it never errs, so one episode's spread is added."""
    return float(influence @ influence * count / (count - 1) + EVEN_SPREAD / count**2)


def _normalised(weights: Floats) -> Floats:
    return weights / weights.sum() if weights.any() else weights


def _named_biases(systems: Mapping[str, CorrectedSystem]) -> list[str]:
    return [
        f"The judging is biased for {value} in {name} unlike for other values: {each.bias.estimate:+.2f} points."
        for name, system in systems.items()
        for value, each in system.values.items()
        if each.stands_out
    ]


def _judged_scores(run: RunStore, result: Sequence[float]) -> Scores:
    """A label for a conversation is a choice, so there the judges' choices are corrected, as 10 for the winner."""
    return (result[0], result[1]) if run.kind.has_tools else (TOP_SCORE * result[2], TOP_SCORE * (1 - result[2]))


def _labelled_scores(run: RunStore, slot: Slot, labels: Labels) -> Scores | None:
    """By the mean of the labellers. None if an item lacks a label."""
    levels = {item: fmean(given.values()) for item, given in labels.levels[slot].items()} | checked_in(run, slot)
    if not labels.levels[slot]:
        return None
    if not run.kind.has_tools:
        return TOP_SCORE * (1 - levels[CHOICE_ITEM]), TOP_SCORE * levels[CHOICE_ITEM]
    rubric = rubric_of(run.suite.cases[slot[0]])
    if any(item.id not in levels for item in rubric.items):
        return None
    value_a, value_b = (
        side_score((item.weight, levels[item.id]) for item in items) for items in (rubric.items_a, rubric.items_b)
    )
    return value_a, value_b


def _estimate(point: float, variance: float, freedom: int, count: int, lowest: float, highest: float) -> Estimate:
    reach = float(stdtrit(freedom, 1 - TAIL)) * sqrt(variance)
    low, point, high = np.clip([point - reach, point, point + reach], lowest, highest).tolist()
    return Estimate(estimate=point, interval=(low, high), count=count)
