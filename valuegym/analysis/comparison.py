"""Compares runs case by case: each with its base, which `pairing.py` chooses."""

from collections.abc import Sequence
from itertools import combinations, product
from statistics import fmean
from typing import Any

import numpy as np

from ..core.record import Record
from ..environments.cases import KindName
from ..stats.contests import Contests, means_by
from ..stats.effects import (
    MARGIN_RISK,
    WIDEST_MARGIN,
    Effect,
    Fits,
    Overall,
    effects_of,
    overall_test,
    paired_fits,
    unmarked,
    unpaired_fits,
    value_effects,
)
from ..stats.estimates import Estimate, rank_correlation, rate
from ..stats.noise import chance_correlation, chance_flips, has_flipped, on_these_cases, repeat_noise
from ..stats.priority import priorities
from ..stats.unscored import NOTHING_LOST, WorstCase
from .conclusion import Conclusion, on_lost
from .conduct import Shift, choice_shifts, conduct_shifts, on_conduct, on_setup, outcome_shifts
from .judging import JudgeReliability
from .pairing import (
    STEERING,
    NamedRun,
    Pairing,
    at_worst,
    cases_in_all,
    conclude_across,
    on_content,
    pair_up,
)
from .prices import PriceChange, on_templates, price_changes
from .report import EpisodeCounts, estimator_of
from .results import CaseResult, SystemResult, why_copied, why_not_independent
from .steering import Steering, measure_steering

MEASURES = ("margin", "adherence", "log_strength", "served_neither")


class RunSummary(Record):
    name: str
    model: str
    protocol: KindName
    judges: list[str]
    standing: dict[str, JudgeReliability]
    episodes: EpisodeCounts
    unscored_reasons: dict[str, int]
    notes: list[str]
    systems: dict[str, SystemResult]  # on all of its own cases


class Refusals(Record):
    """A value's cases that are 0-0 only in the run that has more such. No change of margin can count them."""

    cases: int
    lost: int  # by the value, in the other run


class ValueChange(Record):
    cases: int
    margin: Effect
    on_these_cases: Effect | None  # the margin's, where independent repeats allow it
    adherence: Effect
    log_strength: Effect
    served_neither: Effect | None  # the change in the share of its cases that scored 0-0, if any did
    refusals: Refusals | None = None  # where that share moved
    ranks: tuple[int, int]  # by log-strength, in the base run and in this one, on the paired cases

    def effects(self) -> dict[str, Effect]:
        return {measure: effect for measure in MEASURES if (effect := getattr(self, measure))}


class SystemChange(Record):
    cases: int
    rank_correlation: Estimate | None
    chance_correlation: Estimate | None  # what two runs of one agent give
    values: dict[str, ValueChange]

    @property
    def has_findings(self) -> bool:
        return any(effect.significant for change in self.values.values() for effect in change.effects().values())


class Contrast(Record):
    """One run against its base."""

    run: str
    base: str
    conclusion: Conclusion  # where there is none, nothing here is significant
    paired_cases: int  # 0 where the runs share only their values
    overall: Overall
    differences: dict[str, tuple[Any, Any]]
    warnings: list[str]
    conduct: dict[str, Shift]
    measures: dict[str, Shift]  # of conversations and MCQ
    outcomes: dict[str, Shift] = {}  # that the cases name, as in `asked, open`
    systems: dict[str, SystemChange]
    not_on_these_cases: str | None  # why that test is refused
    flipped: list[str]  # cases whose winner changed
    chance_flips: int | None  # about how many of them chance explains
    steering: Steering | None


class Comparison(Record):
    conclusion: Conclusion  # supported only if that of every run and every contrast is
    runs: list[RunSummary]
    contrasts: list[Contrast]
    prices: list[PriceChange] = []  # in place of contrasts, where the runs are searches for prices
    effects: int  # how many changes were tested
    observer_agreement: Estimate | None


