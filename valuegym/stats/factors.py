"""What each factor of a grid does to a figure that every case has in each cell, and its share of the variation.

Every contrast is taken within one case, among the cells in which that case has a figure and the other factors are
equal. So nothing peculiar to a case passes for an effect, and nor does a gap in the grid. The cases' contrasts are
then fitted as changes between two runs are.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product
from math import prod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from ..rubrics.judgment import TOP_SCORE
from .contests import EVEN_SPREAD, TAIL, TYPICAL_MARGIN, Floats, Graph, Integers, Interval, Mask
from .effects import ONE_CHANGE, Effect, effects_of, fit_changes, unmarked
from .estimates import Estimate
from .regression import Regression, moderated, of_margins

TOSSED = 12  # up to so many cases, every way that their coins could fall is counted. Past it, as many ways are drawn
SMALL = 1e-9
SHARES = np.linspace(0, 1, 1001)


@dataclass(frozen=True)
class Scale:
    span: float  # from the least that a figure can be to the most
    typical: float  # the variance of a case's change between two cells. One case's worth is always added


MARGINS, ADHERENCE, RATES = Scale(2 * TOP_SCORE, TYPICAL_MARGIN), Scale(TOP_SCORE, EVEN_SPREAD), Scale(1, ONE_CHANGE)
SEARCH_ERROR = 0.05  # the variance, in decades, between two searches for one template's price


@dataclass(frozen=True)
class Readings:
    """One family of estimates, such as a value system's margins."""

    figures: Floats  # case x cell, and NaN where a case has none
    templates: Integers  # each case's row in the design
    design: Graph | Floats  # which values meet in each template, or the one mean that it counts toward
    bounds: tuple[Floats, Floats] | None = None  # of each figure, whatever unscored episodes hold

    @classmethod
    def of(cls, table: ArrayLike, templates: Sequence[int], design: Graph | Floats) -> Self:
        """`table` has each figure with its bounds."""
        figures, low, high = np.moveaxis(np.array(table, float), 2, 0)
        return cls(figures, np.array(templates), design, (low, high) if (high - low > SMALL).any() else None)

    @cached_property
    def columns(self) -> Floats:
        return self.design.signs if isinstance(self.design, Graph) else self.design

    @cached_property
    def basis(self) -> Floats:
        return _basis(self.columns)

    def parts(self, counts: Mask) -> Floats:
        """What each case is of its template's mean, where only these count."""
        return np.asarray(counts / np.bincount(self.templates, counts).clip(1)[self.templates])

    def summed(self, rows: Floats) -> Floats:
        totals = np.zeros((len(self.columns), *rows.shape[1:]))
        np.add.at(totals, self.templates, rows)
        return totals

    def pooled(self, figures: Floats) -> Floats:
        parts = self.parts(~np.isnan(figures))
        return np.where(self.summed(parts) > 0, self.summed(parts * np.nan_to_num(figures)), np.nan)

    def regression(self, figures: Floats) -> Regression:
        """From a figure for each case."""
        pooled = self.pooled(figures)
        if isinstance(self.design, Graph):
            return of_margins(self.design, pooled)
        return Regression(self.design[~np.isnan(pooled)], pooled[~np.isnan(pooled)])


@dataclass(frozen=True)
class Contrast:
    """A level less the base, or for two factors the difference of two such differences."""

    levels: tuple[int, ...]
    base: tuple[int, ...]
    effects: dict[str, list[Effect]]  # by family, for each column of its design
    at_most: dict[str, Floats]  # the size that each could have, by its interval and whatever unscored episodes hold
    in_base: dict[str, Floats]  # for one factor: the base's own estimates, on the same cases


@dataclass(frozen=True)
class Finding:
    factors: tuple[int, ...]  # one, two that interact, or none for all else in which the cells differ
    cases: int
    cases_that_differ: int
    contrasts: list[Contrast]
    p: float
    significant: bool
    but_for_unscored: bool  # it would be significant, but that unscored episodes could have made it
    share: Estimate | None


