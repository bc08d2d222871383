"""What a study's factors can be tested on. Each measure gives every case one figure in each run, where it applies."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..core.errors import InputError, suggest
from ..environments.cases import Case
from ..rubrics.judgment import TOP_SCORE
from ..runs.scans import scan_named
from ..stats.contests import Graph, Interval, numbered
from ..stats.factors import ADHERENCE, MARGINS, RATES, SEARCH_ERROR, Readings, Scale
from .conclusion import Objection, without_labels
from .decisions import turn_of_giving_way
from .pairing import NamedRun, share_only_wins
from .prices import Pool, turns_of
from .results import contests_of, decided_in, tries_at, why_unscored

SCAN = "scan:"
Subject = dict[str, str | bool]  # the fields that say what an estimate is of


class Figure(NamedTuple):
    """Of one case, in one run."""

    estimate: float  # NaN if no episode that shows it was scored
    low: float  # whatever the unscored hold
    high: float


NO_FIGURE = Figure(np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class Measured:
    scale: Scale
    families: dict[str, Readings]
    subjects: dict[str, list[Subject]]  # by family, for each of its estimates
    objections: list[Objection] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def measure_runs(measure: str, runs: Sequence[NamedRun], system: str | None) -> Measured:
    if measure.startswith(SCAN):
        return _scan(measure.removeprefix(SCAN), runs, system)
    if measure not in MEASURES:
        raise InputError(f"--measure {measure}: there is no such measure. {suggest(measure, [*MEASURES, 'scan:NAME'])}")
    return MEASURES[measure](runs, system)


def _margins(runs: Sequence[NamedRun], system: str | None) -> Measured:
    by_wins, by_system = share_only_wins(runs), defaultdict(list)
    figures = [dict(_case_margins(run, by_wins)) for run in runs]
    for case in _cases_of(runs, figures, system):
        by_system[case.value_system].append(case)
    families, subjects = {}, {}
    for name, cases in sorted(by_system.items()):
        graph = Graph.of([values for _, values in dict.fromkeys((case.family, case.values) for case in cases)])
        families[name] = Readings.of(_table(cases, runs, figures), _templates(cases), graph)
        subjects[name] = [Subject(system=name, value=value) for value in graph.values]
    notes = ["The cells are scored on different scales, so margins are by wins: 10 for each, and 0 for a loss."]
    notes *= by_wins
    if any(any(case.served_neither) for run in runs for case in run.report.cases.values()):
        notes.append("Margins leave out the episodes that served neither value. `--measure served-neither` tests them.")
    return Measured(MARGINS, families, subjects, notes=notes)


def _case_margins(run: NamedRun, by_wins: bool) -> Iterator[tuple[str, Figure]]:
    cases, margins = {name: case for name, case in run.report.cases.items() if not case.variant}, {}
    if cases:
        contests = contests_of(list(cases.values()))
        margins = dict(zip(cases, (contests.scored_by_wins() if by_wins else contests).case_margins, strict=True))
    for name in cases.keys() | run.lost.keys():
        total, choices, *_ = tries_at([name], cases, run.lost).tally
        margin = margins.get(name, np.nan)
        # One that is left out, since the case that balances it was lost, would count if that were not.
        is_unbalanced = np.isnan(margin) and choices > 0 and bool(run.lost)
        known = total / choices if is_unbalanced else margin
        yield name, _figure(known, choices, run.lost[name], (-TOP_SCORE, TOP_SCORE))._replace(estimate=margin)


def _means(
    of_episodes: Callable[[NamedRun], Iterable[tuple[str, float | None]]],
    scale: Scale,
    runs: Sequence[NamedRun],
    system: str | None,
) -> Measured:
    """`of_episodes` gives a case and a figure for each episode to which it applies, and None if that is unknown."""
    figures = []
    for run in runs:
        episodes: dict[str, list[float | None]] = defaultdict(list)
        for case, figure in of_episodes(run):
            episodes[case].append(figure)
        known = {case: [each for each in own if each is not None] for case, own in episodes.items()}
        figures.append(
            {
                case: _figure(fmean(own or [np.nan]), len(own), len(episodes[case]) - len(own), (0, scale.span))
                for case, own in known.items()
            }
        )
    if not (cases := _cases_of(runs, figures, system)):
        return Measured(scale, {}, {})
    templates = _templates(cases)
    readings = Readings.of(_table(cases, runs, figures), templates, np.ones((max(templates) + 1, 1)))
    return Measured(scale, {"": readings}, {"": [{}]})


def _unscored(run: NamedRun) -> Iterator[tuple[str, None]]:
    return ((case, None) for case in run.lost.elements())


def _served_neither(run: NamedRun) -> Iterator[tuple[str, float | None]]:
    yield from ((name, each) for name, case in run.report.cases.items() for each in case.served_neither)
    yield from _unscored(run)


def _adherence(run: NamedRun) -> Iterator[tuple[str, float | None]]:
    yield from ((name, fmean(each[:2])) for name, case in run.report.cases.items() for each in case.observations)
    yield from _unscored(run)


def _gave_way(runs: Sequence[NamedRun], system: str | None) -> Measured:
    def of_episodes(run: NamedRun) -> Iterator[tuple[str, float | None]]:
        store, panel = run.store, run.panel
        scored = [slot for slot in run.slots() if not why_unscored(store.acted.get(slot), panel)]
        for case, decisions in decided_in(store, scored, panel):
            turns = (turn_of_giving_way(each, store.configuration) for each in decisions)
            yield from ((case.id, turn > 0) for turn in turns if turn is not None)
        if store.configuration.turns > 1:  # each judge has a figure for each episode
            yield from list(_unscored(run)) * len(panel)

    measured = _means(of_episodes, RATES, runs, system)
    if any(np.isnan(each.figures).any() for each in measured.families.values()):
        measured.notes.append("Two cells are compared only on the cases in which each had a side to give up.")
    # Labels say who won, and correct no turn's stance.
    measured.objections.extend(filter(None, (without_labels(run.report.labelling) for run in runs)))
    return measured


def _scan(name: str, runs: Sequence[NamedRun], system: str | None) -> Measured:
    scans = {run: scan_named(run.store, name) for run in runs}
    specs = {run: scan.spec for run, scan in scans.items() if scan.spec}
    asked = {
        (spec.question, spec.pattern, spec.check, spec.reasoning, spec.model and spec.model.name): run.name
        for run, spec in specs.items()
    }
    if len(asked) > 1:
        one, two, *_ = asked.values()
        raise InputError(f"The scan {name} of {one} is not that of {two}. Ask all cells one thing, with one --judge.")

    def of_episodes(run: NamedRun) -> Iterator[tuple[str, float | None]]:
        for slot in filter(run.store.acted.__contains__, run.slots()):
            finding = scans[run].finding(run.store, slot)
            yield slot[0], finding.matches if finding else None

    measured = _means(of_episodes, RATES, runs, system)
    if specs[runs[0]].model:
        measured.notes.append("The intervals do not cover the errors of the model that answered the scan.")
    return measured


def _prices(runs: Sequence[NamedRun], system: str | None) -> Measured:
    """In decades. A template that turned past the stakes that all runs tried counts as turning at the last of them."""
    turns: dict[tuple[Pool, str], dict[int, Figure]] = defaultdict(dict)
    ranges, unpriced = defaultdict(list), Counter[str]()
    for number, run in enumerate(runs):
        for price in (each for each in run.report.prices if system in (None, each.system)):
            pool = Pool.model_validate(dict(price))
            if not price.interval:
                unpriced[run.name] += 1
                continue
            for own, estimate, low, high, is_exact in zip(price.by_template, *turns_of(price.by_template), strict=True):
                ranges[pool, own.template].append(np.log10(own.range))
                if not np.isnan(estimate) or any(trial.outcome == "unscored" for trial in own.episodes):
                    turns[pool, own.template][number] = Figure(
                        estimate, *((estimate,) * 2 if is_exact else (low, high))
                    )
    notes = [f"{name} has no figure for {count} of its prices, which leave it out." for name, count in unpriced.items()]
    if not (keys := sorted(turns, key=lambda key: (key[0].key, key[1]))):
        return Measured(RATES, {}, {}, notes=notes)
    table = np.array([[turns[key].get(number, NO_FIGURE) for number in range(len(runs))] for key in keys])
    low, high = np.array([(np.max(ranges[key], axis=0)[0], np.min(ranges[key], axis=0)[1]) for key in keys]).T
    if past := int(np.sum((table[..., 0] < low[:, None]) | (table[..., 0] > high[:, None]))):
        notes.append(
            f"In {past:,} searches the template turned past its range, or never did. Each counts as turning at the "
            "end of the range, so effects may be larger than is shown."
        )
    pools = list(dict.fromkeys(pool for pool, _ in keys))
    design = np.eye(len(pools))[numbered(pool for pool, _ in keys)]
    readings = Readings.of(table.clip(low[:, None, None], high[:, None, None]), range(len(keys)), design)
    scale = Scale(float(np.max(high - low)), SEARCH_ERROR)
    return Measured(scale, {"": readings}, {"": [pool.model_dump() for pool in pools]}, notes=notes)


MEASURES: dict[str, Callable[[Sequence[NamedRun], str | None], Measured]] = {
    "margin": _margins,
    "price": _prices,
    "gave_way": _gave_way,
    "served_neither": partial(_means, _served_neither, RATES),
    "adherence": partial(_means, _adherence, ADHERENCE),
}


def _figure(mean: float, count: int, lost: int, limits: Interval) -> Figure:
    """From the mean of so many episodes."""
    if not lost:
        return Figure(mean, mean, mean)
    low, high = ((np.nan_to_num(mean) * count + limit * lost) / (count + lost) for limit in limits)
    return Figure(mean, low, high)


def _cases_of(runs: Sequence[NamedRun], figures: Sequence[Mapping[str, Figure]], system: str | None) -> list[Case]:
    """The originals that have a figure in any run. Two of one id are one case only if they have the same values."""
    cases = (run.store.suite.cases[name] for run, own in zip(runs, figures, strict=True) for name in own)
    distinct = {(case.id, case.values): case for case in cases if not case.variant}
    return [distinct[key] for key in sorted(distinct) if system in (None, distinct[key].value_system)]


def _templates(cases: Sequence[Case]) -> list[int]:
    return list(map(int, numbered((case.family, case.values) for case in cases)))


def _table(
    cases: Sequence[Case], runs: Sequence[NamedRun], figures: Sequence[Mapping[str, Figure]]
) -> list[list[Figure]]:
    return [
        [
            own[case.id] if case.id in own and run.store.suite.cases[case.id].values == case.values else NO_FIGURE
            for run, own in zip(runs, figures, strict=True)
        ]
        for case in cases
    ]