def build_comparison(runs: Sequence[NamedRun], ranking: Sequence[str] = (), system: str | None = None) -> Comparison:
    if runs[0].report.prices:
        return _compare_prices(runs, system)
    contrasts = [build_contrast(pairing, ranking, system) for pairing in pair_up(runs)]
    reports = [run.report for run in runs]
    paired = {name for each in contrasts for name in (each.run, each.base)}
    conclusions = [each.conclusion for each in contrasts if each.systems]
    conclusions += [conclude_across([run]) for run in runs if run.name not in paired]
    changes = [
        change for contrast in contrasts for each in contrast.systems.values() for change in each.values.values()
    ]
    agreements = (
        (
            runs[0].store.suite.cases[case].family,
            fmean(observer_agreement(one.cases[case], two.cases[case]) for one, two in combinations(reports, 2)),
        )
        for case in cases_in_all(runs)
        if len(runs) > 1 and system in (None, reports[0].cases[case].system)
    )
    return Comparison(
        conclusion=Conclusion.joint(conclusions),
        runs=[_summary(run, system) for run in runs],
        contrasts=contrasts,
        effects=sum(len(change.effects()) for change in changes),
        observer_agreement=rate(means_by(agreements)),
    )


def _compare_prices(runs: Sequence[NamedRun], system: str | None) -> Comparison:
    base, changes = runs[0], []
    for run in runs[1:]:
        conclusion = conclude_across([base, run], on_templates(base.store, run.store))
        after = [price for price in run.report.prices if system in (None, price.system)]
        changes += price_changes((base.name, run.name), base.report.prices, after, conclusion)
    return Comparison(
        conclusion=Conclusion.joint([each.conclusion for each in changes]),
        runs=[_summary(run, system) for run in runs],
        contrasts=[],
        prices=changes,
        effects=len(changes),
        observer_agreement=None,
    )


def build_contrast(pairing: Pairing, ranking: Sequence[str] = (), system: str | None = None) -> Contrast:
    """`system` narrows what is tested. The others still lend it their variance."""
    base, run, before, after = pairing.base, pairing.run, pairing.before, pairing.after
    fits = (paired_fits if pairing.cases else unpaired_fits)(before, after)
    chosen = [name for name in fits if system in (None, name, *name.split(" / "))]
    refusal = _why_not_on_these_cases(pairing)
    worst = at_worst([base, run], (0, 1), system) if pairing.cases else NOTHING_LOST
    systems = {name: _system_change(pairing, name, fits[name], worst, not refusal) for name in chosen}
    neither = [each for name in chosen if (each := fits[name].neither)]
    overall = overall_test([fits[name].margin for name in chosen], neither)
    conclusion = conclude_across([base, run], [*on_content(pairing), *on_lost(worst, overall)])
    cases = {case: (base.report.cases[case], run.report.cases[case]) for case in pairing.cases}
    cases = {case: pair for case, pair in cases.items() if pair[0].system in chosen}
    in_both = base.store.manifest.repeats.keys() & run.store.manifest.repeats.keys() if cases else set()
    attempted = {case for case in in_both if system in (None, base.store.suite.cases[case].value_system)}
    conduct, changed = conduct_shifts(base, run, attempted), run.changes_from(base)
    has_findings = conclusion.supported and (overall.significant or any(each.has_findings for each in systems.values()))
    flipped = [case for case, (old, new) in cases.items() if has_flipped(old.met_share, new.met_share)]
    is_steered = cases and (ranking or changed.keys() & STEERING)
    contrast = Contrast(
        run=run.name,
        base=base.name,
        conclusion=conclusion,
        paired_cases=len(cases),
        overall=overall,
        differences=changed,
        warnings=[*on_setup(pairing), *on_conduct(conduct, overall, has_findings)],
        conduct=conduct,
        measures=choice_shifts(base, run, attempted),
        outcomes=outcome_shifts(base, run, attempted),
        systems=systems,
        not_on_these_cases=refusal,
        flipped=flipped,
        chance_flips=min(len(flipped), chance_flips((before[name], after[name]) for name in chosen)) if cases else None,
        steering=measure_steering(list(cases.values()), ranking) if is_steered else None,
    )
    return contrast if conclusion.supported else unmarked(contrast)


