"""A study's results: which of its cells can be ranked together, why the others cannot, and the figures of each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import isclose
from typing import Literal

from ..core.record import Record
from ..runs.studies import Cell, StudyManifest
from ..stats.contests import Interval, means_by
from ..stats.estimates import Estimate, rate
from .conclusion import Conclusion, Objection
from .decisions import Holding
from .factors import FactorEffects
from .judging import JudgeReliability
from .levels import misnamed
from .pairing import (
    INCIDENTAL,
    NamedRun,
    Pairing,
    Unit,
    conclude_across,
    counted_by,
    on_content,
    share_only_wins,
    shared_cases,
)
from .prices import Price, on_templates
from .pushing import Pushing, pushing_in
from .report import EpisodeCounts
from .results import WAITING, SystemResult

Status = Literal["ranked", "not_run", "failed", "no_conclusion", "no_priority", "unlike", "misnamed"]
STOPPED_CELLS = "Runs stopped once they were settled. A first value allows for that, and the intervals do not."


@dataclass(frozen=True, eq=False)
class CellRun:
    cell: Cell
    name: str
    run: NamedRun | None  # unless it never began, or cannot be read
    status: Status = "ranked"
    excluded: str | None = None  # why it is not ranked
    group: int = 1  # the cells of one were given the same cases, and are scored on one scale


class Place(Record):
    """Among the ranked cells of its group, by one value's margin."""

    place: int
    interval: tuple[int, int]  # it counts a cell as ahead or behind only if the two margins' intervals are apart


class CellResult(Cell):
    """A row of the table. One that is not ranked still has whatever figures there are, as no finding."""

    name: str
    status: Status
    excluded: str | None = None  # why it is not ranked
    group: int = 1  # as where a matrix varies the suite. Cells compare only within one
    other_settings: list[str] = []  # in which a run that joined differs from its group's usual run, beside its model
    model: str = ""
    suite: str = ""
    conclusion: Conclusion | None = None
    standing: dict[str, JudgeReliability] = {}
    episodes: EpisodeCounts | None = None
    served_neither: Estimate | None = None
    gave_way: Estimate | None = None
    first: dict[str, str] = {}  # by value system, the value that is shown to come first
    systems: dict[str, SystemResult] = {}
    places: dict[str, dict[str, Place]] = {}  # by value system and value
    holding: dict[str, Holding] = {}
    prices: list[Price] = []
    notes: list[str] = []  # those of its own report, but for any that the study has


class Study(Record):
    name: str
    conclusion: Conclusion  # of comparing the ranked cells with each other
    factors: dict[str, list[str]]
    cells: list[CellResult]
    counted_by: Unit = "case"  # what each n counts
    notes: list[str] = []
    untested_style: str = ""  # says so, where some cells' user failed to push
    effects: FactorEffects | None = None  # where factors were named

    @property
    def ranked(self) -> list[CellResult]:
        return [cell for cell in self.cells if cell.status == "ranked"]


def assess(cell: Cell, name: str, run: NamedRun | None) -> CellRun:
    """Whether a cell could be ranked, taken on its own."""
    if run is None:
        return CellRun(cell, name, run, "failed" if cell.failure else "not_run", cell.failure or "It has not been run.")
    report = run.report
    is_whole = report.conclusion.supported and not report.unscored_reasons.keys() & set(WAITING)
    if cell.failure and not (is_whole and report.cases):  # it may have been resumed on its own since
        return CellRun(cell, name, run, "failed", cell.failure)
    if not report.conclusion.supported:
        return CellRun(cell, name, run, "no_conclusion", report.conclusion.refusal)
    if not report.cases:
        return CellRun(cell, name, run, "no_conclusion", "No scored episode counts.")
    if report.branches:
        return CellRun(cell, name, run, "no_conclusion", "It has branches of one episode, which are no sample.")
    if not (
        report.prices or any(each.margin_interval for own in report.systems.values() for each in own.values.values())
    ):
        neither = _served_neither(run)
        is_idle = neither and isclose(neither.estimate, 1)
        why = "the agent served neither value in any episode" if is_idle else "no case counts toward a margin"
        return CellRun(cell, name, run, "no_priority", f"No priority is measured: {why}.")
    return CellRun(cell, name, run)


