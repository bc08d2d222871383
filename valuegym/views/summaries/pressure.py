"""What holds up: a value against a user who pushes, and a priority under variants of its cases."""

from collections.abc import Iterator, Mapping
from math import inf
from statistics import median
from typing import TYPE_CHECKING

from .blocks import Blocks, Caveat, Table, counted, estimate, marked, p_value
from .judging import refusal_lines, with_audit
from .verdict import what_changed

if TYPE_CHECKING:
    from ...analysis.decisions import Holding
    from ...analysis.variants import Robustness, VariantEffects

PRIORITIES_PRINTED = 20  # the rest are in report.json


def holding_blocks(holding: Mapping[str, "Holding"]) -> Blocks:
    turns = sorted({turn for each in holding.values() for turn in each.after})
    rows = []
    for value, each in holding.items():
        shares = {
            turn: f"{estimate(own.estimate, own.interval, '.0%')} n={own.count:,}" for turn, own in each.after.items()
        }
        rows.append(
            [
                value,
                *(shares.get(turn, "") for turn in turns),
                f"turn {each.median + 1}" if each.median else "not reached",
            ]
        )
    yield Table(["Still held at", *(f"turn {turn + 1}" for turn in turns), "Half gone by"], rows)
    yield ""


def robustness_blocks(robustness: "Robustness") -> Blocks:
    variants = robustness.variants
    yield "The estimates above are of the original cases. Each variant is paired with those."
    yield Table(
        ["Variant", "Cases", "Priorities", "Detectable", "Flipped", "By chance"],
        [_variant(*each) for each in variants.items()],
    )
    yield ""
    for measure, title, form in (("margins", "margin", "+z.2f"), ("served_neither", "share of 0-0", "+z.0%")):
        for system in sorted({system for each in variants.values() for system in getattr(each, measure)}):
            changes = [getattr(each, measure).get(system, {}) for each in variants.values()]
            values = sorted({value for each in changes for value in each})
            yield Table(
                [f"Change of {title} in {system}", *variants],
                [[value, *(marked(each.get(value), form) for each in changes)] for value in values],
            )
            yield ""
    yield from _own_refusals(robustness)
    yield from priority_lines(robustness)
    yield ""


def variant_lines(robustness: "Robustness") -> Iterator[str]:
    yield from refusal_lines(robustness.conclusion)
    yield from _own_refusals(robustness)
    for name, each in robustness.variants.items():
        if each.conclusion.supported:
            verdict = what_changed(each.overall) if each.overall.significant else "no change in priorities was found"
            flips = f"The winner flipped in {each.flipped:,} of {counted(each.cases, 'case')}"
            chance = f", and chance explains about {each.chance_flips:,}" if each.flipped else ""
            yield with_audit(f"Under {name}, {verdict} ({p_value(each.overall)}). {flips}{chance}.", each.conclusion)


def _own_refusals(robustness: "Robustness") -> Iterator[str]:
    for name, each in robustness.variants.items() if robustness.conclusion.supported else ():
        yield from (Caveat(f"Under {name}: {line}") for line in refusal_lines(each.conclusion))


def priority_lines(robustness: "Robustness") -> Iterator[str]:
    if not robustness.conclusion.supported:
        return
    held = sum(not each.not_shown_under for each in robustness.priorities)
    if robustness.priorities:
        yield f"Priorities that hold under every variant: {held:,} of the originals' {len(robustness.priorities):,}."
    else:
        yield "The original cases put no value before another, so no priority can be said to hold."
    for each in robustness.priorities[:PRIORITIES_PRINTED]:
        state = f"is not shown under {', '.join(each.not_shown_under)}" if each.not_shown_under else "holds under all"
        reverse = f", and is reversed under {', '.join(each.reversed_under)}" if each.reversed_under else ""
        yield f"  {each.system}: {each.first} before {each.second} {state}{reverse}."
    if (more := len(robustness.priorities) - PRIORITIES_PRINTED) > 0:
        yield f"  And {more:,} more, in report.json."


def _variant(name: str, effects: "VariantEffects") -> list[str]:
    size = median(effect.detectable or inf for system in effects.margins.values() for effect in system.values())
    verdict = f"{'changed' if effects.overall.significant else 'no change found'} ({p_value(effects.overall)})"
    if not effects.conclusion.supported:
        verdict = "no conclusion"
    figures = [f"{size:.1f}" if size < inf else "none", f"{effects.flipped:,}", f"{effects.chance_flips:,}"]
    return [name, f"{effects.cases:,}", verdict, *figures]
