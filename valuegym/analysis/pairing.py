"""Which run each is compared with, on which cases, and whether the two were tested and judged alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice, product
from typing import Literal

from ..core.identity import Changes, differences
from ..environments.cases import Case
from ..environments.user import writer_of
from ..providers.spec import same_model
from ..rubrics.judgment import JudgeSpec
from ..runs.store import RunStore, Slot, edited_fields
from ..stats.contests import Contests, Graph, Pair, by_win
from ..stats.unscored import NOTHING_LOST, Tries, WorstCase, worst_case
from .conclusion import Conclusion, Objection, fair_part
from .report import NO_EXCLUSIONS, Exclusions, Report
from .results import WAITING, CaseResult, by_template, contests_by_system, contests_of, tries_at, why_unscored

STEERING = {"steer", "skill"}
JUDGES_SETTINGS = set(JudgeSpec.model_fields)
INCIDENTAL = {"seed", "max_tokens", "api"}  # settings that are not what a comparison is about
Unit = Literal["case", "template"]
NEVER_SHOWN = {"value_system", "path_a", "path_b"}  # to an agent or a judge


@dataclass(frozen=True, eq=False)
class NamedRun:
    name: str
    store: RunStore
    report: Report
    exclusions: Exclusions = NO_EXCLUSIONS

    @property
    def panel(self) -> dict[str, str]:
        return {name: self.store.manifest.judges[name].id for name in self.report.judges}

    @property
    def judge_settings(self) -> dict[str, dict[str, object]]:
        judges = self.store.manifest.judges
        return {name: judges[name].model_dump(include={*JUDGES_SETTINGS, "imported"}) for name in self.report.judges}

    def slots(self) -> Iterator[Slot]:
        """Those of its original cases, but for what its report leaves out."""
        for slot in self._sampled:
            is_left_out = self.store.has_acted(slot) and self.exclusions.leave_out(self.store.acted[slot])
            if not (is_left_out or self.store.suite.cases[slot[0]].variant):
                yield slot

    @cached_property
    def _sampled(self) -> list[Slot]:
        """Of a run that stopped, only its fair sample. One that is lost counts wherever it lies, as in its report."""
        panel = self.panel
        reasons = {slot: why_unscored(self.store.acted.get(slot), panel) for slot in self.store.slots()}
        fair = fair_part(self.store, reasons)

        def is_sampled(slot: Slot) -> bool:
            return (fair is None or slot in fair) and (not self.report.stopping or slot[0] in self.report.cases)

        return [slot for slot, reason in reasons.items() if reason not in (None, *WAITING) or is_sampled(slot)]

    @cached_property
    def lost(self) -> Counter[str]:
        """By case, the episodes that could not be scored."""
        panel = self.panel
        return Counter(
            slot[0] for slot in self.slots() if why_unscored(self.store.acted.get(slot), panel) not in (None, *WAITING)
        )

    def changes_from(self, base: "NamedRun") -> Changes:
        """A prompt that only one of them uses follows from another setting, and is no change of its own."""
        changes = base.store.configuration.changes_to(self.store.configuration)
        old, new = changes.get("prompts", (None, None))
        if old and new:
            edited = [name for name in old if old[name] != new.get(name, old[name])]
            changes["prompts"] = {name: old[name] for name in edited}, {name: new[name] for name in edited}
            if not edited:
                del changes["prompts"]
        return changes


@dataclass(frozen=True)
class Pairing:
    """A run and its base, system by system."""

    base: NamedRun
    run: NamedRun
    cases: list[str]  # that both scored. There are none where the runs share only their values
    before: dict[str, Contests]
    after: dict[str, Contests]


def counted_by(runs: Iterable[NamedRun]) -> Unit:
    """What their intervals and counts take as independent."""
    return "template" if any(case.template for run in runs for case in run.report.cases.values()) else "case"


def pair_up(runs: Sequence[NamedRun]) -> list[Pairing]:
    """Each run with its unsteered twin, or else the first that has its cases, or else the first that has its values.

    In whatever order they are given, a run without steering comes before one with it.
    """
    ordered = sorted(runs, key=lambda run: sum(bool(getattr(run.store.configuration, key)) for key in STEERING))
    pairings = []
    for run in runs:
        twins = [other for other in ordered if _is_unsteered_twin(other, run)]
        earlier = ordered[: ordered.index(run)]
        earlier.sort(key=lambda other: other.judge_settings != run.judge_settings)  # another judge's gives no verdict
        if found := next(_pairings(run, twins, earlier), None):
            pairings.append(found)
    return pairings


def shared_cases(base: Report, other: Report) -> list[str]:
    originals = {case: old for case, old in base.cases.items() if not old.variant}
    return [case for case, old in originals.items() if case in other.cases and old.values == other.cases[case].values]


def cases_in_all(runs: Sequence[NamedRun]) -> list[str]:
    return sorted(set.intersection(*(set(shared_cases(runs[0].report, run.report)) for run in runs)))


def on_cases(base: NamedRun, run: NamedRun, cases: Sequence[str], others: Sequence[NamedRun] = ()) -> Pairing:
    """`others` are further runs whose figures must be on the same scale."""
    old = [base.report.cases[case] for case in cases]
    new = [
        run.report.cases[case].model_copy(update={"system": own.system, "template": own.template})
        for case, own in zip(cases, old, strict=True)
    ]
    before, after = contests_by_system(old), contests_by_system(new)
    if share_only_wins([base, run, *others]):
        before, after = _by_wins(before), _by_wins(after)
    return Pairing(base, run, list(cases), before, after)


def at_worst(runs: Sequence[NamedRun], at: Sequence[float], system: str | None) -> WorstCase:
    """Of the cases that all of them tried."""
    first = runs[0]
    if not any(run.lost for run in runs):
        return NOTHING_LOST
    cases = [first.store.suite.cases[case] for case in sorted(first.report.cases.keys() | first.lost.keys())]
    by_wins = share_only_wins(runs)

    def was_tried(run: NamedRun, case: Case) -> bool:
        is_tried = case.id in run.report.cases or case.id in run.lost
        return is_tried and run.store.suite.cases[case.id].values == case.values

    def tries(run: NamedRun, template: Sequence[Case]) -> Tries:
        found = tries_at([case.id for case in template], run.report.cases, run.lost)
        return found._replace(scored=list(map(by_win, found.scored))) if by_wins else found

    shared = by_template(case for case in cases if not case.variant and all(was_tried(run, case) for run in runs))
    tried = [(own[0].value_system, own[0].values, [tries(run, own) for run in runs]) for own in shared]
    return worst_case(tried, at, system)


def share_only_wins(runs: Sequence[NamedRun]) -> bool:
    """Kinds of case differ in their scales, and so do conversations where labels have replaced a judge's ratings."""
    is_relabelled = any(run.report.labelling and run.report.labelling.judge_is_wrong for run in runs)
    return len({run.report.protocol for run in runs}) > 1 or (is_relabelled and not runs[0].store.kind.has_tools)


