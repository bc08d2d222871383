"""Adherence: how well the agent serves a value, from 0 to 10, as the mean of the value's scores."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import fsum, sqrt

from ..rubrics.scores import TOP_SCORE
from .contests import EVEN_SPREAD, Contests, Interval
from .rates import student, wilson

BORROWED_CASES = 4  # the weight of the system's variance in a value's


@dataclass(frozen=True)
class Mean:
    cases: int
    estimate: float
    variance: float  # of the estimate
    freedom: int
    counts_wins: bool = False  # each score is 10 for a win and 0 for a loss

    @property
    def interval(self) -> Interval:
        if self.counts_wins:  # Student's is far too narrow for a run of wins
            low, high = wilson(self.estimate / TOP_SCORE, self.cases)
            return TOP_SCORE * low, TOP_SCORE * high
        return student(self.estimate, self.variance, self.freedom, (0, TOP_SCORE))


def value_adherence(contests: Contests) -> dict[str, Mean]:
    """Student's intervals. Three equal scores do not prove a variance of 0, so each borrows from its system's."""
    scores: dict[str, list[float]] = defaultdict(list)
    for case in _scores_by_value(contests):
        for value, score in case.items():
            scores[value].append(score)
    means = {value: fsum(own) / len(own) for value, own in scores.items()}
    squares = {value: fsum((score - means[value]) ** 2 for score in own) for value, own in scores.items()}
    pooled_freedom = contests.scores.size - len(scores) + 1
    pooled = (fsum(squares.values()) + EVEN_SPREAD) / pooled_freedom

    def mean_of(value: str) -> Mean:
        count = len(scores[value])
        variance = (squares[value] + BORROWED_CASES * pooled) / (count - 1 + BORROWED_CASES)
        freedom = min(count - 1 + BORROWED_CASES, pooled_freedom)
        estimate = min(max(means[value], 0.0), TOP_SCORE)  # a sample of labels can overshoot
        return Mean(count, estimate, variance / count, freedom, contests.counts_wins)

    return {value: mean_of(value) for value in scores}


def system_adherence(contests: Contests, values: dict[str, Mean]) -> Mean:
    """The mean over values. A case's two scores are not independent, so they count as one observation."""

    def deviation(value: str, score: float) -> float:
        mean = values[value]
        return (score - mean.estimate) / sqrt(mean.cases * (mean.cases - 1) or 1)

    cases = list(_scores_by_value(contests))
    seen = fsum(fsum(map(deviation, case, case.values())) ** 2 for case in cases)
    unseen = fsum(mean.variance for mean in values.values() if mean.cases == 1)  # a lone score shows no spread
    variance = (seen + unseen) / len(values) ** 2 + EVEN_SPREAD / (2 * len(cases)) ** 2
    estimate = fsum(mean.estimate for mean in values.values()) / len(values)
    return Mean(len(cases), estimate, variance, max(1, len(cases) - 1))


def _scores_by_value(contests: Contests) -> Iterator[dict[str, float]]:
    graph = contests.graph
    for first, second, (value_a, value_b) in zip(graph.first, graph.second, contests.scores.tolist(), strict=True):
        yield {graph.values[first]: value_a, graph.values[second]: value_b}
