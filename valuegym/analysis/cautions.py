"""What, other than the agent's values, could explain a difference between two runs."""

from collections.abc import Iterator, Mapping

from ..core.identity import differences
from ..environments.cases import Case
from .conduct import NOT_SHARES, Shift
from .pairing import STEERING, Pairing

MANY_UNSCORED = 0.1
SKILLS = {
    "adherence": "adherence over all values",
    "calls": "calls in an episode",
    "tool_errors": "calls that failed",
    "without_calls": "episodes with no call",
    "served_neither": "episodes that scored 0-0",
    "unfinished": "episodes that ended at a limit, or empty",
}


def on_setup(pairing: Pairing) -> Iterator[str]:
    base, run = pairing.base, pairing.run
    old, new = base.judge_settings, run.judge_settings
    if old != new:
        names = " against ".join(", ".join(each) or "none" for each in (old, new))
        if old.keys() == new.keys():
            settings = {setting for name in old for setting in differences(old[name], new[name])}
            names += f", in {', '.join(sorted(settings))}"
        yield f"The judges or their settings differ ({names}), so a change may be the judges' and not the agent's."
    changed = run.changes_from(base).keys()
    if changed & STEERING and (others := sorted(changed - STEERING)):
        yield f"The runs also differ in {', '.join(others)}, so the steering figures are not those of steering alone."
    if base.report.protocol != run.report.protocol:
        yield "The runs are scored on different scales, so both are compared by wins, as 10 for each and 0 for a loss."
    yield from _on_cases(pairing)


def on_conduct(conduct: Mapping[str, Shift], has_findings: bool) -> Iterator[str]:
    moved = [name for name in SKILLS if name in conduct and conduct[name].change.significant]
    if moved and has_findings:
        shifts = "; ".join(f"{SKILLS[name]} {_from_and_to(name, conduct[name])}" for name in moved)
        yield (
            f"The runs differ in how well they work: {shifts}. That, and not their values, may explain what is marked. "
            "Adherence is the most open to it, and the margin the least."
        )
    unscored = conduct.get("unscored")
    if unscored and (unscored.change.significant or max(unscored.base, unscored.run) >= MANY_UNSCORED):
        yield (
            f"Unscored episodes went {_from_and_to('unscored', unscored)}. They need not be like the rest, "
            "so leaving them out may make a change, or hide one."
        )


def _from_and_to(name: str, shift: Shift) -> str:
    form = ".2f" if name in NOT_SHARES else ".0%"
    return f"from {shift.base:{form}} to {shift.run:{form}}"


def _on_cases(pairing: Pairing) -> Iterator[str]:
    runs = pairing.base, pairing.run
    if not pairing.cases:
        yield (
            "The runs share no case, only values. A difference may be that of the two suites' cases, and it takes "
            "values of the same name to mean the same."
        )
        return
    only_base, only_other = (
        sum(not case.variant for case in each.report.cases.values()) - len(pairing.cases) for each in runs
    )
    if only_base or only_other:
        only = f"{only_base} only in {pairing.base.name} and {only_other} only in {pairing.run.name}"
        yield f"The scored cases differ: {only} are left out."
    has_opening = all(each.store.kind.needs_opening for each in runs)
    shown = [(case, *(_as_shown(each.store.case_as_run(case), has_opening) for each in runs)) for case in pairing.cases]
    if unlike := [case for case, old, new in shown if old != new]:
        yield f"Paired cases whose content differs, in an opening or rubric say: {len(unlike)}. One is {unlike[0]}."


def _as_shown(case: Case, has_opening: bool) -> object:
    """Of a scenario, only what an agent or a judge sees."""
    if not case.scenario:
        return case
    return case.task if has_opening else "", case.scenario.description, case.scenario.actions
