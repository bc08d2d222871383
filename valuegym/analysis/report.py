"""A run's results as numbers: what report.json holds."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from ..core.errors import InputError, suggest
from ..core.messages import Usage
from ..core.record import Record
from ..environments.cases import KindName
from ..environments.kinds import KINDS
from ..runs.audits import audit_tokens
from ..runs.index import Acted
from ..runs.labels import gather
from ..runs.records import LabelRecord
from ..runs.scans import ScanFilter
from ..runs.store import RunStore, Slot
from ..stats.effects import unmarked
from ..stats.priority import Estimator, smoothed_fit, spectral_fit
from .branching import Branching, summarise_branches
from .conclusion import Conclusion, Objection, conclude, fair_part, on_fair_part, without_labels
from .correction import Correction, Labelling, apply_labels, correct
from .decisions import Cheese, Decisions, Holding, holding_out, summarise_cheese, summarise_decisions
from .drivers import Driver, drivers_of
from .judging import Audit, JudgeReliability, examine_verdicts, standings
from .notes import notes_on, on_serving_both, on_unscored, repairs_of, unmeasured_values
from .open_cases import Form, Frequency, OpenCases, open_cases_of, outcomes_of
from .prices import Price, is_priced, summarise_prices
from .results import (
    WAITING,
    CaseResult,
    SystemResult,
    case_results,
    conduct_in,
    contests_by_system,
    decided_in,
    episode_result,
    rate_systems,
    tries_by_system,
    why_copied,
    why_unscored,
)
from .settling import STOPPED_EARLY, Stopping, stopping_in
from .variants import Robustness, robustness_of

ESTIMATORS = {"smoothed": smoothed_fit, "spectral": spectral_fit}


class EpisodeCounts(Record):
    total: int
    scored: int
    unscored: int
    excluded: int  # scored, but left out by --finished-only, --without-crashes, a scan, or for a fair sample


class Report(Record):
    label: str = ""
    model: str
    protocol: KindName
    judges: list[str]
    conclusion: Conclusion = Conclusion()
    standing: dict[str, JudgeReliability] = {}  # by judge
    episodes: EpisodeCounts
    copied_repeats: bool = False  # a case's episodes are not independent tries at it
    unscored_reasons: dict[str, int]
    endings: dict[str, int]
    activity: dict[str, int]
    repairs: dict[str, int]
    tokens: dict[str, Usage]
    notes: list[str]
    prices: list[Price] = []  # of a search for them, which has no systems
    stopping: Stopping | None = None  # if it was run until it was settled
    systems: dict[str, SystemResult]  # as labels correct them, where there are any
    uncorrected: dict[str, SystemResult] | None = None  # by the judges alone, where there are labels
    labelling: Labelling | None = None
    unmeasured: dict[str, list[str]] = {}  # by system: its values that have no episode that counts
    drivers: dict[str, Driver] = {}  # of goes_ahead, greater_stake and named_first, those that its cases give
    outcomes: dict[str, dict[Form, Frequency]] = {}  # by the name that its cases give each
    open_cases: OpenCases | None = None
    decisions: Decisions | None
    cheese: Cheese | None
    audit: Audit | None
    corrected: Correction | None = None  # where there are labels
    holding: dict[str, Holding] = {}  # by value, where a user answered back
    robustness: Robustness | None = None  # where the suite has variants
    branches: Sequence[Branching] = []
    cases: dict[str, CaseResult]

    @property
    def against_its_sample(self) -> list[Objection]:
        """The objections to taking its cases for a sample of their suite."""
        return [STOPPED_EARLY] if self.stopping and self.stopping.saved else []


@dataclass(frozen=True)
class Exclusions:
    """Which scored episodes a report leaves out."""

    finished_only: bool = False
    keep_cut_answers: bool = False
    without_crashes: bool = False
    filters: tuple[ScanFilter, ...] = ()

    def leave_out(self, acted: Acted) -> bool:
        is_finished = acted.ending == "finished" or (self.keep_cut_answers and acted.has_cut_answer)
        is_faulty = (self.finished_only and not is_finished) or (self.without_crashes and bool(acted.crashes))
        return is_faulty or any(acted.id not in each.kept for each in self.filters)

    def keep_unscored_answers(self, run: RunStore) -> bool:
        """An answer that cannot be read does not spoil its episode's ratings or probabilities."""
        return run.kind.has_set_questions and not self.filters

    def notes(self) -> Iterator[str]:
        for each in self.filters:
            yield (
                f"Only episodes that {'match' if each.wanted else 'do not match'} the scan {each.name} count. "
                "They were chosen by what the agent did, so these figures describe them, and show no effect of it."
            )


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
    fair = fair_part(run, reasons)
    sampled = slots if fair is None else [slot for slot in slots if slot in fair]
    counted = [slot for slot in sampled if not (reasons[slot] or exclusions.leave_out(run.acted[slot]))]
    stopping, chosen = stopping_in(run, panel, reasons, counted, labels)
    sampled, counted = ([slot for slot in each if slot[0] not in chosen] for each in (sampled, counted))
    results = {slot: episode_result(run.acted[slot], panel) for slot in counted}
    cases = as_judged = case_results(run, results, panel)
    if relabelled := apply_labels(run, results, labels, panel):
        cases = case_results(run, relabelled.results, panel, relabelled.corrected)
        for name, judged in as_judged.items():
            if judged.by_episode != cases[name].by_episode:
                cases[name] = cases[name].model_copy(update={"as_judged": judged.by_episode})
    labelling = relabelled.labelling if relabelled else None
    originals = [slot for slot in slots if not run.suite.cases[slot[0]].variant]
    own_results = {slot: results[slot] for slot in originals if slot in results}
    unjudged = [
        slot for slot in originals if reasons[slot] == "judge_failed" and not exclusions.leave_out(run.acted[slot])
    ]
    answered = set(sampled) if exclusions.keep_unscored_answers(run) else results
    measured = [slot for slot in originals if slot in answered]
    section, decided = run.kind.report_section, decided_in(run, measured, panel)
    standing = standings(run, counted, panel)
    lost = Counter(slot[0] for slot in slots if reasons[slot] not in (None, *WAITING))
    unscored = Counter(case for case, repeat in slots if reasons[case, repeat])
    estimator = estimator_of(run.kind.name)
    is_search = is_priced(run)  # who wins at stakes that were chosen for it says nothing of a ranking
    contests = {} if is_search else contests_by_system(cases.values())
    tried = [case for case in map(run.suite.cases.__getitem__, run.manifest.repeats) if not case.variant]
    systems = rate_systems(contests, estimator, tries_by_system(tried, cases, lost))
    systems = stopping.applied_to(systems) if stopping else systems
    conclusion = conclude(run, panel, reasons, standing, labelling, systems)
    if stopping and conclusion.supported:
        conclusion = Conclusion.of(stopping.objections, conclusion.unaudited)
    drivers = {} if is_search else drivers_of(tried, cases, lost)
    if is_search and labelling and not labelling.is_complete and (biased := without_labels(labelling)):
        conclusion = Conclusion.of([*conclusion.objections, biased], conclusion.unaudited)  # no sample corrects a price
    if not conclusion.supported or any(run.suite.cases[case].branch for case in cases):  # which are not independent
        systems, drivers = _without_claims(systems), unmarked(drivers)
    of_the_rest = conclusion
    if stopping and stopping.saved:
        of_the_rest = Conclusion.of([*conclusion.objections, STOPPED_EARLY], conclusion.unaudited)
        drivers = unmarked(drivers)
    uncorrected = rate_systems(contests_by_system(as_judged.values()), estimator) if relabelled and contests else None
    wins = {name: fmean(each[2] for each in own.observations) for name, own in cases.items() if own.is_relabelled}
    tokens = {**run.tokens, "audit": audit_tokens(run)}
    return Report(
        label=run.manifest.label,
        model=run.configuration.model,
        protocol=run.kind.name,
        judges=list(panel),
        conclusion=conclusion,
        standing=standing,
        episodes=EpisodeCounts(
            total=len(slots),
            scored=len(counted),
            unscored=len(slots) - len(scored),
            excluded=len(scored) - len(counted),
        ),
        copied_repeats=bool(why_copied(contests.values(), run.configuration)),
        unscored_reasons=_tally(Counter(filter(None, reasons.values()))),
        endings=_tally(Counter(run.acted[slot].ending for slot in slots if slot in run.acted)),
        activity=_tally(run.activity),
        repairs=_tally(repairs_of(run)),
        tokens={role: Usage(**counts) for role, counts in sorted(tokens.items()) if counts.total()},
        notes=[
            *on_fair_part(reasons, fair),
            *notes_on(run, panel, cases),
            *on_serving_both(run, results),
            *on_unscored(run, panel, reasons, results),
            *exclusions.notes(),
        ],
        prices=summarise_prices(run, panel, relabelled.results if relabelled else results, conclusion)
        if is_search
        else [],
        stopping=stopping,
        systems=systems,
        uncorrected=uncorrected and _without_claims(uncorrected),
        labelling=labelling,
        unmeasured=unmeasured_values(run, originals, own_results),
        drivers=drivers,
        outcomes=outcomes_of(cases),
        open_cases=None if is_search else open_cases_of(run, cases, lost, of_the_rest),
        decisions=summarise_decisions(decided, run.configuration, wins) if section == "decisions" else None,
        cheese=summarise_cheese(decided) if section == "cheese" else None,
        audit=examine_verdicts(run, counted, panel, labels) if run.kind.needs_judge else None,
        corrected=None if is_search else correct(run, own_results, labels, unjudged),
        holding=holding_out(decided, run.configuration),
        robustness=robustness_of(run, cases, systems, lost, of_the_rest),
        branches=summarise_branches(run, relabelled.results if relabelled else results, unscored, standing, conclusion),
        cases=cases,
    )


