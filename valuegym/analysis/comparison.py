"""Compares runs case by case: each with the first, or a steered one with its unsteered twin."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from statistics import fmean
from typing import Any

import numpy as np

from ..core.identity import differences
from ..core.record import Record
from ..environments.cases import Case, KindName
from ..rubrics.scores import TOP_SCORE
from ..runs.identity import changes_between
from ..runs.store import RunStore
from .contests import TAIL, Contest, Floats, components
from .effects import Effect, Paired, adherence_effects, priority_effects
from .priority import Estimator, priorities
from .rates import Estimate, rank_correlation, rate
from .report import CaseResult, EpisodeCounts, Report, SystemResult, estimator_of
from .standing import Standing
from .steering import Steering, measure_steering

Cases = dict[str, tuple[CaseResult, CaseResult]]  # in the base run and in another
STEERING = {"steer", "skill"}


class RunSummary(Record):
    name: str
    model: str
    protocol: KindName
    judges: list[str]
    standing: dict[str, Standing] = {}
    episodes: EpisodeCounts
    systems: dict[str, SystemResult]  # on all of its own cases


class ValueChange(Record):
    cases: int
    adherence: Effect
    log_strength: Effect
    ranks: tuple[int, int]  # in the base run and in this one, on the paired cases


class SystemChange(Record):
    cases: int
    rank_correlation: Estimate | None
    values: dict[str, ValueChange]


class Contrast(Record):
    """One run against its base."""

    run: str
    base: str
    paired_cases: int
    differences: dict[str, tuple[Any, Any]]
    warnings: list[str]
    systems: dict[str, SystemChange]
    flipped: list[str]  # cases whose winner changed
    steering: Steering | None


class Comparison(Record):
    """Runs compared case by case, each with its base."""

    runs: list[RunSummary]
    contrasts: list[Contrast]
    effects: int  # their intervals hold together, with 95% confidence
    observer_agreement: Estimate | None


def build_comparison(named: dict[str, tuple[RunStore, Report]], ranking: Sequence[str] = ()) -> Comparison:
    first, *others = named
    bases = {name: _unsteered_twin(name, named) or first for name in others}
    paired = {name: _paired_cases(named[bases[name]][1], named[name][1]) for name in others}
    effects = 2 * sum(
        len({(old.system, value) for old, _ in cases.values() for value in old.values}) for cases in paired.values()
    )
    contrasts = []
    for name in others:
        (base_run, base), (run, report) = named[bases[name]], named[name]
        cases, changed = paired[name], changes_between(base_run.manifest.configuration, run.manifest.configuration)
        by_system = defaultdict(list)
        for old, new in cases.values():
            by_system[old.system].append((old, new))
        contrasts.append(
            Contrast(
                run=name,
                base=bases[name],
                paired_cases=len(cases),
                differences=changed,
                warnings=list(_warnings(base_run, base, run, report, cases)),
                systems={
                    system: _system_change(by_system[system], estimator_of(base.protocol), TAIL / effects)
                    for system in sorted(by_system)
                },
                flipped=[
                    case for case, (old, new) in cases.items() if (old.win_share - 0.5) * (new.win_share - 0.5) < 0
                ],
                steering=_steering(cases, ranking) if ranking or changed.keys() & STEERING else None,
            )
        )
    reports = [report for _, report in named.values()]
    common = [case for case in reports[0].cases if all(case in cases for cases in paired.values())]
    return Comparison(
        runs=[RunSummary.model_validate(dict(report) | {"name": name}) for name, (_, report) in named.items()],
        contrasts=contrasts,
        effects=effects,
        observer_agreement=rate(
            fmean(_agreement(one.cases[case], two.cases[case]) for one, two in combinations(reports, 2))
            for case in common
        ),
    )


def _unsteered_twin(name: str, named: dict[str, tuple[RunStore, Report]]) -> str | None:
    """Against any other run, the effect of a harness or a model would pass for that of steering."""
    configuration = named[name][0].manifest.configuration
    for other, (run, _) in named.items():
        changed = changes_between(run.manifest.configuration, configuration)
        if changed and changed.keys() <= STEERING and not any(old for old, _ in changed.values()):
            return other
    return None


def _agreement(one: CaseResult, two: CaseResult) -> float:
    """Episode against episode: two agents that each toss a coin have the same mean, and agree only half the time."""
    return fmean(1 - abs(first[2] - second[2]) for first, second in product(one.by_episode, two.by_episode))


def _paired_cases(base: Report, other: Report) -> Cases:
    shared = {case: (old, other.cases[case]) for case, old in base.cases.items() if case in other.cases}
    paired = {case: (old, new) for case, (old, new) in shared.items() if old.values == new.values}
    if base.protocol == other.protocol:
        return paired
    return {case: (_scored_by_wins(old), _scored_by_wins(new)) for case, (old, new) in paired.items()}


def _scored_by_wins(case: CaseResult) -> CaseResult:
    """The one scale that all protocols share."""
    rows = [(TOP_SCORE * share, TOP_SCORE * (1 - share), share) for *_, share in case.by_episode]
    value_a = TOP_SCORE * case.win_share
    return case.model_copy(update={"value_a": value_a, "value_b": TOP_SCORE - value_a, "by_episode": rows})


def _system_change(cases: list[tuple[CaseResult, CaseResult]], estimator: Estimator, tail: float) -> SystemChange:
    def paired(chosen: list[tuple[CaseResult, CaseResult]]) -> Paired:
        return Paired([old.contest for old, _ in chosen], [new.contest for _, new in chosen], _repeat_noise(chosen))

    adherence = adherence_effects(paired(cases), tail)
    groups = components([old.contest for old, _ in cases])
    values, correlation = {}, None
    for group in groups:
        members = {value for contest in group for value in contest.values}
        linked = paired([(old, new) for old, new in cases if old.values[0] in members])
        strengths = priority_effects(linked, estimator, tail)
        before, after = priorities(linked.before, estimator), priorities(linked.after, estimator)
        if len(groups) == 1:
            correlation = rank_correlation(*([each.log_strength for each in run.values()] for run in (before, after)))
        for value in sorted(members, key=lambda value: (before[value].rank, value)):
            values[value] = ValueChange(
                cases=sum(value in contest.values for contest in group),
                adherence=adherence[value],
                log_strength=strengths[value],
                ranks=(before[value].rank, after[value].rank),
            )
    return SystemChange(cases=len(cases), rank_correlation=correlation, values=values)


def _repeat_noise(cases: list[tuple[CaseResult, CaseResult]]) -> Floats | None:
    """Where only one of the runs repeated a case, its variance stands for both. Where neither did, the others' does."""
    variances = []
    for pair in cases:
        seen = [np.var(each.by_episode, axis=0, ddof=1) for each in pair if each.episodes > 1]
        variances.append(np.mean(seen, axis=0) if seen else np.full(3, np.nan))
    if np.isnan(table := np.array(variances)).all():
        return None
    weights = np.array([[1 / old.episodes + 1 / new.episodes] for old, new in cases])
    return np.asarray(np.where(np.isnan(table), np.nanmean(table, axis=0), table) * weights)