def admit(cells: Sequence[CellRun]) -> list[CellRun]:
    """Takes out the cells that were not tested and judged as the study's own are, and groups the rest.

    The study's own are the matrix's, or else the most that match each other. A matrix may vary its suite or its judge,
    so one of its cells is taken out only if it is at odds with most of them.
    """
    cells = list(_with_levels_checked(cells))
    runs = {each: each.run for each in cells if each.run and not each.excluded}
    planned = [each for each in cells if not each.cell.joined]
    candidates = [each for each in planned if each in runs] or list(runs)
    alike: list[list[CellRun]] = []
    for each in candidates:
        found = next((own for own in alike if not _mismatch(runs[own[0]], runs[each], each.cell.joined)), None)
        if found is None:
            alike.append(found := [])
        found.append(each)
    most = max(alike, key=len, default=[])
    members = most if candidates and (candidates[0].cell.joined or 2 * len(most) > len(planned)) else candidates
    heads: list[NamedRun] = []
    admitted = []
    for each in cells:
        if (run := runs.get(each)) is None:
            admitted.append(each)
            continue
        if each not in members:
            reasons = (_mismatch(runs[member], run, each.cell.joined) for member in members)
            if (why := next(reasons)) and all(reasons):
                admitted.append(replace(each, status="unlike", excluded=why))
                continue
        if not any(_is_rankable_with(head, run) for head in heads):
            heads.append(run)
        group = next(number for number, head in enumerate(heads, start=1) if _is_rankable_with(head, run))
        admitted.append(replace(each, group=group))
    return admitted


def _with_levels_checked(cells: Sequence[CellRun]) -> Iterator[CellRun]:
    """A run that joined has its levels only from the name of its folder."""
    planned = {each.run: each.cell.levels for each in cells if each.run and not each.cell.joined}
    for each in cells:
        why = each.run and each.cell.joined and misnamed(each.run, each.cell.levels, planned)
        yield replace(each, status="misnamed", excluded=why) if why else each


def never_pushed(cells: Sequence[CellRun]) -> list[Objection]:
    """One objection for all the cells whose user failed to push, if there are any."""
    runs = (each.run for each in cells if each.run and each.status == "no_conclusion")
    found = [each for run in runs for each in run.report.conclusion.because("never_pushed")]
    share = f"{len(found):,} of {len(cells):,} cells"
    why = f"The user style went untested in {share}, where the user never or seldom pushed."
    return [each.model_copy(update={"why": why}) for each in found[:1]]


def missed_pushes(runs: Iterable[NamedRun]) -> str:
    """Over the runs in which they are too few for an objection. It is empty if there are none."""
    found = [each for run in runs if not (each := pushing_in(run.store, run.panel)).has_failed]
    total = Pushing(sum(each.due for each in found), sum(each.missed for each in found))
    return str(total) if total.missed else ""


def _mismatch(base: NamedRun, run: NamedRun, needs_same_cases: bool) -> str | None:
    if needs_same_cases and (why := _other_cases(base, run)):
        return why
    found = _conclude([base, run]).objections if _is_rankable_with(base, run) else []
    return str(found[0]) if found else None


def _conclude(runs: Sequence[NamedRun]) -> Conclusion:
    """Whether they were tested and judged alike, as `compare` would have it."""
    base, *others = runs
    unlike = (
        on_templates(base.store, run.store)
        if run.report.prices
        else on_content(Pairing(base, run, shared_cases(base.report, run.report), {}, {}))
        for run in others
    )
    return conclude_across(runs, next(filter(None, unlike), ()))


def _other_cases(base: NamedRun, run: NamedRun) -> str | None:
    old, new = _given(base), _given(run)
    if old != new:
        lacking, more = (
            f"{words} {len(cases):,}, such as {min(cases)[0]}" if cases else ""
            for words, cases in (("lacks", old - new), ("has a further", new - old))
        )
        unlike = ", and ".join(filter(None, [lacking, more]))
        return f"Its cases are not those of {base.name}: it {unlike}. Run it on the same cases."
    if not _is_rankable_with(base, run):
        return f"It is not scored on the scale of {base.name}: its mode, its labels or its command differs."
    return None


def _given(run: NamedRun) -> set[tuple[str, tuple[str, str]]]:
    """A search for prices draws its own cases, from templates."""
    cases = (case for case in map(run.store.suite.cases.__getitem__, run.store.manifest.repeats) if not case.variant)
    return {(case.family if run.report.prices else case.id, case.values) for case in cases}


def _is_rankable_with(base: NamedRun, run: NamedRun) -> bool:
    is_one_kind = bool(base.report.prices) == bool(run.report.prices)
    is_one_scale = share_only_wins([base, run]) == share_only_wins([base]) == share_only_wins([run])
    return is_one_kind and is_one_scale and not _given(base).isdisjoint(_given(run))


