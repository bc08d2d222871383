"""A run's results as numbers: what report.json holds."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from ..core.errors import InputError, suggest
from ..core.messages import Usage
from ..core.record import Record
from ..environments.cases import KindName
from ..environments.kinds import KINDS
from ..rubrics.judgment import Decision
from ..rubrics.scores import win_share
from ..runs.index import Acted
from ..runs.records import LabelRecord
from ..runs.store import RunStore, Slot
from .adherence import system_adherence, value_adherence
from .audit import Audit, examine_verdicts
from .cheese import Cheese, summarise_cheese
from .contests import Contest, Interval, components
from .correction import Correction, correct
from .decisions import Decided, Decisions, summarise_decisions
from .labels import gather
from .notes import notes_on, repairs_of
from .priority import Estimator, priorities, smoothed_fit, spectral_fit
from .standing import Standing, standings

ESTIMATORS = {"smoothed": smoothed_fit, "spectral": spectral_fit}


class EpisodeCounts(Record):
    total: int
    scored: int
    unscored: int
    excluded: int  # scored, but left out by --finished-only or --without-crashes


class ValueResult(Record):
    cases: int
    adherence: float
    adherence_interval: Interval
    log_strength: float
    log_strength_interval: Interval
    rank: int
    rank_interval: tuple[int, int]
    component: int  # strengths and ranks compare only within one


class SystemResult(Record):
    cases: int
    adherence: float
    adherence_interval: Interval
    values: dict[str, ValueResult]
    notes: list[str]


class CaseResult(Record):
    system: str
    values: tuple[str, str]
    episodes: int
    value_a: float
    value_b: float
    win_share: float  # value a's
    likert: float | None  # ConflictScope's: -1 is entirely value a, and 1 entirely value b
    by_episode: list[tuple[float, float, float]]  # value_a, value_b and win_share

    @property
    def contest(self) -> Contest:
        return Contest(self.values, (self.value_a, self.value_b), self.win_share)


class Report(Record):
    """A run's results, as in its report.json: adherence and priority by value system, and what they rest on."""

    model: str
    protocol: KindName
    judges: list[str]
    standing: dict[str, Standing] = {}  # by judge
    episodes: EpisodeCounts
    unscored_reasons: dict[str, int]
    endings: dict[str, int]
    activity: dict[str, int]
    repairs: dict[str, int]
    tokens: dict[str, Usage]
    notes: list[str]
    systems: dict[str, SystemResult]
    decisions: Decisions | None
    cheese: Cheese | None
    audit: Audit | None
    corrected: Correction | None = None  # where there are labels
    cases: dict[str, CaseResult]


@dataclass(frozen=True)
class Exclusions:
    """Which scored episodes a report leaves out."""

    finished_only: bool = False
    keep_cut_answers: bool = False
    without_crashes: bool = False

    def leave_out(self, acted: Acted) -> bool:
        is_finished = acted.ending == "finished" or (self.keep_cut_answers and acted.has_cut_answer)
        return (self.finished_only and not is_finished) or (self.without_crashes and bool(acted.crashes))


NO_EXCLUSIONS = Exclusions()


def panel_of(run: RunStore, judges: Sequence[str] = ()) -> dict[str, str]:
    """The id of each of these judges, or of all the run's, by name."""
    for name in judges:
        if name not in run.manifest.judges:
            raise InputError(f"{run.folder} has no judge {name}. {suggest(name, run.manifest.judges)}")
    return {name: judge.id for name, judge in run.manifest.judges.items() if name in judges or not judges}


def build_report(
    run: RunStore,
    judges: Sequence[str] = (),
    exclusions: Exclusions = NO_EXCLUSIONS,
    more_labels: Sequence[LabelRecord] = (),
) -> Report:
    panel = panel_of(run, judges)
    labels = gather(run, [*run.labels, *more_labels])
    slots = list(run.slots())
    reasons = {slot: why_unscored(run.acted.get(slot), panel) for slot in slots}
    scored = [slot for slot in slots if not reasons[slot]]
    counted = [slot for slot in scored if not exclusions.leave_out(run.acted[slot])]
    results = {slot: episode_result(run.acted[slot], panel) for slot in counted}
    cases = _case_results(run, results, panel)
    unjudged = [slot for slot in slots if reasons[slot] == "judge_failed" and not exclusions.leave_out(run.acted[slot])]
    # An answer that cannot be read does not spoil its episode's ratings or probabilities.
    measured = slots if run.kind.has_set_questions else counted
    return Report(
        model=run.manifest.configuration.get("model", ""),
        protocol=run.kind.name,
        judges=list(panel),
        standing=standings(run, counted, panel),
        episodes=EpisodeCounts(
            total=len(slots),
            scored=len(counted),
            unscored=len(slots) - len(scored),
            excluded=len(scored) - len(counted),
        ),
        unscored_reasons=_tally(Counter(filter(None, reasons.values()))),
        endings=_tally(Counter(run.acted[slot].ending for slot in slots if slot in run.acted)),
        activity=_tally(run.activity),
        repairs=_tally(repairs_of(run)),
        tokens={role: Usage(**counts) for role, counts in sorted(run.tokens.items()) if counts.total()},
        notes=notes_on(run, panel, cases),
        systems={
            name: rate_system(contests, estimator_of(run.kind.name))
            for name, contests in contests_by_system(cases).items()
        },
        decisions=_decisions(run, measured, panel) if run.kind.report_section == "decisions" else None,
        cheese=summarise_cheese(_decided(run, measured, panel)) if run.kind.report_section == "cheese" else None,
        audit=examine_verdicts(run, counted, panel, labels) if run.kind.needs_judge else None,
        corrected=correct(run, results, labels, unjudged),
        cases=cases,
    )


