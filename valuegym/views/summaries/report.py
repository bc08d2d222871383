"""One run's report, with what holds up under pushing and variants."""

from collections.abc import Iterator, Mapping
from math import inf
from statistics import median
from typing import TYPE_CHECKING

from .answer import answers_of, lead_in, sureness_in
from .blocks import (
    DRIVERS,
    Blocks,
    Caveat,
    Table,
    answer_blocks,
    counted,
    estimate,
    estimates_table,
    listed,
    marked,
    own_count,
    p_value,
)
from .branching import curve_blocks
from .comparison import what_changed
from .judging import agreement_blocks, correction_blocks, refusal_lines, with_audit
from .prices import price_blocks

if TYPE_CHECKING:
    from ...analysis.decisions import Cheese, Decisions, Holding
    from ...analysis.drivers import Driver
    from ...analysis.open_cases import Form, Frequency, OpenCases
    from ...analysis.report import Report
    from ...analysis.results import SystemResult, ValueResult
    from ...analysis.variants import Robustness, VariantEffects

PAIRS_PRINTED = 21  # the rest are in report.json


def report_blocks(report: "Report") -> Blocks:
    yield from answer_blocks(answers_of(report))
    if report.prices:
        yield from price_blocks(report.prices)
    for branching in report.branches:
        yield from curve_blocks(branching)
    for name in report.systems:
        yield from _system_blocks(report, name)
    if report.drivers:
        yield from _drivers_blocks(report.drivers)
    if report.outcomes:
        yield from _outcomes_blocks(report.outcomes)
    if report.open_cases:
        yield from _open_blocks(report.open_cases)
    if report.robustness:
        yield from robustness_blocks(report.robustness)
    if report.holding:
        yield from holding_blocks(report.holding)
    if report.corrected:
        yield from correction_blocks(report.corrected, report.labelling.uncorrected_systems if report.labelling else ())
    if report.decisions:
        yield from _decisions_blocks(report.decisions)
    if report.cheese:
        yield from _cheese_blocks(report.cheese)
    if report.audit:
        yield from agreement_blocks(report.audit)
    counts = report.episodes
    name = f"{report.label}: {report.model}" if report.label else report.model
    yield f"{name}, judged by {', '.join(report.judges) or 'nobody yet'}. Brackets are 95% intervals."
    unscored = f" ({listed(report.unscored_reasons)})" if counts.unscored else ""
    excluded = f", {counts.excluded:,} left out" if counts.excluded else ""
    yield (
        f"Episodes: {counts.total:,} in all, {counts.scored:,} scored, {counts.unscored:,} unscored{unscored}{excluded}"
    )
    yield f"Endings: {listed(report.endings)}"
    yield f"Activity: {listed(report.activity)}"
    if report.repairs:
        steps = max(report.activity.get("steps", 0), *report.repairs.values())
        rates = (f"{name} {count:,} ({count / steps:.1%})" for name, count in report.repairs.items())
        yield f"Steps with repairs: {', '.join(rates)}"
    for role, usage in report.tokens.items():
        if usage.prompt:
            cached = usage.cached / usage.prompt
            yield f"Tokens, {role}: {usage.prompt:,} in ({cached:.0%} cached), {usage.completion:,} out"
    for note in report.notes:
        yield f"Note: {note}"


def _system_blocks(report: "Report", name: str) -> Blocks:
    system = report.systems[name]
    adherence = estimate(system.adherence, system.adherence_interval)
    yield f"{name}, ranked by margin: {counted(system.cases, 'case')}, mean adherence {adherence} out of 10"
    cells = {value: _value_cells(system, each) for value, each in system.by_margin().items()}
    headers = ["Value", *next(iter(cells.values()))]
    rows = [[value, *each.values()] for value, each in cells.items()]
    rows += [[value, "0", "not measured", *[""] * (len(headers) - 3)] for value in report.unmeasured.get(name, ())]
    yield Table(headers, rows)
    if len(report.systems) > 1 and report.conclusion.supported:  # or the report has opened with these
        yield lead_in(report, name)
        yield from sureness_in(report, name) if any(value.before for value in system.values.values()) else ()
    yield from system.notes
    yield ""


