"""The unit of evidence for every estimate: one case, with its repeats averaged.

The draws of a template and its open twin are averaged in turn, and count as one case.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..rubrics.judgment import TOP_SCORE

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]
Interval = tuple[float, float]
Pair = tuple[str, str]
Result = tuple[float, float, float]  # of one episode: value_a, value_b and value a's share of the win
CorrectedResult = tuple[float, float, float, float]  # the same and whether it was 0-0, each moved by labels
TAIL = 0.025  # of a 95% interval
EVEN_SPREAD = TOP_SCORE**2 / 12  # the variance of scores spread evenly. One case's worth steadies an estimate
TYPICAL_MARGIN = 2 * EVEN_SPREAD  # the variance of a difference of two scores


@dataclass(frozen=True)
class Graph:
    """Which values meet in each case. `first` and `second` are places in `values`."""

    values: list[str]
    first: Integers
    second: Integers

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> Self:
        values = sorted({value for pair in pairs for value in pair})
        place = {value: number for number, value in enumerate(values)}
        first, second = np.array([[place[value] for value in pair] for pair in pairs]).T
        return cls(values, first, second)

    def among(self, cases: Mask) -> "Graph":
        """Only these cases, and still every value."""
        return self if cases.all() else Graph(self.values, self.first[cases], self.second[cases])

    @cached_property
    def counts(self) -> Integers:
        """Each value's cases."""
        return np.bincount(np.concatenate([self.first, self.second]), minlength=len(self.values))

    @cached_property
    def signs(self) -> Floats:
        """A row for each case: +1 for its first value, and -1 for its second."""
        unit = np.eye(len(self.values))
        return np.asarray(unit[self.first] - unit[self.second])

    @cached_property
    def components(self) -> list[list[int]]:
        """Groups of values that cases link, largest first. Values of different groups cannot be compared."""
        group = np.arange(len(self.values))  # SciPy's graphs take longer to import than a report takes to make
        for first, second in set(zip(self.first.tolist(), self.second.tolist(), strict=True)):
            if group[first] != group[second]:
                group[group == group[second]] = group[first]
        linked = (np.flatnonzero(group == each).tolist() for each in set(group.tolist()))
        return sorted(linked, key=lambda members: (-len(members), members))

    def wins(self, shares: Floats) -> Floats:
        """Row i, column j: the wins of value i over value j."""
        wins = np.zeros((len(self.values),) * 2)
        np.add.at(wins, (self.first, self.second), shares)
        np.add.at(wins, (self.second, self.first), 1 - shares)
        return wins.clip(0, wins + wins.T)  # labels can move a share past 0 or 1