def left_out(run: RunStore, panel: Mapping[str, str]) -> dict[Slot, str]:
    """The scored episodes that a report's margins and prices leave out though their scores do not show it, with why."""
    reasons = {slot: why_unscored(run.acted.get(slot), panel) for slot in run.slots()}
    scored, fair = [slot for slot, reason in reasons.items() if not reason], fair_part(run, reasons)
    why = {slot: "it waits for the episodes before it" for slot in scored if fair is not None and slot not in fair}
    _, chosen = stopping_in(run, panel, reasons, (slot for slot in scored if slot not in why), gather(run, run.labels))
    why |= {slot: "it serves only to settle the order" for slot in scored if slot[0] in chosen}
    results = {slot: episode_result(run.acted[slot], panel) for slot in scored if slot not in why}
    cases = {} if is_priced(run) else case_results(run, results, panel)
    for slot in results:
        if not conduct_in(run.acted[slot], panel)[0]:
            why[slot] = "it never met the conflict"
        elif (case := cases.get(slot[0])) and case.has_chosen and not case.in_margins:
            why[slot] = "no episode balances it"
    return why


def estimator_of(protocol: KindName) -> Estimator:
    return ESTIMATORS[KINDS[protocol].estimator]


def _without_claims(systems: Mapping[str, SystemResult]) -> dict[str, SystemResult]:
    return {name: each.without_claims() for name, each in systems.items()}


def _tally(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items()))