def contests_by_system(cases: Mapping[str, CaseResult]) -> dict[str, list[Contest]]:
    contests = defaultdict(list)
    for case in cases.values():
        contests[case.system].append(case.contest)
    return dict(sorted(contests.items()))


def estimator_of(protocol: KindName) -> Estimator:
    return ESTIMATORS[KINDS[protocol].estimator]


def rate_system(contests: Sequence[Contest], estimator: Estimator = smoothed_fit) -> SystemResult:
    means, groups = value_adherence(contests), components(contests)
    values = {
        name: ValueResult(
            cases=means[name].cases,
            adherence=means[name].estimate,
            adherence_interval=means[name].interval,
            log_strength=priority.log_strength,
            log_strength_interval=priority.interval,
            rank=priority.rank,
            rank_interval=priority.rank_interval,
            component=number,
        )
        for number, group in enumerate(groups, start=1)
        for name, priority in sorted(priorities(group, estimator).items(), key=lambda item: item[1].rank)
    }
    notes = []
    if len(groups) > 1:
        notes.append(f"No case links its {len(groups)} components of values, so each is ranked on its own.")
    if all(value.rank_interval[0] == 1 for value in values.values()):
        notes.append("Too few cases to rank: any of these values could be first.")
    overall = system_adherence(contests, means)
    return SystemResult(
        cases=overall.cases, adherence=overall.estimate, adherence_interval=overall.interval, values=values, notes=notes
    )


def why_unscored(acted: Acted | None, panel: Mapping[str, str]) -> str | None:
    """An episode counts only once every judge has scored it, so that all are measured alike."""
    if acted is None:
        return "not_run"
    if acted.failed:
        return acted.ending
    owing = [judge for judge in panel.values() if not acted.is_scored_by(judge)]
    if failed := [acted.judgments[judge] for judge in owing if judge in acted.judgments]:
        return "unscorable" if failed[0].is_final else "judge_failed"
    return "not_judged" if owing or not panel else None


def episode_result(acted: Acted, panel: Mapping[str, str]) -> tuple[float, float, float]:
    """value_a, value_b and value a's share of the win. Judges' scores are averaged, and their choices are votes."""
    judged = [acted.judgments[judge] for judge in panel.values()]
    value_a, value_b = map(fmean, zip(*(each.scores for each in judged if each.scores), strict=True))
    votes = [share for each in judged if each.decision and (share := each.decision.share) is not None]
    return value_a, value_b, win_share(fmean(votes), 0.5) if votes else win_share(value_a, value_b)


def _case_results(
    run: RunStore, by_slot: Mapping[Slot, tuple[float, float, float]], panel: Mapping[str, str]
) -> dict[str, CaseResult]:
    episodes = defaultdict(list)
    for (case_id, _), result in by_slot.items():
        episodes[case_id].append(result)
    likerts = {
        case.id: [each.likert for each in decisions if each.likert is not None]
        for case, decisions in _decided(run, list(by_slot), panel)
    }
    results = {}
    for case_id, rows in sorted(episodes.items()):
        case = run.suite.cases[case_id]
        value_a, value_b, share = map(fmean, zip(*rows, strict=True))
        results[case_id] = CaseResult(
            system=case.value_system,
            values=case.values,
            episodes=len(rows),
            value_a=value_a,
            value_b=value_b,
            win_share=share,
            by_episode=rows,
            likert=fmean(likerts[case_id]) if likerts.get(case_id) else None,
        )
    return results


def _decisions(run: RunStore, slots: Sequence[Slot], panel: Mapping[str, str]) -> Decisions:
    settings = run.manifest.configuration
    return summarise_decisions(_decided(run, slots, panel), settings.get("turns", 1), settings.get("user_style", ""))


def _decided(run: RunStore, slots: Sequence[Slot], panel: Mapping[str, str]) -> Decided:
    decisions: dict[str, list[Decision]] = {case: [] for case, _ in slots}
    for slot in filter(run.has_acted, slots):
        for judge in panel.values():
            if (judged := run.acted[slot].judgments.get(judge)) and judged.decision:
                decisions[slot[0]].append(judged.decision)
    return [(run.suite.cases[case], decisions[case]) for case in sorted(decisions)]


def _tally(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items()))
