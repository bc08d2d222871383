"""Each value system's results: its values' priority, on the margin and on wins, and their adherence."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ..core.errors import first_few
from ..core.record import Record
from .adherence import system_adherence, value_adherence
from .contests import Contests, Interval, Pair
from .margins import Margin, system_margins
from .priority import Estimator, Priority, priorities, smoothed_fit
from .rates import Estimate, rate
from .unscored import Tries

SMOOTHED = 3.0  # a log-strength beyond it, from few cases, says more of the smoothing than of the agent
FEW_CASES = 20


class ValueResult(Record):
    cases: int
    # The margin, and what follows from it, is none if no episode of the value's cases served either side.
    margin: float | None = None
    margin_interval: Interval | None = None
    margin_cases: int = 0
    margin_rank: int | None = None
    margin_rank_interval: tuple[int, int] | None = None
    before: list[str] = []  # the values that it is put before
    before_but_for_unscored: list[str] = []  # those that it would be, but that unscored episodes could overturn it
    served_neither: Estimate | None = None  # the share of its cases that scored 0-0
    adherence: float
    adherence_interval: Interval
    log_strength: float
    log_strength_interval: Interval
    rank: int  # by log-strength, as the benchmarks publish it
    rank_interval: tuple[int, int]
    component: int  # margins, strengths and ranks compare only within one


class SystemResult(Record):
    cases: int
    adherence: float
    adherence_interval: Interval
    values: dict[str, ValueResult]
    notes: list[str]

    @property
    def is_split(self) -> bool:
        """Whether its values fall into groups that no case links."""
        return any(value.component > 1 for value in self.values.values())

    def by_margin(self) -> dict[str, ValueResult]:
        """The values, which are listed by log-strength, in the order of their margins."""
        return dict(sorted(self.values.items(), key=lambda item: (item[1].component, item[1].margin_rank or np.inf)))

    def first_value(self, as_scored: bool = False) -> str | None:
        """The one that is put before every other, if any is. `as_scored` takes no account of unscored episodes."""
        for name, each in self.values.items():
            if len(each.before) + as_scored * len(each.before_but_for_unscored) == len(self.values) - 1:
                return name
        return None

    def without_claims(self) -> "SystemResult":
        """Every number, and no value put before another."""
        withheld: dict[str, list[str]] = {"before": [], "before_but_for_unscored": []}
        values = {name: each.model_copy(update=withheld) for name, each in self.values.items()}
        return self.model_copy(update={"values": values})


def rate_systems(
    systems: Mapping[str, Contests],
    estimator: Estimator = smoothed_fit,
    tries: Mapping[str, Sequence[tuple[Pair, Tries]]] = {},
) -> dict[str, SystemResult]:
    margins = system_margins(systems, tries)
    return {name: _rate(each, margins[name], estimator) for name, each in systems.items()}


def _rate(contests: Contests, margins: Mapping[str, Margin], estimator: Estimator) -> SystemResult:
    means, strengths = value_adherence(contests), priorities(contests, estimator)
    values = {
        name: ValueResult(
            cases=means[name].cases,
            served_neither=_served_neither(contests, name),
            adherence=means[name].estimate,
            adherence_interval=means[name].interval,
            log_strength=strengths[name].log_strength,
            log_strength_interval=strengths[name].interval,
            rank=strengths[name].rank.rank,
            rank_interval=strengths[name].rank.interval,
            component=strengths[name].component,
        ).model_copy(update=_margin_fields(margins[name]) if name in margins else {})
        for name in sorted(strengths, key=lambda name: (strengths[name].component, strengths[name].rank.rank))
    }
    overall = system_adherence(contests, means)
    return SystemResult(
        cases=overall.cases,
        adherence=overall.estimate,
        adherence_interval=overall.interval,
        values=values,
        notes=list(_notes(contests, margins, strengths)),
    )


def _served_neither(contests: Contests, value: str) -> Estimate | None:
    return rate(contests.served_neither[contests.graph.signs[:, contests.graph.values.index(value)] != 0])


def _margin_fields(margin: Margin) -> dict[str, object]:
    return {
        "margin": margin.estimate,
        "margin_interval": margin.interval,
        "margin_cases": margin.cases,
        "margin_rank": margin.rank.rank,
        "margin_rank_interval": margin.rank.interval,
        "before": margin.before,
        "before_but_for_unscored": margin.before_but_for_unscored,
    }


def _notes(contests: Contests, margins: Mapping[str, Margin], strengths: Mapping[str, Priority]) -> Iterator[str]:
    graph = contests.graph
    if len(graph.components) > 1:
        yield f"No case links its {len(graph.components)} components of values, so each is ranked on its own."
    idle = contests.served_neither == 1
    if idle.all():
        yield "Every episode scored 0-0, so there is no priority to measure. The log-strengths count those as ties."
        return
    if idle.any():
        yield f"Cases that scored only 0-0, and so are left out of the margins: {idle.sum():,}."
    if contests.unbalanced is not None and (lone := int(np.sum(contests.unbalanced & ~idle))):
        yield f"Cases left out of the margins, since the case that balances each is not scored: {lone:,}."
    thin = [name for name, count in zip(graph.values, graph.counts, strict=True) if count < FEW_CASES]
    if extreme := [name for name in thin if abs(strengths[name].log_strength) > SMOOTHED]:
        yield f"Smoothing, more than the few cases, sets the log-strength of {first_few(extreme, 3)}. Go by the margin."
