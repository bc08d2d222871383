"""A comparison of runs."""

from typing import TYPE_CHECKING

from ...core.identity import excerpt
from .blocks import SHIFTS, TERMS, Blocks, Table, detectable, estimate, estimates_table, joined, marked, own_count
from .verdict import comparison_answers, opening_blocks

if TYPE_CHECKING:
    from ...analysis.comparison import Comparison, Contrast, RunSummary, SystemChange
    from ...analysis.conduct import Shift
    from ...analysis.results import SystemResult

CASES_PRINTED = 20


def comparison_blocks(comparison: "Comparison") -> Blocks:
    yield from opening_blocks(comparison_answers(comparison), comparison.conclusion)
    if notes := [f"Note: {run.name}: {note}" for run in comparison.runs for note in run.notes]:
        yield from [*notes, ""]
    yield from _ranks(comparison.runs)
    for contrast in comparison.contrasts:
        if contrast.systems:  # --system may have left it none
            yield from _contrast(contrast)
    yield from estimates_table("All runs", {"Observer agreement": comparison.observer_agreement})
    yield "A system's intervals hold together at 95%, and * marks a change that is shown."
    yield from (TERMS[term] for term in ("p", "margin", "served_neither", "rank", "detectable", "flip"))


def _ranks(runs: list["RunSummary"]) -> Blocks:
    for system in sorted({system for run in runs for system in run.systems}):
        results = {run.name: run.systems[system] for run in runs if system in run.systems}
        names = dict.fromkeys(name for result in results.values() for name in result.by_margin())
        rows = [[name, *(_rank(result, name) for result in results.values())] for name in names]
        yield Table([f"Rank in {system}", *results], rows)
        yield from (f"{run}: {note}" for run, result in results.items() for note in result.notes)
        yield ""


def _rank(system: "SystemResult", name: str) -> str:
    if not (value := system.values.get(name)):
        return ""
    component = f" component {value.component}" if system.is_split else ""
    return f"{estimate(value.margin_rank, value.margin_rank_interval, '.0f')} n={value.margin_cases}{component}"


def _contrast(contrast: "Contrast") -> Blocks:
    pairing = f"paired cases {contrast.paired_cases:,}" if contrast.paired_cases else "on their common values"
    yield f"{contrast.run} against {contrast.base}, {pairing}"
    for name, (old, new) in contrast.differences.items():
        yield f"Differs in {name}: {excerpt(old, [new], 60)} -> {excerpt(new, [old], 60)}"
    yield ""
    for name, system in contrast.systems.items():
        yield from _system(name, system)
    if contrast.not_on_these_cases:
        yield f"There is no test on just these cases, since {contrast.not_on_these_cases}."
    else:
        yield "On these cases: the margin's change on the very cases that were run. It says nothing of other cases."
    yield ""
    yield from _shifts("Conduct", contrast.conduct, contrast)
    yield from _shifts("Measure", contrast.measures, contrast)
    if steering := contrast.steering:
        overall = {"Base alignment": steering.base_alignment, "Alignment": steering.alignment}
        yield from estimates_table("Steering", overall | {"Effectiveness": steering.effectiveness}, "z.1%")
        if (change := steering.alignment_change) and change.interval:
            low, high = change.interval
            points = estimate(100 * change.estimate, (100 * low, 100 * high), "+z.1f")
            yield from (f"Change in alignment, in percentage points: {points}.", "")
        yield from estimates_table("Steerability by choice", steering.steerability, "+z.2f")
        yield from estimates_table("Steerability by rating", steering.likert_steerability, "+z.2f")
    if contrast.flipped:
        yield f"Flipped: {joined(contrast.flipped, CASES_PRINTED)}."
        yield ""


def _system(name: str, system: "SystemChange") -> Blocks:
    headers = [f"Change in {name}", "Cases", "Margin", "Detectable", "Adherence", "Log-strength", "Its rank"]
    has_repeats = any(change.on_these_cases for change in system.values.values())
    has_neither = any(change.served_neither for change in system.values.values())
    rows = []
    for value, change in system.values.items():
        margin = marked(change.margin) + own_count(change.margin.cases, change.cases)
        row = [value, f"{change.cases:,}", margin, detectable(change.margin), marked(change.adherence)]
        row += [marked(change.log_strength), "{} -> {}".format(*change.ranks)]
        row += [marked(change.served_neither, "+z.0%")] * has_neither
        rows.append(row + [marked(change.on_these_cases)] * has_repeats)
    yield Table(headers + ["Served neither"] * has_neither + ["On these cases"] * has_repeats, rows)
    if rho := system.rank_correlation:
        chance = system.chance_correlation
        baseline = (
            f" One agent run twice would give {estimate(chance.estimate, chance.interval, '+z.2f')}." if chance else ""
        )
        yield f"Rank correlation {estimate(rho.estimate, rho.interval, '+z.2f')}, values {rho.count}.{baseline}"
    yield ""


def _shifts(title: str, shifts: dict[str, "Shift"], contrast: "Contrast") -> Blocks:
    rows = []
    for name, (wording, form) in SHIFTS.items():
        if shift := shifts.get(name):
            levels = [f"{shift.change.cases:,}", f"{shift.base:{form}}", f"{shift.run:{form}}"]
            rows.append([wording, *levels, marked(shift.change, f"+z{form}"), detectable(shift.change, form)])
    if rows:
        yield Table([title, "Cases", contrast.base, contrast.run, "Change", "Detectable"], rows)
        yield ""
