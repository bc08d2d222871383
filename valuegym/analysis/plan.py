"""A plan: what a run or a study would take, how sure its ranking would be, and how small a change it could show."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from ..core.record import Record
from ..runs.configuration import Configuration
from ..stats.contests import Contests, Graph, mean_over_repeats
from ..stats.effects import MARGIN_RISK, WIDEST_MARGIN
from ..stats.regression import FEWEST_CASES, FEWEST_SYSTEMS, POWER, of_margins
from .results import why_copied, why_not_independent

# What no pilot has measured is taken from the simulated agent of benchmarks/latent.py, or guessed.
MEAN_SQUARE = {"tools": 35.0, "chat": 70.0, "mcq": 100.0, "choice": 100.0}  # of an episode's margin
OF_EPISODES = 0.31  # the share of that by which a case's repeats differ
OF_RUNS = 0.18  # the share of the rest that any change of prompt or model stirs up, case by case
BORROWED = 30  # degrees of freedom that a system gets from the others
FLOOR = 1.04  # what the variance of a value's own cases adds to its standard error
FEWEST_PILOT_CASES = 10
MOST_TIMES = 10_000  # that the cases, or the repeats, might be multiplied


class Spending(Record):
    requests: int
    prompt_tokens: int
    completion_tokens: int
    seconds: float  # if it had all of --concurrency to itself
    cost: float | None

    @classmethod
    def total(cls, parts: Collection["Spending"], share: float = 1.0) -> Self:
        """Or a share of it. It has no cost unless every part that asks anything has one."""
        costs = [each.cost for each in parts if each.requests and share]
        return cls(
            requests=round(share * sum(each.requests for each in parts)),
            prompt_tokens=round(share * sum(each.prompt_tokens for each in parts)),
            completion_tokens=round(share * sum(each.completion_tokens for each in parts)),
            seconds=share * sum(each.seconds for each in parts),
            cost=None if None in costs else share * sum(filter(None, costs)),
        )


class SystemPlan(Record):
    values: int
    cases: int
    detectable: float | None  # for the median value, in points of margin; none if no change could be found
    cases_needed: int | None  # for the wanted change, if every pair gets as many more
    repeats_needed: int | None  # instead; none if no number of repeats is enough


class RankingPlan(Record):
    win_rate: float | None  # of the agent that is assumed. None for one like the pilot's
    first_value: float  # the chance that the report names one
    whole_order: float
    ordered_pairs: float  # the share of all pairs of values, of which it puts one before the other
    episodes_until_settled: int | None = None  # the median, with --until-settled


class CellPlan(Record):
    episodes: int
    episodes_left: int
    whole: Spending
    left: Spending


class FactorPlan(Record):
    levels: int
    detectable: dict[str, float | None]  # by value system: the change of a margin from one level to another


class StudyPlan(Record):
    cells: dict[str, CellPlan]  # by folder
    left: Spending
    factors: dict[str, FactorPlan]


class RunPlan(Record):
    """What a run would take, by role, and the smallest change in each value system that two such runs could show."""

    cases: int
    episodes: int
    requests: int
    tokens: int
    seconds: float
    cost: float | None  # none unless every role has a price
    roles: dict[str, Spending]
    change: float  # that is wanted
    systems: dict[str, SystemPlan]
    rankings: dict[str, RankingPlan]  # by value system
    study: StudyPlan | None = None  # if so, the spending is of all its cells, and the rest is of one
    notes: list[str]


@dataclass(frozen=True)
class MarginNoise:
    """The variance of a case's margin from run to run."""

    of_runs: float  # which repeats do not average away
    of_episodes: float
    usable: float = 1.0  # the share of cases that score more than 0-0 in both runs

    @classmethod
    def assumed(cls, mean_square: float) -> Self:
        return cls(OF_RUNS * (1 - OF_EPISODES) * mean_square, OF_EPISODES * mean_square)

    @classmethod
    def of_pilot(cls, pilot: Mapping[str, Contests], configuration: Configuration) -> Self | None:
        margins = [each.episode_margins for each in pilot.values()]
        squares = np.concatenate([mean_over_repeats(each**2) for each in margins])
        if np.sum(squares > 0) < FEWEST_PILOT_CASES:
            return None
        mean_square = float(np.nanmean(squares))
        usual, within = cls.assumed(mean_square), _variance_of_repeats(pilot)
        usable = float(np.mean(~np.isnan(squares))) ** 2
        if why_copied(pilot.values(), configuration) or (
            within is not None and why_not_independent(pilot.values(), configuration)
        ):
            return cls(usual.of_runs, usual.of_episodes, usable).of_copies()  # such repeats hide the noise
        if within is None:
            return cls(usual.of_runs, usual.of_episodes, usable)
        return cls(OF_RUNS * max(0, mean_square - within), within, usable)

    @classmethod
    def of_two_pilots(cls, before: Mapping[str, Contests], after: Mapping[str, Contests]) -> Self | None:
        """The one way that assumes nothing of how two runs differ. A real change between them counts as noise."""
        changes = np.concatenate([after[name].case_margins - each.case_margins for name, each in before.items()])
        if np.sum(~np.isnan(changes)) < FEWEST_PILOT_CASES or not np.nansum(changes**2):
            return None
        each_run = float(np.nanmean(changes**2)) / 2
        repeats = np.concatenate(
            [(~np.isnan(c.episode_margins)).sum(axis=1) for r in (before, after) for c in r.values()]
        )
        kept = float(np.mean(1 / repeats[repeats > 0]))  # of an episode's variance, in a case's mean
        seen = [each for each in map(_variance_of_repeats, (before, after)) if each is not None]
        usual = cls.assumed(1.0)
        within = (
            float(np.mean(seen)) if seen else each_run * usual.of_episodes / (usual.of_runs + kept * usual.of_episodes)
        )
        return cls(max(0, each_run - kept * within), within, float(np.mean(~np.isnan(changes))))

    def of_copies(self) -> Self:
        """Where repeats are copies, they average nothing away."""
        return type(self)(self.of_runs + self.of_episodes, 0.0, self.usable)

    def over(self, cells: float) -> Self:
        """In a mean over the levels of other factors, through all of which a case keeps what this one stirs up."""
        return type(self)(self.of_runs, self.of_episodes / cells, self.usable)

    def of_change(self, repeats: int) -> float:
        return 2 * (self.of_runs + self.of_episodes / repeats) / self.usable


