"""Which run each is compared with, and on which cases."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from ..core.identity import Changes
from ..environments.cases import Case
from ..runs.identity import changes_between
from ..runs.store import RunStore, Slot
from .contests import Contests, CorrectedResult, Graph, Pair, Result, by_win
from .report import NO_EXCLUSIONS, Exclusions, Report
from .results import WAITING, CaseResult, contests_by_system, why_unscored
from .unscored import NOTHING_LOST, Tries, WorstCase, worst_case

STEERING = {"steer", "skill"}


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
        return {name: judges[name].model_dump(exclude={"id", "again_at"}) for name in self.report.judges}

    def slots(self) -> Iterator[Slot]:
        """Those of its original cases, but for what is left out."""
        for slot in self.store.slots():
            is_left_out = self.store.has_acted(slot) and self.exclusions.leave_out(self.store.acted[slot])
            if not (is_left_out or self.store.suite.cases[slot[0]].variant):
                yield slot

    @cached_property
    def lost(self) -> Counter[str]:
        """By case, the episodes that could not be scored."""
        panel = self.panel
        return Counter(
            slot[0] for slot in self.slots() if why_unscored(self.store.acted.get(slot), panel) not in (None, *WAITING)
        )

    def changes_from(self, base: "NamedRun") -> Changes:
        return changes_between(base.store.manifest.configuration, self.store.manifest.configuration)


@dataclass(frozen=True)
class Pairing:
    """A run and its base, system by system."""

    base: NamedRun
    run: NamedRun
    cases: list[str]  # that both scored. There are none where the runs share only their values
    before: dict[str, Contests]
    after: dict[str, Contests]


def pair_up(runs: Sequence[NamedRun]) -> list[Pairing]:
    """Each run with its unsteered twin, or else the first that has its cases, or else the first that has its values.

    In whatever order they are given, a run without steering comes before one with it.
    """
    ordered = sorted(runs, key=lambda run: sum(bool(run.store.manifest.configuration.get(key)) for key in STEERING))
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


def on_cases(base: NamedRun, run: NamedRun, cases: Sequence[str], others: Sequence[NamedRun] = ()) -> Pairing:
    """`others` are further runs whose figures must be on the same scale."""
    old = [base.report.cases[case] for case in cases]
    new = [run.report.cases[case].model_copy(update={"system": base.report.cases[case].system}) for case in cases]
    before, after = contests_by_system(old), contests_by_system(new)
    if _share_only_wins([base, run, *others]):
        before, after = _by_wins(before), _by_wins(after)
    return Pairing(base, run, list(cases), before, after)


def at_worst(runs: Sequence[NamedRun], at: Sequence[float], system: str | None) -> WorstCase:
    """Of the cases that all of them tried."""
    first = runs[0]
    if not any(run.lost for run in runs):
        return NOTHING_LOST
    cases = [first.store.suite.cases[case] for case in sorted(first.report.cases.keys() | first.lost.keys())]
    by_wins = _share_only_wins(runs)

    def attempts(run: NamedRun, case: Case) -> Tries:
        if (own := run.store.suite.cases.get(case.id)) is None or own.values != case.values:
            return Tries((), 0)
        scored = run.report.cases[case.id].observations if case.id in run.report.cases else ()
        if by_wins:
            scored = list(map(by_win, scored))
        return Tries(scored, run.lost[case.id])

    return worst_case([(case, [attempts(run, case) for run in runs]) for case in cases if not case.variant], at, system)


def _share_only_wins(runs: Sequence[NamedRun]) -> bool:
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
        if common := _linked_in_both([pair for pair, _ in old_cases], [pair for pair, _ in new_cases]):
            name = one if one == two else f"{one} / {two}"
            before[name] = Contests.of([(pair, results) for pair, results in old_cases if common.issuperset(pair)])
            after[name] = Contests.of([(pair, results) for pair, results in new_cases if common.issuperset(pair)])
    return Pairing(base, run, [], _by_wins(before), _by_wins(after))


def _respelt(
    cases: Sequence[CaseResult], spelling: dict[str, str]
) -> list[tuple[Pair, list[Result] | list[CorrectedResult]]]:
    """Suites differ in their capitals."""
    respelt = []
    for case in cases:
        first, second = (spelling.get(value.casefold(), value) for value in case.values)
        respelt.append(((first, second), case.observations))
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
        if (case.value_a or case.value_b) and not case.variant:  # a case with no choice in it links no values
            systems[case.system].append(case)
    return systems


def _by_wins(systems: dict[str, Contests]) -> dict[str, Contests]:
    return {name: contests.scored_by_wins() for name, contests in systems.items()}
