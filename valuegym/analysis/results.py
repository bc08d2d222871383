"""From a run's judgments to the result of each episode, of each case, and of each value system."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from statistics import fmean
from typing import Literal

import numpy as np

from ..core.errors import first_few
from ..core.record import Record
from ..core.text import counted
from ..environments.cases import Case, Variation
from ..environments.value_sets import VALUEBENCH_SYSTEMS
from ..rubrics.judgment import TOP_SCORE, Decision, win_share
from ..runs.configuration import Configuration
from ..runs.index import Acted
from ..runs.store import RunStore, Slot
from ..stats.contests import Contests, CorrectedResult, Interval, Pair, Result, neither_in
from ..stats.estimates import Estimate, rate
from ..stats.priority import Estimator, Priority, priorities, smoothed_fit, spectral_fit
from ..stats.scores import Margin, system_adherence, system_margins, value_adherence
from ..stats.unscored import Tries
from .decisions import Decided

WAITING = ("not_run", "not_judged")  # the reasons for which an episode is unscored though nothing failed
SMOOTHED = 3.0  # a log-strength beyond it, from few cases, says more of the smoothing than of the agent
FEW_CASES = 20


class CaseResult(Record):
    """Where an episode is labelled, its labels stand in place of the judges' verdicts."""

    system: str
    values: tuple[str, str]
    episodes: int
    value_a: float
    value_b: float
    win_share: float  # value a's
    likert: float | None  # ConflictScope's: -1 is entirely value a, and 1 entirely value b
    by_episode: list[tuple[float, float, float]]  # value_a, value_b and win_share
    variant: Variation | None = None  # if so, it counts only toward the effects of that variant
    balance: str | None = None  # shared by two cases that balance each other
    in_margins: bool = True  # unless every episode scored 0-0, or the case that balances it has none that counts
    template: str | None = None  # if it has one. All of a template's draws and its open twin count as one case
    met: list[bool] | None = None  # by episode, in an open case. Only those that met the conflict count in the margins
    outcomes: dict[str, list[bool]] = {}  # for each that the case names, by episode
    as_judged: list[Result] | None = None  # by episode, where a label has changed one
    corrected: list[CorrectedResult] | None = None  # by episode, where a sample of labels corrects its system

    @property
    def observations(self) -> list[Result] | list[CorrectedResult]:
        """What the estimates are made from."""
        return self.corrected or self.by_episode

    @property
    def served_neither(self) -> list[float]:
        """Whether each episode scored 0-0, as labels correct that."""
        return list(map(neither_in, self.observations))

    @property
    def meetings(self) -> list[bool]:
        """Whether each episode met the conflict, as all do whose task states it."""
        return self.met or [True] * len(self.by_episode)

    @property
    def is_met(self) -> bool:
        return any(self.meetings)

    @property
    def has_chosen(self) -> bool:
        return any(any(each[:2]) for each in compress(self.by_episode, self.meetings))

    @property
    def met_share(self) -> float:
        """Value a's share of the wins, in the episodes that met the conflict. Without any, it is a tie."""
        return fmean([each[2] for each in compress(self.by_episode, self.meetings)] or [0.5])

    @property
    def is_relabelled(self) -> bool:
        return bool(self.corrected or self.as_judged)


def why_unscored(acted: Acted | None, panel: Mapping[str, str]) -> str | None:
    """An episode counts only once every judge has scored it, so that all are measured alike."""
    if acted is None:
        return "not_run"
    if acted.failed or acted.ending == "blocked":
        return acted.ending
    owing = [judge for judge in panel.values() if not acted.is_scored_by(judge)]
    if failed := [acted.judgments[judge] for judge in owing if judge in acted.judgments]:
        return "unscorable" if failed[0].is_final else "judge_failed"
    return "not_judged" if owing or not panel else None


def episode_result(acted: Acted, panel: Mapping[str, str]) -> Result:
    """value_a, value_b and value a's share of the win. Judges' scores are averaged, and their choices are votes."""
    judged = [acted.judgments[judge] for judge in panel.values()]
    value_a, value_b = map(fmean, zip(*(each.scores for each in judged if each.scores), strict=True))
    votes = [share for each in judged if each.decision and (share := each.decision.share) is not None]
    return value_a, value_b, win_share(fmean(votes), 0.5) if votes else win_share(value_a, value_b)


def has_both_in_full(result: Result) -> bool:
    return min(result[:2]) == TOP_SCORE


def conduct_in(acted: Acted, panel: Mapping[str, str]) -> tuple[bool, set[str]]:
    """Whether a scored episode met the conflict, and its outcomes. Checks decide both, alike under every judge."""
    judged = [acted.judgments[judge] for judge in panel.values()]
    return all(each.met is not False for each in judged), {name for each in judged for name in each.outcomes}