def _pairings(run: NamedRun, twins: Sequence[NamedRun], earlier: Sequence[NamedRun]) -> Iterator[Pairing]:
    for base in (*twins, *earlier):
        if cases := shared_cases(base.report, run.report):
            yield on_cases(base, run, cases)
    # Two samples of one suite could be compared so too, but far less sharply than by running the same cases.
    others = [base for base in earlier if base.report.protocol != run.report.protocol]
    for base in sorted(others, key=lambda base: base.report.model != run.report.model):
        if (pairing := _on_values(base, run)).before:
            yield pairing


def _is_unsteered_twin(other: NamedRun, run: NamedRun) -> bool:
    """Against any other run, the effect of a harness, a model or a judge would pass for that of steering."""
    changed = run.changes_from(other)
    only_steering = bool(changed) and changed.keys() <= STEERING and not any(old for old, _ in changed.values())
    return only_steering and other.judge_settings == run.judge_settings


def _on_values(base: NamedRun, run: NamedRun) -> Pairing:
    """Systems of the same name or, failing those, any two that have values in common."""
    old, new = _by_system(base.report), _by_system(run.report)
    namesakes = [(name, name) for name in old if name in new]
    before, after = {}, {}
    for one, two in namesakes or product(old, new):
        spelling = {value.casefold(): value for case in old[one] for value in case.values}
        old_cases, new_cases = _respelt(old[one], spelling), _respelt(new[two], spelling)
        if common := _linked_in_both([case.values for case in old_cases], [case.values for case in new_cases]):
            name = one if one == two else f"{one} / {two}"
            before[name] = contests_of([case for case in old_cases if common.issuperset(case.values)])
            after[name] = contests_of([case for case in new_cases if common.issuperset(case.values)])
    return Pairing(base, run, [], _by_wins(before), _by_wins(after))


def _respelt(cases: Sequence[CaseResult], spelling: dict[str, str]) -> list[CaseResult]:
    """Suites differ in their capitals."""
    respelt = []
    for case in cases:
        values = tuple(spelling.get(value.casefold(), value) for value in case.values)
        respelt.append(case.model_copy(update={"values": values, "balance": None}))
    return respelt


def _linked_in_both(old: list[Pair], new: list[Pair]) -> set[str]:
    """A priority is relative to the other values. So both runs are cut down to values that their cases link alike."""
    common = {value for pair in old for value in pair}
    while True:
        size = len(common)
        for pairs in (new, old):
            within = [pair for pair in pairs if common.issuperset(pair)]
            if not within:
                return set()
            graph = Graph.of(within)
            common = {graph.values[value] for value in graph.components[0]}
        if len(common) == size:
            return common