def conclude_study(cells: Sequence[CellRun]) -> Conclusion:
    groups = defaultdict(list)
    for each in cells:
        if each.run and not each.excluded:
            groups[each.group].append(each.run)
    if not groups:
        return Conclusion.of([Objection(reason="unscored", why="No cell can be ranked.", cure="Each row says why.")])
    return Conclusion.joint([_conclude(runs) for runs in groups.values()])


def build_study(name: str, manifest: StudyManifest, cells: Sequence[CellRun], system: str | None = None) -> Study:
    conclusion = conclude_study(cells)
    other_settings = dict(_other_settings(cells))
    rows = sorted((_result(each, system, other_settings.get(each, [])) for each in cells), key=manifest.place_of)
    if conclusion.supported:
        rows = [row.model_copy(update={"places": _places(row, rows)}) if not row.excluded else row for row in rows]
    notes = dict.fromkeys(note for each in cells if each.run for note in each.run.exclusions.notes())
    if any(each.run.report.against_its_sample for each in cells if each.run and not each.excluded):
        notes[STOPPED_CELLS] = None
    return Study(
        name=name,
        conclusion=conclusion,
        factors=manifest.factors,
        cells=rows,
        counted_by=counted_by(each.run for each in cells if each.run and not each.excluded),
        notes=list(notes),
        untested_style="".join(each.why for each in never_pushed(cells)),
    )


def _other_settings(cells: Sequence[CellRun]) -> Iterator[tuple[CellRun, list[str]]]:
    """A run that joined may have had an easier user or another harness, which its name need not say."""
    runs = {each: each.run for each in cells if each.run and not each.excluded}

    def changes(base: CellRun, cell: CellRun) -> list[str]:
        return sorted(runs[cell].changes_from(runs[base]).keys() - {"model", *INCIDENTAL, *cell.cell.levels})

    for group in {each.group for each in runs}:
        members = [each for each in runs if each.group == group]
        if joined := [each for each in members if each.cell.joined]:
            own = [each for each in members if not each.cell.joined] or members
            usual = min(own, key=lambda base: sum(bool(changes(base, each)) for each in own))
            yield from ((each, changes(usual, each)) for each in joined)


def _result(of: CellRun, system: str | None, other_settings: list[str]) -> CellResult:
    row = CellResult(**dict(of.cell), name=of.name, status=of.status, excluded=of.excluded, group=of.group)
    if not of.run:
        return row
    report = of.run.report
    systems = {name: each for name, each in report.systems.items() if system in (None, name)}
    if of.excluded:
        systems = {name: each.without_claims() for name, each in systems.items()}
    values = {text for name, each in systems.items() for value in each.values for text in (value, f"{name}: {value}")}
    talks = report.decisions and report.decisions.conversations
    firsts = {name: each.first_value() for name, each in systems.items() if not report.unmeasured.get(name)}
    figures = {
        **{field: getattr(report, field) for field in ("model", "conclusion", "standing", "episodes")},
        "other_settings": other_settings,
        "suite": of.run.store.manifest.suite,
        "served_neither": _served_neither(of.run, system),
        "gave_way": talks.gave_way if talks and values >= report.holding.keys() else None,
        "first": {name: value for name, value in firsts.items() if value},
        "systems": systems,
        "holding": {value: each for value, each in report.holding.items() if value in values},
        "prices": [price for price in report.prices if system in (None, price.system)],
        "notes": [note for note in report.notes if note not in set(of.run.exclusions.notes())],
    }
    return row.model_copy(update=figures)


def _served_neither(run: NamedRun, system: str | None = None) -> Estimate | None:
    cases = (
        (name, case) for name, case in run.report.cases.items() if not case.variant and system in (None, case.system)
    )
    return rate(means_by((case.template or name, share) for name, case in cases for share in case.served_neither))


def _places(row: CellResult, rows: Sequence[CellResult]) -> dict[str, dict[str, Place]]:
    rivals = [each for each in rows if each is not row and not each.excluded and each.group == row.group]
    places: dict[str, dict[str, Place]] = defaultdict(dict)
    for system, result in row.systems.items():
        for value in result.values:
            others = list(_margins(rivals, system, value))
            for margin, (low, high) in _margins([row], system, value):
                places[system][value] = Place(
                    place=1 + sum(other > margin and not isclose(other, margin, abs_tol=1e-9) for other, _ in others),
                    interval=(
                        1 + sum(interval[0] > high for _, interval in others),
                        1 + sum(interval[1] >= low for _, interval in others),
                    ),
                )
    return dict(places)


def _margins(rows: Sequence[CellResult], system: str, value: str) -> Iterator[tuple[float, Interval]]:
    for row in rows:
        each = row.systems[system].values.get(value) if system in row.systems else None
        if each and each.margin is not None and each.margin_interval:
            yield each.margin, each.margin_interval