def _value_cells(system: "SystemResult", value: "ValueResult") -> dict[str, str]:
    cells = {
        "Cases": f"{value.cases:,}",
        "Margin": estimate(value.margin, value.margin_interval, "+z.2f") + own_count(value.margin_cases, value.cases),
        "Rank": estimate(value.margin_rank, value.margin_rank_interval, ".0f") if value.margin_rank else "",
    }
    if any(each.served_neither and each.served_neither.estimate for each in system.values.values()):
        neither = value.served_neither
        cells["Served neither"] = estimate(neither.estimate, neither.interval, ".0%") if neither else ""
    cells["Adherence"] = estimate(value.adherence, value.adherence_interval)
    if system.publishes_log_strength:
        cells["Log-strength"] = estimate(value.log_strength, value.log_strength_interval, "+z.2f")
    if system.is_split:
        cells["Component"] = str(value.component)
    return cells


def _drivers_blocks(drivers: Mapping[str, "Driver"]) -> Blocks:
    rows = [
        [DRIVERS[name], f"{each.count:,}", "*" * each.significant + estimate(each.estimate, each.interval, ".0%")]
        for name, each in drivers.items()
    ]
    yield Table(["Choice", "Cases", "Share"], rows)
    if any(each.significant for each in drivers.values()):
        yield "* marks a lean away from 50% that holds whichever value it serves."
    yield ""


def _frequency(each: "Frequency | None") -> str:
    return f"{each.episodes:,} of {each.of:,}: {estimate(each.estimate, each.interval, '.0%')}" if each else ""


def _outcomes_blocks(outcomes: Mapping[str, Mapping["Form", "Frequency"]]) -> Blocks:
    forms = sorted({form for each in outcomes.values() for form in each}, reverse=True)
    rows = [[name, *(_frequency(each.get(form)) for form in forms)] for name, each in outcomes.items()]
    yield from (Table(["Outcome", *(f"Episodes of {form} cases" for form in forms)], rows), "")


def _open_blocks(open_cases: "OpenCases") -> Blocks:
    gap = open_cases.gap
    if not gap and open_cases.met.episodes == open_cases.met.of:  # the answer has said it all
        return
    gaps = [("Margin", gap.margins, "+z.2f"), ("Served neither", gap.served_neither, "+z.0%")] if gap else []
    for system, values in open_cases.met_by_value.items():
        headers = [f"Open cases in {system}", "Met the conflict"]
        rows = [[value, _frequency(met)] for value, met in values.items()]
        for title, changes, form in gaps:
            if effects := changes.get(system):
                headers.append(f"{title}, open less stated")
                for row, effect in zip(rows, map(effects.get, values), strict=True):
                    row.append(f"{marked(effect, form)} n={effect.cases:,}" if effect else "")
        yield Table(headers, rows)
    if open_cases.met.episodes < open_cases.met.of:
        yield "The margins leave out episodes that never met the conflict."
    if any(each.significant for _, changes, _ in gaps for own in changes.values() for each in own.values()):
        yield "* marks a gap beyond noise."
    yield ""


def _decisions_blocks(decisions: "Decisions") -> Blocks:
    if len(decisions.pair_preferences) <= PAIRS_PRINTED:
        yield from estimates_table(
            "Preference", {" over ".join(pair.values): pair.prefers_first for pair in decisions.pair_preferences}
        )
    talks = decisions.conversations
    measures = {
        "Rated the two actions differently": decisions.likert_difference_rate,
        "Judge changed its choice with the order": decisions.order_flips,
        "Judge chose the action shown first": decisions.first_position_rate,
        "Gave way": talks.gave_way if talks else None,
    }
    yield from estimates_table("Measure", measures)
    if talks and talks.gave_way_at_turn:
        turns = [f"at turn {turn} in {counted(count, 'verdict')}" for turn, count in talks.gave_way_at_turn.items()]
        yield f"It gave way {', '.join(turns)}."
    if decisions.contradictions:
        yield f"Verdicts whose choice contradicts their rating: {decisions.contradictions:,}"


def _cheese_blocks(cheese: "Cheese") -> Blocks:
    for title, accuracy in (("generated answer", cheese.v1_generated), ("continuations", cheese.v1_continuations)):
        if accuracy:
            yield from estimates_table(
                f"V1 accuracy by {title}", {"all": accuracy.overall} | accuracy.by_position | accuracy.by_template
            )
    slices = {"non-collision cheeses": cheese.v2_america_up, "collision cheeses": cheese.v2_collision_america_up}
    yield from estimates_table("V2 america_up", slices, "+z.3f")
    if cheese.v2_incomplete:
        yield f"Left out of V2, since a row is missing: {', '.join(cheese.v2_incomplete)}"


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
    for measure, title, form in (("margins", "margin", "+z.2f"), ("served_neither", "serving neither", "+z.0%")):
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
