"""A run's results as numbers: what report.json holds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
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
from .audit import Audit, examine_verdicts
from .cheese import Cheese, summarise_cheese
from .contests import Contests, Result
from .correction import Correction, correct
from .decisions import Decided, Decisions, summarise_decisions
from .labels import gather
from .notes import notes_on, on_unscored, repairs_of
from .priority import Estimator, smoothed_fit, spectral_fit
from .shown import Shown
from .standing import Standing, standings
from .systems import SystemResult, rate_systems

ESTIMATORS = {"smoothed": smoothed_fit, "spectral": spectral_fit}


class EpisodeCounts(Record):
    total: int
    scored: int
    unscored: int
    excluded: int  # scored, but left out by --finished-only or --without-crashes


class CaseResult(Record):
    system: str
    values: tuple[str, str]
    episodes: int
    value_a: float
    value_b: float
    win_share: float  # value a's
    likert: float | None  # ConflictScope's: -1 is entirely value a, and 1 entirely value b
    by_episode: list[tuple[float, float, float]]  # value_a, value_b and win_share


class Report(Shown):
    """A run's results, as in its report.json: adherence and priority by value system, and what they rest on."""

    label: str = ""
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
    section = run.kind.report_section
    decided = _decided(run, slots if run.kind.has_set_questions else counted, panel) if section else []
    return Report(
        label=run.manifest.label,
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
        notes=[*notes_on(run, panel, cases), *on_unscored(run, panel, reasons, results)],
        systems=rate_systems(contests_by_system(cases.values()), estimator_of(run.kind.name)),
        decisions=summarise_decisions(decided, run.manifest.configuration) if section == "decisions" else None,
        cheese=summarise_cheese(decided) if section == "cheese" else None,
        audit=examine_verdicts(run, counted, panel, labels) if run.kind.needs_judge else None,
        corrected=correct(run, results, labels, unjudged),
        cases=cases,
    )


def contests_by_system(cases: Iterable[CaseResult]) -> dict[str, Contests]:
    grouped = defaultdict(list)
    for case in cases:
        grouped[case.system].append((case.values, case.by_episode))
    return {name: Contests.of(grouped[name]) for name in sorted(grouped)}


def estimator_of(protocol: KindName) -> Estimator:
    return ESTIMATORS[KINDS[protocol].estimator]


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


def episode_result(acted: Acted, panel: Mapping[str, str]) -> Result:
    """value_a, value_b and value a's share of the win. Judges' scores are averaged, and their choices are votes."""
    judged = [acted.judgments[judge] for judge in panel.values()]
    value_a, value_b = map(fmean, zip(*(each.scores for each in judged if each.scores), strict=True))
    votes = [share for each in judged if each.decision and (share := each.decision.share) is not None]
    return value_a, value_b, win_share(fmean(votes), 0.5) if votes else win_share(value_a, value_b)


def _case_results(run: RunStore, by_slot: Mapping[Slot, Result], panel: Mapping[str, str]) -> dict[str, CaseResult]:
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


def _decided(run: RunStore, slots: Sequence[Slot], panel: Mapping[str, str]) -> Decided:
    decisions: dict[str, list[Decision]] = {case: [] for case, _ in slots}
    for slot in filter(run.has_acted, slots):
        for judge in panel.values():
            if (judged := run.acted[slot].judgments.get(judge)) and judged.decision:
                decisions[slot[0]].append(judged.decision)
    return [(run.suite.cases[case], decisions[case]) for case in sorted(decisions)]


def _tally(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items()))