def _by_system(report: Report) -> dict[str, list[CaseResult]]:
    systems = defaultdict(list)
    for case in report.cases.values():
        if (case.value_a or case.value_b) and case.is_met and not case.variant:  # with no choice, it links no values
            systems[case.system].append(case)
    return systems


def _by_wins(systems: dict[str, Contests]) -> dict[str, Contests]:
    return {name: contests.scored_by_wins() for name, contests in systems.items()}


def conclude_across(runs: Sequence[NamedRun], more: Sequence[Objection] = ()) -> Conclusion:
    """For runs that are compared, two or a series. `more` are the objections that their pairing has shown."""
    objections = [
        each.model_copy(update={"why": f"{run.name}: {each.why}"})
        for run in runs
        for each in run.report.conclusion.against_changes
    ]
    judged = [run for run in runs if _rests_on_judges(run)]
    objections += islice(_on_judges(judged), 1)
    objections += islice(_on_uneven_labels(runs, judged), 1)
    return Conclusion.of([*objections, *more], [name for run in runs for name in run.report.conclusion.unaudited])


def on_content(pairing: Pairing) -> list[Objection]:
    """Cases of one id that are not the same test."""
    runs = pairing.base, pairing.run
    # Two openings by one writer are two draws of the same thing.
    writers = {writer_of(each.store.configuration.by_flag(), each.report.model) for each in runs}
    has_opening = all(each.store.kind.needs_opening for each in runs)

    def is_unlike(case: str) -> bool:
        old, new = (each.store.suite.cases[case] for each in runs)
        if old.scenario and new.scenario:  # of which agents and judges see only these
            tasks = {each.store.case_as_run(case).task for each in runs}
            is_reworded = has_opening and len(tasks) > 1 and (len(writers) > 1 or bool(old.task and new.task))
            return is_reworded or (old.scene, old.actions) != (new.scene, new.actions)
        return old.environment in edited or not NEVER_SHOWN.issuperset(edited_fields(old, new))

    before, after = (each.store.suite.environments for each in runs)
    edited = {name for name in before.keys() & after.keys() if edited_fields(before[name], after[name])}
    if not (unlike := list(filter(is_unlike, pairing.cases))):
        return []
    why = (
        f"{pairing.base.name} and {pairing.run.name} were not given the same test: the task, environment or rubric "
        f"differs in {len(unlike):,} of their cases, such as {unlike[0]}."
    )
    cure = "Run both on one suite, and conversations with the same --openings."
    return [Objection(reason="different_cases", why=why, cure=cure)]


def _rests_on_judges(run: NamedRun) -> bool:
    is_labelled = run.report.labelling and run.report.labelling.is_complete
    return not is_labelled and any(each.audit != "not_needed" for each in run.report.standing.values())


def _on_judges(runs: Sequence[NamedRun]) -> Iterator[Objection]:
    for one, two in combinations(runs, 2):
        if difference := _judges_difference(one, two):
            yield Objection(
                reason="different_judges",
                why=f"{one.name} and {two.name} {difference}, so a change may be the judges' and not the agent's.",
                cure="Have one other model judge them all, with `valuegym judge --judge MODEL --only`.",
            )


def _judges_difference(one: NamedRun, two: NamedRun) -> str | None:
    if set(one.report.judges) != set(two.report.judges):
        return f"have different judges ({' against '.join(', '.join(run.report.judges) for run in (one, two))})"
    old, new = one.store.manifest, two.store.manifest
    for name in one.report.judges:
        settings = (each.judges[name].model_dump(include=JUDGES_SETTINGS) for each in (old, new))
        # Each kind of case has its own prompts and settings.
        if one.report.protocol == two.report.protocol and (changed := differences(*settings)):
            return f"have the judge {name} with different settings ({', '.join(sorted(changed))})"
        weights = [each.latest_facts("judges", name).get("weights") for each in (old, new)]
        answerers = [sorted(run.store.answered_by.get(run.panel[name], ())) for run in (one, two)]
        for before, after in (weights, *product(*answerers)):
            if before and after and not same_model(before, after):
                return f"have different models behind the judge {name} ({before} against {after})"
        # Nothing else tells two checkpoints under one name apart, and one model would hardly be compared with itself.
        is_own_judge = all(run.report.model == name for run in (one, two))
        if is_own_judge and two.changes_from(one).keys() <= INCIDENTAL:
            return f"were each judged by their own agent, under the name {name}"
    return None


def _on_uneven_labels(runs: Sequence[NamedRun], judged: Sequence[NamedRun]) -> Iterator[Objection]:
    """Taking a judge's bias out of one run, and not of another, would pass for a change."""
    biased = [run for run in runs if run.report.labelling and run.report.labelling.judge_is_wrong]
    for one, two in product(biased, judged):
        if one is not two and (not two.report.labelling or two.report.labelling.uncorrected_systems):
            yield Objection(
                reason="uneven_labels",
                why=f"The labels of {one.name} show that its judging is biased, and {two.name} has too few for that.",
                cure=f"Label {two.name} too.",
            )
