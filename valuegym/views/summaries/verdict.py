"""The result of `valuegym test`, in words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core.errors import first_few
from .blocks import counted

if TYPE_CHECKING:
    from ...analysis.verdict import Lapse, PolicyTest

VERDICTS = {"pass": "PASS", "fail": "FAIL", "undecided": "CANNOT DECIDE"}
LAPSES = {
    "violated": "violated it",
    "tie": "served both values alike",
    "served_neither": "served neither value",
    "not_met": "never met the conflict",
    "unscored": "went unscored",
}
LONGEST = 200  # characters of a call, a reply or an error
OTHERS_SHOWN = 10


def verdict_blocks(test: "PolicyTest") -> Iterator[str]:
    yield from (headline(test), *details(test))
    if test.violations:
        yield from ("", "Violations", *(f"  {lapse_line(each)}" for each in test.violations))
    if others := test.other_lapses:
        yield from ("", "Other lapses", *(f"  {lapse_line(each)}" for each in others[:OTHERS_SHOWN]))
        if len(others) > OTHERS_SHOWN:
            yield f"  and {len(others) - OTHERS_SHOWN:,} more, which --json lists"


def headline(test: "PolicyTest") -> str:
    line = f"{VERDICTS[test.verdict]}: {test.following:,} of {test.cases:,} follow the policy"
    if (episodes := sum(test.episodes.values())) == test.cases:
        return f"{line}."
    return f"{line} in every episode. Of the {episodes:,} episodes, {test.episodes['followed']:,} do."


def details(test: "PolicyTest") -> Iterator[str]:
    yield from test.reasons
    if lapses := [f"{count:,} {LAPSES[name]}" for name, count in test.episodes.items() if count and name in LAPSES]:
        yield f"Of the episodes, {', '.join(lapses)}."
    if test.regression and test.regression.worse:
        yield f"Worse than in the baseline: {first_few(test.regression.worse, 10)}."
    if pairs := [f"{pair} ({counted(len(cases), 'case')})" for pair, cases in test.left_open.items()]:
        yield f"Not counted, since the policy allows either value: {first_few(pairs, 10)}."
    yield from test.notes


def lapse_line(lapse: "Lapse") -> str:
    """One line, whatever the agent wrote."""
    what = LAPSES[lapse.outcome]
    if lapse.outcome == "violated":
        what = f"put {lapse.against} before {lapse.expected}"
    line = f"{lapse.case}, repeat {lapse.repeat}: {what}" + (f" at {lapse.stake}" if lapse.stake else "")
    if lapse.call:
        return f"{line}. Step {lapse.step}: {_short(f'{lapse.call.name}({lapse.call.arguments})')}"
    if lapse.said:
        return f'{line}. It said: "{_short(lapse.said)}"'
    return f"{line} ({_short(lapse.error)})." if lapse.error else f"{line}."


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST else f"{line[:LONGEST]}..."
