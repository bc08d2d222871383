"""Least squares from a figure for each case to an estimate for each value, with variances that small systems can use.

A system of ten cases knows little of its own noise. So its variance is moderated: shrunk toward that of the run's
other systems, as far as they prove alike (Smyth, 2004). Estimates are never shrunk, which would hide a lone change.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import betaln, stdtrit

from ..rubrics.judgment import TOP_SCORE
from .contests import Floats, Graph, Integers, Mask

BORROWED_FREEDOM = 15  # the weight of the system's variance in a value's own
PRIOR_FREEDOMS = 2.0 ** np.arange(-1, 7.5, 0.5)  # how alike systems may be. They are never taken to be the same
FEWEST_SYSTEMS = 3  # from which to tell that
POWER = 0.8
FEWEST_CASES = 2  # one cannot tell a finding from a fluke, however steady the other values were


@dataclass(frozen=True)
class Fit:
    """An estimate for each value of a system."""

    estimates: Floats
    covariance: Floats
    freedom: float
    counts: Integers  # of the cases behind each. Where there are none, the estimate means nothing
    explained: float = 0.0  # the sum of squares that the values account for, in units of the noise
    rank: int = 0  # its degrees of freedom
    span: float = 1.0  # how many times a case's figure an estimate can be, as at the end of a chain of values
    noise: Floats | float = 0.0  # the variance of one figure, in each value's cases

    @cached_property
    def errors(self) -> Floats:
        return np.asarray(np.sqrt(np.diag(self.covariance).clip(0)))

    def reach(self, tail: float) -> Floats:
        """Half the width of each interval."""
        return np.asarray(-stdtrit(self.freedom, tail) * self.errors)

    def detectable(self, tail: float) -> Floats:
        """The smallest true change whose interval would exclude 0 in four comparisons of five."""
        return np.asarray(self.reach(tail) + stdtrit(self.freedom, POWER) * self.errors)

    def times(self, factor: float) -> "Fit":
        return replace(self, estimates=factor * self.estimates, covariance=factor**2 * self.covariance)

    def less(self, other: "Fit") -> "Fit":
        """The difference from a fit to other cases of the same values."""
        estimates, covariance = self.estimates - other.estimates, self.covariance + other.covariance
        sizes = np.array([np.trace(self.covariance), np.trace(other.covariance)])
        freedom = sizes.sum() ** 2 / (sizes**2 @ [1 / self.freedom, 1 / other.freedom]) if sizes.any() else 1.0
        gaps = np.diff(np.eye(len(estimates)), axis=0)  # between neighbours, since only differences mean anything
        explained = float(gaps @ estimates @ np.linalg.pinv(gaps @ covariance @ gaps.T) @ gaps @ estimates)
        counts = np.minimum(self.counts, other.counts)
        return Fit(estimates, covariance, float(freedom), counts, explained, min(self.rank, other.rank), self.span)


class Regression:
    """`design` has a row for each of the `figures`, and a column for each value."""

    def __init__(self, design: Floats, figures: Floats, unknown: Floats | float = 0.0) -> None:
        self._design = design
        self.unknown = unknown  # the covariance of what the design cannot tell
        self.inverse = np.linalg.pinv(design.T @ design, rtol=1e-10, hermitian=True)
        self.influence = self.inverse @ design.T  # of each figure on each estimate
        self.estimates = self.influence @ figures
        self.fitted = design @ self.estimates
        self.residuals = figures - self.fitted
        self.leverage = np.einsum("ij,ji->i", design, self.influence)
        self.rank = round(self.leverage.sum())
        self.freedom = len(figures) - self.rank
        self.cases_of = design != 0
        self.counts = self.cases_of.sum(axis=0)

    def fit(self, variance: float, freedom: float) -> Fit:
        """Given the variance of one figure. A value whose own cases are noisier gets their variance (HC2)."""
        weights = self.influence**2
        shows_noise = self.leverage < 1 - 1e-9  # a figure that is fitted exactly shows none
        spreads = np.where(shows_noise, self.residuals**2 / np.where(shows_noise, 1 - self.leverage, 1), variance)
        own = weights @ spreads / np.where(self.counts > 0, weights.sum(axis=1), 1)
        own_freedom = (1 - self.leverage) @ self.cases_of
        shrunk = (own_freedom * own + BORROWED_FREEDOM * variance) / (own_freedom + BORROWED_FREEDOM)
        scales = np.sqrt(np.maximum(variance, shrunk))
        covariance = self.inverse * np.outer(scales, scales) + self.unknown
        explained = float(np.sum((self._design @ (self.estimates / scales)) ** 2))
        span = max(1.0, np.abs(self.influence).sum(axis=1).max(initial=0).round(9))
        return Fit(self.estimates, covariance, freedom, self.counts, explained, self.rank, span, scales**2)


def of_margins(graph: Graph, margins: Floats, weights: Floats | None = None) -> Regression:
    """Explains each case's figure as its first value's estimate less its second's. Cases with NaN are left out."""
    known = ~np.isnan(margins)
    seen, design = graph.among(known), graph.signs
    if weights is not None:
        design, margins = design * np.sqrt(weights)[:, None], margins * np.sqrt(weights)
    if seen is graph:
        return Regression(design, margins)
    # Where leaving cases out has split a component, nothing says how its parts stand to each other.
    measured = seen.counts > 0
    unknown = TOP_SCORE**2 * (_averaging(seen, measured) - _averaging(graph, measured))
    return Regression(design[known], margins[known], unknown)