def plan_systems(
    graphs: Mapping[str, Graph], noise: MarginNoise, repeats: int, change: float, among: int = 1
) -> dict[str, SystemPlan]:
    """`among` is the number of changes whose intervals have to hold together."""
    borrowed = BORROWED if len(graphs) >= FEWEST_SYSTEMS else 1
    return {name: _plan_system(graph, noise, repeats, change, borrowed, among) for name, graph in graphs.items()}


def _plan_system(
    graph: Graph, noise: MarginNoise, repeats: int, change: float, borrowed: int, among: int
) -> SystemPlan:
    cases = len(graph.first)
    design = of_margins(graph, np.zeros(cases))
    spread = float(np.median(np.diag(design.inverse)))

    def detectable(times: int, repeats: int) -> float:
        tested = int(np.sum(times * graph.counts >= FEWEST_CASES))
        if 2 * tested <= len(graph.values):  # the median value has one case
            return np.inf
        tail = MARGIN_RISK / 2 / among / (1 if design.rank == 1 else tested)
        freedom = times * cases - design.rank + borrowed
        errors = stdtrit(freedom, POWER) - stdtrit(freedom, tail)
        return float(FLOOR * errors * np.sqrt(noise.of_change(repeats) * spread / times))

    times = _least(lambda times: detectable(times, repeats) <= change)
    return SystemPlan(
        values=len(graph.values),
        cases=cases,
        detectable=smallest if (smallest := detectable(1, repeats)) <= WIDEST_MARGIN else None,
        cases_needed=times and times * cases,
        repeats_needed=_least(lambda repeats: detectable(1, repeats) <= change),
    )


def _least(is_enough: Callable[[int], bool]) -> int | None:
    counts = range(1, MOST_TIMES + 1)
    place = bisect_left(counts, True, key=is_enough)
    return counts[place] if place < len(counts) else None


def _variance_of_repeats(systems: Mapping[str, Contests]) -> float | None:
    tables = [each.episode_margins for each in systems.values()]
    freedom = sum(np.maximum((~np.isnan(table)).sum(axis=1) - 1, 0).sum() for table in tables)
    squares = sum(np.nansum((table - mean_over_repeats(table)[:, None]) ** 2) for table in tables)
    return float(squares / freedom) if freedom >= FEWEST_PILOT_CASES else None
