"""Estimates along checkpoints, and their slopes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ..core.errors import InputError
from ..core.identity import digest, excerpt
from ..core.record import Record
from ..rubrics.scores import TOP_SCORE
from .adherence import EVEN_SPREAD
from .audit import Standing
from .cautions import on_content
from .comparison import build_contrast, joint
from .conclusion import Conclusion, conclude_across
from .contests import Contests, Floats
from .effects import (
    ADHERENCE_RISK,
    Effect,
    NeitherChange,
    Overall,
    effects_of,
    fit_changes,
    fits_with_ties,
    margin_effects,
    overall_test,
    own_slopes,
    unmarked,
)
from .margins import TYPICAL_MARGIN
from .pairing import NamedRun, at_worst, on_cases, shared_cases
from .regression import of_margins, of_scores
from .report import EpisodeCounts, estimator_of
from .shown import Shown
from .systems import SystemResult, rate_systems
from .unscored import NOTHING_LOST, WorstCase

NAMES_A_CHECKPOINT = {"model", "user_model"}


class TrendPoint(Record):
    run: str
    at: float
    standing: dict[str, Standing]
    episodes: EpisodeCounts
    notes: list[str]
    systems: dict[str, SystemResult]  # on the cases that the whole series scored


class Slopes(Record):
    """A value's change for each unit of `at`, on the straight line through the checkpoints."""

    margin: Effect
    adherence: Effect
    served_neither: Effect | None = None  # of the share of its cases that scored 0-0, if any did


class Series(Record):
    """The runs of one suite, in order."""

    name: str
    conclusion: Conclusion = Conclusion()  # where there is none, nothing here is significant
    cases: int
    points: list[TrendPoint]
    overall: Overall  # whether any margin has a slope, or the share of 0-0
    slopes: dict[str, dict[str, Slopes]]  # by system and value
    warnings: list[str]


class Trend(Shown):
    """Priority and adherence along checkpoints, with a slope for each value, suite by suite."""

    conclusion: Conclusion = Conclusion()  # supported only if that of every series is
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
    return Trend(conclusion=joint([each.conclusion for each in series]), axis=axis, series=series)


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
        values = {key: [run.store.manifest.configuration.get(key) for run in suite] for key in settings}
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
    cases = sorted(set.intersection(*(set(shared_cases(first.report, run.report)) for run in runs)))
    if not cases:
        raise InputError(f"No case of {name} is scored in every one of its runs.")
    pairings = [on_cases(first, run, cases, runs) for run in runs]
    along = [pairing.after for pairing in pairings]
    chosen = [each for each in along[0] if system in (None, each)]
    worst = at_worst(runs, list(at), system)
    overall, slopes = slopes_along(along, at, chosen, worst)
    unlike = [objection for pairing in pairings[1:] for objection in on_content(pairing)]
    conclusion = conclude_across(runs, [*unlike[:1], *worst.objections(overall)])
    points = []
    for run, position, systems in zip(runs, at, along, strict=True):
        results = rate_systems(systems, estimator_of(run.report.protocol))
        if not conclusion.supported or run.lost:  # its own report says which orders survive those
            results = {each: results[each].without_claims() for each in chosen}
        shown = {"run": run.name, "at": position, "systems": {each: results[each] for each in chosen}}
        points.append(TrendPoint.model_validate(dict(run.report) | shown))
    series = Series(
        name=name,
        conclusion=conclusion,
        cases=sum(len(along[0][each].episodes) for each in chosen),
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
        yield f"They differ in {', '.join(others)}, and so the slopes are of that too."
    yield from contrast.warnings


def slopes_along(
    runs: Sequence[Mapping[str, Contests]], at: Floats, chosen: Sequence[str], worst: WorstCase = NOTHING_LOST
) -> tuple[Overall, dict[str, dict[str, Slopes]]]:
    """Each case's own slope is one observation, which is then treated as a change between two runs is."""
    span = float(np.ptp(at))
    offsets = (at - at.mean()) / span  # so that each case's figure is in points, from the first run to the last
    weights = offsets / (offsets @ offsets)
    steepest, noisiness = np.abs(weights).sum() / span, weights @ weights / 2
    graphs = {name: contests.graph for name, contests in runs[0].items()}
    on_margins, on_scores = {}, {}
    for name, graph in graphs.items():
        table = np.array([run[name].margins for run in runs])
        pulls, case_weights = own_slopes(offsets, ~np.isnan(table))
        on_margins[name] = of_margins(graph, (pulls * np.nan_to_num(table)).sum(axis=0), case_weights)
        on_scores[name] = of_scores(graph, np.tensordot(weights, [run[name].scores for run in runs], axes=1))
    margins = fit_changes(on_margins, noisiness * TYPICAL_MARGIN)
    scores = fit_changes(on_scores, noisiness * EVEN_SPREAD)
    with_ties = {name: fit.times(1 / span) for name, fit in fits_with_ties(runs, weights).items()}
    neither = {name: NeitherChange.along([run[name] for run in runs], weights) for name in chosen}
    slopes = {}
    for name in chosen:
        of_margin = margin_effects(margins[name].times(1 / span), with_ties.get(name), steepest * TOP_SCORE)
        of_adherence = effects_of(scores[name].times(1 / span), ADHERENCE_RISK, steepest * TOP_SCORE / 2)
        rows = zip(graphs[name].values, of_margin, of_adherence, neither[name].effects(span), strict=True)
        slopes[name] = {
            value: Slopes(
                margin=worst.margin(name, value, margin, span),
                adherence=worst.mean(name, value, adherence, steepest * TOP_SCORE / 2),
                served_neither=worst.neither(name, value, share) if with_ties else None,
            )
            for value, margin, adherence, share in rows
        }
    return overall_test([margins[name] for name in chosen], neither.values()), slopes