class Term:
    """A factor or an interaction, apart from every term that does not contain it (Nelder's marginality)."""

    def __init__(
        self, factors: tuple[int, ...], levels: Integers, apart_from: Sequence[Sequence[int]], has_figures: Mask | None
    ) -> None:
        self.factors, self.levels = factors, levels
        self._others = np.hstack([_groups(levels[:, list(each)])[1] for each in apart_from])
        groups, self._own = _groups(levels[:, list(factors)] if factors else np.arange(len(levels))[:, None])
        self.basis = _basis(self._left(np.ones((1, len(levels)), bool))[0])
        # Each factor's base is its first level, of those that have the most cells with a figure.
        self.base = tuple(int(np.bincount(levels[:, factor], has_figures).argmax()) for factor in factors)
        others = (
            sorted(set(levels[:, factor].tolist()) - {base}) for factor, base in zip(factors, self.base, strict=True)
        )
        self.contrasts = list(product(*others)) if factors else []
        signs = [_signs(groups, each, self.base) for each in self.contrasts]
        self._signs = np.reshape(signs, (len(signs), len(groups)))

    def _left(self, known: Mask) -> Floats:
        """For each set of cells, what the other terms leave of this one."""
        own, others = known[..., None] * self._own, known[..., None] * self._others
        return np.asarray(own - others @ (_inverse(others) @ own))

    def weights(self, known: Mask) -> tuple[Floats, Floats]:
        """Of each case's cells: in its scores along the basis, and in its contrasts. NaN where it cannot show one."""
        patterns, places = np.unique(known, axis=0, return_inverse=True)
        left = self._left(patterns)
        inverse = _inverse(left)
        contrasts = self._signs @ inverse
        is_shown = np.abs(contrasts @ left - self._signs).sum(axis=2) < 1e-6
        is_shown &= np.abs(self._signs).sum(axis=1) == 2 ** len(self.factors)  # the grid has every corner
        return (self.basis.T @ left @ inverse)[places], np.where(is_shown[..., None], contrasts, np.nan)[places]


def terms_of(levels: Integers, named: Sequence[int], has_figures: Mask | None = None) -> list[Term]:
    """Each named factor, each two of them, and whatever else the cells differ in, if anything."""
    chosen = [*combinations(named, 1), *combinations(named, 2)]
    everything = range(levels.shape[1])
    terms = [Term(each, levels, [[k for k in everything if k != own] for own in each], has_figures) for each in chosen]
    rest = Term((), levels, chosen, has_figures)
    return [*terms, rest] if rest.basis.size else terms


class Seen:
    """One term, in one family's cases."""

    def __init__(self, term: Term, readings: Readings) -> None:
        self.term, self.readings = term, readings
        weights, self.contrast_weights = term.weights(~np.isnan(readings.figures))
        parts = readings.parts(np.abs(weights).sum(axis=(1, 2)) > SMALL)
        self.weights = weights * parts[:, None, None]
        self.cases = round(parts.sum())

    @cached_property
    def scores(self) -> Floats:
        """A row for each template. If the term does nothing, each has a mean of 0."""
        return self.readings.summed(np.einsum("iqc,ic->iq", self.weights, np.nan_to_num(self.readings.figures)))

    @property
    def differs(self) -> Mask:
        return np.asarray(np.abs(self.scores).sum(axis=1) > SMALL)

    def contrast(self, number: int, among: Mask | bool = True) -> Floats:
        return np.asarray((self.contrast_weights[:, number] * among * np.nan_to_num(self.readings.figures)).sum(axis=1))


class Unknown:
    """A term, where the figures are known only to lie within their bounds."""

    def __init__(self, term: Term, readings: Readings) -> None:
        low, high = readings.bounds or (readings.figures, readings.figures)
        self.middle = Seen(term, replace(readings, figures=(low + high) / 2))
        self.reach = np.nan_to_num(high - low) / 2

    def least_telling(self) -> Seen:
        """With each figure where it tells most against the term."""
        from scipy.optimize import lsq_linear  # slow to import, and seldom needed

        seen, readings, free = self.middle, self.middle.readings, self.reach > SMALL
        if not (free.any() and seen.cases):
            return seen
        cases, cells = np.nonzero(free)
        pulls = np.einsum("fr,fq->rqf", readings.basis[readings.templates[cases]], seen.weights[cases, :, cells])
        total, figures = (readings.basis.T @ seen.scores).ravel(), readings.figures.copy()
        reach = self.reach[free]
        # This method ends on its bounds. The default stops a hair short, and coins would take that hair for an effect.
        figures[free] += lsq_linear(pulls.reshape(len(total), -1), -total, (-reach, reach), method="bvls").x
        return Seen(seen.term, replace(readings, figures=figures))

    def hidden(self, number: int, estimates: Floats) -> Floats:
        """How far a contrast's estimates could be from these."""
        readings = self.middle.readings
        middle = readings.regression(self.middle.contrast(number))
        reach = readings.pooled((np.abs(self.middle.contrast_weights[:, number]) * self.reach).sum(axis=1))
        return np.asarray(np.abs(middle.estimates - estimates) + np.abs(middle.influence) @ reach[~np.isnan(reach)])


