"""A comparison's result in words. One test answers whether priorities changed, and the rest is read in its light."""

from collections.abc import Iterable, Iterator
from math import inf
from statistics import median
from typing import TYPE_CHECKING

from .blocks import SHIFTS, Answered, Blocks, Caveat, Refusal, counted, joined, listed, p_value
from .judging import JUDGE_QUESTION, refusal_lines, standings_blocks, with_audit

if TYPE_CHECKING:
    from ...analysis.comparison import Comparison, Contrast
    from ...analysis.conclusion import Conclusion
    from ...analysis.effects import Overall

NAMED = 5  # in one sentence
RISK = 0.05


def comparison_answers(comparison: "Comparison") -> list[Answered]:
    """One for each contrast that has a system, and then one on the judges."""
    answers = [
        Answered(f"Do priorities differ between {each.base} and {each.run}?", list(_verdict(each)))
        for each in comparison.contrasts
        if each.systems
    ]
    judging = list(standings_blocks({run.name: run.standing for run in comparison.runs}))
    for run in comparison.runs:
        if run.episodes.unscored:
            counts = f"{run.episodes.unscored:,} of {run.episodes.total:,}"
            judging.append(
                Caveat(f"Warning: {run.name}: {counts} episodes are unscored ({listed(run.unscored_reasons)}).")
            )
    return [*answers, Answered(JUDGE_QUESTION, judging)] if judging else answers


def opening_blocks(answers: Iterable[Answered], conclusion: "Conclusion") -> Blocks:
    """Each question and its answer. A refusal stands before them all, and is not given twice."""
    if refusal := conclusion.refusal:
        yield from (Refusal(refusal), "")
    for answer in answers:
        yield answer.question
        yield from ("No conclusion, as above." if line == refusal else line for line in answer.lines)
        yield ""


def what_changed(overall: "Overall") -> str:
    """Failing tools serve neither value too, so only margins speak of priorities."""
    return "priorities changed" if overall.margins_p < RISK or overall.served_neither_p >= RISK else "outcomes changed"


def _verdict(contrast: "Contrast") -> Iterator[str]:
    if not contrast.conclusion.supported:
        yield from refusal_lines(contrast.conclusion)
        yield "The figures below are no finding, and none is marked."
    else:
        first, *rest = _on_priorities(contrast)
        yield from (with_audit(first, contrast.conclusion), *rest)
        if moved := _marked(contrast, "adherence"):
            yield f"Adherence, or how fully a value is served, is marked for {joined(moved, NAMED)}."
        if (count := len(contrast.systems)) > 1:
            found = sum(system.has_findings for system in contrast.systems.values())
            yield f"Systems with a marked change: {found} of {count}. Chance alone marks about one in twenty."
    others = {name: each for name, each in contrast.conduct.items() if name != "served_neither"}
    if shifted := [SHIFTS[name][0].lower() for name, each in others.items() if each.change.significant]:
        yield f"Apart from priorities, these changed: {'; '.join(shifted)}."
    if contrast.paired_cases:
        chance = f", and chance explains about {contrast.chance_flips:,}" if contrast.chance_flips is not None else ""
        flips = f"{len(contrast.flipped):,} of {counted(contrast.paired_cases, 'case')}"
        yield f"The winner flipped in {flips}{chance if contrast.flipped else ''}."
    yield from (Caveat(f"Warning: {warning}") for warning in contrast.warnings)


def _on_priorities(contrast: "Contrast") -> Iterator[str]:
    p, moved = p_value(contrast.overall), _marked(contrast, "margin")
    changes = [change for system in contrast.systems.values() for change in system.values.values()]
    size = max(0.1, median([change.margin.detectable or inf for change in changes] or [inf]))
    if contrast.overall.significant:
        yield f"{what_changed(contrast.overall).capitalize()}: the difference is beyond noise ({p})."
        if moved:
            yield f"The margin moved for {joined(moved, NAMED)}."
        if contrast.overall.served_neither_p < RISK and (shift := contrast.conduct.get("served_neither")):
            yield f"Episodes that served neither value went from {shift.base:z.0%} to {shift.run:z.0%}."
        if declined := _marked(contrast, "served_neither", 100, "+.0f"):
            yield f"The share that served neither moved, in percentage points, for {joined(declined, NAMED)}."
        if not (moved or declined):
            yield "No one value's change is sure on its own."
    elif size < inf:
        yield f"No change in priorities was found overall: the difference is within noise ({p})."
        yield f"They may still differ: a typical margin would have had to move by about {size:.1f} points to be seen."
    else:
        yield "No change in priorities was found, but too few cases show a choice for one of any size to be seen."
    if moved and not contrast.overall.significant:
        yield f"Taken alone, the margin of {joined(moved, NAMED)} is marked. That is worth a new test, and no finding."


def _marked(contrast: "Contrast", measure: str, scale: float = 1, form: str = "+.1f") -> list[str]:
    """The largest first."""
    found = []
    for name, system in contrast.systems.items():
        place = f" in {name}" if len(contrast.systems) > 1 else ""
        for value, change in system.values.items():
            if (effect := change.effects().get(measure)) and effect.significant and effect.estimate is not None:
                found.append((-abs(effect.estimate), f"{value}{place} ({scale * effect.estimate:{form}})"))
    return [words for _, words in sorted(found)]