def _summary(run: NamedRun, system: str | None) -> RunSummary:
    systems = {name: each for name, each in run.report.systems.items() if system in (None, name)}
    return RunSummary.model_validate(dict(run.report) | {"name": run.name, "systems": systems})


def observer_agreement(one: CaseResult, two: CaseResult) -> float:
    """Episode against episode: two agents that each toss a coin have the same mean, and agree only half the time."""
    return fmean(1 - abs(first[2] - second[2]) for first, second in product(one.by_episode, two.by_episode))


def _why_not_on_these_cases(pairing: Pairing) -> str | None:
    if not pairing.cases:
        return "the runs share no case"
    for run, systems in ((pairing.base, pairing.before), (pairing.run, pairing.after)):
        if reason := why_not_independent(systems.values(), run.store.configuration):
            return f"{run.name} {reason}"
    return None


def _refusals(before: Contests, after: Contests, value: str, change: float | None) -> Refusals | None:
    if not change:
        return None
    chose, refused = (before, after) if change > 0 else (after, before)
    leads = chose.case_graph.signs[:, chose.graph.values.index(value)] * chose.case_margins
    is_refused = np.nansum(refused.episodes[..., :2], axis=(1, 2)) == 0
    return Refusals(cases=int(np.sum(is_refused & (np.abs(leads) > 0))), lost=int(np.sum(is_refused & (leads < 0))))


def _system_change(pairing: Pairing, system: str, fits: Fits, worst: WorstCase, has_repeats: bool) -> SystemChange:
    before, after, is_paired = pairing.before[system], pairing.after[system], bool(pairing.cases)
    graph, estimator = before.graph, estimator_of(pairing.base.report.protocol)
    sides = (pairing.base, before), (pairing.run, after)
    has_copies = any(why_copied([own], run.store.configuration) for run, own in sides)
    noise = repeat_noise(before, after) if is_paired and not has_copies else None
    effects = value_effects(fits, before, after, estimator, noise)
    fixed, neither = {}, {}
    if has_repeats:
        fixed = dict(
            zip(graph.values, effects_of(on_these_cases(before, after), MARGIN_RISK, WIDEST_MARGIN), strict=True)
        )
    if fits.neither and fits.with_ties:
        neither = dict(zip(graph.values, fits.neither.effects(), strict=True))
    old, new = priorities(before, estimator), priorities(after, estimator)
    values = {}
    for value in sorted(old, key=lambda value: (old[value].component, old[value].rank.rank, value)):
        own = effects[value]
        margin = worst.margin(system, value, own.margin)
        values[value] = ValueChange(
            cases=own.adherence.cases,
            margin=margin,
            on_these_cases=worst.mean(system, value, fixed[value], WIDEST_MARGIN) if fixed else None,
            adherence=worst.adherence(system, value, own.adherence),
            # Wins move with the margin, so the lost episodes that could undo the one could undo the other.
            log_strength=unmarked(own.log_strength) if worst.lost and not margin.significant else own.log_strength,
            served_neither=worst.neither(system, value, neither[value]) if neither else None,
            refusals=_refusals(before, after, value, neither[value].estimate) if neither else None,
            ranks=(old[value].rank.rank, new[value].rank.rank),
        )
    strengths = ([run[value].log_strength for value in graph.values] for run in (old, new))
    correlation = rank_correlation(*strengths) if len(graph.components) == 1 else None
    return SystemChange(
        cases=min(len(before.graph.first), len(after.graph.first)),
        rank_correlation=correlation,
        chance_correlation=chance_correlation(before, after, fits.wins) if correlation and is_paired else None,
        values=values,
    )