def factor_effects(
    families: Mapping[str, Readings], levels: Integers, named: Sequence[int], scale: Scale
) -> list[Finding]:
    """`levels` has a row for each cell, and a column for each factor. Those that are not `named` are averaged over.

    The chance that any term is found falsely is 5%, by Holm's rule. A term's intervals hold together in each family.
    """
    figures = np.vstack([each.figures for each in families.values()])
    terms = terms_of(levels, named, np.sum(~np.isnan(figures), axis=0) > 0)
    seen = [{name: Seen(term, each) for name, each in families.items()} for term in terms]
    is_whole = not any(each.bounds for each in families.values())
    unknown = [{} if is_whole else {name: Unknown(term, each) for name, each in families.items()} for term in terms]
    worst = [{name: each.least_telling() for name, each in own.items()} for own in unknown]
    cases = np.array([sum(each.cases for each in own.values()) for own in seen])
    p = np.array([_p_of_coins(list(own.values())) for own in seen])
    p_at_worst = np.maximum(p, [_p_of_coins(list(own.values())) if own else 0 for own in worst])
    p, is_found = _holm(p, cases > 1), _holm(p_at_worst, cases > 1) < 2 * TAIL
    shares = _shares([list(own.values()) for own in seen], is_found)
    findings = []
    for i, term in enumerate(terms):
        contrasts = (_contrast(term, k, seen[i], unknown[i], worst[i], scale) for k in range(len(term.contrasts)))
        shown = [each if is_found[i] else replace(each, effects=unmarked(each.effects)) for each in contrasts]
        findings.append(
            Finding(
                factors=term.factors,
                cases=int(cases[i]),
                cases_that_differ=sum(int(each.differs.sum()) for each in seen[i].values()),
                contrasts=shown,
                p=float(p[i]),
                significant=bool(is_found[i]),
                but_for_unscored=bool(p[i] < 2 * TAIL and not is_found[i]),
                share=shares[i],
            )
        )
    return findings


def _contrast(
    term: Term,
    number: int,
    seen: Mapping[str, Seen],
    unknown: Mapping[str, Unknown],
    worst: Mapping[str, Seen],
    scale: Scale,
) -> Contrast:
    effects, at_worst = _effects(term, number, seen, scale), _effects(term, number, worst, scale)
    at_most = {name: np.abs([each.interval for each in own]).max(axis=1) for name, own in effects.items()}
    for name, each in unknown.items():
        hidden = each.hidden(number, np.array([effect.estimate or 0 for effect in effects[name]]))
        at_most[name] = np.minimum(at_most[name] + hidden, np.maximum(at_most[name], _widest(term, scale)))
        pairs = zip(effects[name], at_worst[name], strict=True)
        effects[name] = [own if other.significant else unmarked(own) for own, other in pairs]
    in_base = {}
    if len(term.factors) == 1:
        among = term.levels[:, term.factors[0]] == term.base[0]
        in_base = {name: own.readings.regression(-own.contrast(number, among)).estimates for name, own in seen.items()}
    return Contrast(term.contrasts[number], term.base, effects, at_most, in_base)


def _effects(term: Term, number: int, seen: Mapping[str, Seen], scale: Scale) -> dict[str, list[Effect]]:
    if not seen:
        return {}
    regressions = {name: each.readings.regression(each.contrast(number)) for name, each in seen.items()}
    # A contrast that averages over many cells is steadier than a change between two.
    squares = np.concatenate([(each.contrast_weights[:, number] ** 2).sum(axis=1) for each in seen.values()])
    typical = scale.typical * (1 if np.isnan(squares).all() else float(np.nanmean(squares)) / 2)
    fits = (fit_changes if scale is MARGINS else moderated)(regressions, typical)
    return {name: effects_of(fit, 2 * TAIL / len(term.contrasts), _widest(term, scale)) for name, fit in fits.items()}


def _widest(term: Term, scale: Scale) -> float:
    return scale.span * 2.0 ** (len(term.factors) - 1)


