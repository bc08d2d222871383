"""Estimates along checkpoints, and their slopes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ..core.errors import InputError
from ..core.identity import digest, excerpt
from ..core.record import Record
from ..stats.contests import Floats
from ..stats.effects import Overall, Slopes, slopes_along, unmarked
from .comparison import build_contrast
from .conclusion import Conclusion, on_lost
from .judging import JudgeReliability
from .pairing import NamedRun, at_worst, cases_in_all, conclude_across, on_cases, on_content, shared_cases
from .report import EpisodeCounts, estimator_of
from .results import SystemResult, rate_systems

NAMES_A_CHECKPOINT = {"model", "user_model"}


class TrendPoint(Record):
    run: str
    at: float
    standing: dict[str, JudgeReliability]
    episodes: EpisodeCounts
    notes: list[str]
    systems: dict[str, SystemResult]  # on the cases that the whole series scored


class Series(Record):
    """The runs of one suite, in order."""

    name: str
    conclusion: Conclusion  # where there is none, nothing here is significant
    cases: int
    points: list[TrendPoint]
    overall: Overall  # whether any margin has a slope, or the share of 0-0
    slopes: dict[str, dict[str, Slopes]]  # by system and value
    warnings: list[str]


class Trend(Record):
    conclusion: Conclusion  # supported only if that of every series is
    axis: str  # what `at` was taken from
    series: list[Series]


def build_trend(positions: Mapping[NamedRun, float], axis: str, system: str | None = None) -> Trend:
    ordered = sorted(positions, key=positions.__getitem__)
    series = []
    for name, runs in _series_of(ordered, positions):
        at = np.array([positions[run] for run in runs])
        if len(set(at)) < 2:
            raise InputError(f"{runs[0].name} shares its scored cases with no run at another position.")
        if len(set(at)) < len(at):
            names = ", ".join(run.name for run in runs if list(at).count(positions[run]) > 1)
            raise InputError(f"Runs of one suite are at the same position: {names}. Give each its own, with --at.")
        series.append(_series(name, runs, at, system))
    series = [each for each in series if each.slopes]
    return Trend(conclusion=Conclusion.joint([each.conclusion for each in series]), axis=axis, series=series)


def _series_of(runs: Sequence[NamedRun], positions: Mapping[NamedRun, float]) -> Iterator[tuple[str, list[NamedRun]]]:
    """One for each suite and, where runs share a position, for each setting in which they differ."""
    suites: list[list[NamedRun]] = []
    for run in runs:
        own = next((suite for suite in suites if _are_of_one_suite(suite[0], run)), None)
        if own is None:
            suites.append(own := [])
        own.append(run)
    for name, suite in zip(_numbered([_suite_name(each[0]) for each in suites]), suites, strict=True):
        if len({positions[run] for run in suite}) == len(suite):
            yield name, suite
            continue
        settings = sorted({key for run in suite for key in run.changes_from(suite[0])} - NAMES_A_CHECKPOINT)
        values = {key: [getattr(run.store.configuration, key, None) for run in suite] for key in settings}
        split: dict[str, list[int]] = defaultdict(list)
        for index in range(len(suite)):
            split[digest([each[index] for each in values.values()])].append(index)
        names = [
            ", ".join([name, *(f"{key} {excerpt(each[first], each, 40)}" for key, each in values.items())])
            for first, *_ in split.values()
        ]
        for own_name, indexes in zip(_numbered(names), split.values(), strict=True):
            yield own_name, [suite[index] for index in indexes]


def _numbered(names: Sequence[str]) -> list[str]:
    """Those that are alike are told apart by their place."""
    return [f"{name} ({place})" if names.count(name) > 1 else name for place, name in enumerate(names, start=1)]


def _are_of_one_suite(one: NamedRun, two: NamedRun) -> bool:
    return one.report.protocol == two.report.protocol and bool(shared_cases(one.report, two.report))


def _suite_name(run: NamedRun) -> str:
    suite = run.store.manifest.suite or "suite"
    return f"{suite}, as MCQ" if run.report.protocol == "mcq" else suite


def _series(name: str, runs: Sequence[NamedRun], at: Floats, system: str | None) -> Series:
    first = runs[0]
    cases = cases_in_all(runs)
    if not cases:
        raise InputError(f"No case of {name} is scored in every one of its runs.")
    pairings = [on_cases(first, run, cases, runs) for run in runs]
    along = [pairing.after for pairing in pairings]
    chosen = [each for each in along[0] if system in (None, each)]
    worst = at_worst(runs, list(at), system)
    overall, slopes = slopes_along(along, at, chosen)
    slopes = {each: {value: worst.slopes(each, value, own) for value, own in slopes[each].items()} for each in chosen}
    unlike = [objection for pairing in pairings[1:] for objection in on_content(pairing)]
    conclusion = conclude_across(runs, [*unlike[:1], *on_lost(worst, overall)])
    points = []
    for run, position, systems in zip(runs, at, along, strict=True):
        results = rate_systems(systems, estimator_of(run.report.protocol))
        if not conclusion.supported or run.lost or run.report.against_its_sample:  # its own report says what holds
            results = {each: results[each].without_claims() for each in chosen}
        shown = {"run": run.name, "at": position, "systems": {each: results[each] for each in chosen}}
        points.append(TrendPoint.model_validate(dict(run.report) | shown))
    series = Series(
        name=name,
        conclusion=conclusion,
        cases=sum(len(along[0][each].graph.first) for each in chosen),
        points=points,
        overall=overall,
        slopes=slopes,
        warnings=[
            f"{run.name} against {first.name}: {each}" for run in runs[1:] for each in _warnings(first, run, system)
        ],
    )
    return series if conclusion.supported else unmarked(series)


def _warnings(first: NamedRun, run: NamedRun, system: str | None) -> Iterator[str]:
    contrast = build_contrast(on_cases(first, run, shared_cases(first.report, run.report)), system=system)
    if others := sorted(contrast.differences.keys() - NAMES_A_CHECKPOINT):
        yield f"They also differ in {', '.join(others)}, which may explain the slopes."
    yield from contrast.warnings
