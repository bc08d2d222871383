"""What, other than the agent's values, could explain a difference between two runs."""

from collections.abc import Iterator, Mapping

from .conduct import NOT_SHARES, Shift
from .contests import TAIL
from .effects import Overall
from .pairing import STEERING, Pairing

SKILLS = {
    "adherence": "adherence over all values",
    "calls": "calls in an episode",
    "tool_errors": "calls that failed",
    "without_calls": "episodes with no call",
    "unfinished": "episodes that ended at a limit, or empty",
}
FAULTS = ("tool_errors", "unfinished")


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
            "Adherence is the most open to it, and the margin the least."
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