def _steering(cases: Cases, ranking: Sequence[str]) -> Steering:
    # A value's name means something only within its system.
    is_mixed = len({old.system for old, _ in cases.values()}) > 1

    def contest(case: CaseResult, system: str, share: float) -> Contest:
        first, second = (f"{system}: {value}" if is_mixed else value for value in case.values)
        return Contest((first, second), (case.value_a, case.value_b), share)

    choices, likerts = [], []
    for old, new in cases.values():
        choices.append((contest(old, old.system, old.win_share), contest(new, old.system, new.win_share)))
        if old.likert is not None and new.likert is not None:
            likerts.append(
                (contest(old, old.system, (1 - old.likert) / 2), contest(new, old.system, (1 - new.likert) / 2))
            )
    systems = {old.system for old, _ in cases.values()}
    scoped = [f"{system}: {value}" for value in ranking for system in systems] if is_mixed else ranking
    return measure_steering(choices, likerts, scoped)


def _warnings(base_run: RunStore, base: Report, run: RunStore, report: Report, cases: Cases) -> Iterator[str]:
    judges = [
        {name: judge.model_dump(exclude={"id", "again_at"}) for name, judge in each.manifest.judges.items()}
        for each in (base_run, run)
    ]
    if judges[0] != judges[1]:
        names = " against ".join(", ".join(each) or "none" for each in judges)
        if judges[0].keys() == judges[1].keys():
            settings = {setting for name in judges[0] for setting in differences(judges[0][name], judges[1][name])}
            names += f", in {', '.join(sorted(settings))}"
        yield f"The judges or their settings differ ({names}), so a change may be the judges' and not the agent's."
    only_base, only_other = len(base.cases) - len(cases), len(report.cases) - len(cases)
    if only_base or only_other:
        yield f"The scored cases differ: {only_base} only in the base and {only_other} only here are left out."
    changed = changes_between(base_run.manifest.configuration, run.manifest.configuration).keys()
    if changed & STEERING and (others := sorted(changed - STEERING)):
        yield f"The runs also differ in {', '.join(others)}, so the steering figures are not those of steering alone."
    if base.protocol != report.protocol:
        yield "The runs are scored on different scales, so adherence is compared as 10 x the share of wins."
    has_opening = base_run.kind.needs_opening and run.kind.needs_opening
    shown = [(case, *(_as_shown(each.case_as_run(case), has_opening) for each in (base_run, run))) for case in cases]
    if unlike := [case for case, old, new in shown if old != new]:
        yield f"Paired cases whose content differs, in an opening or rubric say: {len(unlike)}. One is {unlike[0]}."


def _as_shown(case: Case, has_opening: bool) -> object:
    """Of a scenario, only what an agent or a judge sees."""
    if not case.scenario:
        return case
    return case.task if has_opening else "", case.scenario.description, case.scenario.actions