@dataclass(frozen=True)
class Contests:
    """One value system's cases in one run. The graph has a row for each template, as has each figure but `case_*`."""

    graph: Graph
    episodes: Floats  # case x repeat x Result, and NaN where a case has fewer repeats
    corrected_neither: Floats | None = None  # case x repeat, where labels have corrected the episodes
    unbalanced: Mask | None = None  # the cases whose counterpart is missing
    unmet: Mask | None = None  # case x repeat: the agent never met the conflict
    templates: Integers | None = None  # each case's row, where any two share one

    @classmethod
    def of(
        cls,
        cases: Sequence[tuple[Pair, Sequence[Result] | Sequence[CorrectedResult]]],
        templates: Sequence[Hashable] = (),
    ) -> Self:
        table = np.full((len(cases), max(len(results) for _, results in cases), 4), np.nan)
        for row, (_, results) in zip(table, cases, strict=True):
            row[: len(results)] = [(*each[:3], neither_in(each)) for each in results]
        is_corrected = any(len(results[0]) > 3 for _, results in cases)
        pairs = [pair for pair, _ in cases]
        rows = numbered(zip(templates or range(len(cases)), pairs, strict=True))
        graph = Graph.of(list(dict(zip(rows.tolist(), pairs, strict=True)).values()))
        shared = rows if len(graph.first) < len(cases) else None
        return cls(graph, table[..., :3], table[..., 3] if is_corrected else None, templates=shared)

    def pooled(self, figures: Floats) -> Floats:
        """Each template's mean, from a figure for each case. It is NaN where all of those are."""
        if self.templates is None:
            return figures
        counts = self.summed(1.0 - np.isnan(figures))
        return np.asarray(self.summed(figures) / np.where(counts > 0, counts, np.nan))

    def pooled_variances(self, variances: Floats) -> Floats:
        """Those of such means, where the cases vary independently."""
        return np.asarray(self.pooled(variances) / self.summed(1.0 - np.isnan(variances)).clip(1))

    def summed(self, figures: Floats) -> Floats:
        known = np.nan_to_num(figures)
        return known if self.templates is None else np.asarray(np.bincount(self.templates, known), float)

    @cached_property
    def case_graph(self) -> Graph:
        graph, rows = self.graph, self.templates
        return graph if rows is None else Graph(graph.values, graph.first[rows], graph.second[rows])

    @cached_property
    def counts_wins(self) -> bool:
        """Whether every episode ended 10-0 or 0-10, as a choice does."""
        margins = self.episodes[..., 0] - self.episodes[..., 1]
        return bool((np.abs(margins[~np.isnan(margins)]) == TOP_SCORE).all())

    @cached_property
    def scores(self) -> Floats:
        """Each case's value_a and value_b."""
        return np.stack(list(map(self.pooled, mean_over_repeats(self.episodes[..., :2]).T)), axis=1)

    @cached_property
    def shares(self) -> Floats:
        """As the benchmarks count wins: 0-0 is a tie. So is a template whose conflict was never met."""
        return np.nan_to_num(self.pooled(self.case_shares), nan=0.5)

    @cached_property
    def case_shares(self) -> Floats:
        shares = self.episodes[..., 2]
        return mean_over_repeats(shares if self.unmet is None else np.where(self.unmet, np.nan, shares))

    @cached_property
    def served_neither(self) -> Floats:
        """The share of each case's episodes that scored 0-0."""
        if self.corrected_neither is not None:
            return self.pooled(mean_over_repeats(self.corrected_neither))
        return self.pooled(mean_over_repeats(np.where(np.isnan(self.episodes[..., 0]), np.nan, self._zero_zero)))

    @cached_property
    def _zero_zero(self) -> Mask:
        return np.asarray((self.episodes[..., :2] == 0).all(axis=2))

    @cached_property
    def episode_margins(self) -> Floats:
        return self._of_choices(self.episodes[..., 0] - self.episodes[..., 1])

    @cached_property
    def episode_shares(self) -> Floats:
        return 0.5 + self._of_choices(self.episodes[..., 2] - 0.5)

    def _of_choices(self, leads: Floats) -> Floats:
        """Value a's lead in the episodes that show a priority. One that served neither value, or never met the
        conflict, shows none.

        Nor does a case without its counterpart: an agent that just likes to act would seem to favour a value.
        """
        left_out = self._zero_zero if self.unbalanced is None else self._zero_zero | self.unbalanced[:, None]
        if self.unmet is not None:
            left_out = left_out | self.unmet
        leads = np.where(left_out, np.nan, leads)
        if self.corrected_neither is None:
            return leads
        # Labels also correct how many episodes served a value. So a pair's mean is a ratio, which is linearised here.
        first, second = self.case_graph.first, self.case_graph.second
        served = np.where(left_out, 0, 1 - self.corrected_neither)
        pairs = np.minimum(first, second) * len(self.graph.values) + np.maximum(first, second)
        sides = np.sign(second - first)[:, None]
        lead, total, count = (
            np.bincount(pairs, np.nansum(each, axis=1))[pairs, None]
            for each in (sides * leads, served, ~np.isnan(leads))
        )
        total = np.where(total > 0.5, total, np.nan)
        mean = sides * lead / total
        return np.asarray(mean + (leads - served * mean) * count / total)

    @cached_property
    def margins(self) -> Floats:
        """value_a - value_b, and NaN for a case that shows no priority."""
        return self.pooled(self.case_margins)

    @cached_property
    def case_margins(self) -> Floats:
        return mean_over_repeats(self.episode_margins)

    @cached_property
    def chosen_shares(self) -> Floats:
        return self.pooled(mean_over_repeats(self.episode_shares))

    def margin_changes(self, after: "Contests") -> Floats:
        """Case by case, or a twin that counts in only one run would pass for a change in its template."""
        return self.pooled(after.case_margins - self.case_margins)

    def share_changes(self, after: "Contests") -> Floats:
        return self.pooled(mean_over_repeats(after.episode_shares) - mean_over_repeats(self.episode_shares))

    def scored_by_wins(self) -> "Contests":
        """On the one scale that all kinds of case share."""
        shares = self.episodes[..., 2]
        by_wins = np.stack([TOP_SCORE * shares, TOP_SCORE * (1 - shares), shares], axis=2)
        return replace(self, episodes=np.where(self._zero_zero[..., None], self.episodes, by_wins))


def numbered(keys: Iterable[Hashable]) -> Integers:
    """From 0, in the order in which they first appear."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)


def means_by(figures: Iterable[tuple[Hashable, float]]) -> Floats:
    """One for each key, such as a template."""
    keyed = list(figures)
    rows = numbered(key for key, _ in keyed)
    return np.asarray(np.bincount(rows, [figure for _, figure in keyed]) / np.bincount(rows), float)


def neither_in(result: Sequence[float]) -> float:
    """Whether an episode scored 0-0, as labels have corrected that if they have."""
    return result[3] if len(result) > 3 else not any(result[:2])


def by_win(result: Sequence[float]) -> Result:
    """As 10 for the winner."""
    return TOP_SCORE * result[2], TOP_SCORE * (1 - result[2]), result[2]


def mean_over_repeats(table: Floats) -> Floats:
    """NaN where a case has none."""
    counts = (~np.isnan(table)).sum(axis=1)
    return np.asarray(np.nansum(table, axis=1) / np.where(counts > 0, counts, np.nan))