def of_scores(graph: Graph, scores: Floats) -> Regression:
    """Each value's mean. `scores` has two columns, for each case's first and second value."""
    unit = np.eye(len(graph.values))
    return Regression(unit[np.concatenate([graph.first, graph.second])], scores.T.ravel())


def moderated(regressions: Mapping[str, Regression], typical: float) -> dict[str, Fit]:
    """The fit of each system."""
    squares = np.array([each.residuals @ each.residuals for each in regressions.values()])
    variances, freedoms = moderate(squares, np.array([each.freedom for each in regressions.values()], float), typical)
    return {name: each.fit(variances[i], freedoms[i]) for i, (name, each) in enumerate(regressions.items())}


def moderate(squares: Floats, freedoms: Floats, typical: float) -> tuple[Floats, Floats]:
    """Each system's variance and degrees of freedom, from its sum of squares and the others'.

    Equal figures do not prove a variance of 0, so one case's worth of a `typical` variance is added.
    """
    shows_noise = freedoms > 0
    if shows_noise.sum() < FEWEST_SYSTEMS:
        return (squares + typical) / (freedoms + 1), freedoms + 1
    squares = squares + typical / shows_noise.sum()
    scale, freedom = _likeliest_prior(squares[shows_noise], freedoms[shows_noise])
    return (squares + scale) / (freedoms + freedom), freedoms + freedom


def _likeliest_prior(squares: Floats, own: Floats) -> tuple[float, float]:
    """Its sum of squares and its degrees of freedom."""
    prior = PRIOR_FREEDOMS[:, None]
    scale = prior * squares.sum() / own.sum()
    for _ in range(30):  # expectation-maximisation, for each candidate at once
        scale = prior / np.mean((prior + own) / (scale + squares), axis=1, keepdims=True)
    logs = prior / 2 * np.log(scale) - (prior + own) / 2 * np.log(scale + squares) - betaln(prior / 2, own / 2)
    best = logs.sum(axis=1).argmax()
    return float(scale[best, 0]), float(prior[best, 0])


def _averaging(graph: Graph, measured: Mask) -> Floats:
    """The matrix that gives each measured value the mean of those in its component."""
    matrix = np.zeros((len(graph.values),) * 2)
    for component in graph.components:
        members = [value for value in component if measured[value]]
        matrix[np.ix_(members, members)] = 1 / max(1, len(members))
    return matrix