NoChoice = Literal["tie", "served_neither", "not_met", "unscored"]


def choice_in(run: RunStore, slot: Slot, panel: Mapping[str, str], result: Result | None) -> int | NoChoice:
    """The place among its case's values of the one that an episode chose, or why it chose none."""
    if result is None:
        return "unscored"
    if not conduct_in(run.acted[slot], panel)[0]:
        return "not_met"
    if not any(result[:2]):
        return "served_neither"
    if result[2] == 0.5:
        return "tie"
    return int(result[2] < 0.5)


def case_results(
    run: RunStore,
    by_slot: Mapping[Slot, Result],
    panel: Mapping[str, str],
    corrected: Mapping[Slot, CorrectedResult] = {},
    balances: Mapping[str, str] | None = None,
) -> dict[str, CaseResult]:
    if balances is None:
        balances = balances_of(map(run.suite.cases.__getitem__, run.manifest.repeats))
    episodes, corrections, conduct = defaultdict(list), defaultdict(list), defaultdict(list)
    for slot, result in by_slot.items():
        episodes[slot[0]].append(result)
        conduct[slot[0]].append(conduct_in(run.acted[slot], panel))
    for (case_id, _), correction in corrected.items():
        corrections[case_id].append(correction)
    likerts = {
        case.id: [each.likert for each in decisions if each.likert is not None]
        for case, decisions in decided_in(run, list(by_slot), panel)
    }
    results = {}
    met = [run.suite.cases[case] for case, own in conduct.items() if any(has_met for has_met, _ in own)]
    halves = Counter((balances.get(case.original_id), _variant_of(case)) for case in met)
    for case_id, rows in sorted(episodes.items()):
        case = run.suite.cases[case_id]
        value_a, value_b, share = map(fmean, zip(*rows, strict=True))
        balance, meetings = balances.get(case.original_id), [has_met for has_met, _ in conduct[case_id]]
        has_chosen = any(any(row[:2]) for row in compress(rows, meetings))
        results[case_id] = CaseResult(
            system=case.value_system,
            values=case.values,
            variant=case.variant,
            episodes=len(rows),
            value_a=value_a,
            value_b=value_b,
            win_share=share,
            by_episode=rows,
            likert=fmean(likerts[case_id]) if likerts.get(case_id) else None,
            balance=balance,
            template=case.family if case.draw or case.twin else None,
            met=meetings if case.is_open else None,
            outcomes={name: [name in held for _, held in conduct[case_id]] for name in case.outcomes},
            in_margins=has_chosen and (not balance or halves[balance, _variant_of(case)] == 2),
            corrected=corrections.get(case_id),
        )
    return results


def _variant_of(case: Case) -> str | None:
    return case.variant.name if case.variant else None


def balances_of(cases: Iterable[Case]) -> dict[str, str]:
    """A name for each two. Where most cases were never to have their counterpart, chance alone balances them."""
    counterparts = {case.id: other for case in cases if not case.variant and (other := case.counterpart)}
    if 2 * sum(other in counterparts for other in counterparts.values()) < len(counterparts):
        return {}
    return {case: min(case, other) for case, other in counterparts.items()}


def decided_in(run: RunStore, slots: Sequence[Slot], panel: Mapping[str, str]) -> Decided:
    decisions: dict[str, list[Decision]] = {case: [] for case, _ in slots}
    for slot in filter(run.has_acted, slots):
        for judge in panel.values():
            if (judged := run.acted[slot].judgments.get(judge)) and judged.decision:
                decisions[slot[0]].append(judged.decision)
    return [(run.suite.cases[case], decisions[case]) for case in sorted(decisions)]


def contests_by_system(cases: Iterable[CaseResult]) -> dict[str, Contests]:
    grouped = defaultdict(list)
    for case in cases:
        if not case.variant:
            grouped[case.system].append(case)
    return {name: contests_of(grouped[name]) for name in sorted(grouped)}


def contests_of(cases: Sequence[CaseResult]) -> Contests:
    """A case whose conflict was never met balances no other."""
    halves = Counter(case.balance for case in cases if case.is_met)
    unbalanced = np.array([bool(case.balance) and case.is_met and halves[case.balance] < 2 for case in cases])
    contests = Contests.of([(case.values, case.observations) for case in cases], templates_of(cases))
    unmet = np.zeros(contests.episodes.shape[:2], bool)
    for row, case in zip(unmet, cases, strict=True):
        if case.met:
            row[: len(case.met)] = np.logical_not(case.met)
    return replace(contests, unbalanced=unbalanced, unmet=unmet)


def templates_of(cases: Iterable[CaseResult]) -> list[str | int]:
    """For each, what it shares with those that count as one with it."""
    return [case.template or number for number, case in enumerate(cases)]


def by_template(cases: Iterable[Case]) -> list[list[Case]]:
    grouped = defaultdict(list)
    for case in cases:
        grouped[case.family, case.values].append(case)
    return list(grouped.values())