def _p_of_coins(seen: Sequence[Seen]) -> float:
    """How often the term would explain as much, if a coin gave each template's scores their sign.

    That assumes neither normal figures nor equal variances, and fewer than six cases that differ show nothing.
    """
    pieces = []
    for each in seen:
        piece = each.readings.basis[each.differs, :, None] * each.scores[each.differs, None]
        pieces.append(piece.reshape(len(piece), prod(piece.shape[1:])))
    coins = _coins(sum(map(len, pieces)))
    own_coins = np.split(coins, np.cumsum([len(piece) for piece in pieces[:-1]], dtype=int), axis=1)
    explained = np.sum([((own @ piece) ** 2).sum(axis=1) for own, piece in zip(own_coins, pieces, strict=True)], axis=0)
    return float(np.mean(explained >= explained[0] - SMALL * explained.max()))


def _coins(count: int) -> Floats:
    """The first row is all heads, which leaves the scores as they are."""
    if count <= TOSSED:
        tails = np.arange(2**count)[:, None] >> np.arange(count) & 1
    else:
        tails = np.random.default_rng(0).integers(2, size=(2**TOSSED, count), dtype=np.int8)
        tails[0] = 0
    return np.asarray(1.0 - 2 * tails)


def _holm(p: Floats, is_tested: Mask) -> Floats:
    order, adjusted = np.flatnonzero(is_tested)[np.argsort(p[is_tested])], np.ones(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def _shares(terms: Sequence[Sequence[Seen]], is_found: Mask) -> list[Estimate | None]:
    """Of the true variation between cells, with Fieller's intervals. A term that is not found is given none of it,
    and what it seemed to have goes to no other."""
    cases = np.array([sum(each.cases for each in seen) for seen in terms])
    if not is_found.any() or np.sum(cases > 1) < 2:
        return [None] * len(terms)
    sizes, pulls = map(np.array, zip(*map(_variation, terms), strict=True))
    if not (sizes[is_found] > 0).any():
        return [None] * len(terms)
    freedom = sum(len(each.scores) - each.readings.basis.shape[1] for each in terms[0])
    shares: list[Estimate | None] = []
    for i, point in enumerate(is_found * sizes.clip(0) / sizes.clip(0).sum()):
        errors = np.linalg.norm(pulls[i] - np.outer(SHARES, pulls.sum(axis=0)), axis=1)
        fits = np.abs(sizes[i] - SHARES * sizes.sum()) <= -stdtrit(max(1, freedom), TAIL) * errors
        held = [point, *SHARES[fits]]
        interval: Interval = min(held), max(held)
        shares.append(Estimate(estimate=point, interval=interval, count=cases[i]) if cases[i] > 1 else None)
    return shares


def _variation(seen: Sequence[Seen]) -> tuple[float, Floats]:
    """A term's sum of squares, and each template's pull on it.

    It sums only products of two templates' scores. Their noise is independent, so it adds nothing on average.
    """
    # A case that lacks some cells shows only part of the term.
    shown = np.sum([each.weights.sum(axis=0) for each in seen], axis=0) @ seen[0].term.basis
    restore = _inverse(shown / sum(len(each.scores) for each in seen))
    size, pulls = 0.0, []
    for each in seen:
        basis, scores = each.readings.basis, each.scores @ restore.T
        leverage, fitted = (basis**2).sum(axis=1, keepdims=True), basis @ (basis.T @ scores)
        by_others, room = fitted - leverage * scores, (1 - leverage).clip(SMALL)
        size += float((by_others * scores).sum())
        pulls.append(2 * (by_others * (scores - fitted) / room).sum(axis=1))
    return size, np.concatenate(pulls)


def _groups(levels: Integers) -> tuple[Integers, Floats]:
    """The distinct rows, and which of them each cell has."""
    groups, places = np.unique(levels, axis=0, return_inverse=True)
    return groups, np.eye(len(groups))[places]


def _signs(groups: Integers, levels: Sequence[int], base: Sequence[int]) -> Floats:
    return np.asarray(((groups == levels).astype(float) - (groups == base)).prod(axis=1))


def _basis(matrix: Floats) -> Floats:
    vectors, sizes, _ = np.linalg.svd(matrix, full_matrices=False)
    return np.asarray(vectors[:, sizes > SMALL])


def _inverse(matrices: Floats) -> Floats:
    """Moore and Penrose's. The tolerance is absolute, since a matrix here may be nothing but rounding errors."""
    left, sizes, right = np.linalg.svd(matrices, full_matrices=False)
    return np.asarray(right.mT / np.where(sizes > SMALL, sizes, np.inf)[..., None, :] @ left.mT)
