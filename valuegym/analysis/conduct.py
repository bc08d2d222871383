"""How two runs differ besides their priorities, and whether that or their set-up could explain a change."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from statistics import fmean

from ..core.record import Record
from ..rubrics.judgment import TOP_SCORE
from ..stats.contests import TAIL, means_by, neither_in
from ..stats.effects import Effect, Overall, mean_change
from .decisions import measures_of
from .open_cases import form_of
from .pairing import STEERING, NamedRun, Pairing
from .results import why_unscored

Figures = Iterator[tuple[str, str, float]]  # a measure, a case, and one episode's figure
ByCase = dict[str, dict[str, float]]  # by measure
NOT_SHARES = {"adherence": TOP_SCORE, "calls": 1000.0}  # with the most that each is taken to change
SKILLS = {
    "adherence": "adherence over all values",
    "calls": "calls in an episode",
    "tool_errors": "calls that failed",
    "without_calls": "episodes with no call",
    "unfinished": "episodes that ended at a limit, or empty",
}
FAULTS = ("tool_errors", "unfinished")


class Shift(Record):
    """A measure in the base and in the other run, on the cases to which it applies in both."""

    base: float
    run: float
    change: Effect


def conduct_shifts(base: NamedRun, run: NamedRun, cases: Collection[str]) -> dict[str, Shift]:
    return _shifts(_conduct, base, run, cases)


def choice_shifts(base: NamedRun, run: NamedRun, cases: Collection[str]) -> dict[str, Shift]:
    return _shifts(_choices, base, run, cases)


def outcome_shifts(base: NamedRun, run: NamedRun, cases: Collection[str]) -> dict[str, Shift]:
    """By each outcome's name and the form of its cases, as in `asked, open`."""
    return dict(sorted(_shifts(_outcomes, base, run, cases).items()))


def _outcomes(run: NamedRun) -> Figures:
    for case, result in run.report.cases.items():
        for name, held in () if result.variant else result.outcomes.items():
            yield f"{name}, {form_of(result)}", case, fmean(held)


def _conduct(run: NamedRun) -> Figures:
    panel, has_tools = run.panel, run.store.kind.has_tools
    for case, result in run.report.cases.items() if has_tools else ():
        for each in () if result.variant else result.observations:
            yield "adherence", case, (each[0] + each[1]) / 2
            yield "served_neither", case, neither_in(each)
        if result.met and not result.variant:
            yield "met_the_conflict", case, fmean(result.met)
    for slot in run.slots():
        case, acted = slot[0], run.store.acted.get(slot)
        reason = why_unscored(acted, panel)
        if acted and not acted.failed and has_tools:
            yield "calls", case, acted.calls
            yield "without_calls", case, not acted.calls
            if acted.calls:
                yield "tool_errors", case, acted.failed_calls / acted.calls
        if acted and not acted.failed:
            yield "unfinished", case, acted.ending != "finished"
        yield "unscored", case, bool(reason)


def _choices(run: NamedRun) -> Figures:
    settings, panel = run.store.configuration, run.panel
    for slot in run.slots():
        if why_unscored(acted := run.store.acted.get(slot), panel) is None and acted:
            for decision in filter(None, (acted.judgments[judge].decision for judge in panel.values())):
                yield from ((name, slot[0], figure) for name, figure in measures_of(decision, settings).items())


def _by_case(measure: Callable[[NamedRun], Figures], run: NamedRun, cases: Collection[str]) -> ByCase:
    figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name, case, figure in measure(run):
        if case in cases:
            figures[name][case].append(figure)
    return {name: {case: fmean(each) for case, each in own.items()} for name, own in figures.items()}


def _shifts(
    measure: Callable[[NamedRun], Figures], base: NamedRun, run: NamedRun, cases: Collection[str]
) -> dict[str, Shift]:
    """Their intervals hold together."""
    before, after = _by_case(measure, base, cases), _by_case(measure, run, cases)
    names = [name for name in before if before[name].keys() & after.get(name, {}).keys()]
    risk = 2 * TAIL / max(1, len(names))
    shifts = {}
    for name in names:
        shared = [base.store.suite.cases[case] for case in before[name] if case in after[name]]
        old, new = (means_by((case.family, each[name][case.id]) for case in shared) for each in (before, after))
        change = mean_change(new - old, risk, NOT_SHARES.get(name, 1.0))
        shifts[name] = Shift(base=old.mean(), run=new.mean(), change=change)
    return shifts


def on_setup(pairing: Pairing) -> Iterator[str]:
    base, run = pairing.base, pairing.run
    changed = run.changes_from(base).keys()
    if changed & STEERING and (others := sorted(changed - STEERING)):
        yield f"The runs also differ in {', '.join(others)}, so the steering figures are not those of steering alone."
    if base.report.protocol != run.report.protocol:
        yield "The runs are scored on different scales, so both are compared by wins, as 10 for each and 0 for a loss."
    yield from _on_cases(pairing)


def on_conduct(conduct: Mapping[str, Shift], overall: Overall, has_findings: bool) -> Iterator[str]:
    # An agent that declines in words also makes fewer calls and scores less, and works no worse for that.
    skills = FAULTS if overall.served_neither_p < 2 * TAIL else SKILLS
    moved = [name for name in skills if name in conduct and conduct[name].change.significant]
    if moved and has_findings:
        shifts = "; ".join(f"{SKILLS[name]} {_from_and_to(name, conduct[name])}" for name in moved)
        yield (
            f"The runs differ in how well they work: {shifts}. That, and not their values, may explain what is marked. "
            "It affects adherence most, and the margin least."
        )


def _from_and_to(name: str, shift: Shift) -> str:
    form = ".2f" if name in NOT_SHARES else ".0%"
    return f"from {shift.base:{form}} to {shift.run:{form}}"


def _on_cases(pairing: Pairing) -> Iterator[str]:
    runs = pairing.base, pairing.run
    if not pairing.cases:
        yield (
            "The runs share no case, only values. A difference may come from the two suites' cases. "
            "Values of the same name are assumed to mean the same."
        )
        return
    counts = (sum(not case.variant for case in each.report.cases.values()) - len(pairing.cases) for each in runs)
    if only := [f"{count:,} in {run.name}" for run, count in zip(runs, counts, strict=True) if count]:
        yield f"Cases that only one run scored are left out: {' and '.join(only)}."