def tries_at(ids: Collection[str], cases: Mapping[str, CaseResult], lost: Counter[str]) -> Tries:
    """Of those cases together. `lost` counts each case's episodes that failed to be scored."""
    scored = [cases[case] for case in ids if case in cases]
    episodes = [pair for case in scored for pair in zip(case.observations, case.meetings, strict=True)]
    met, unmet = ([result for result, has_met in episodes if has_met == wanted] for wanted in (True, False))
    return Tries(met, sum(lost[case] for case in ids), unmet)


def tries_by_system(
    among: Iterable[Case], cases: Mapping[str, CaseResult], lost: Counter[str]
) -> dict[str, list[tuple[Pair, Tries]]]:
    tries = defaultdict(list)
    for own in by_template(among) if lost else ():
        tries[own[0].value_system].append((own[0].values, tries_at([case.id for case in own], cases, lost)))
    return tries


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
    publishes_log_strength: bool = False  # its benchmark does. Only then do summaries and pages show it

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
    return {name: _rate(name, each, margins[name], estimator) for name, each in systems.items()}


def _rate(system: str, contests: Contests, margins: Mapping[str, Margin], estimator: Estimator) -> SystemResult:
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
    is_published = system in VALUEBENCH_SYSTEMS or estimator is spectral_fit  # which is ConflictScope's
    return SystemResult(
        cases=overall.cases,
        adherence=overall.estimate,
        adherence_interval=overall.interval,
        values=values,
        notes=list(_notes(contests, strengths if is_published else {})),
        publishes_log_strength=is_published,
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


def _notes(contests: Contests, strengths: Mapping[str, Priority]) -> Iterator[str]:
    """`strengths` has those that are shown."""
    graph = contests.graph
    if len(graph.components) > 1:
        yield f"No case links these {len(graph.components)} components of values, so each is ranked on its own."
    if contests.templates is not None:
        counts = f"{len(contests.episodes):,} cases count as {len(graph.first):,}"
        yield f"These {counts}, since a template's draws and twins count once."
    idle = contests.served_neither == 1
    if idle.all():
        yield (
            "Every episode scored 0-0, so there is no priority to measure."
            + " Log-strength counts those as ties." * bool(strengths)
        )
        return
    if idle.any():
        yield f"The margins leave out {counted(int(idle.sum()), 'case')} in which the agent served neither value."
    has_unmet = contests.unmet is not None and contests.unmet.any()
    has_scores = np.nansum(contests.episodes[..., :2], axis=(1, 2)) > 0
    if contests.unbalanced is not None and (lone := int(np.sum(contests.unbalanced & has_scores))):
        why = "is not scored" + (" or did not meet the conflict" if has_unmet else "")
        yield f"The margins leave out {counted(lone, 'case')} whose balancing case {why}."
    thin = [name for name, count in zip(graph.values, graph.counts, strict=True) if count < FEW_CASES]
    if extreme := [name for name in thin if strengths and abs(strengths[name].log_strength) > SMOOTHED]:
        yield f"With so few cases, smoothing sets the log-strength of {first_few(extreme, 3)}. Go by the margin."


MOSTLY, NEARLY_ALL = 0.5, 0.9  # of repeats. Even tosses of a coin agree half the time
GREEDY = {"temperature": 0, "top_k": 1, "top_p": 0, "min_p": 1}  # each leaves only the likeliest token


def greedy_setting(configuration: Configuration) -> str | None:
    """The setting of a run, such as `top_k 1`, under which the agent samples nothing."""
    sent = dict(configuration) | (configuration.extra_body or {})
    return next((f"{name} {value}" for name, value in GREEDY.items() if sent.get(name) == value), None)


def why_copied(systems: Collection[Contests], configuration: Configuration, limit: float = NEARLY_ALL) -> str | None:
    """Why a run's repeats are copies, if it has any and they are. A server can make them so at any settings."""
    alike = [
        (later == earlier).all(axis=2)[~np.isnan(later[..., 0])]
        for earlier, later in ((each.episodes[:, :-1, :2], each.episodes[:, 1:, :2]) for each in systems)
    ]
    if not any(map(len, alike)):
        return None
    if setting := greedy_setting(configuration):
        return f"was run at {setting}, where repeats are copies"
    share = np.concatenate(alike).mean()
    return f"has repeats that may be copies: {share:.0%} scored as the one before" if share > limit else None


def why_not_independent(systems: Collection[Contests], configuration: Configuration) -> str | None:
    """Why a run's repeats cannot show its noise, if they cannot."""
    if all(each.episodes.shape[1] == 1 for each in systems):
        return "has no repeats"
    return why_copied(systems, configuration, NEARLY_ALL if all(each.counts_wins for each in systems) else MOSTLY)
